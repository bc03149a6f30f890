"""The result of `describe`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kmeansx._files.whole import whole_file
from kmeansx._public import public

if TYPE_CHECKING:  # these need the extra
    from kmeansx._analysis.clustering import Clustering
    from kmeansx._analysis.profile import Profile


@public
@dataclass(frozen=True, eq=False, repr=False)
class Description:
    """What `describe` found, in the units of X. Missing values are left out of the means.

    Attributes
    ----------
    sizes : Series
        The number of rows in each cluster.
    means : DataFrame
        A row for each cluster, and a column for each column of numbers or times.
    spreads : DataFrame
        Their standard deviations (``ddof=0``), in the same form.
    shares : dict of DataFrame
        For each text, category or boolean column, the share of each value in each cluster.
        Beyond the 200 commonest, values are pooled as ``"(other)"``. Columns whose values
        hardly repeat, such as names, are left out.
    traits : DataFrame
        Up to five columns that set each cluster apart, the strongest first: the ``column``,
        its ``value`` if it is a category, the cluster's ``mean`` (or share), the ``overall``
        one, and their difference in overall standard deviations, the ``score``.
    typical : DataFrame
        Each cluster's five rows that are nearest its center, indexed by cluster and row.
    outliers : DataFrame
        The five that are farthest from it.
    notes : tuple of str
        What was weighted or sampled, or looks wrong.

    Examples
    --------
    >>> from kmeansx import KMeans, describe
    >>> X = [[1], [2], [3], [10], [12]]
    >>> found = describe(KMeans(2).fit(X).reorder("size"), X, feature_names=["kg"])
    >>> found.sizes.tolist(), found.means["kg"].tolist()
    ([3, 2], [2.0, 11.0])
    """

    sizes: Any
    means: Any
    spreads: Any
    shares: dict[Any, Any]
    traits: Any
    typical: Any
    outliers: Any
    notes: tuple[str, ...]
    _profile: Profile
    _sample: Clustering  # of a few rows, for the page's picture
    _clustered: tuple[Any, ...]

    def to_html(
        self, path: str | os.PathLike[str] | None = None, *, title: str = "Clusters"
    ) -> str | None:
        """Make a page with all of this, and pictures. It needs no other file, and no network.

        The page shows the typical and outlying rows with their cells: drop any column
        from X that its readers should not see.

        Parameters
        ----------
        path : str or path, default=None
            The file to write. It appears whole or not at all.
        title : str, default="Clusters"
            The heading.

        Returns
        -------
        str or None
            The page, if there is no `path`.

        Examples
        --------
        >>> from kmeansx import KMeans, describe
        >>> X = [[1], [2], [3], [10], [12]]
        >>> describe(KMeans(2).fit(X), X).to_html("clusters.html", title="Parcels")
        """
        from kmeansx._report import page

        parts = self._profile, self._sample, self._clustered, (self.typical, self.outliers)
        text = page.whole(title, *parts, list(self.notes))
        if path is None:
            return text
        with whole_file(path) as file:
            file.write(text.encode(errors="replace"))
        return None

    def _repr_html_(self) -> str:
        from kmeansx._report import page

        return page.brief(self._profile, self.notes)

    def __repr__(self) -> str:
        from kmeansx._report import text

        return text.brief(self._profile, self.notes)
