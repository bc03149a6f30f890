"""Gives what users import its public path, which pickles and `help` then name."""


def public[Exported](exported: Exported) -> Exported:
    exported.__module__ = "kmeansx"
    return exported
