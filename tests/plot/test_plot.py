"""What the plots draw, read back from their artists."""

import itertools
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits, load_iris
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.metrics import silhouette_score

import kmeansx
from kmeansx import BisectingKMeans, KMeans, MiniBatchKMeans
from tests.support.data import blobs, rng
from tests.support.marks import each
from tests.support.mixtures import around, patterns

plt = pytest.importorskip("matplotlib.pyplot")
plot = pytest.importorskip("kmeansx.plot")
style = pytest.importorskip("kmeansx._drawing.style")
Image = pytest.importorskip("PIL.Image")

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
POINTS = np.array([[1.0], [2], [3], [10], [11], [12]])


@pytest.fixture(autouse=True)
def close_figures():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def fitted(X, k=3, **options):
    return KMeans(k, random_state=0, **options).fit(X)


def drawn(ax):
    """The offsets of each group of rows, and of the centers."""
    *rows, centers = (np.asarray(each.get_offsets()) for each in ax.collections)
    return rows, centers


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_two_columns_are_drawn_as_they_are():
    X = pd.DataFrame(blobs(300, d=2), columns=["cost $ a_$", "size"])
    model, given = fitted(X), plt.subplots()[1]
    ax = plot.clusters(model, X, ax=given)
    rows, centers = drawn(ax)
    assert ax is given
    for cluster in range(3):
        assert_array_equal(rows[cluster], X[model.labels_ == cluster])
    assert_array_equal(centers, model.cluster_centers_)
    assert (texts(ax), ax.get_ylabel()) == (["0", "1", "2"], "size")
    ax.figure.canvas.draw()  # the dollar signs are not read as mathematics


def test_one_column_is_a_strip():
    ax = plot.clusters(fitted(POINTS, 2), POINTS, feature_names=["kg"])
    rows, centers = drawn(ax)
    assert sorted(np.concatenate(rows)[:, 0]) == POINTS.ravel().tolist()
    assert sorted(centers[:, 0]) == [2, 11]
    assert (ax.get_xlabel(), len(ax.get_yticks())) == ("kg", 0)


@each({"dense": np.asarray, "sparse": sparse.csr_array, "far away": lambda X: X + 1e9})
def test_more_columns_go_through_pca(case):
    X = load_digits().data
    model, pca = fitted(case(X)), PCA(2).fit(X)
    ax = plot.clusters(model, case(X))
    expected = pca.transform(X)[model.labels_.argsort(kind="stable")]
    assert_allclose(np.concatenate(drawn(ax)[0]), expected, atol=0.05)
    assert f"{pca.explained_variance_ratio_[0]:.0%}" in ax.get_xlabel()


def test_cosine_rows_are_drawn_at_unit_length():
    X = blobs(200, d=2)
    rows, _ = drawn(plot.clusters(fitted(X, metric="cosine"), X))
    assert_allclose(np.hypot(*np.concatenate(rows).T), 1)


def test_a_model_with_scaled_columns_is_drawn_in_its_own_units():
    scaled = blobs(200, d=2)
    model = fitted(scaled)
    expected = plot.regions(model, scaled)
    model.offset_, model.scale_ = np.array([64.0, 0]), np.array([2.0, 1024])
    ax = plot.regions(model, scaled * model.scale_ + model.offset_)
    assert_allclose(drawn(ax)[0][0], drawn(expected)[0][0])
    assert_array_equal(ax.images[0].get_array(), expected.images[0].get_array())
    assert ax.get_xlabel() == "feature 0 (standardized)"


def test_a_sample_of_many_rows_keeps_a_tiny_cluster():
    X = rng(0).normal(size=(1_000_000, 2))
    X[:3] += 100
    ax = plot.clusters(fitted(X, 2, init=X[2:4], max_iter=1), X)
    rows, _ = drawn(ax)
    assert len(rows[0]) == 3
    assert len(rows[1]) <= 20_000
    assert "of 1,000,000 rows shown" in ax.get_title()


@each(
    {
        "one row": np.ones((1, 5)),
        "two rows": np.eye(2, 5),
        "constant": np.ones((9, 3)),
        "bytes": rng(0).integers(256, size=(50, 3), dtype=np.uint8),
        "huge": 1e100 * blobs(50),
        "sparse and narrow": sparse.csr_array(blobs(50, d=2)),
        "list": [[1, 2], [3, 5]],
    }
)
def test_odd_data_is_drawn(case):
    ax = plot.regions(fitted(case, 1), case)
    ax.figure.canvas.draw()
    assert np.isfinite(drawn(ax)[0][0]).all()


@pytest.mark.parametrize("d", [1, 2, 5])
@pytest.mark.parametrize("Model", [KMeans, MiniBatchKMeans, sklearn.cluster.KMeans])
def test_regions_have_the_color_of_the_prediction(Model, d):
    X = pd.DataFrame(blobs(300, d=d)).add_prefix("x")
    model = Model(4, random_state=0).fit(X)
    image = plot.regions(model, X).images[0]
    left, right, bottom, top = image.get_extent()
    pixels = rng(0).integers(700, size=(200, 2))
    page = [left, bottom] + (pixels + 0.5) / 700 * [right - left, top - bottom]
    rows = page[:, :d] if d <= 2 else PCA(2).fit(X.to_numpy()).inverse_transform(page)
    expected = 0.75 + 0.25 * style.COLORS[model.predict(pd.DataFrame(rows, columns=X.columns))]
    colors = image.get_array()[pixels[:, 1], pixels[:, 0]]
    is_inside = colors.max(axis=1) > 0.5  # borders are dark
    assert is_inside.mean() > 0.9
    assert_allclose(colors[is_inside], expected[is_inside])


def test_neighbors_among_many_clusters_differ_in_color():
    centers = np.array(list(itertools.product(range(12), repeat=2)), float)
    styles = style.assign_styles(centers)
    assert min(pdist(centers[styles == each]).min() for each in range(10)) >= 2


def test_panels_show_the_assignments_and_the_moves():
    model = KMeans(2, init=POINTS[:2])
    panels = plot.steps(model, POINTS)
    centers = [[drawn(ax)[1][:, 0].tolist() for ax in row] for row in panels]
    assert centers == [[[1, 2], [1, 7.6], [2, 11]], [[1, 7.6], [2, 11], [2, 11]]]
    assert [len(drawn(ax)[0][0]) for ax in panels[0]] == [1, 3, 3]
    assert len({ax.get_xlim() for ax in panels.flat}) == 1
    assert not hasattr(model, "labels_")


def test_panels_fill_the_given_axes_and_end_on_the_last_step():
    X, given = blobs(300, spread=1), plt.subplots(2, 3)[1]
    panels = plot.steps(KMeans(6, random_state=0), X, ax=given)
    assert_array_equal(panels, given)
    numbers = [ax.get_title().partition(":")[0] for ax in panels[0]]
    assert numbers == ["Step 1", "Step 2", f"Step {fitted(X, 6).n_iter_}"]


def test_the_animation_has_two_frames_a_step(tmp_path):
    ax = plt.subplots(figsize=(3, 2))[1]
    history = plot.animation(KMeans(2, init=POINTS[:2]), POINTS, ax=ax)
    history.save(tmp_path / "fit.gif", writer="pillow")
    with Image.open(tmp_path / "fit.gif") as gif:
        assert gif.n_frames == 6
    assert texts(ax) == ["0", "1"]  # the earlier frames are gone


def test_the_elbow_and_the_criteria():
    choice = kmeansx.choose_k(blobs(300, k=3, spread=9), random_state=0)
    curve, best, elbow = plot.elbow(choice).lines
    assert elbow.get_xdata()[0] == choice.elbow_k
    assert_array_equal(curve.get_ydata(), choice.table["inertia"])
    assert (best.get_xdata()[0], best.get_label()) == (3, "best k = 3")
    assert_array_equal(choice.plot()[0, 1].lines[0].get_ydata(), choice.table["bic"])
    assert choice.plot(plt.subplots()[1]).get_ylabel() == "inertia"
    assert plot.elbow({2: 5.0, 1: 9.0}).lines[0].get_xydata().tolist() == [[1, 9], [2, 5]]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_silhouettes_mark_their_mean(metric):
    X = blobs(300)
    model = fitted(X, metric=metric)
    ax = plot.silhouettes(model, X)
    expected = silhouette_score(X, model.labels_, metric=metric)
    assert ax.lines[-1].get_xdata()[0] == pytest.approx(expected)
    assert len(ax.collections) == 3


def large_and_small_clusters(d):
    """A model of 44 clusters, of which 40 have 20 rows each, and its rows."""
    spots = rng(0).uniform(-30, 30, (40, d))
    large = rng(1).normal(size=(8000, d)) * np.linspace(9, 1, d)
    X = np.vstack([large, around(10 * spots, 20) / 10])
    return fitted(X, 44, init=np.vstack([large[:4], spots]), max_iter=2), X


def test_sampled_silhouettes_keep_the_mean_and_the_sizes():
    model, X = large_and_small_clusters(2)
    ax = plot.silhouettes(model, X, max_rows=1000)
    expected = silhouette_score(X, model.labels_)
    assert ax.lines[-1].get_xdata()[0] == pytest.approx(expected, abs=0.02)
    heights = [np.ptp(bars.get_paths()[0].vertices[:, 1]) for bars in ax.collections]
    assert_allclose(heights, np.bincount(model.labels_))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_sample_keeps_the_principal_components(container):
    model, X = large_and_small_clusters(4)
    ax, pca = plot.clusters(model, container(X), max_rows=1000), PCA(2).fit(X)
    shares = [int(re.search(r"(\d+)%", name)[1]) for name in (ax.get_xlabel(), ax.get_ylabel())]
    assert_allclose(shares, 100 * pca.explained_variance_ratio_, atol=2)
    assert_allclose(drawn(ax)[1], pca.transform(model.cluster_centers_), atol=4)
    assert "larger share of the small clusters" in ax.get_title()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@each(
    {
        "float16": lambda X: X.astype("f2"),
        "bool": lambda X: X > 0,
        "sparse float32": lambda X: sparse.coo_array(X, dtype="f4"),
    }
)
def test_every_container_is_drawn_as_its_values(case, metric):
    X = patterns(3, 90)
    model = fitted(X, metric=metric)
    given, plain = (
        [draw(model, rows) for draw in (plot.clusters, plot.silhouettes)]
        for rows in (case(X), X)
    )
    assert_allclose(drawn(given[0])[0][0], drawn(plain[0])[0][0], atol=1e-6)
    assert_allclose(given[1].lines[-1].get_xdata(), plain[1].lines[-1].get_xdata(), atol=1e-5)


def test_columns_are_named_by_an_arrow_table_or_by_the_model():
    X = pd.DataFrame(blobs(50, d=2), columns=["a", "b"])
    assert plot.clusters(fitted(pa.table(X)), pa.table(X)).get_ylabel() == "b"
    with pytest.warns(UserWarning, match="feature names"):
        assert plot.clusters(fitted(X), X.to_numpy()).get_ylabel() == "b"


def test_cosine_centers_are_drawn_at_unit_length():
    X = blobs(200, d=2)
    model = fitted(X, metric="cosine")
    expected = model.cluster_centers_
    model.cluster_centers_ = 7 * expected
    assert_allclose(drawn(plot.clusters(model, X))[1], expected)


def test_centers_as_images():
    model = BisectingKMeans(2, random_state=0).fit(load_digits().data)
    ax = plot.center_images(model)
    assert_array_equal(
        ax.images[0].get_array()[-24::3, :24:3].ravel(), model.cluster_centers_[0]
    )
    assert texts(ax) == ["0", "1"]


@pytest.mark.parametrize("scale", [1, 255])
def test_centers_of_three_columns_are_swatches(scale):
    ax = plot.center_images(fitted([[scale, 0, 0.2 * scale]], 1))
    assert_allclose(ax.images[0].get_array()[-1, 0], [1, 0, 0.2, 1])


def test_clusters_against_classes():
    iris = load_iris()
    labels = fitted(iris.data, n_init=10).labels_
    ax = plot.against_classes(labels, iris.target_names[iris.target])
    assert ax.images[0].get_array().tolist() == [[50, 0, 0], [0, 48, 2], [0, 14, 36]]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["1", "0", "2"]
    assert [label.get_text() for label in ax.get_yticklabels()] == list(iris.target_names)


def test_missing_classes_form_a_class():
    ax = plot.against_classes([0, 1, 1], pd.Series(["a", None, "a"]))
    names = [label.get_text() for label in ax.get_yticklabels()]
    rows = dict(zip(names, ax.images[0].get_array().tolist(), strict=True))
    # pandas 3 stores the missing text as NaN, and pandas 2 as None.
    assert rows in ({"a": [1, 1], "nan": [0, 1]}, {"None": [1, 0], "a": [1, 1]})


@each(
    {
        "names": (lambda m, X: plot.clusters(m, X, feature_names=["a"]), "feature_names has 1"),
        "columns": (lambda m, X: plot.clusters(m, X[:, :2]), "X has 2 features"),
        "max_rows": (lambda m, X: plot.clusters(m, X, max_rows=0), "'max_rows'"),
        "shape": (lambda m, X: plot.center_images(m, (2, 2)), "product of 5"),
        "one number": (lambda m, X: plot.center_images(m, 5), "Pass shape="),
        "one cluster": (lambda m, X: plot.silhouettes(fitted(X, 1), X), "has only one"),
        "not square": (lambda m, X: plot.center_images(m), "Pass shape="),
        "lengths": (lambda m, X: plot.against_classes(m.labels_, [1]), "one value a row"),
        "axes": (lambda m, X: plot.steps(m, X, ax=plt.gca()), "two rows of axes"),
    }
)
def test_bad_input_is_named(case):
    X, (call, message) = blobs(50, d=5), case
    with pytest.raises(ValueError, match=message):
        call(fitted(X), X)


@each(
    {
        "clusters": (lambda m, X: plot.clusters(X, m.labels_), "fitted k-means model"),
        "regions": (lambda m, X: plot.regions(kmeansx.choose_k(X), X), "not Choice"),
        "silhouettes": (lambda m, X: plot.silhouettes(X, m), "fitted k-means model"),
        "images": (lambda m, X: plot.center_images(m.cluster_centers_), "not ndarray"),
        "steps": (lambda m, X: plot.steps(X, m), "needs a kmeansx.KMeans"),
        "elbow": (lambda m, X: plot.elbow([2, 1, 0]), "or a dict"),
        "criteria": (lambda m, X: plot.criteria({1: 2.0}), "result of choose_k"),
    }
)
def test_a_first_argument_of_the_wrong_type_is_named(case):
    call, message = case
    with pytest.raises(TypeError, match=message):
        call(fitted(POINTS), POINTS)
    assert not plt.get_fignums()


def test_an_unfitted_model_is_refused():
    with pytest.raises(NotFittedError):
        plot.clusters(KMeans(2), POINTS)


def test_the_message_without_matplotlib():
    code = "import sys; sys.modules['matplotlib'] = None; import kmeansx.plot"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'kmeansx[plot]'" in run.stderr


@pytest.mark.parametrize("dpi", [72, 100])
def test_every_marker_leaves_ink_at_its_smallest(dpi):
    points, inks = rng(0).uniform(size=(10_000, 2)), []
    for number in range(len(style.MARKERS)):
        figure, ax = plt.subplots(dpi=dpi)
        ax.set_axis_off()
        style.draw_rows(ax, points, np.zeros(len(points), int), np.array([number]))
        figure.canvas.draw()
        darkness = 1 - np.asarray(figure.canvas.buffer_rgba())[..., :3].mean() / 255
        inks.append(darkness / (1 - style.COLORS[number].mean()))
    assert min(inks) > max(inks) / 3  # a triangle has half the area of a square
