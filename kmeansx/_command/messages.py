"""The library's messages, in the command's own words."""

import re

VALUE = r"""True|False|\d+|'[^']*'|"[^"]*"|\[[^\]]*\]"""
#: An argument as the library writes it. A folder's name, such as init=1/, is none.
ARGUMENT = re.compile(
    rf"Files\(\.\.\., (\w+)=({VALUE})\)"
    rf"|(?<=\s)(algorithm|refine|metric|init|n_init|memory|scratch)=({VALUE})(?!/)"
)
MISSING = re.compile(r"is (empty|missing|NaN)\.$|'(n/?a|nan|null|none)' is not", re.IGNORECASE)
PHRASES = {
    "widen ks, and skip no value": "raise --max-k",
    "widen ks": "widen the range with --min-k or --max-k",
    "Give the fit more memory, or set refine=False": "Raise --memory, or drop --refine",
    "Give the fit more memory": "Raise --memory",
    "Scale the columns first, as StandardScaler does": "Add --scale",
    "size_min": "--size-min",
    "size_max": "--size-max",
    "performing only one init in KMeans instead of": "performing only one init in spite of",
}


def as_flag(argument: re.Match[str]) -> str:
    name, value = filter(None, argument.groups())
    name = name.replace("_", "-")
    if value in ("True", "False"):
        return f"--{name}" if value == "True" else f"--no-{name}"
    value = value.strip("[]")
    return f"--{name} " + re.sub(r"^'([\w+-]+)'$", r"\1", value)


def as_typed(message: str) -> str:
    """With flags in place of Python's arguments."""
    for phrase, replacement in PHRASES.items():
        message = message.replace(phrase, replacement)
    message = re.sub(r"model_for\((\d+)\)", r"kmeansx fit -k \1", message)
    return ARGUMENT.sub(as_flag, f" {message}")[1:]


def explain(error: Exception) -> str:
    from kmeansx._files.table import BadRowError

    if isinstance(error, BadRowError):
        remedy = "Fix the row, leave the column out, or label such rows -1 (--skip-bad)."
        if MISSING.search(str(error)):
            remedy += " A fit with --impute fills missing values with their column's mean."
        return f"{error}\n{remedy}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "Out of memory. Set a lower --memory, or fewer clusters."
    return as_typed(str(error))
