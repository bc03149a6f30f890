/* The core's interface. The caller owns all memory that outlives a call.
 *
 * Sizes: n rows, d columns, k centers. Centers are always dense, row-major doubles.
 * docs/architecture.md explains how the parts fit, and why a screen cannot change a label. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Sums of squares of values up to this size stay finite. */
#define KX_MAX_VALUE 1e144
/* The limits of one tree of boxes. */
#define KX_MAX_BOXED_COLUMNS 4
#define KX_MAX_TREE_ROWS 65536
#define KX_MAX_SHORTLIST 8
/* Dense rows with more columns are wide: one of them and a center overflow the cache. */
#define KX_WIDE_COLUMNS 4096

typedef enum {
    KX_OK,
    KX_NO_MEMORY,
    KX_INTERRUPTED,
    KX_BAD_VALUE,   /* NaN, infinity, or a value past KX_MAX_VALUE */
    KX_LOOSE_SCREEN /* within the core only: the pass goes on with a finer screen */
} kx_status;

typedef enum { KX_FLOAT64, KX_FLOAT32, KX_FLOAT16, KX_UINT8, KX_INT8 } kx_dtype;

/* Row-major values or, if `columns` is set, CSR with rising columns in each row. */
typedef struct {
    int64_t n, d;
    kx_dtype dtype;
    const void *values;
    const int32_t *columns;
    const int64_t *starts;
    const double *weights; /* below 2; NULL for ones */
    const double *factors; /* each row is read times its factor; NULL for ones */
    const int64_t *picks;  /* row i has the values of row picks[i]; NULL for i */
} kx_rows;

enum { KX_REST_COLUMNS = 2 };

/* From coarse to fine. KX_UNSCREENED measures every distance exactly. */
typedef enum { KX_BYTES, KX_SHORTS, KX_FLOATS, KX_UNSCREENED } kx_precision;

typedef enum { KX_SEEDING, KX_ONE_PASS, KX_ITERATING, KX_RANKING } kx_use;

typedef struct {
    int64_t n, d, k;
    double mean_length; /* stored values in a row */
    bool is_sparse, is_float32;
} kx_shape;

/* How passes run. It changes their speed, and never a result. */
typedef struct {
    kx_precision precision; /* to start with, unless the screen is finer already */
    bool may_sharpen;       /* a screen that proves too loose; a finer one gets a plan of its own */
    int64_t group_size;     /* centers that share a lower bound */
    int64_t history_length; /* epochs for which the centers' drift is kept */
    int64_t tree_rows;      /* in each tree of boxes; 0 for none */
    int64_t passes_before_boxes; /* at least; boxes then start if many labels still change */
} kx_plan;

/* What the core keeps between calls, in a layout of its own. It starts as zeros, but for the last
 * two fields, and the rest may be copied, stored or sent to another CPU. */
enum { KX_HEADER_BYTES = 128 };
typedef struct {
    _Alignas(8) char header[KX_HEADER_BYTES];
    int64_t offset;
    char *memory; /* aligned to 8 bytes */
    /* Frees the memory, and returns new memory or NULL. Called on the calling thread only. */
    char *(*allocate)(void *owner, int64_t bytes);
    void *owner;
} kx_state;

/* Limbs whose additions are exact. Each strip of columns has a ladder of them, from coarse to fine,
 * and each limb a value for every column of its strip. Column d holds weight * unit. */
enum { KX_STRIP = 8 };
typedef struct {
    int64_t n_limbs;         /* of the one ladder that all strips use; 0 if each has its own */
    const int64_t *starts;   /* [strips + 1] each strip's first limb, if it has its own ladder */
    const double *splitters; /* 1.5 * 2^52 times each limb's step */
    double unit;
} kx_grid;

/* Each cluster's weighted sum. */
typedef struct {
    kx_grid grid;
    int64_t k, size;
    double *limbs; /* [k][size] */
} kx_sums;

/* What a pass did: labels changed, distances taken, and how it ended up running. */
typedef struct {
    int64_t changed, screened, measured;
    kx_precision precision;
    bool is_boxed;
} kx_work;

typedef struct {
    kx_plan plan;      /* a run keeps that of its first pass, until the precision changes */
    kx_state *screen;  /* serves one set of rows, for any centers; copies may share its memory */
    kx_state *pruning; /* bounds or boxes, for one run; NULL for one pass that keeps nothing */
    const double *previous; /* the centers that `pruning` describes; NULL to start it anew */
    int32_t *labels;        /* [n]; -1 where there is none yet. One pass only writes them */
    const kx_sums *sums;    /* between which rows are moved; may be NULL, and must for one pass */
    kx_work work;           /* the result */
} kx_assignment;

typedef struct {
    kx_plan plan;
    kx_state *screen;
    kx_state *progress;  /* lets a later call go on to a larger k */
    const double *draws; /* [k - 1][trials] from [0, 1) */
    int64_t trials;
    int64_t *chosen; /* [k] rows; the caller sets the first */
} kx_seeding;

/* Each row's n nearest centers: the nearest first, and the lowest index on ties. */
typedef struct {
    kx_plan plan;
    kx_state *screen; /* a new one */
    int64_t n;
    int32_t *centers; /* [rows][n] */
    void *dists;      /* likewise, as floats or doubles; NULL if they are not wanted */
    bool as_float;
    /* With [k] prices, centers rank by their net cost: the row's weight times the squared distance,
     * less the price. */
    const double *prices;
    /* With floors too, it writes `kx_shortlists` of this width, and `dists` gets their costs. If n
     * is larger, the last two places are drawn from the ranks that the others leave. */
    double *floors;      /* [rows] no center that is not listed has a lower net cost */
    const int32_t *kept; /* [rows] -1, or a center that takes the last place if it has none */
    int64_t width;
    uint64_t seed;
} kx_neighbors;

/* The centers that each row may go to, and what it costs there. */
typedef struct {
    int64_t n, width, k;
    const int32_t *centers; /* [n][width] */
    const double *costs;    /* likewise; infinite for a center that stands there twice */
} kx_shortlists;

typedef struct {
    const double *prices; /* [k] */
    double min_gain;      /* above 0; a row stays unless it gains twice this */
    int32_t *labels;      /* [n] -1 for a row that has none yet */
    double *nets;   /* [2][n] results: the least net cost and the next, to that and to rounding */
    int64_t *sizes; /* [k] */
} kx_choices;

/* It starts and ends with each row at its least net cost, among the moves within reach. A cluster's
 * quota is its least size if its price is positive, and its most if that is negative. */
typedef struct {
    const int64_t *least, *most, *sizes; /* [k] */
    const double *reach; /* [k] by how much a move out of the cluster may add to the net cost */
    int64_t *quotas;     /* [k] */
    double *prices;      /* [k] */
    int32_t *labels;     /* [n] */
    bool *is_enclosed;   /* [k] it is set for clusters whose rows found no way out */
} kx_augmentation;

/* Mini-batch centers. */
typedef struct {
    int64_t k;
    double *means, *counts;
    void *centers; /* the means as doubles or floats, at unit length or not; NULL if not wanted */
    bool unit_length, as_float;
} kx_running_means;

/* Of the rows with positive weight. Moments are unweighted. */
typedef struct {
    double largest, smallest; /* magnitudes; the smallest that is not zero */
    int64_t count;
    double *mean;   /* [d] */
    double scatter; /* summed squared distance to the mean */
} kx_summary;

/* Labels for a search to improve. Rows of zero weight keep theirs. */
typedef struct {
    int64_t k;
    bool spherical; /* the rows have unit length, and so must the centers */
    int32_t *labels;
} kx_clustering;

/* Clusters of sketched rows, in the sketch's units. Their sums round alike on every CPU. */
typedef struct {
    kx_state *sketch;
    int64_t n, k;    /* it covers the first n rows */
    bool spherical;  /* the rows have unit length, and so must the centers */
    int32_t *labels; /* [n]; -1 for a row that is in no cluster */
    float *means;    /* [k][d]; an empty cluster keeps its own */
    double *weights; /* [k] */
} kx_partition;

typedef struct {
    const int32_t *rows;
    int64_t count, length; /* which is 1 for sparse rows */
    int32_t *lists;        /* [count][length] */
} kx_survey;

typedef struct {
    int64_t count, n_batches;
    const double *boldness; /* [count]; 1 for the moves that pay. See kernels/search/prices.h */
    double momentum;        /* the share of a sweep's step by which dense centers then run ahead */
    uint64_t seed;
    /* Where a dense row may go: [k][n_neighbors] for its cluster, and [n][length] for itself. */
    const int32_t *neighbors, *shortlists;
    int64_t n_neighbors, shortlist_length;
    /* [k] results, as the last sweep found the rows: each cluster's share of the inertia, and what
     * would be added to that if its rows went to their second choices, at that sweep's prices. */
    double *scatters, *losses;
    int32_t *runners_up; /* [k] the second choice of many of them */
} kx_sweeps;

typedef struct {
    bool *sides;      /* [n] which rows would leave */
    double *gains;    /* [k] by how much the inertia would fall; 0 if the rows are all the same */
    double *scatters; /* [k] about the means */
    double *blurs;    /* [k] how much of that the sketch's errors could make */
} kx_splits;

/* A random search ends after `patience` failures in a row, or `max_work` distances. */
typedef struct {
    uint64_t seed;
    int64_t patience;
    double max_work;
} kx_search;

/* Sorted values, cut into runs. */
typedef struct {
    int64_t count;
    int64_t *ends; /* room for n; the last run's comes first */
    double scatter;
} kx_segments;

/* Sums of distances by cluster, for rows that are sorted by their labels. */
typedef struct {
    const int32_t *labels;
    const int64_t *starts; /* [k + 1] each cluster's first row */
    double *running;       /* [n] to the cluster that is under way; zeros at first */
    double *own;           /* [n] to the row's own cluster */
    double *nearest;       /* [n] the least mean to another; infinite at first */
} kx_tallies;

/* The kernels, as compiled for one instruction set. They work alike in any floating-point
 * environment, and leave it as it was. */
typedef struct {
    const char *name;

    kx_precision (*first_precision)(kx_shape shape, kx_use use);
    kx_plan (*choose_plan)(kx_shape shape, kx_precision precision);
    /* Copies CSR of floats or doubles with each row's columns in order. KX_BAD_VALUE if they
     * repeat. */
    kx_status (*sort_entries)(const kx_rows *rows, int32_t *columns, void *values);
    kx_status (*summarize)(const kx_rows *rows, kx_summary *summary);
    /* Gives each row its nearest center. */
    kx_status (*assign)(const kx_rows *rows, const double *centers, int64_t k, kx_assignment *task);
    /* Squared distances to the labelled centers (unless NULL), and their weighted sum, as two
     * terms that hold it in twice the precision. */
    kx_status (*measure)(const kx_rows *rows, const double *centers, int64_t k,
                         const int32_t *labels, double *sq_dists, double inertia[2]);
    /* Dense centers in the `kept` columns, which rise, and in KX_REST_COLUMNS that stand for all
     * others. `narrowed` has a row for each. */
    kx_status (*narrow)(const kx_rows *centers, const int64_t *kept, int64_t count,
                        double *narrowed);
    /* Sets those of the [strips][n_limbs] flags whose limb gets a part of some row. */
    kx_status (*mark_limbs)(const kx_rows *rows, const kx_grid *grid, bool *is_used);
    /* Moves row i from cluster from[i] to cluster to[i]; -1 stands for none. */
    kx_status (*move)(const kx_rows *rows, const int32_t *from, const int32_t *to,
                      const kx_sums *sums);
    /* Each cluster's mean, weight and squared shift. An empty cluster keeps its old center. */
    kx_status (*means)(const kx_sums *sums, int64_t d, bool unit_length, bool round_to_float,
                       const double *old_centers, double *centers, double *weights,
                       double *sq_shifts);
    /* Adds each row, with its weight times the unit, to the mean that its label names. */
    kx_status (*absorb)(const kx_rows *rows, double weight_unit, const int32_t *labels,
                        const kx_running_means *means);
    /* Greedy k-means++ until k rows are chosen. */
    kx_status (*seed)(const kx_rows *rows, int64_t k, const kx_seeding *task);
    /* All n * k distances, as floats or doubles. */
    kx_status (*transform)(const kx_rows *rows, const double *centers, int64_t k, bool as_float,
                           void *dists);
    kx_status (*neighbors)(const kx_rows *rows, const double *centers, int64_t k,
                           const kx_neighbors *task);
    /* Makes a new state the rough copy of the rows that a search works on. */
    kx_status (*sketch)(const kx_rows *rows, kx_precision precision, bool spherical,
                        kx_state *state, double *scale);
    /* Sets the means and weights from the labels. */
    kx_status (*recenter)(const kx_rows *rows, const kx_partition *partition);
    /* Lists near centers for some rows, the nearest first. */
    kx_status (*survey)(const kx_rows *rows, const kx_partition *partition, const kx_survey *task);
    /* In each sweep, each row may move to another cluster. None is left empty. For k > 1. */
    kx_status (*sweep)(const kx_rows *rows, const kx_partition *partition, const kx_sweeps *task);
    /* Proposes a split of each cluster. */
    kx_status (*find_splits)(const kx_rows *rows, const kx_partition *partition,
                             const kx_splits *splits);
    /* Gives each row its listed center of least net cost. */
    kx_status (*choose)(const kx_shortlists *lists, const kx_choices *task);
    /* Moves rows and prices, until the sizes meet the quotas or its graph is full. */
    kx_status (*augment)(const kx_shortlists *lists, const kx_augmentation *task);
    /* Moves whole clusters elsewhere, while that lowers the inertia. For dense rows and k > 1. */
    kx_status (*swap)(const kx_rows *rows, const kx_clustering *clustering, kx_search search);
    /* The runs of rising values with the least scatter, if each run adds the penalty to it. */
    kx_status (*segment)(const double *values, const double *weights, int64_t n, double penalty,
                         kx_segments *result);
    /* All distances from sparse rows to a band of others, given its transpose too. All are CSR of
     * doubles. */
    kx_status (*pair_sparse)(const kx_rows *rows, const kx_rows *band, const kx_rows *transposed,
                             double *dists);
    /* Adds a tile of distances from consecutive rows to a band of them. Bands come in order, and
     * the tiles of each cover, in order, the rows from its start to the last. */
    kx_status (*tally_tile)(const kx_rows *tile, int64_t first_row, int64_t band_start,
                            const kx_tallies *tallies);
} kx_kernels;

/* The kernels that this CPU can run, slowest first; NULL past the last. */
const kx_kernels *kx_supported_kernels(int index);

/* Strides are in bytes. */
typedef struct {
    const char *source;
    int64_t n, d, row_stride, column_stride, item_bytes;
    char *rows; /* the row-major copy */
} kx_strided;

kx_status kx_reorder(kx_strided matrix);

/* `interrupted` is polled now and then on the calling thread. */
void kx_start_runtime(bool (*interrupted)(void));
bool kx_has_openmp(void);
void kx_cap_threads(int cap);
int kx_thread_count(void);
