"""``python -m kmeansx.patch``."""

import runpy
import sys
from pathlib import Path

from kmeansx.patch import apply

USAGE = """\
usage: python -m kmeansx.patch SCRIPT [ARGS ...]
       python -m kmeansx.patch -m MODULE [ARGS ...]

Runs a Python program with kmeansx in the place of scikit-learn's k-means."""


def main() -> None:
    """The program sees the arguments and the path that Python itself would give it."""
    match sys.argv[1:]:
        case ["-h" | "--help", *_]:
            print(USAGE)
        case ["-m", module, *arguments]:
            sys.argv[1:] = arguments
            apply()
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *_] if not script.startswith("-"):
            if not Path(script).exists():
                sys.exit(f"kmeansx.patch: there is no file {script!r}.")
            del sys.argv[0]
            if not sys.flags.safe_path:
                sys.path[0] = str(Path(script).resolve().parent)
            apply()
            runpy.run_path(script, run_name="__main__")
        case _:
            sys.exit(USAGE)


if __name__ == "__main__":
    main()
