"""Ways to run the command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

from kmeansx._command.main import command

EXAMPLE = Path(__file__).parents[2] / "examples/data/customers.csv"
CUSTOMERS = pd.read_csv(EXAMPLE, engine="pyarrow")
NUMBERS = CUSTOMERS.select_dtypes("number")


def run(line, code=0):
    result = CliRunner().invoke(command, line, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def names_here():
    return sorted(path.name for path in Path().iterdir())


def read_labels(path):
    if (suffix := Path(path).suffix) == ".csv":
        return pd.read_csv(path, engine="pyarrow")
    return pd.read_parquet(path) if suffix == ".parquet" else pd.DataFrame(np.load(path))


def summary(line):
    return json.loads(run(f"{line} --json").stdout)


def start(line, head=""):
    """The command in a process of its own."""
    code = f"{head}\nfrom kmeansx._command.main import main; main()"
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", code, *line.split()], env=env, **pipes)
