"""``python -m kmeansx.patch``."""

import runpy
import sys
from pathlib import Path
from types import ModuleType

from kmeansx.patch import apply

USAGE = """\
usage: python -m kmeansx.patch SCRIPT [ARGS ...]
       python -m kmeansx.patch -m MODULE [ARGS ...]

Runs a Python program with kmeansx in the place of scikit-learn's k-means."""


def main() -> None:
    """The program gets the arguments, path and `__main__` that Python itself would give it.

    runpy's public calls would take that module away again before the program's threads and
    exit handlers have run.
    """
    program = ModuleType("__main__")
    match sys.argv[1:]:
        case ["-h" | "--help", *_]:
            print(USAGE)
        case ["-m", module, *arguments]:
            sys.argv[1:], sys.modules["__main__"] = arguments, program
            apply()
            runpy._run_module_as_main(module)  # type: ignore[attr-defined]
        case [script, *_] if not script.startswith("-"):
            if not (path := Path(script).absolute()).is_file():
                sys.exit(f"kmeansx.patch: there is no file {script!r}.")
            del sys.argv[0]
            if not sys.flags.safe_path:
                sys.path[0] = str(path.resolve().parent)
            program.__file__, sys.modules["__main__"] = str(path), program
            apply()
            exec(compile(path.read_bytes(), path, "exec"), vars(program))
        case _:
            sys.exit(USAGE)


if __name__ == "__main__":
    main()
