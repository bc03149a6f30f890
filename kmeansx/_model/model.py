"""A fitted model, and what it says of rows in memory, in files, and beyond a budget."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmeansx._engine.bisecting import Tree
from kmeansx._engine.rows import Rows, neighbors_of_one, roots
from kmeansx._engine.scratch import MAX_BLOCK_BYTES, Budget, Spool, block_rows, slices
from kmeansx._environment import default_environment
from kmeansx._extras import is_installed
from kmeansx._files.files import Files
from kmeansx._files.selection import Selection
from kmeansx._files.table import Batch
from kmeansx._input import budget, frames, reading
from kmeansx._input.arrays import naming_bad_values, to_matrix, to_weights, with_weights
from kmeansx._input.centers import (
    check_features,
    narrowed_together,
    output_dtype,
    sq_dists_of_one,
    to_centers,
    unit_centers,
)
from kmeansx._input.parameters import check_neighbor_count
from kmeansx._input.shuffles import check_lined_up
from kmeansx._model.preparation import NO_PREPARATION, Preparation, Scaling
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
SCALING, TREE = ("offset_", "scale_"), ("_split_places", "_split_centers", "_leaf_labels")
#: What each of a row's nearest centers takes: its number, and its distance.
NEIGHBOR_BYTES = 12


def has_scaling(attributes: Mapping[str, Any]) -> bool:
    """A subclass may use one of the names for its own ends."""
    return "scale_" in attributes and "offset_" in attributes


def all_rows(batch: Batch) -> Matrix:
    """A row of ones stands in for each that is skipped."""
    return reading.with_gaps(batch.values, batch.good, 1)


def blanked[T: NDArray[Any]](results: T, good: NDArray[np.bool_]) -> T:
    results[~good] = np.nan if results.dtype.kind == "f" else -1
    return results


class Model(NamedTuple):
    centers: Any  # in scaled units. Users may set them in any form, so each use checks them
    metric: str = "euclidean"
    preparation: Preparation = NO_PREPARATION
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
        preparation = Preparation(attributes.get("fill_values_"), scaling)
        tree = None
        if "_split_places" in attributes:
            tree = Tree(*(attributes[name] for name in TREE if name in attributes))
        return cls(centers, metric, preparation, names, tree, attributes.get("prices_"))

    def attributes(self) -> dict[str, Any]:
        """The inverse of `of`, with None for what it lacks. The metric is a parameter."""
        return {
            "cluster_centers_": self.centers,
            "n_features_in_": np.shape(self.centers)[-1],
            "feature_names_in_": None if self.names is None else np.array(self.names, object),
            "prices_": self.prices,
            "fill_values_": self.preparation.fill_values,
            **dict(zip(SCALING, self.preparation.scaling or (), strict=False)),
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
                spool.append(blanked(self.predict(all_rows(part)), part.good))
            return np.asarray(spool.finish())
        matrix = self.prepare(X)
        is_simple = self.metric == "euclidean" and not self.tree and self.prices is None
        if is_simple and (sq_dists := sq_dists_of_one(matrix, self.centers)) is not None:
            return np.array([sq_dists.argmin()], np.int32)
        with naming_bad_values(matrix, frames.column_names(X)):
            if self.tree:
                return self._walk(self.tree, matrix)
            rows, centers = self._open(matrix)
            return rows.nearest(centers, self.checked_prices())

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
        with naming_bad_values(matrix, frames.column_names(X)):
            rows, centers = self._open(matrix)
            check_neighbor_count(n, len(centers))
            return rows.neighbors(centers, int(n), self._distance_dtype(matrix))

    @default_environment
    def transform(self, X: Data, resources: Resources = DEFAULT_RESOURCES) -> Floating:
        if (parts := self._parts(X, resources)) is not None:
            return np.concatenate([blanked(self.transform(all_rows(p)), p.good) for p in parts])
        matrix = self.prepare(X)
        with naming_bad_values(matrix, frames.column_names(X)):
            rows, centers = self._open(matrix)
            return rows.distances(centers, self._distance_dtype(matrix))

    @default_environment
    def score(
        self, X: Data, sample_weight: Any = None, resources: Resources = DEFAULT_RESOURCES
    ) -> float:
        if (parts := self._parts(X, resources)) is not None:
            return math.fsum(
                self.score(part.values, part.weights)
                for part in with_weights(parts, sample_weight)
                if len(part.values) and (part.weights is None or part.weights.any())
            )
        check_lined_up(X, sample_weight, "sample_weight")
        matrix = self.prepare(X)
        weights = to_weights(sample_weight, matrix.shape[0])
        with naming_bad_values(matrix, frames.column_names(X)):
            rows, centers = self._open(matrix, weights)
            return -rows.inertia(centers, rows.nearest(centers, self.checked_prices()))

    @default_environment
    def own_distances(self, X: Matrix, labels: Labels) -> Floating:
        """From each row of a checked array, if it has any, to the center of its label."""
        dtype = self._distance_dtype(X)
        if not len(labels):
            return np.empty(0, dtype)
        rows, centers = self._open(self.prepare(X))
        return roots(rows.sq_dists(centers, labels), dtype)

    def prepare(self, X: Data) -> Matrix:
        """Rows in memory, in the units of the centers."""
        places = frames.vector_columns(X)
        matrix = frames.read_vectors(X, places, self.features) if places else to_matrix(X)
        return self.preparation.apply(matrix)

    def select(self, files: Files, ids: Sequence[str] = ()) -> Selection:
        """Its own columns of the files."""
        can_fill = self.preparation.fill_values is not None
        if files.impute and not can_fill:
            raise ValueError(
                "This model has no means to fill missing values with. Fit it with "
                "Files(..., impute=True), or pass over such rows: Files(..., skip_bad=True)."
            )
        return reading.select(files, self.features, ids, can_fill)

    def checked_centers(self, width: int | None = None) -> Doubles:
        """As the engine takes them, for rows of this width."""
        centers = to_centers(self.centers, "cluster_centers_")
        check_features(centers, width or centers.shape[1])
        return self._at_unit_length(centers)

    def checked_prices(self) -> Doubles | None:
        if self.prices is None:
            return None
        prices, k = np.ascontiguousarray(self.prices, np.float64), np.shape(self.centers)[0]
        if prices.shape != (k,) or not np.isfinite(prices).all():
            raise ValueError(f"prices_ must be a finite number for each of the {k} centers.")
        return prices

    def _open(self, matrix: Matrix, weights: Doubles | None = None) -> tuple[Rows, Doubles]:
        """Prepared rows, and the centers to measure them against."""
        if pair := narrowed_together(matrix, self.centers):
            matrix, centers = pair[0], self._at_unit_length(pair[1])
        else:
            centers = self.checked_centers(matrix.shape[1])
        return Rows(matrix, weights, spherical=self.metric == "cosine"), centers

    def _walk(self, tree: Tree, matrix: Matrix) -> Labels:
        if pair := narrowed_together(matrix, tree.pairs.reshape(-1, tree.pairs.shape[-1])):
            matrix, tree = pair[0], tree._replace(pairs=pair[1].reshape(len(tree.pairs), 2, -1))
        return tree.label(Rows(matrix, spherical=self.metric == "cosine"))

    def _at_unit_length(self, centers: Doubles) -> Doubles:
        if self.metric != "cosine":
            return centers
        return unit_centers(centers, output_dtype(self.centers), "cluster_centers_")

    def _distance_dtype(self, matrix: Matrix) -> type:
        return output_dtype(self.centers) if matrix.dtype == np.float32 else np.float64

    def _nearest_in_parts(
        self, parts: Iterator[Batch], n: int, resources: Resources
    ) -> tuple[Floating, Labels]:
        check_neighbor_count(n, len(self.checked_centers()))
        room = min(budget.fixed_bytes(resources.memory) // 4, MAX_BLOCK_BYTES)
        size = 1 + room // (NEIGHBOR_BYTES * int(n))  # results may be far wider than rows
        distances, indices = spools = resources.spools(2)
        for part in parts:
            for rows, good in zip(
                slices(all_rows(part), size), slices(part.good, size), strict=True
            ):
                for spool, found in zip(spools, self.nearest(rows, n), strict=True):
                    spool.append(blanked(found, good))
        return np.asarray(distances.finish()), np.asarray(indices.finish())

    def _parts(self, X: Data, resources: Resources) -> Iterator[Batch] | None:
        """The rows a part at a time, if they are in files or beyond the budget."""
        if reading.is_files(X):
            selection = self.select(reading.to_files(X))
            batches = reading.read(selection, resources.progress and is_installed("tqdm"))
            return reading.warn_of_empty_rows(batches)
        parts = budget.frame_slices(X, resources.memory)
        if parts and frames.vector_columns(X):  # which are read by their names
            return None
        if budget.is_large(X, resources.memory):
            parts = slices(X, block_rows(X, Budget(budget.fixed_bytes(resources.memory))))
        return parts and (Batch(rows, np.ones(len(rows), bool)) for rows in parts)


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
