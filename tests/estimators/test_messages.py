"""The errors, warnings and progress lines that programs match."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from kmeansx import BisectingKMeans, KMeans, MiniBatchKMeans, k_means, kmeans_plusplus
from tests.estimators.common import (
    ESTIMATORS,
    each_estimator,
    theirs,
    tieless,
)
from tests.support.marks import each

pytestmark = pytest.mark.filterwarnings("error")

X = tieless(60, 3)
NAMES = [*ESTIMATORS, k_means, kmeans_plusplus]
each_name = pytest.mark.parametrize("name", NAMES)
takes_an_array = pytest.mark.parametrize("name", [KMeans, MiniBatchKMeans, k_means])

BAD_VALUES = {
    "n_clusters": [0, 2.0, "3", None],
    "init": ["kmeans++", None, 3],
    "n_init": [0, "many", 1.5],
    "max_iter": [0, 10.0],
    "tol": [-1e-9, np.nan, np.inf, "0"],
    "verbose": [-1, "yes"],
    "random_state": [-1, 2**32, 0.5, "seed"],
    "copy_x": [1, None],
    "algorithm": ["full", "auto"],
    "metric": ["cos", None],
    "batch_size": [0, None],
    "compute_labels": [0],
    "max_no_improvement": [-1, 1.5],
    "init_size": [0, 2.5],
    "reassignment_ratio": [-0.1, None],
    "bisecting_strategy": ["largest"],
    "return_n_iter": ["yes"],
    "x_squared_norms": [1.0],
    "n_local_trials": [0, 1.5],
}


def cluster(name, data=X, n_clusters=3, sample_weight=None, **params):
    """One way to call the classes and the functions."""
    if isinstance(name, type):
        return name(n_clusters, **params).fit(data, sample_weight=sample_weight)
    return name(data, n_clusters, sample_weight=sample_weight, **params)


def raises(text, kind=ValueError):
    return pytest.raises(kind, match=re.escape(text))


def warns(text, kind=RuntimeWarning):
    return pytest.warns(kind, match=re.escape(text))


@each_name
def test_each_bad_parameter_is_named(name):
    known = name().get_params() if name in ESTIMATORS else name.__annotations__
    for parameter in BAD_VALUES.keys() & known:
        for value in BAD_VALUES[parameter]:
            with raises(f"The {parameter!r} parameter of {name.__name__} must be ") as caught:
                cluster(name, **{parameter: value})
            assert isinstance(caught.value, TypeError)
            assert str(caught.value).endswith(f". Got {value!r} instead.")


@each_estimator
@each({"count": {"n_clusters": 0}, "float": {"tol": -1}})
def test_range_errors_are_scikit_learns_word_for_word(Estimator, case):
    with pytest.raises(ValueError) as expected:
        cluster(theirs(Estimator), **case)
    with raises(str(expected.value)):
        cluster(Estimator, **case)


@each({"init": {"init": X[:3]}, "n_init": {"n_init": "auto"}})
def test_bisecting_refuses_an_array_and_auto(case):
    with raises("parameter of BisectingKMeans must be"):
        cluster(BisectingKMeans, **case)


@each_name
@each(
    {
        "few rows": ({"data": X[:2]}, "n_samples=2 should be >= n_clusters=3."),
        "no rows": ({"data": X[:0]}, "Found array with 0 sample(s)"),
        "nan": ({"data": np.where(X > 3, np.nan, X)}, "Input X contains NaN"),
        "inf": ({"data": np.where(X > 3, np.inf, X)}, "Input X contains infinity"),
        "1-D": ({"data": X[:, 0]}, "Expected 2D array, got 1D array instead"),
        "masked": ({"data": np.ma.masked_greater(X, 3)}, "Input X has masked values"),
        "huge": ({"data": X * 1e150}, "squared distances overflow: scale X down"),
        "tiny": ({"data": X * 1e-150}, "squares underflow"),
        "few weights": (
            {"sample_weight": [1, 2]},
            "sample_weight.shape == (2,), expected (60,)!",
        ),
        "zero weights": (
            {"sample_weight": np.zeros(60)},
            "Sample weights must contain at least one non-zero number.",
        ),
        "negative weight": ({"sample_weight": np.arange(-1, 59)}, "row 0 has weight -1"),
        "nan weight": ({"sample_weight": np.full(60, np.nan)}, "sample_weight contains NaN"),
    }
)
def test_bad_input(name, case):
    arguments, text = case
    with raises(text):
        cluster(name, **arguments)


@takes_an_array
@pytest.mark.parametrize("wrap", [np.array, lambda start: lambda X, k, random_state: start])
def test_start_of_the_wrong_shape(name, wrap):
    with raises("initial centers (2, 3) does not match the number of clusters 3"):
        cluster(name, init=wrap(X[:2]))
    with raises("initial centers (3, 2) does not match the number of features of the data 3"):
        cluster(name, init=wrap(X[:3, :2]))


def test_norms_of_the_wrong_length():
    with raises("The length of x_squared_norms 2 should be equal to the length of n_samples"):
        kmeans_plusplus(X, 3, x_squared_norms=np.ones(2))


@each_estimator
@pytest.mark.parametrize("method", ["predict", "transform", "score"])
def test_bad_input_to_a_model(Estimator, method):
    with pytest.raises(NotFittedError):
        getattr(Estimator(), method)(X)
    for k in (1, 3):
        call = getattr(cluster(Estimator, n_clusters=k), method)
        with raises(f"X has 2 features, but {Estimator.__name__} is expecting 3 features"):
            call(X[:, :2])
        with raises("Input X contains NaN"):
            call(np.where(X > 3, np.nan, X))


@each_estimator
def test_feature_names_are_checked(Estimator):
    frame = pd.DataFrame(X, columns=list("abc"))
    with warns("X does not have valid feature names", UserWarning):
        cluster(Estimator, frame).predict(X)
    with warns("X has feature names, but", UserWarning):
        cluster(Estimator).predict(frame)
    with raises("Feature names must be in the same order"):
        cluster(Estimator, frame).predict(frame[list("cba")])


@each_estimator
def test_too_few_distinct_rows_warn(Estimator):
    data = np.repeat(X[:3], 5, axis=0)
    text = (
        "Number of distinct clusters (3) found smaller than n_clusters (4). "
        "Possibly due to duplicate points in X."
    )
    with warns(text, ConvergenceWarning) as caught:
        cluster(Estimator, data, 4, random_state=0)
    assert caught[0].filename == __file__


def test_only_kmeans_warns_of_elkan_for_one_cluster():
    with warns("algorithm='elkan' doesn't make sense for a single cluster"):
        cluster(KMeans, n_clusters=1, algorithm="elkan")
    cluster(BisectingKMeans, n_clusters=1, algorithm="elkan")


@takes_an_array
def test_restarts_from_an_array_warn(name):
    with warns("Explicit initial center position passed: performing only one init"):
        cluster(name, init=X[:3], n_init=2)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_minibatch_warnings_point_at_the_caller(method):
    with warns("init_size=10 should be larger than n_clusters=20") as first:
        getattr(MiniBatchKMeans(20, init_size=10, random_state=0), method)(X)
    with warns("performing only one init in MiniBatchKMeans") as second:
        getattr(MiniBatchKMeans(3, init=X[:3], n_init=2, random_state=0), method)(X)
    assert first[0].filename == second[0].filename == __file__


@each_estimator
def test_stopping_at_max_iter_is_silent(Estimator, capsys):
    cluster(Estimator, max_iter=1)
    assert capsys.readouterr() == ("", "")


@each(
    {
        "labels": (KMeans, {"tol": 0, "n_init": 2}, "strict convergence"),
        "tolerance": (KMeans, {"tol": 0.5}, "within tolerance"),
        "bisecting": (BisectingKMeans, {}, "New centroids from bisection"),
    }
)
def test_verbose_prints_scikit_learns_lines(case, capsys):
    assert_same_output(*case, capsys)


@each(
    {
        "plateau": ({"n_init": 2}, "Converged (lack of improvement in inertia)"),
        "tolerance": ({"tol": 0.1}, "Converged (small centers change)"),
        "reassigning": ({"reassignment_ratio": 0.9}, "Reassigning"),
    }
)
def test_verbose_minibatch_prints_scikit_learns_lines(case, capsys):
    assert_same_output(MiniBatchKMeans, *case, capsys)


def assert_same_output(Estimator, params, fragment, capsys):
    outputs = []
    for Kind in (Estimator, theirs(Estimator)):
        cluster(Kind, verbose=1, random_state=0, **params)
        outputs.append(capsys.readouterr().out)
    assert fragment in outputs[0]
    # Last digits differ, and scikit-learn prints Bisecting's centers less the mean of X.
    ours, expected = (re.sub(r"-?\d+\.\d+(e-\d+)?| ", "", text) for text in outputs)
    assert ours == expected


def test_bisecting_has_no_fast_algorithm():
    with raises("The 'algorithm' parameter of BisectingKMeans must be "):
        cluster(BisectingKMeans, algorithm="fast")
    centers, _, _ = cluster(k_means, algorithm="fast", random_state=0)
    expected = cluster(KMeans, algorithm="fast", random_state=0).cluster_centers_
    np.testing.assert_array_equal(centers, expected)
