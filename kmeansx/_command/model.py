"""A fit that imports scikit-learn only if it is saved."""

import warnings
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import kmeansx
from kmeansx._estimators.fitting import Fitting
from kmeansx._estimators.parameters import NOT_NEGATIVE, check_parameters
from kmeansx._typing import Doubles, Floating


class Model(Fitting):
    """Takes the parameters of `KMeans`, and gets its attributes."""

    verbose, algorithm = 0, "lloyd"
    cluster_centers_: Floating
    n_features_in_: int
    feature_names_in_: NDArray[Any]
    offset_: Doubles
    scale_: Doubles

    def __init__(self, n_clusters: int, **parameters: Any) -> None:
        vars(self).update(parameters, n_clusters=n_clusters)

    def _check_parameters(self) -> None:
        """click has checked the others, but lets NaN through."""
        check_parameters("kmeansx fit", {"tol": (NOT_NEGATIVE,)}, vars(self))

    def fit(self, X: NDArray[Any]) -> None:
        source = self._source(X, None)
        if self._starts_as_blocks(source) and self.init == "k-means++":
            self.init = "k-means||"  # what runs, for the summary
        result = self._search(source)
        if result.n_distinct < self.n_clusters:
            warnings.warn(
                f"Only {result.n_distinct} clusters have rows: there may be too few "
                "different rows.",
                stacklevel=1,
            )
        self.labels_, self.inertia_, self.n_iter_ = result.labels, result.inertia, result.n_iter
        self.cluster_centers_ = result.centers.astype(source.dtype, copy=False)

    def save(self, path: Path, *, labels: bool) -> None:
        estimator: Any = kmeansx.KMeans()
        vars(estimator).update(vars(self))
        estimator.save(path, labels=labels)
