from libc.stdint cimport int32_t, int64_t, uint64_t

cdef extern from "core.h" nogil:
    ctypedef bint bool

    const double KX_MAX_VALUE
    enum: KX_HEADER_BYTES

    ctypedef enum kx_status:
        KX_OK, KX_NO_MEMORY, KX_INTERRUPTED, KX_BAD_VALUE
    ctypedef enum kx_dtype:
        KX_FLOAT64, KX_FLOAT32, KX_FLOAT16, KX_UINT8, KX_INT8
    ctypedef enum kx_precision:
        KX_BYTES, KX_SHORTS, KX_FLOATS, KX_UNSCREENED
    ctypedef enum kx_use:
        KX_SEEDING, KX_ONE_PASS, KX_ITERATING, KX_RANKING

    ctypedef struct kx_rows:
        int64_t n, d
        kx_dtype dtype
        const void *values
        const int32_t *columns
        const int64_t *starts
        const double *weights
        const double *factors
        const int64_t *picks

    ctypedef struct kx_shape:
        int64_t n, d, k
        double mean_length
        bool is_sparse, is_float32

    ctypedef struct kx_plan:
        kx_precision precision
        bool may_sharpen
        int64_t group_size, history_length, tree_rows, passes_before_boxes

    ctypedef struct kx_state:
        char header[KX_HEADER_BYTES]
        int64_t offset
        char *memory
        char *(*allocate)(void *, int64_t) noexcept nogil
        void *owner

    enum: KX_STRIP
    enum: KX_WIDE_COLUMNS

    ctypedef struct kx_grid:
        int64_t n_limbs
        const int64_t *starts
        const double *splitters
        double unit

    ctypedef struct kx_sums:
        kx_grid grid
        int64_t k, size
        double *limbs

    enum: KX_REST_COLUMNS

    ctypedef struct kx_work:
        int64_t changed, screened, measured
        kx_precision precision
        bool is_boxed

    ctypedef struct kx_assignment:
        kx_plan plan
        kx_state *screen
        kx_state *pruning
        const double *previous
        int32_t *labels
        const kx_sums *sums
        kx_work work

    ctypedef struct kx_seeding:
        kx_plan plan
        kx_state *screen
        kx_state *progress
        const double *draws
        int64_t trials
        int64_t *chosen

    ctypedef struct kx_running_means:
        int64_t k
        double *means
        double *counts
        void *centers
        bool unit_length, as_float

    ctypedef struct kx_summary:
        double largest, smallest
        int64_t count
        double *mean
        double scatter

    ctypedef struct kx_strided:
        const char *source
        int64_t n, d, row_stride, column_stride, item_bytes
        char *rows

    ctypedef struct kx_clustering:
        int64_t k
        bool spherical
        int32_t *labels

    ctypedef struct kx_neighbors:
        kx_plan plan
        kx_state *screen
        int64_t n
        int32_t *centers
        void *dists
        bool as_float
        const double *prices
        double *floors
        const int32_t *kept
        int64_t width
        uint64_t seed

    ctypedef struct kx_shortlists:
        int64_t n, width, k
        const int32_t *centers
        const double *costs

    ctypedef struct kx_choices:
        const double *prices
        double min_gain
        int32_t *labels
        double *nets
        int64_t *sizes

    ctypedef struct kx_augmentation:
        const int64_t *least
        const int64_t *most
        const int64_t *sizes
        const double *reach
        int64_t *quotas
        double *prices
        int32_t *labels
        bool *is_enclosed

    ctypedef struct kx_partition:
        kx_state *sketch
        int64_t n, k
        bool spherical
        int32_t *labels
        float *means
        double *weights

    ctypedef struct kx_survey:
        const int32_t *rows
        int64_t count, length
        int32_t *lists

    ctypedef struct kx_sweeps:
        int64_t count, n_batches
        const double *boldness
        double momentum
        uint64_t seed
        const int32_t *neighbors
        const int32_t *shortlists
        int64_t n_neighbors, shortlist_length
        double *scatters
        double *losses
        int32_t *runners_up

    ctypedef struct kx_splits:
        bool *sides
        double *gains
        double *scatters
        double *blurs

    ctypedef struct kx_search:
        uint64_t seed
        int64_t patience
        double max_work

    ctypedef struct kx_segments:
        int64_t count
        int64_t *ends
        double scatter

    ctypedef struct kx_tallies:
        const int32_t *labels
        const int64_t *starts
        double *running
        double *own
        double *nearest

    ctypedef struct kx_kernels:
        const char *name
        kx_precision first_precision(kx_shape, kx_use) nogil
        kx_plan choose_plan(kx_shape, kx_precision) nogil
        kx_status summarize(const kx_rows *, kx_summary *) nogil
        kx_status assign(const kx_rows *, const double *, int64_t, kx_assignment *) nogil
        kx_status measure(const kx_rows *, const double *, int64_t, const int32_t *,
                          double *, double *) nogil
        kx_status narrow(const kx_rows *, const int64_t *, int64_t, double *) nogil
        kx_status sort_entries(const kx_rows *, int32_t *, void *) nogil
        kx_status mark_limbs(const kx_rows *, const kx_grid *, bool *) nogil
        kx_status move(const kx_rows *, const int32_t *, const int32_t *, const kx_sums *) nogil
        kx_status means(const kx_sums *, int64_t, bool, bool, const double *, double *,
                        double *, double *) nogil
        kx_status absorb(const kx_rows *, double, const int32_t *, const kx_running_means *) nogil
        kx_status seed(const kx_rows *, int64_t, const kx_seeding *) nogil
        kx_status transform(const kx_rows *, const double *, int64_t, bool, void *) nogil
        kx_status neighbors(const kx_rows *, const double *, int64_t, const kx_neighbors *) nogil
        kx_status sketch(const kx_rows *, kx_precision, bool, kx_state *, double *) nogil
        kx_status recenter(const kx_rows *, const kx_partition *) nogil
        kx_status survey(const kx_rows *, const kx_partition *, const kx_survey *) nogil
        kx_status sweep(const kx_rows *, const kx_partition *, const kx_sweeps *) nogil
        kx_status find_splits(const kx_rows *, const kx_partition *, const kx_splits *) nogil
        kx_status choose(const kx_shortlists *, const kx_choices *) nogil
        kx_status augment(const kx_shortlists *, const kx_augmentation *) nogil
        kx_status swap(const kx_rows *, const kx_clustering *, kx_search) nogil
        kx_status segment(const double *, const double *, int64_t, double, kx_segments *) nogil
        kx_status pair_sparse(const kx_rows *, const kx_rows *, const kx_rows *, double *) nogil
        kx_status tally_tile(const kx_rows *, int64_t, int64_t, const kx_tallies *) nogil

    const kx_kernels *kx_supported_kernels(int)
    kx_status kx_reorder(kx_strided)
    void kx_start_runtime(bool (*)() noexcept nogil)

cdef extern from "environment.h" nogil:
    ctypedef uint64_t kx_environment
    kx_environment kx_set_default_environment()
    void kx_restore_environment(const kx_environment *)
