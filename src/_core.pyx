# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
# cython: freethreading_compatible=True
"""Passes buffers to the C core, releases the GIL, and turns statuses into exceptions.

core.h says what each argument means. The caller allocates every array but those of a State.
"""

from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer)
from cpython.object cimport PyObject_Call
from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from core cimport *

import os

import numpy as np

cdef extern from "Python.h":
    int check_signals "PyErr_CheckSignals"() noexcept  # leaves its exception pending

cdef extern from "core.h":
    cpdef void cap_threads "kx_cap_threads"(int cap)
    cpdef bool has_openmp "kx_has_openmp"()
    cpdef int thread_count "kx_thread_count"()

REST_COLUMNS, STRIP, WIDE_COLUMNS = KX_REST_COLUMNS, KX_STRIP, KX_WIDE_COLUMNS
MAX_VALUE = KX_MAX_VALUE
BYTES, SHORTS, FLOATS, UNSCREENED = KX_BYTES, KX_SHORTS, KX_FLOATS, KX_UNSCREENED
SEEDING, ONE_PASS, ITERATING, RANKING = KX_SEEDING, KX_ONE_PASS, KX_ITERATING, KX_RANKING

cdef dict DTYPES = {
    b"d": KX_FLOAT64, b"f": KX_FLOAT32, b"e": KX_FLOAT16, b"B": KX_UINT8, b"b": KX_INT8}
cdef const kx_kernels *kernels


class BadValueError(ValueError):
    """The rows hold a NaN, an infinity, or a value whose square could overflow."""


cdef bool interrupted() noexcept with gil:
    return check_signals() != 0


cdef int raise_error(kx_status status) except -1 with gil:
    if status == KX_NO_MEMORY:
        raise MemoryError("kmeansx could not allocate its working memory")
    if status == KX_BAD_VALUE:
        raise BadValueError(
            f"Input X contains NaN, infinity or a value larger than {MAX_VALUE:g}.")
    return -1  # an interrupt has left its exception


cdef inline int check(kx_status status) except -1 nogil:
    return 0 if status == KX_OK else raise_error(status)


def supported_isas():
    names = []
    while kx_supported_kernels(len(names)):
        names.append(kx_supported_kernels(len(names)).name.decode())
    return names


def use_isa(name):
    global kernels
    names = supported_isas()
    if name not in names:
        raise ValueError(
            f"KMEANSX_ISA={name!r} is not an instruction set that this CPU runs. "
            f"Choose from {', '.join(names)}, or unset it.")
    kernels = kx_supported_kernels(names.index(name))


def isa():
    return kernels.name.decode()


def call_in_default_environment(function, tuple args, dict kwargs):
    """In Python, Ctrl-C could strike between setting the environment and the `try`."""
    cdef kx_environment callers = kx_set_default_environment()
    try:
        return PyObject_Call(function, args, kwargs)
    finally:
        kx_restore_environment(&callers)


cdef class Matrix:
    cdef kx_rows rows
    cdef Py_buffer values
    cdef tuple arrays

    def __cinit__(self, values, int64_t n, int64_t d, const int32_t[::1] columns,
                  const int64_t[::1] starts, const double[::1] weights,
                  const double[::1] factors, const int64_t[::1] picks=None):
        PyObject_GetBuffer(values, &self.values, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
        self.arrays = columns, starts, weights, factors, picks
        self.rows.n = n
        self.rows.d = d
        self.rows.dtype = DTYPES[self.values.format.lstrip(b"<=")]
        self.rows.values = self.values.buf
        self.rows.columns = &columns[0] if columns is not None else NULL
        self.rows.starts = &starts[0] if starts is not None else NULL
        self.rows.weights = &weights[0] if weights is not None else NULL
        self.rows.factors = &factors[0] if factors is not None else NULL
        self.rows.picks = &picks[0] if picks is not None else NULL

    def __dealloc__(self):
        PyBuffer_Release(&self.values)

    cdef int64_t count(self, const double[:, ::1] centers) except -1:
        assert centers.shape[1] == self.rows.d and centers.shape[0] > 0
        return centers.shape[0]


cdef class State:
    """What the core keeps between calls. Its memory is one array, which pickles out of band."""

    cdef kx_state state
    cdef object array

    def __cinit__(self, bytes header=None, int64_t offset=0, array=None):
        self.state.allocate = allocate
        self.state.owner = <void *>self
        self.state.offset = offset
        if header is not None:
            memcpy(self.state.header, <char *>header, KX_HEADER_BYTES)
        if array is not None:
            self.hold(np.require(array, requirements="W"))  # it may have arrived read-only

    def __reduce__(self):
        return State, (self.state.header[:KX_HEADER_BYTES], self.state.offset, self.array)

    cdef char *hold(self, array) except NULL:
        cdef int64_t[::1] words = array
        self.array = array
        self.state.memory = <char *>&words[0]
        return self.state.memory


cdef char *allocate(void *owner, int64_t size) noexcept with gil:
    (<State>owner).array = None  # first, to keep the peak low
    try:
        return (<State>owner).hold(np.empty(size // 8 + 1, np.int64))
    except MemoryError:
        return NULL


cdef kx_grid to_grid(const double[::1] splitters, double unit, const int64_t[::1] starts):
    if starts is None:
        return kx_grid(splitters.shape[0], NULL, &splitters[0], unit)
    return kx_grid(0, &starts[0], &splitters[0], unit)


cdef class Sums:
    cdef kx_sums sums
    cdef tuple arrays

    def __cinit__(self, double[:, ::1] limbs, grid):
        self.arrays = limbs, grid
        self.sums = kx_sums(to_grid(grid.splitters, grid.unit, grid.starts), limbs.shape[0],
                            limbs.shape[1], &limbs[0, 0])


def reorder(source, unsigned char[:, ::1] rows):
    cdef Py_buffer view
    PyObject_GetBuffer(source, &view, PyBUF_STRIDES)
    cdef kx_strided matrix = kx_strided(
        <const char *>view.buf, view.shape[0], view.shape[1], view.strides[0], view.strides[1],
        view.itemsize, <char *>&rows[0, 0])
    with nogil:
        status = kx_reorder(matrix)
    PyBuffer_Release(&view)
    check(status)


def sort_entries(Matrix X, int32_t[::1] columns, floating[::1] values):
    with nogil:
        check(kernels.sort_entries(&X.rows, &columns[0], &values[0]))


def summarize(Matrix X, double[::1] mean):
    cdef kx_summary summary = kx_summary(0, 0, 0, &mean[0], 0)
    with nogil:
        check(kernels.summarize(&X.rows, &summary))
    return summary.count, summary.largest, summary.smallest, summary.scatter


def choose_plan(int64_t n, int64_t d, int64_t k, double mean_length, bint is_sparse,
                bint is_float32, kx_use use, int precision):
    cdef kx_shape shape = kx_shape(n, d, k, mean_length, is_sparse, is_float32)
    return kernels.choose_plan(
        shape, kernels.first_precision(shape, use) if precision < 0 else <kx_precision>precision)


cdef kx_plan to_plan(plan) except *:
    return kx_plan(plan.precision, plan.may_sharpen, plan.group_size, plan.history_length,
                   plan.tree_rows, plan.passes_before_boxes)


def assign(Matrix X, plan, State screen not None, const double[:, ::1] centers, int32_t[::1] labels,
           State pruning=None, const double[:, ::1] previous=None, Sums sums=None):
    cdef int64_t k = X.count(centers)
    cdef kx_assignment task
    task.plan = to_plan(plan)
    task.screen = &screen.state
    task.pruning = &pruning.state if pruning is not None else NULL
    task.previous = &previous[0, 0] if previous is not None else NULL
    task.labels = &labels[0]
    task.sums = &sums.sums if sums is not None else NULL
    with nogil:
        check(kernels.assign(&X.rows, &centers[0, 0], k, &task))
    return task.work


def measure(Matrix X, const double[:, ::1] centers, const int32_t[::1] labels,
            double[::1] sq_dists=None):
    cdef int64_t k = X.count(centers)
    cdef double *out = &sq_dists[0] if sq_dists is not None else NULL
    cdef double inertia[2]
    with nogil:
        check(kernels.measure(&X.rows, &centers[0, 0], k, &labels[0], out, inertia))
    return inertia[0], inertia[1]


def narrow(Matrix centers, const int64_t[::1] kept, double[:, ::1] narrowed):
    assert narrowed.shape[0] == centers.rows.n
    assert narrowed.shape[1] == kept.shape[0] + KX_REST_COLUMNS
    with nogil:
        check(kernels.narrow(&centers.rows, &kept[0], kept.shape[0], &narrowed[0, 0]))


def mark_limbs(Matrix X, grid, unsigned char[:, ::1] is_used):
    cdef kx_grid ladder = to_grid(grid.splitters, grid.unit, None)
    assert is_used.shape[0] * KX_STRIP > X.rows.d and is_used.shape[1] == ladder.n_limbs
    with nogil:
        check(kernels.mark_limbs(&X.rows, &ladder, <bool *>&is_used[0, 0]))


def move(Matrix X, const int32_t[::1] sources, const int32_t[::1] targets, Sums sums):
    with nogil:
        check(kernels.move(&X.rows, &sources[0], &targets[0], &sums.sums))


def means(Sums sums, bint unit_length, bint round_to_float, const double[:, ::1] old_centers,
          double[:, ::1] centers, double[:, ::1] figures):
    """`figures` gets the weights, and then the squared shifts."""
    cdef int64_t c, empty = 0
    cdef double sq_shift = 0
    with nogil:
        check(kernels.means(&sums.sums, centers.shape[1], unit_length, round_to_float,
                            &old_centers[0, 0], &centers[0, 0], &figures[0, 0], &figures[1, 0]))
    for c in range(centers.shape[0]):
        empty += figures[0, c] == 0
        sq_shift += figures[1, c]
    return empty, sq_shift


def absorb(Matrix X, double weight_unit, const int32_t[::1] labels, double[:, ::1] means,
           double[::1] counts, Matrix centers, bint unit_length):
    """`centers`, unless that is None, is written to."""
    cdef kx_running_means state = kx_running_means(
        X.count(means), &means[0, 0], &counts[0], NULL, unit_length, False)
    if centers is not None:
        state.centers, state.as_float = <void *>centers.rows.values, centers.rows.dtype == KX_FLOAT32
    assert counts.shape[0] == state.k
    with nogil:
        check(kernels.absorb(&X.rows, weight_unit, &labels[0], &state))


def seed(Matrix X, plan, State screen not None, State progress not None,
         const double[:, ::1] draws, int64_t[::1] chosen):
    cdef kx_seeding task = kx_seeding(
        to_plan(plan), &screen.state, &progress.state, &draws[0, 0], draws.shape[1], &chosen[0])
    with nogil:
        check(kernels.seed(&X.rows, chosen.shape[0], &task))


def transform(Matrix X, const double[:, ::1] centers, floating[:, ::1] dists):
    cdef int64_t k = X.count(centers)
    with nogil:
        check(kernels.transform(&X.rows, &centers[0, 0], k, floating is float, &dists[0, 0]))


def neighbors(Matrix X, plan, const double[:, ::1] centers, int32_t[:, ::1] indices,
              floating[:, ::1] dists, const double[::1] prices=None):
    """`dists` may have no columns."""
    cdef int64_t k = X.count(centers)
    cdef State screen = State()
    cdef kx_neighbors task = kx_neighbors(
        to_plan(plan), &screen.state, indices.shape[1], &indices[0, 0], NULL, floating is float,
        NULL, NULL, NULL, 0, 0)
    if dists.shape[1]:
        task.dists = &dists[0, 0]
    if prices is not None:
        task.prices = &prices[0]
    assert 0 < task.n <= k and (prices is None or prices.shape[0] == k)
    with nogil:
        check(kernels.neighbors(&X.rows, &centers[0, 0], k, &task))


def shortlist(Matrix X, plan, const double[:, ::1] centers, const double[::1] prices,
              const int32_t[::1] kept, int64_t depth, uint64_t seed, int32_t[:, ::1] listed,
              double[:, ::1] costs, double[::1] floors):
    cdef int64_t k = X.count(centers)
    cdef State screen = State()
    cdef kx_neighbors task = kx_neighbors(
        to_plan(plan), &screen.state, depth, &listed[0, 0], &costs[0, 0], False, &prices[0],
        &floors[0], &kept[0], listed.shape[1], seed)
    assert 0 < task.width <= depth <= k == prices.shape[0]
    with nogil:
        check(kernels.neighbors(&X.rows, &centers[0, 0], k, &task))


def sketch(Matrix X, kx_precision precision, bint spherical, State state not None):
    cdef double scale
    with nogil:
        check(kernels.sketch(&X.rows, precision, spherical, &state.state, &scale))
    return scale


cdef kx_partition to_partition(Matrix X, clusters) except *:
    """`clusters` has the fields as attributes, and keeps them alive."""
    cdef State sketch = <State?>clusters.sketch
    cdef int32_t[::1] labels = clusters.labels
    cdef float[:, ::1] means = clusters.means
    cdef double[::1] weights = clusters.weights
    assert labels.shape[0] <= X.rows.n and labels.shape[0] < 2**30 and means.shape[1] == X.rows.d
    assert weights.shape[0] == means.shape[0]
    return kx_partition(&sketch.state, labels.shape[0], means.shape[0], clusters.spherical,
                        &labels[0], &means[0, 0], &weights[0])


def recenter(Matrix X, clusters):
    cdef kx_partition partition = to_partition(X, clusters)
    with nogil:
        check(kernels.recenter(&X.rows, &partition))


def survey(Matrix X, clusters, const int32_t[::1] rows, int32_t[:, ::1] lists):
    cdef kx_partition partition = to_partition(X, clusters)
    cdef kx_survey task = kx_survey(&rows[0], rows.shape[0], lists.shape[1], &lists[0, 0])
    with nogil:
        check(kernels.survey(&X.rows, &partition, &task))


def sweep(Matrix X, clusters, const double[::1] boldness, double momentum, int64_t n_batches,
          uint64_t seed, const int32_t[:, ::1] neighbors, const int32_t[:, ::1] shortlists,
          double[:, ::1] figures, int32_t[::1] runners_up):
    """`figures` gets the scatters, and then the losses."""
    cdef kx_partition partition = to_partition(X, clusters)
    cdef kx_sweeps task = kx_sweeps(
        boldness.shape[0], n_batches, &boldness[0], momentum, seed, &neighbors[0, 0],
        &shortlists[0, 0], neighbors.shape[1], shortlists.shape[1], &figures[0, 0], &figures[1, 0],
        &runners_up[0])
    with nogil:
        check(kernels.sweep(&X.rows, &partition, &task))


def find_splits(Matrix X, clusters, unsigned char[::1] sides, double[:, ::1] figures):
    """`figures` gets the gains, the scatters and the blurs."""
    cdef kx_partition partition = to_partition(X, clusters)
    cdef kx_splits splits = kx_splits(
        <bool *>&sides[0], &figures[0, 0], &figures[1, 0], &figures[2, 0])
    with nogil:
        check(kernels.find_splits(&X.rows, &partition, &splits))


def choose(const int32_t[:, ::1] centers, const double[:, ::1] costs, const double[::1] prices,
           double min_gain, int32_t[::1] labels, double[:, ::1] nets, int64_t[::1] sizes):
    cdef kx_shortlists lists = kx_shortlists(
        costs.shape[0], costs.shape[1], prices.shape[0], &centers[0, 0], &costs[0, 0])
    cdef kx_choices task = kx_choices(&prices[0], min_gain, &labels[0], &nets[0, 0], &sizes[0])
    with nogil:
        check(kernels.choose(&lists, &task))


def augment(const int32_t[:, ::1] centers, const double[:, ::1] costs, int64_t[:, ::1] counts,
           const double[::1] reach, double[::1] prices, int32_t[::1] labels,
           unsigned char[::1] is_enclosed):
    """`counts` holds the least sizes, the most, the present ones, and the quotas."""
    cdef kx_shortlists lists = kx_shortlists(
        costs.shape[0], costs.shape[1], prices.shape[0], &centers[0, 0], &costs[0, 0])
    cdef kx_augmentation task = kx_augmentation(
        &counts[0, 0], &counts[1, 0], &counts[2, 0], &reach[0], &counts[3, 0], &prices[0],
        &labels[0], <bool *>&is_enclosed[0])
    with nogil:
        check(kernels.augment(&lists, &task))


def swap(Matrix X, int64_t k, bint spherical, int32_t[::1] labels, uint64_t seed,
         int64_t patience, double max_work):
    cdef kx_clustering clustering = kx_clustering(k, spherical, &labels[0])
    assert k > 1 and X.rows.columns == NULL
    with nogil:
        check(kernels.swap(&X.rows, &clustering, kx_search(seed, patience, max_work)))


def segment(const double[::1] values, const double[::1] weights, double penalty,
            int64_t[::1] ends):
    """Returns the number of runs, and their scatter."""
    cdef kx_segments result = kx_segments(0, &ends[0], 0)
    with nogil:
        check(kernels.segment(&values[0], &weights[0], values.shape[0], penalty, &result))
    return result.count, result.scatter


def pair_sparse(Matrix X, Matrix band, Matrix transposed, double[:, ::1] dists):
    assert X.rows.dtype == band.rows.dtype == transposed.rows.dtype == KX_FLOAT64
    with nogil:
        check(kernels.pair_sparse(&X.rows, &band.rows, &transposed.rows, &dists[0, 0]))


def tally_tile(Matrix tile, int64_t first_row, int64_t band_start, const int32_t[::1] labels,
               const int64_t[::1] starts, double[:, ::1] sums):
    """`sums` holds the running sums, the own, and the nearest means."""
    cdef kx_tallies tallies = kx_tallies(
        &labels[0], &starts[0], &sums[0, 0], &sums[1, 0], &sums[2, 0])
    with nogil:
        check(kernels.tally_tile(&tile.rows, first_row, band_start, &tallies))


kx_start_runtime(interrupted)
use_isa(os.environ.get("KMEANSX_ISA") or supported_isas().pop())
