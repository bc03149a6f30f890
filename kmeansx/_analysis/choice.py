"""The result of `choose_k`, and the rule that picks k from its table."""

from __future__ import annotations

import html
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from kmeansx._estimators.kmeans import KMeans
from kmeansx._model.model import Fit, Model
from kmeansx._public import public
from kmeansx._words import listed

type Table = NDArray[np.void]
#: A fit's centers, labels if there was room, inertia and iterations.
type Kept = tuple[Any, Any, float, int]

SCORES = "inertia", "variance_ratio", "davies_bouldin", "silhouette", "bic", "separation"
COLUMNS = np.dtype([("k", np.int64), *((name, np.float64) for name in SCORES)])
#: Separations, in standard errors: a trace of a valley, a significant one, a clear one.
FAINT, SIGNIFICANT, CLEAR = 0.5, 1.96, 2.5
#: A lead in BIC below this leaves the runner-up plausible.
BIC_LEAD = 6


def favorite(table: Table, score: str) -> int | None:
    """The k that one score ranks first; the smallest on ties."""
    values = table[score] if score == "bic" else -table[score]
    return None if np.isnan(values).all() else int(table["k"][np.nanargmin(values)])


def separated(table: Table) -> Table:
    rows: Table = table[(table["k"] == 1) | (table["separation"] >= SIGNIFICANT)]
    return rows


def pick_k(table: Table, n_rows: int) -> int:
    """The lowest BIC among the k whose clusters are all separated from their neighbors.

    BIC alone cuts up groups that are not round, or not equally wide. A faint valley is
    enough where the variance ratio peaks at the same k.
    """
    by_bic, by_ratio = favorite(table, "bic"), favorite(table, "variance_ratio")
    # A peak needs a k on either side, and both scores run away as k nears the row count.
    ks = table["k"]
    if by_bic and by_bic == by_ratio and max(2, ks[0]) < by_bic < min(ks[-1], n_rows / 2):
        has_valley = table["separation"][ks == by_bic] >= FAINT
        if has_valley:
            return by_bic
    return favorite(separated(table), "bic") or by_ratio or int(ks[0])


def find_elbow(table: Table) -> int | None:
    """The k at which the inertia lies farthest below the straight line from first to last."""
    ks, inertias = table["k"], table["inertia"]
    dips = np.interp(ks, ks[[0, -1]], inertias[[0, -1]]) - inertias
    return int(ks[dips.argmax()]) if len(ks) > 2 and dips.max() > 0 else None


def doubts(table: Table, k: int) -> list[str]:
    """Why the evidence for k is weak, if it is."""
    row, found = table[table["k"] == k][0], []
    if k > 1 and np.isnan(row["separation"]):
        found.append(f"there are too few distinct rows to judge {k} clusters")
    elif k > 1 and row["separation"] < SIGNIFICANT:
        found.append("some neighboring clusters overlap, with no clear gap between them")
    elif k > 1 and row["separation"] < CLEAR:
        found.append("the gap between some clusters is shallow, or rests on few rows")
    elif row["separation"] == np.inf:
        found.append("all clusters but one hold only a few stray rows")

    by_bic, by_ratio = favorite(table, "bic"), favorite(table, "variance_ratio")
    if k == 1 and by_bic not in (1, None):
        found.append(f"no k gives separate groups, but BIC prefers {by_bic}")
    elif k not in (1, by_bic, by_ratio) and by_bic and by_ratio:
        found.append(f"BIC prefers {by_bic}, and the variance ratio prefers {by_ratio}")

    rivals = separated(table[table["k"] != k])
    rival = favorite(rivals[rivals["bic"] < row["bic"] + BIC_LEAD], "bic")
    if rival:
        found.append(f"k={rival} fits almost as well")
    return found


@public
@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """What `choose_k` found. Print it for the table and the notes.

    Attributes
    ----------
    best_k : int
        The chosen number of clusters.
    model : KMeans
        Fitted with `best_k` clusters.
    table : structured ndarray
        A row for each k, with the columns ``k``, ``inertia``, ``variance_ratio``,
        ``davies_bouldin``, ``silhouette``, ``bic`` and ``separation``. A score that is
        not defined is NaN. ``pandas.DataFrame(table)`` converts it.
    is_weak : bool
        Whether the evidence for `best_k` is weak.
    is_at_edge : bool
        Whether `best_k` is at an end of the range tried, and a better k may lie beyond it.
    silhouette_rows : int
        How many rows the silhouettes were taken on.
    notes : tuple of str
        Why the evidence is weak, whether to try more k or to scale the columns, and what was
        sampled or left out.

    Examples
    --------
    >>> from kmeansx import choose_k
    >>> X = [[11], [19], [22], [25], [26], [67], [68], [72], [73], [74]]
    >>> choice = choose_k(X, range(1, 5), random_state=0)
    >>> choice.best_k, choice.table["k"].tolist()
    (2, [1, 2, 3, 4])
    """

    best_k: int
    model: KMeans
    table: Table
    is_weak: bool
    is_at_edge: bool
    silhouette_rows: int
    notes: tuple[str, ...]
    _fits: Mapping[int, Kept] | None = None  # of the other k

    @property
    def elbow_k(self) -> int | None:
        """The k at the bend of the inertia's curve, which suits data without gaps.

        Returns
        -------
        int or None
            Where the curve lies farthest below the straight line between its ends, and so it
            depends on the range tried. None if there is no bend, as with fewer than three k.

        Examples
        --------
        >>> from kmeansx import choose_k
        >>> choose_k([[value] for value in range(100)], random_state=0).elbow_k
        3
        """
        return find_elbow(self.table)

    def model_for(self, k: int) -> KMeans:
        """Get the fit that the table describes for one k, without fitting again.

        Parameters
        ----------
        k : int
            One of those that were tried.

        Returns
        -------
        KMeans
            For `best_k`, it is `model`. The others lack `labels_` if rows times the number of
            k exceeds 250 million; `predict` gives them.

        Examples
        --------
        >>> from kmeansx import choose_k
        >>> choice = choose_k([[value] for value in range(100)], random_state=0)
        >>> len(choice.model_for(4).cluster_centers_)
        4
        """
        if k == self.best_k:
            return self.model
        if k not in (fits := self._fits or {}):
            known = listed(list(map(str, sorted([self.best_k, *fits]))))
            raise ValueError(f"There is no fit for k={k!r}, only for {known}.")
        centers, labels, inertia, n_iter = fits[k]
        fitted = Model.of(centers.copy(), self.model.metric, vars(self.model))
        labels = None if labels is None else labels.astype(np.int32)
        model: KMeans = clone(self.model).set_params(n_clusters=int(k))
        return model._publish(Fit(fitted, labels, inertia, n_iter))

    def plot(self, ax: Any = None) -> Any:
        """Draw the scores against k, and mark `best_k`. Needs ``kmeansx[plot]``.

        Parameters
        ----------
        ax : Axes or array of six Axes, default=None
            Six axes get a score each, and a single one gets the inertia (the elbow plot).
            By default all six are drawn on a new figure.

        Returns
        -------
        Axes or ndarray of Axes
            The single axes, or the six in the shape (2, 3).

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from kmeansx import choose_k
        >>> choose_k(load_iris().data, random_state=0).plot().shape
        (2, 3)
        """
        from kmeansx._drawing import curves  # matplotlib is optional

        best = curves.Best(self.best_k, self.is_weak, self.is_at_edge, self.elbow_k)
        if ax is not None and np.size(ax) == 1:
            return curves.elbow(self.table["k"], self.table["inertia"], best, np.ravel(ax)[0])
        return curves.criteria(self.table, best, SIGNIFICANT, ax)

    def _cells(self) -> list[list[str]]:
        """The last of each row marks the best k, and the elbow."""
        formats = "d", ".6g", ".5g", ".3f", ".3f", ".7g", ".1f"
        marks = {"best": self.best_k, "elbow": self.elbow_k}
        return [["k", *SCORES, ""]] + [
            ["-" if np.isnan(v) else format(v, f) for v, f in zip(row, formats, strict=True)]
            + [", ".join(mark for mark, k in marks.items() if k == row[0])]
            for row in self.table.tolist()
        ]

    def __repr__(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)][:-1]
        lines = [
            "  ".join(map(str.rjust, row, widths, strict=True)) + (mark and f"  <- {mark}")
            for *row, mark in cells
        ]
        return "\n".join([f"best k: {self.best_k}", *lines, *self.notes])

    def _repr_html_(self) -> str:
        heading, *rows = self._cells()
        lines = ["<tr>" + "".join(f"<th>{name}</th>" for name in heading) + "</tr>"]
        for row in rows:
            look = ' style="font-weight: bold"' if row[-1] else ""
            lines.append(f"<tr{look}>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>")
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        table = f"<table><thead>{lines[0]}</thead><tbody>{''.join(lines[1:])}</tbody></table>"
        best = f"<p><b>Best k: {self.best_k}</b></p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{best}{table}{notes}</div>'
