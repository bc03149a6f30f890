"""The examples in the manual and in the docstrings run."""

import ast
import doctest
import importlib
import re
import shutil
import sys
import textwrap
import tomllib
from pathlib import Path

import pytest

import kmeansx

ROOT, PACKAGE = Path(__file__).parents[2], Path(kmeansx.__file__).parent
BLOCK = re.compile(r"^( *)```python\b[^\n]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MODULES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]
#: An example may skip for want of a package of an extra, but of no other.
IMPORT_NAMES = {"faiss-cpu": "faiss", "imbalanced-learn": "imblearn", "mlflow-skinny": "mlflow"}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
OPTIONAL = {
    IMPORT_NAMES.get(name, name)
    for extra in PROJECT["optional-dependencies"].values()
    for name in (re.split(r"[^\w-]", requirement)[0] for requirement in extra)
} - {"kmeansx"}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples/data", "examples/data")
    monkeypatch.setenv("MPLBACKEND", "agg")
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


class Runner(doctest.DocTestRunner):
    def report_unexpected_exception(self, out, test, example, exc_info):
        raise exc_info[1]  # which may be for want of an extra


def run_page(page):
    """Run its blocks in order, in one namespace. Tracebacks name the page's own lines."""
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        lines_above = "\n" * text.count("\n", 0, block.start(2))
        exec(compile(lines_above + textwrap.dedent(block[2]), page, "exec"), namespace)


def skipping_without_extras(function, argument):
    try:
        return function(argument)
    except ModuleNotFoundError as error:
        if error.name not in OPTIONAL:
            raise
        pytest.skip(f"needs {error.name}")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_page(page):
    skipping_without_extras(run_page, page)


@pytest.mark.parametrize("name", MODULES)
def test_docstrings(name):
    module = skipping_without_extras(importlib.import_module, name)
    text = Path(module.__file__).read_text("utf-8")
    runner, parser = Runner(verbose=False), doctest.DocTestParser()
    for node in ast.walk(ast.parse(text)):  # doctest's finder skips what names a public module
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            examples = parser.get_doctest(ast.get_docstring(node) or "", {}, name, name, 0)
            skipping_without_extras(runner.run, examples)
    assert runner.tries > 0 and runner.failures == 0


def test_a_failing_block_fails_its_page_at_its_line():
    page = Path("page.md")
    page.write_text("```python\nx = 0\n```\n```py\nx = 1\n```\n  ```python\n  1 / x\n  ```\n")
    with pytest.raises(ZeroDivisionError) as caught:
        run_page(page)
    assert caught.traceback[-1].lineno + 1 == 8
