"""How many clusters are there?"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from kmeansx._analysis.choice import COLUMNS, Choice, Kept, doubts, find_elbow, pick_k
from kmeansx._analysis.scales import scale_notes
from kmeansx._analysis.scores import Scorer, Scores
from kmeansx._analysis.sweep import Fits, Sweep
from kmeansx._engine.source import MemorySource
from kmeansx._environment import default_environment
from kmeansx._estimators.kmeans import KMeans
from kmeansx._input import parameters
from kmeansx._input.arrays import check_enough_rows
from kmeansx._input.parameters import InvalidParameterError
from kmeansx._model.dataset import Dataset, open_dataset
from kmeansx._model.model import Fit
from kmeansx._model.settings import RULES, Settings
from kmeansx._public import public
from kmeansx._typing import Data, Seed
from kmeansx._warnings import warn_of_unused_clusters

#: Each k costs a fit, and the largest a table of all pairs of centers.
MAX_K_VALUES, MAX_K = 1000, 4096
#: The labels of all k are kept, in a byte or two each, if they are no more than this many.
MAX_KEPT_LABELS = 250_000_000


@public
@default_environment
def choose_k(
    X: Data,
    ks: Iterable[int] = range(1, 11),
    *,
    sample_weight: ArrayLike | None = None,
    metric: str = "euclidean",
    sample_size: int | None = 5000,
    random_state: Seed = None,
) -> Choice:
    """Fit each k in `ks`, score the fits, and choose the number of clusters.

    The choice has the lowest Bayesian information criterion (BIC) among the k whose clusters
    are all separated from their neighbors by a valley in the density. It is 1 for data
    without groups, where the elbow's k is a way to cut segments all the same. The result says
    if the evidence is weak, and why.

    Parameters
    ----------
    X : array-like, sparse matrix or files, of shape (n_samples, n_features)
        The rows, in any form that `KMeans.fit` takes. They must fit in memory.
    ks : iterable of int, default=range(1, 11)
        The numbers of clusters to try. Those above the number of rows are left out.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts.
    metric : {"euclidean", "cosine"}, default="euclidean"
        As in `KMeans`.
    sample_size : int or None, default=5000
        Silhouettes are taken on at most this many rows, or with None on all. They are
        reported, but play no part in the choice.
    random_state : int, RandomState, Generator or None, default=None
        The source of the starts and the samples.

    Returns
    -------
    Choice
        With ``best_k``, the fitted ``model``, a ``table`` of scores, ``elbow_k``,
        ``model_for(k)`` and ``plot()``.

    Examples
    --------
    >>> from kmeansx import choose_k
    >>> weights = [[11], [19], [22], [25], [26], [67], [68], [72], [73], [74]]
    >>> choice = choose_k(weights, random_state=0)
    >>> choice.best_k, sorted(choice.model.cluster_centers_.ravel().tolist())
    (2, [20.6, 70.8])
    """
    rules = {
        "metric": RULES["KMeans"]["metric"],
        "sample_size": (parameters.int_from(3), parameters.NONE),
        "random_state": RULES["KMeans"]["random_state"],
    }
    parameters.check_parameters("choose_k", rules, locals())
    asked = checked_ks(ks)
    settings = Settings(metric=metric)
    dataset = X if isinstance(X, Dataset) else open_dataset(X, sample_weight, settings)
    source = MemorySource(dataset.rows(settings))
    check_enough_rows(source.shape[0], asked[0])
    tried = [k for k in asked if k <= source.shape[0]]
    random = parameters.random_stream(random_state)
    sweep = Sweep(source, tried, settings.max_iter, settings.tol, random)
    scorer = Scorer(source, tried[-1], sample_size, random)
    ranking = rank_fits(sweep, scorer)
    table, best_k = ranking.table, ranking.best_k
    table["silhouette"] = scorer.silhouettes([fit.centers for fit in ranking.fits.values()])
    best = sweep.labelled(ranking.best)
    warn_of_unused_clusters(best.n_distinct, best_k)
    fitted = dataset.model(best.centers.astype(source.dtype, copy=False), settings)
    model = KMeans(best_k, metric=metric, refine=True, random_state=random_state)
    model._publish(Fit(fitted, dataset.labels(fitted, best.labels), best.inertia, best.n_iter))

    ends = []
    if best_k == tried[0] > 1:
        ends.append("smallest")
    if best_k == tried[-1] and ranking.best.inertia > 0:
        ends.append("largest")
    reasons, centers = doubts(table, best_k), ranking.best.centers
    if best_k > 1 and scorer.parts_levels(centers):
        reasons.append(
            "some clusters are just the levels of a discrete column, such as a flag or a "
            "rating, that is unrelated to any other"
        )
    if best_k < tried[-1] and scorer.hides_groups(centers, sweep.spare.centers):
        reasons.append(
            f"a cluster has a gap within it, so there may be more groups than {best_k}: "
            "widen ks, and skip no value"
        )
    notes = [f"The evidence is weak: {'; '.join(reasons)}."] if reasons else []
    if ends:
        notes.append(f"The best k is the {' and the '.join(ends)} that was tried: widen ks.")
    if best_k == 1 and (elbow := find_elbow(table)):
        notes.append(
            "No gaps part the rows into groups. To cut them into segments all the same, try "
            f"the elbow's k: model_for({elbow})."
        )
    notes += scale_notes(source.rows, dataset.columns)
    if len(tried) < len(asked):
        notes.append(f"Values of k above the number of rows, {source.shape[0]}, were left out.")
    n_sampled = len(scorer.silhouette_rows)
    if n_sampled < scorer.n_rows:
        notes.append(
            f"Silhouettes are from a sample of {n_sampled:,} of {scorer.n_rows:,} rows."
        )
    has_room, others = source.shape[0] * len(tried) <= MAX_KEPT_LABELS, dict[int, Kept]()
    for k in ranking.fits.keys() - {best_k}:
        fit, labels = ranking.fits[k], None
        if has_room:
            labels = dataset.labels(fitted, sweep.labelled(fit).labels)
            labels = labels.astype(np.min_scalar_type(-k))
        others[k] = fit.centers.astype(source.dtype), labels, fit.inertia, fit.n_iter
    doubted = bool(reasons), bool(ends)
    return Choice(best_k, model, table, *doubted, n_sampled, tuple(notes), others)


def checked_ks(ks: Iterable[int]) -> list[int]:
    values = list(islice(ks, MAX_K_VALUES + 1)) if np.iterable(ks) else []
    if not values or not all(isinstance(k, Integral) and int(k) >= 1 for k in values):
        raise InvalidParameterError(
            "The 'ks' parameter of choose_k must hold ints of at least 1, as range(1, 11) "
            f"does. Got {ks!r} instead."
        )
    if len(values) > MAX_K_VALUES or max(values) > MAX_K:
        raise InvalidParameterError(
            f"The 'ks' parameter of choose_k may hold at most {MAX_K_VALUES:,} values, up to "
            f"{MAX_K:,}. Try fewer, as in range(10, 1000, 10)."
        )
    return sorted({int(k) for k in values})


class Ranking:
    """A fit for each k, their scores, and the k that wins."""

    def __init__(self, fits: Fits, scorer: Scorer) -> None:
        self.fits, self.table = fits, np.zeros(len(fits), COLUMNS)
        rows = [(k, fit.inertia, *scorer.scores(fit.centers)) for k, fit in fits.items()]
        self.table[["k", "inertia", *Scores._fields]] = rows
        self.best_k = pick_k(self.table, scorer.n_rows)
        self.best = fits[self.best_k]
        self.bic = scorer.scores(self.best.centers).bic


def rank_fits(sweep: Sweep, scorer: Scorer) -> Ranking:
    """The sweep's fits, or the likeliest fit if that is better, and with the winner refined."""
    ranking = Ranking(sweep.fit_all(), scorer)
    likeliest = sweep.likeliest()
    if (
        len(likeliest.centers) in ranking.fits
        and scorer.scores(likeliest.centers).bic < ranking.bic
    ):
        other = Ranking(sweep.with_fit(ranking.fits, likeliest), scorer)
        if other.best is likeliest:
            ranking = other
    polished = Ranking(sweep.with_fit(ranking.fits, sweep.refined(ranking.best)), scorer)
    # A lower inertia can come from cutting a group, which is no improvement here.
    return polished if polished.best_k == ranking.best_k else ranking
