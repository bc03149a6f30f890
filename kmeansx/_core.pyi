from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

_Doubles = NDArray[np.float64]
_Floats = NDArray[np.float32]
_Floating = NDArray[np.floating[Any]]
_Ints = NDArray[np.int32]
_Longs = NDArray[np.int64]

MAX_VALUE: float
REST_COLUMNS: int
STRIP: int
WIDE_COLUMNS: int
BYTES: int
SHORTS: int
FLOATS: int
UNSCREENED: int
SEEDING: int
ONE_PASS: int
ITERATING: int
RANKING: int

class BadValueError(ValueError): ...

class Matrix:
    def __init__(
        self,
        values: NDArray[Any],
        n: int,
        d: int,
        columns: _Ints | None,
        starts: _Longs | None,
        weights: _Doubles | None,
        factors: _Doubles | None,
        picks: _Longs | None = None,
    ) -> None: ...

class State: ...

class Sums:
    def __init__(self, limbs: _Doubles, grid: Any) -> None: ...

def supported_isas() -> list[str]: ...
def use_isa(name: str) -> None: ...
def isa() -> str: ...
def cap_threads(cap: int) -> None: ...
def has_openmp() -> bool: ...
def thread_count() -> int: ...
def call_in_default_environment(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any: ...
def reorder(source: NDArray[Any], rows: NDArray[np.uint8]) -> None: ...
def sort_entries(X: Matrix, columns: _Ints, values: NDArray[Any]) -> None: ...
def summarize(X: Matrix, mean: _Doubles) -> tuple[int, float, float, float]: ...
def choose_plan(
    n: int,
    d: int,
    k: int,
    mean_length: int,
    is_sparse: bool,
    is_float32: bool,
    use: int,
    precision: int,
) -> dict[str, Any]: ...
def assign(
    X: Matrix,
    plan: tuple[int, ...],
    screen: State,
    centers: _Doubles,
    labels: _Ints,
    pruning: State | None = None,
    previous: _Doubles | None = None,
    sums: Sums | None = None,
) -> dict[str, int]: ...
def measure(
    X: Matrix, centers: _Doubles, labels: _Ints, sq_dists: _Doubles | None = None
) -> tuple[float, float]: ...
def narrow(centers: Matrix, kept: _Longs, narrowed: _Doubles) -> None: ...
def mark_limbs(X: Matrix, grid: Any, is_used: NDArray[np.uint8]) -> None: ...
def move(X: Matrix, sources: _Ints, targets: _Ints, sums: Sums) -> None: ...
def means(
    sums: Sums,
    unit_length: bool,
    round_to_float: bool,
    old_centers: _Doubles,
    centers: _Doubles,
    figures: _Doubles,
) -> tuple[int, float]: ...
def absorb(
    X: Matrix,
    weight_unit: float,
    labels: _Ints,
    means: _Doubles,
    counts: _Doubles,
    centers: Matrix | None,
    unit_length: bool,
) -> None: ...
def seed(
    X: Matrix,
    plan: tuple[int, ...],
    screen: State,
    progress: State,
    draws: _Doubles,
    chosen: _Longs,
) -> None: ...
def transform(X: Matrix, centers: _Doubles, dists: _Floating) -> None: ...
def neighbors(
    X: Matrix,
    plan: tuple[int, ...],
    centers: _Doubles,
    indices: _Ints,
    dists: _Floating,
    prices: _Doubles | None = None,
) -> None: ...
def shortlist(
    X: Matrix,
    plan: tuple[int, ...],
    centers: _Doubles,
    prices: _Doubles,
    kept: _Ints,
    depth: int,
    seed: int,
    listed: _Ints,
    costs: _Doubles,
    floors: _Doubles,
) -> None: ...
def sketch(X: Matrix, precision: int, spherical: bool, state: State) -> float: ...

class _Partition(Protocol):
    sketch: State
    spherical: bool
    labels: _Ints
    means: _Floats
    weights: _Doubles

def recenter(X: Matrix, clusters: _Partition) -> None: ...
def survey(X: Matrix, clusters: _Partition, rows: _Ints, lists: _Ints) -> None: ...
def sweep(
    X: Matrix,
    clusters: _Partition,
    boldness: _Doubles,
    momentum: float,
    n_batches: int,
    seed: int,
    neighbors: _Ints,
    shortlists: _Ints,
    figures: _Doubles,
    runners_up: _Ints,
) -> None: ...
def find_splits(
    X: Matrix, clusters: _Partition, sides: NDArray[np.uint8], figures: _Doubles
) -> None: ...
def choose(
    centers: _Ints,
    costs: _Doubles,
    prices: _Doubles,
    min_gain: float,
    labels: _Ints,
    nets: _Doubles,
    sizes: _Longs,
) -> None: ...
def augment(
    centers: _Ints,
    costs: _Doubles,
    counts: _Longs,
    reach: _Doubles,
    prices: _Doubles,
    labels: _Ints,
    is_enclosed: NDArray[np.uint8],
) -> None: ...
def swap(
    X: Matrix, k: int, spherical: bool, labels: _Ints, seed: int, patience: int, max_work: float
) -> None: ...
def segment(
    values: _Doubles, weights: _Doubles, penalty: float, ends: _Longs
) -> tuple[int, float]: ...
def pair_sparse(X: Matrix, band: Matrix, transposed: Matrix, dists: _Doubles) -> None: ...
def tally_tile(
    tile: Matrix, first_row: int, band_start: int, labels: _Ints, starts: _Longs, sums: _Doubles
) -> None: ...
