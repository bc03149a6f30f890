/* A way to split each cluster in two, and what it would gain: the best cut across its main axis, or
 * else its farthest row alone. */
#include "search/members.h"
#include "search/sketch.h"

/* The axis comes from a few power iterations on the first rows, which callers shuffle. Cuts are
 * tried between bins. */
enum { AXIS_ROWS = 128, AXIS_ITERATIONS = 2, BINS = 16 };

typedef struct {
    sketch_view sketch;
    const kx_partition *partition;
    const kx_splits *splits;
    member_lists members;
    float *positions; /* [n] along the axes, in the members' order */
} split_job;

typedef struct {
    sketch_view sketch;
    const int32_t *rows;
    int64_t size;
    double weight;
    float *mean, *axis, *next_axis, *buffer; /* padded */
    double origin;                           /* the mean's position on the axis */
} cluster_view;

typedef struct {
    int64_t farthest; /* by weight times squared distance */
    double largest;   /* its term of the scatter */
    double scatter, blur;
} spread;

static spread find_spread(const cluster_view *v)
{
    const sketch_view sketch = v->sketch;
    double sq_mean = sketch.rows.columns ? precise_dot(v->mean, v->mean, sketch.rows.d) : 0;
    spread found = {0};
    for (int64_t m = 0; m < v->size; m++) {
        int64_t i = v->rows[m];
        prefetch_record(&sketch, v->rows[m + MEMBERS_AHEAD]);
        sketched_row row = read_sketched(&sketch, i, v->buffer);
        double sq_norm = row.columns ? precise_dot(row.values, row.values, row.count) : 0;
        double sq = row.columns ? fabs(sq_norm + sq_mean - 2 * sketched_dot(row, v->mean))
                                : chained_floats(row.values, v->mean, row.count, true);
        double term = row_weight(&sketch.rows, i) * sq;
        found.scatter += term;
        found.blur += row_weight(&sketch.rows, i) * sq_blur(&sketch, i, sq_norm);
        found.farthest = term > found.largest ? i : found.farthest;
        found.largest = term > found.largest ? term : found.largest;
    }
    return found;
}

/* The next axis holds a sum of rows, with factors that add up to `total`. It is taken about the
 * mean, and becomes the axis, with length 1. */
static void turn_axis(cluster_view *v, float total)
{
    int64_t d = padded_columns(&v->sketch.rows);
    float *restrict next = v->next_axis, *restrict axis = v->axis;
    for (int64_t j = 0; j < d; j++) next[j] -= total * v->mean[j];
    float norm = sqrtf(chained_floats(next, next, d, false));
    float inverse = norm > 0x1p-60f ? 1 / norm : 0;
    for (int64_t j = 0; j < d; j++) axis[j] = next[j] * inverse;
    memset(next, 0, d * sizeof *next);
    v->origin = v->sketch.rows.columns ? precise_dot(v->mean, axis, d)
                                       : chained_floats(v->mean, axis, d, false);
}

static void find_axis(cluster_view *v, spread spread)
{
    const sketch_view sketch = v->sketch;
    add_to_floats(v->next_axis, read_sketched(&sketch, spread.farthest, v->buffer), 1);
    turn_axis(v, 1);
    double unit = 1 / spread.scatter; /* keeps the next axis near length 1 */
    for (int iteration = 0; iteration < AXIS_ITERATIONS; iteration++) {
        float total = 0;
        for (int64_t m = 0; m < lesser(v->size, AXIS_ROWS); m++) {
            sketched_row row = read_sketched(&sketch, v->rows[m], v->buffer);
            float factor = (float)((sketched_dot(row, v->axis) - v->origin) * unit *
                                   row_weight(&sketch.rows, v->rows[m]));
            add_to_floats(v->next_axis, row, factor);
            total += factor;
        }
        turn_axis(v, total);
    }
}

typedef struct {
    double gain;
    float low, bins_per_unit;
    int bin; /* the first on the far side */
} cut;

INLINE int bin_of(cut c, float position)
{
    float bin = (position - c.low) * c.bins_per_unit;
    return bin >= 0 && bin < BINS ? (int)bin : BINS - 1;
}

static cut best_cut(const cluster_view *v, const float *positions)
{
    float low = positions[0], high = low;
    for (int64_t m = 1; m < v->size; m++) {
        low = positions[m] < low ? positions[m] : low;
        high = positions[m] > high ? positions[m] : high;
    }
    cut best = {0, low, BINS / (high - low), BINS};
    struct {
        double weight, sum;
    } bins[BINS] = {0}, far[BINS + 1] = {0}, near = {0};
    for (int64_t m = 0; m < v->size; m++) {
        double w = row_weight(&v->sketch.rows, v->rows[m]);
        bins[bin_of(best, positions[m])].weight += w;
        bins[bin_of(best, positions[m])].sum += w * positions[m];
    }
    for (int bin = BINS; bin--;) {
        far[bin].weight = far[bin + 1].weight + bins[bin].weight;
        far[bin].sum = far[bin + 1].sum + bins[bin].sum;
    }
    for (int bin = 1; bin < BINS; bin++) {
        near.weight += bins[bin - 1].weight;
        near.sum += bins[bin - 1].sum;
        double gap = far[bin].sum / far[bin].weight - near.sum / near.weight;
        double gain = gap * gap * near.weight * (far[bin].weight / v->weight);
        best.bin = gain > best.gain ? bin : best.bin; /* an empty side gives NaN, and loses */
        best.gain = gain > best.gain ? gain : best.gain;
    }
    return best;
}

static void split_cluster(const split_job *job, cluster_view *v, int64_t c)
{
    const sketch_view sketch = job->sketch;
    const kx_splits *splits = job->splits;
    int64_t d = sketch.rows.d;
    v->rows = job->members.rows + job->members.starts[c];
    v->size = size_of(job->members, c);
    v->weight = job->partition->weights[c];
    splits->gains[c] = splits->scatters[c] = splits->blurs[c] = 0;
    if (v->size < 2) return;
    memcpy(v->mean, job->partition->means + c * d, d * sizeof(float));
    spread spread = find_spread(v);
    splits->scatters[c] = spread.scatter;
    splits->blurs[c] = spread.blur;
    if (spread.scatter == 0) return;

    find_axis(v, spread);
    float *positions = job->positions + job->members.starts[c];
    for (int64_t m = 0; m < v->size; m++)
        positions[m] =
            (float)(sketched_dot(read_sketched(&sketch, v->rows[m], v->buffer), v->axis) -
                    v->origin);
    cut best = best_cut(v, positions);
    double alone = best.gain > 0 ? spread.largest : 0;
    for (int64_t m = 0; m < v->size; m++)
        splits->sides[v->rows[m]] = alone > best.gain ? v->rows[m] == spread.farthest
                                                      : bin_of(best, positions[m]) >= best.bin;
    splits->gains[c] = fmax(alone, best.gain);
    /* Unit centers magnify the gap between two means. */
    if (job->partition->spherical)
        splits->gains[c] /=
            sqrt(precise_dot(v->mean, v->mean, d) + splits->gains[c] / v->weight / 2) + 0x1p-20;
}

static kx_status split_block(void *shared, void *worker, int64_t block)
{
    const split_job *job = shared;
    int64_t k = job->partition->k, step = clusters_per_task(k),
            d = padded_columns(&job->sketch.rows);
    float *scratch = worker;
    cluster_view v = {job->sketch, .mean = scratch, scratch + d, scratch + 2 * d, scratch + 3 * d};
    for (int64_t c = block * step; c < lesser(k, (block + 1) * step); c++)
        split_cluster(job, &v, c);
    return KX_OK;
}

kx_status find_splits(const kx_rows *rows, const kx_partition *partition, const kx_splits *splits)
{
    START_KERNEL(rows, arena);
    int64_t k = partition->k;
    split_job job = {view_sketch(rows, partition), partition, splits,
                     open_members(partition->n, k, &arena), TAKE(&arena, float, partition->n)};
    if (arena.failed) return KX_NO_MEMORY;
    kx_status status = list_members(job.members, partition->labels, partition->n);
    if (status) return status;
    memset(splits->sides, 0, partition->n);
    double cycles = partition->n * (100 + mean_row_length(rows)) + (double)k * rows->d;
    return kx_run((kx_loop){&job, ceil_div(k, clusters_per_task(k)), cycles,
                            4 * padded_columns(rows) * sizeof(float), .run = split_block});
}
