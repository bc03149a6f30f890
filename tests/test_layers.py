"""Imports run downward, and in no circle. Those inside functions count too."""

import ast
import graphlib
from pathlib import Path

import kmeansx
from tests.support.processes import run_child

PACKAGE = Path(kmeansx.__file__).parent
#: From the bottom up. A module may import from its own layer, and from those before it.
LAYERS = [
    "_core _system _version _typing _public _extras _warnings _words _environment reference",
    "_engine",
    "_config _progress _files _drawing",
    "_input",
    "_model",
    "_estimators",
    "_analysis",
    "dask patch plot",
    "_report",
    "_command",
    "__init__ __main__",
]
HEIGHTS = {name: height for height, layer in enumerate(LAYERS) for name in layer.split()}
FILES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in [*PACKAGE.rglob("*.py"), *PACKAGE.glob("*.pyi")]
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            top, _, name = (prefix + alias.name).partition(".")
            if top == "kmeansx":
                yield name if name in FILES else name.rpartition(".")[0] or "__init__"


GRAPH = {module: set(imports(path)) for module, path in FILES.items()}


def test_no_import_runs_upward():
    def height(module):
        return HEIGHTS[module.partition(".")[0]]

    pairs = ((module, other) for module, others in GRAPH.items() for other in others)
    assert not [pair for pair in pairs if height(pair[1]) > height(pair[0])]


def test_imports_form_no_circle():
    assert set(graphlib.TopologicalSorter(GRAPH).static_order()) == set(FILES)


def test_the_model_needs_no_scikit_learn(tmp_path):
    code = f"""
        from kmeansx._model import dataset, file, fitting, settings
        X, path = rng.random((200, 3)), {str(tmp_path / "model.npz")!r}
        for name in settings.RULES:
            asked = settings.Settings(name, n_clusters=3, n_init=1, random_state=0)
            fit = fitting.fit(dataset.open_dataset(X, None, asked), asked)
            file.save(path, name, asked._asdict() | fit.attributes(), labels=False)
            print((file.load_model(path).predict(X) == fit.labels).all())
    """
    head = "import sys, kmeansx; sys.modules['sklearn'] = kmeansx.KMeans = None"
    assert run_child(code, head=head) == ["True"] * 3
