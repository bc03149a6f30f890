"""A fitted model, and what it says of rows in memory, in files, and beyond a budget."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kmeansx._engine.bisecting import Tree
from kmeansx._engine.rows import Rows, neighbors_of_one, roots
from kmeansx._engine.scratch import MAX_BLOCK_BYTES, Budget, Spool, block_rows, slices
from kmeansx._environment import default_environment
from kmeansx._extras import is_installed
from kmeansx._input import budget, frames, reading
from kmeansx._input.arrays import naming_bad_values, to_matrix, to_weights
from kmeansx._input.centers import (
    output_dtype,
    sq_dists_of_one,
    to_centers,
    unit_centers,
)
from kmeansx._input.parameters import check_neighbor_count
from kmeansx._input.shuffles import check_lined_up
from kmeansx._input.tensors import viewed
from kmeansx._model.scaling import Scaling
from kmeansx._typing import Data, Doubles, Floating, Labels, Matrix


class Resources(NamedTuple):
    """What a call may use, as in `Settings`. A model may have left its machine behind."""

    memory: int | str | None = None
    scratch: str | Path | None = None
    progress: bool = False

    def spools(self, count: int) -> list[Spool]:
        """For results that grow part by part. Together they keep to half of the memory."""
        size, folder = budget.to_budget(self.memory, budget.usable_folder(self.scratch))
        room = min(size, budget.free_bytes()) // (2 * count)
        return [Spool(room, folder) for _ in range(count)]


DEFAULT_RESOURCES = Resources()
#: The attributes that hold them.
SCALING, TREE = ("offset_", "scale_"), ("_split_places", "_split_centers")
#: What each of a row's nearest centers takes: its number, and its distance.
NEIGHBOR_BYTES = 12


def has_scaling(attributes: Mapping[str, Any]) -> bool:
    """A subclass may use one of the names for its own ends."""
    return "scale_" in attributes and "offset_" in attributes


class Model(NamedTuple):
    centers: Any  # in scaled units. Users may set them in any form, so each use checks them
    metric: str = "euclidean"
    scaling: Scaling | None = None
    names: Sequence[str] | None = None
    tree: Tree | None = None  # if there is one, `predict` walks it
    prices: Any = None  # of size limits, which `predict` takes off the squared distances

    @classmethod
    def of(cls, centers: Any, metric: str, attributes: Mapping[str, Any]) -> Model:
        """From the attributes of an estimator, or of a model file."""
        names = attributes.get("feature_names_in_")
        if hasattr(centers, "columns") and names is not None and {*centers.columns} == {*names}:
            centers = centers[list(names)]
        get = attributes.__getitem__
        scaling = Scaling(*map(get, SCALING)) if has_scaling(attributes) else None
        tree = Tree(*map(get, TREE)) if "_split_places" in attributes else None
        return cls(centers, metric, scaling, names, tree, attributes.get("prices_"))

    def attributes(self) -> dict[str, Any]:
        """The inverse of `of`, with None for what it lacks. The metric is a parameter."""
        return {
            "cluster_centers_": self.centers,
            "n_features_in_": np.shape(self.centers)[-1],
            "feature_names_in_": None if self.names is None else np.array(self.names, object),
            "prices_": self.prices,
            **dict(zip(SCALING, self.scaling or (), strict=False)),
            **dict(zip(TREE, self.tree or (), strict=False)),
        }

    @property
    def features(self) -> list[str] | int:
        """Their names, or else their number."""
        return int(np.shape(self.centers)[-1]) if self.names is None else list(self.names)

    @default_environment
    def predict(self, X: Data, resources: Resources = DEFAULT_RESOURCES) -> Labels:
        if (parts := self._parts(X, resources)) is not None:
            [spool] = resources.spools(1)
            for part in parts:
                spool.append(self.predict(part))
            return np.asarray(spool.finish())
        matrix = self.prepare(X)
        is_simple = self.metric == "euclidean" and not self.tree and self.prices is None
        if is_simple and (sq_dists := sq_dists_of_one(matrix, self.centers)) is not None:
            return np.array([sq_dists.argmin()], np.int32)
        with naming_bad_values(matrix, frames.column_names(X)):
            rows = Rows(matrix, spherical=self.metric == "cosine")
            if self.tree:
                return self.tree.label(rows)
            return rows.nearest(self.checked_centers(matrix.shape[1]), self.checked_prices())

    @default_environment
    def nearest(
        self, X: Data, n: int, resources: Resources = DEFAULT_RESOURCES
    ) -> tuple[Floating, Labels]:
        if (parts := self._parts(X, resources)) is not None:
            return self._nearest_in_parts(parts, n, resources)
        matrix = self.prepare(X)
        is_simple = self.metric == "euclidean"
        if is_simple and (sq_dists := sq_dists_of_one(matrix, self.centers)) is not None:
            check_neighbor_count(n, len(sq_dists))
            return neighbors_of_one(sq_dists, int(n), self._distance_dtype(matrix))
        centers = self.checked_centers(matrix.shape[1])
        check_neighbor_count(n, len(centers))
        with naming_bad_values(matrix, frames.column_names(X)):
            rows = Rows(matrix, spherical=self.metric == "cosine")
            return rows.neighbors(centers, int(n), self._distance_dtype(matrix))

    @default_environment
    def transform(self, X: Data, resources: Resources = DEFAULT_RESOURCES) -> Floating:
        if (parts := self._parts(X, resources)) is not None:
            return np.concatenate(list(map(self.transform, parts)))
        matrix = self.prepare(X)
        centers, dtype = self.checked_centers(matrix.shape[1]), self._distance_dtype(matrix)
        with naming_bad_values(matrix, frames.column_names(X)):
            return Rows(matrix, spherical=self.metric == "cosine").distances(centers, dtype)

    @default_environment
    def score(
        self, X: Data, sample_weight: Any = None, resources: Resources = DEFAULT_RESOURCES
    ) -> float:
        if (parts := self._parts(X, resources)) is not None:
            return math.fsum(self._scores(parts, viewed(sample_weight, "sample_weight")))
        check_lined_up(X, sample_weight, "sample_weight")
        matrix = self.prepare(X)
        centers = self.checked_centers(matrix.shape[1])
        weights = to_weights(sample_weight, matrix.shape[0])
        with naming_bad_values(matrix, frames.column_names(X)):
            rows = Rows(matrix, weights, spherical=self.metric == "cosine")
            return -rows.inertia(centers, rows.nearest(centers, self.checked_prices()))

    @default_environment
    def own_distances(self, X: Matrix, labels: Labels) -> Floating:
        """From each row of a checked array, if it has any, to the center of its label."""
        dtype = self._distance_dtype(X)
        if not len(labels):
            return np.empty(0, dtype)
        rows = Rows(self.prepare(X), spherical=self.metric == "cosine")
        return roots(rows.sq_dists(self.checked_centers(X.shape[1]), labels), dtype)

    def prepare(self, X: Data) -> Matrix:
        """All rows at once, in the units of the centers."""
        if reading.is_files(X):
            X = np.concatenate(list(self._read(X, progress=False)))
        places = frames.vector_columns(X)
        matrix = frames.read_vectors(X, places, self.features) if places else to_matrix(X)
        return self.scaling.apply(matrix) if self.scaling else matrix

    def checked_centers(self, width: int | None = None) -> Doubles:
        """As the engine takes them, for rows of this width."""
        centers = to_centers(self.centers, "cluster_centers_")
        if width not in (None, centers.shape[1]) or not len(centers):
            raise ValueError(
                f"X has {width} features, but cluster_centers_ has shape {centers.shape}."
            )
        if self.metric == "cosine":
            return unit_centers(centers, output_dtype(self.centers), "cluster_centers_")
        return centers

    def checked_prices(self) -> Doubles | None:
        if self.prices is None:
            return None
        prices, k = np.ascontiguousarray(self.prices, np.float64), np.shape(self.centers)[0]
        if prices.shape != (k,) or not np.isfinite(prices).all():
            raise ValueError(f"prices_ must be a finite number for each of the {k} centers.")
        return prices

    def _distance_dtype(self, matrix: Matrix) -> type:
        return output_dtype(self.centers) if matrix.dtype == np.float32 else np.float64

    def _nearest_in_parts(
        self, parts: Iterator[Matrix], n: int, resources: Resources
    ) -> tuple[Floating, Labels]:
        check_neighbor_count(n, len(self.checked_centers()))
        room = min(budget.fixed_bytes(resources.memory) // 4, MAX_BLOCK_BYTES)
        size = 1 + room // (NEIGHBOR_BYTES * int(n))  # results may be far wider than rows
        distances, indices = spools = resources.spools(2)
        for part in parts:
            for rows in slices(part, size):
                for spool, found in zip(spools, self.nearest(rows, n), strict=True):
                    spool.append(found)
        return np.asarray(distances.finish()), np.asarray(indices.finish())

    def _parts(self, X: Data, resources: Resources) -> Iterator[Matrix] | None:
        """The rows a part at a time, if they are in files or beyond the budget."""
        if reading.is_files(X):
            return self._read(X, resources.progress and is_installed("tqdm"))
        if budget.is_large(X, resources.memory):
            return slices(X, block_rows(X, Budget(budget.fixed_bytes(resources.memory))))
        return None

    def _read(self, files: Data, progress: bool) -> Iterator[Matrix]:
        batches = reading.read(reading.select(reading.to_files(files), self.features), progress)
        return (batch.values for batch in reading.warn_of_empty_rows(batches))

    def _scores(self, parts: Iterator[Matrix], sample_weight: Any) -> Iterator[float]:
        is_per_row, n_rows = np.ndim(sample_weight) > 0, 0
        weights: Any = to_weights(sample_weight, len(sample_weight)) if is_per_row else None
        for part in parts:
            own = weights[n_rows : n_rows + len(part)] if is_per_row else sample_weight
            if not is_per_row or (len(own) == len(part) and own.any()):
                yield self.score(part, own)
            n_rows += len(part)
        to_weights(weights, n_rows)  # only now is their number known


class Fit(NamedTuple):
    """A model, and what its fit found of the training rows."""

    model: Model
    labels: Any  # lazy on Dask; None if they were not asked for
    inertia: float | None
    n_iter: int | None = None
    state: Mapping[str, Any] | None = None  # what `partial_fit` goes on from, as attributes

    def attributes(self) -> dict[str, Any]:
        """As an estimator and a model file name them, with None for what it lacks."""
        found = {"labels_": self.labels, "inertia_": self.inertia, "n_iter_": self.n_iter}
        return self.model.attributes() | found | dict(self.state or {})
