"""Plots of pipelines, of named columns, and on a dark background."""

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
from matplotlib.colors import to_rgba_array
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.metrics import silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kmeansx import KMeans, plot
from kmeansx._drawing import style
from tests.plot.test_plot import close_figures, drawn, texts  # noqa: F401
from tests.support.data import blobs
from tests.support.marks import each
from tests.support.members import MEMBERS, NUMBERS, members_pipeline

pytestmark = pytest.mark.filterwarnings("error")
PIPELINE = members_pipeline().fit(MEMBERS)
LABELS, PAIR = PIPELINE.predict(MEMBERS), ["visits", "basket"]


@each({"pandas": MEMBERS, "polars": pl.from_pandas(MEMBERS)})
@pytest.mark.parametrize("draw", [plot.clusters, plot.regions])
def test_named_columns_are_in_their_own_units(case, draw):
    ax = draw(PIPELINE, case, columns=PAIR)
    rows, centers = drawn(ax)
    assert [ax.get_xlabel(), ax.get_ylabel()] == PAIR
    assert_array_equal(rows[1], MEMBERS[PAIR][LABELS == 1])
    assert_allclose(centers, MEMBERS[PAIR].groupby(LABELS).mean())


def test_regions_over_two_columns_are_the_pipelines():
    X = blobs(300, 2) * [1, 1000]
    pipeline = make_pipeline(StandardScaler(), KMeans(3, random_state=0)).fit(X)
    [image] = plot.regions(pipeline, X, columns=(1, 0)).images
    left, right, bottom, top = image.get_extent()
    pixels = image.get_array()
    for cluster, (y, x) in enumerate(
        pipeline[0].inverse_transform(pipeline[1].cluster_centers_)
    ):
        place = (
            len(pixels) * np.array([(y - bottom) / (top - bottom), (x - left) / (right - left)])
        ).astype(int)
        assert_allclose(pixels[*place], 0.75 + 0.25 * style.COLORS[cluster])


def test_a_models_own_centers_are_drawn_where_it_has_the_columns():
    whole = MEMBERS.dropna()
    model = KMeans(3, random_state=0).fit(whole[NUMBERS])
    _, centers = drawn(plot.clusters(model, whole[:50], columns=["basket", "age"]))
    assert_array_equal(centers, model.cluster_centers_[:, [3, 0]])


@pytest.mark.parametrize(
    "columns, message",
    [
        (["age", "incom"], "Did you mean 'income'"),
        (["age", "plan"], "no numbers"),
        ("age", "two"),
    ],
)
def test_columns_that_cannot_be_drawn(columns, message):
    with pytest.raises(ValueError, match=message):
        plot.clusters(PIPELINE, MEMBERS, columns=columns)


def test_the_other_plots_take_pipelines():
    rows = PIPELINE[0].transform(MEMBERS)
    mean = plot.silhouettes(PIPELINE, MEMBERS).lines[-1].get_xdata()[0]
    assert mean == pytest.approx(silhouette_score(rows, LABELS))
    assert_allclose(
        *(drawn(plot.clusters(*pair))[1] for pair in [(PIPELINE, MEMBERS), (PIPELINE[1], rows)])
    )

    panels = plot.steps(members_pipeline(), MEMBERS, columns=PAIR)
    assert_allclose(drawn(panels[1, -1])[1], MEMBERS[PAIR].groupby(LABELS).mean(), rtol=0.05)
    assert {*map(tuple, drawn(panels[0, 0])[1])} <= {*map(tuple, MEMBERS[PAIR].to_numpy())}

    digits = make_pipeline(PCA(10), KMeans(1)).fit(X := load_digits().data)
    pixels = plot.center_images(digits).images[0].get_array()
    assert pixels.max() == pytest.approx(X.mean(axis=0).max())


def test_profiles_show_standardized_means():
    ax = plot.profiles(PIPELINE, MEMBERS, columns=["income", "plan"])
    titles = [label.get_text() for label in ax.get_xticklabels()]
    assert titles == [
        "income",
        *(f"plan = {plan}" for plan in MEMBERS.plan.value_counts().index),
    ]
    means = MEMBERS.income.groupby(LABELS).mean()
    scores = (means - MEMBERS.income.mean()) / MEMBERS.income.std(ddof=0)
    assert_allclose(ax.images[0].get_array()[:, 0], scores)
    assert texts(ax)[0] == f"{means[0]:,.0f}"
    X = load_digits().data
    assert plot.profiles(KMeans(60, max_iter=1).fit(X), X).images[0].get_array().shape == (
        60,
        16,
    )


@each(
    {
        "many centers": lambda X: plot.clusters(KMeans(60).fit(X), X),
        "regions": lambda X: plot.regions(KMeans(3).fit(X), X),
        "silhouettes": lambda X: plot.silhouettes(KMeans(3).fit(X), X),
        "steps": lambda X: plot.steps(KMeans(3), X)[1, 0],
    }
)
def test_nothing_is_black_on_a_dark_background(case):
    with plt.style.context("dark_background"):
        ax = case(blobs(300, 2))
    colors = [line.get_color() for line in ax.lines]
    colors += [color for each in ax.collections for color in each.get_edgecolor()]
    assert to_rgba_array(colors)[:, :3].max(axis=1).min() > 0.4
    assert all(image.get_array().mean() < 0.3 for image in ax.images)


def test_steps_keep_a_models_means_and_scaling():
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), KMeans(3, random_state=0))
    imputer, scaler, _ = pipeline.fit(MEMBERS[NUMBERS])
    model = KMeans(3, random_state=0).fit(MEMBERS[NUMBERS].dropna())
    model.fill_values_, model.offset_, model.scale_ = (
        imputer.statistics_,
        scaler.mean_,
        scaler.scale_,
    )
    _, centers = drawn(plot.steps(model, MEMBERS, columns=PAIR)[1, -1])
    assert_allclose(centers, scaler.inverse_transform(pipeline[-1].cluster_centers_)[:, 2:])


def test_positions_are_those_in_X():
    [label] = plot.profiles(PIPELINE, MEMBERS, columns=[1]).get_xticklabels()
    assert (
        label.get_text()
        == plot.clusters(PIPELINE, MEMBERS, columns=[1, 4]).get_xlabel()
        == "age"
    )
    with pytest.raises(ValueError, match="'member_id' has no mean"):
        plot.profiles(PIPELINE, MEMBERS, columns=["member_id"])
