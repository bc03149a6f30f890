"""kmeansx in the place of scikit-learn's k-means."""

import os
import pickle
import subprocess
import sys
import textwrap
import types

import numpy as np
import pytest
import sklearn.cluster
from sklearn.cluster import SpectralBiclustering, SpectralClustering, SpectralCoclustering
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture
from sklearn.preprocessing import KBinsDiscretizer

import kmeansx
from kmeansx import patch
from kmeansx._engine.rows import Rows
from tests.estimators.sklearn_suite.borrow import NAMES
from tests.support.data import blobs
from tests.support.marks import each
from tests.support.processes import run_child

X = np.abs(blobs(120, 6)) + 1


@pytest.fixture(autouse=True)
def undone():
    yield
    patch.undo()


def module_of(code, monkeypatch):
    module = types.ModuleType(f"library{len(sys.modules)}")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(code, vars(module))
    return module


def python(*arguments, cwd):
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env=env, capture_output=True, text=True
    )


def test_importing_patches_nothing():
    code = "import kmeansx.patch, sklearn.cluster; print(sklearn.cluster.KMeans.__module__)"
    assert run_child(code) == ["sklearn.cluster._kmeans"]


def test_the_five_names_change_and_come_back():
    before = dict(vars(sklearn.cluster))
    for _ in range(2):
        patch.apply()
    assert patch.is_applied() and set(NAMES) <= set(dir(sklearn.cluster))
    assert all(getattr(sklearn.cluster, name) is getattr(kmeansx, name) for name in NAMES)
    assert not hasattr(sklearn.cluster, "KMedoids")
    for _ in range(2):
        patch.undo()
    assert not patch.is_applied() and vars(sklearn.cluster) == before


def test_modules_follow_whenever_they_were_imported(monkeypatch):
    original = sklearn.cluster.KMeans
    early = module_of("from sklearn.cluster import KMeans as Alias", monkeypatch)
    patch.apply()
    late = module_of("from sklearn.cluster import *", monkeypatch)
    own = module_of(
        "from kmeansx import KMeans; import sklearn.cluster as c; c.KMeans", monkeypatch
    )
    assert early.Alias is late.KMeans is own.KMeans is kmeansx.KMeans
    patch.undo()
    assert early.Alias is late.KMeans is original and own.KMeans is kmeansx.KMeans


@each(
    {
        "mixture": lambda: GaussianMixture(3, random_state=0).fit_predict(X),
        "seeded": lambda: (
            GaussianMixture(3, init_params="k-means++", random_state=0).fit(X).means_
        ),
        "bayesian": lambda: BayesianGaussianMixture(n_components=3, random_state=0).fit_predict(
            X
        ),
        "spectral": lambda: SpectralClustering(3, gamma=0.02, random_state=0).fit(X).labels_,
        "biclusters": lambda: SpectralBiclustering(2, random_state=0).fit(X).row_labels_,
        "coclusters": lambda: SpectralCoclustering(2, random_state=0).fit(X).row_labels_,
        "bins": lambda: KBinsDiscretizer(4, strategy="kmeans").fit_transform(X).toarray(),
    }
)
def test_scikit_learns_own_callers_use_ours(case, monkeypatch):
    expected, opened, open_rows = case(), [], Rows._open
    monkeypatch.setattr(Rows, "_open", lambda self: opened.append(1) or open_rows(self))
    patch.apply()
    np.testing.assert_allclose(case(), expected)
    assert opened
    patch.undo()
    opened.clear()
    case()
    assert not opened


@pytest.mark.parametrize("name", NAMES[:3])
def test_pickles_load_on_both_sides(name):
    old = getattr(sklearn.cluster, name)(3, random_state=0).fit(X)
    stored = pickle.dumps(old)
    patch.apply()
    loaded = pickle.loads(stored)
    assert type(loaded) is type(old) is type(kmeansx.from_sklearn(loaded).to_sklearn())
    stored = pickle.dumps([loaded, getattr(sklearn.cluster, name)(3, random_state=0).fit(X)])
    patch.undo()
    for model in pickle.loads(stored):
        np.testing.assert_array_equal(model.predict(X), old.labels_)


def test_joblibs_workers_follow_even_if_they_were_running():
    code = """
        import joblib, kmeansx.patch
        def where():
            import sklearn.mixture._base as base
            return base.kmeans_plusplus.__module__
        for change in kmeansx.patch.undo, kmeansx.patch.apply, kmeansx.patch.undo:
            change()
            print(*set(joblib.Parallel(2)(joblib.delayed(where)() for _ in range(2))))
    """
    assert run_child(code) == ["sklearn.cluster._kmeans", "kmeansx", "sklearn.cluster._kmeans"]


@pytest.mark.parametrize("program", [["tools/job.py"], ["-m", "tools.job"]])
def test_a_program_runs_as_python_would_run_it(program, tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/job.py").write_text(
        textwrap.dedent("""
            import atexit, multiprocessing, pickle, sys
            from sklearn.cluster import KMeans
            def where():
                return KMeans.__module__
            if __name__ == "__main__":
                with multiprocessing.Pool(1) as pool:
                    print(where(), pool.apply(where))
                print(sys.argv, sys.path[0], __file__)
                atexit.register(lambda: print(pickle.dumps(where)))
                sys.exit(7)
        """)
    )
    plain, patched = (
        python(*first, *program, "-h", "-m", "a b", cwd=tmp_path)
        for first in ([], ["-m", "kmeansx.patch"])
    )
    assert plain.returncode == patched.returncode == 7, patched.stderr
    assert patched.stdout.splitlines() == ["kmeansx kmeansx", *plain.stdout.splitlines()[1:]]


@pytest.mark.parametrize("arguments, message", [([], "usage"), (["gone.py"], "no file")])
def test_no_program_to_run(arguments, message, tmp_path):
    result = python("-m", "kmeansx.patch", *arguments, cwd=tmp_path)
    assert result.returncode == 1 and message in result.stderr
