/* The best way to cut sorted values into runs, if each run costs its scatter plus a penalty.
 *
 * Scatter obeys the quadrangle inequality: once a later start of the last run beats an earlier
 * one, it does so for all later ends. So the starts that can still win form a queue, each with
 * the end at which it takes over (Hirschberg and Larmore 1987). */
#include "refine/partition.h"

enum { SEGMENT_BLOCK = 1 << 14 };

/* Running sums of w, w x and w x^2. They start at the weighted median and measure x from there,
 * so that outliers cost the values within no digits. */
typedef struct {
    double_double weight, first, second;
} moments;

typedef struct {
    int64_t start, first_end;
} candidate;

typedef struct {
    int64_t n;
    double penalty;
    moments *sums;   /* [n + 1] */
    double *costs;   /* [n + 1] the least cost of the values before each place */
    int64_t *starts; /* [n + 1] where its last run starts */
    candidate *queue;
    int64_t front, back;
} segment_job;

INLINE double_double dd_plus(double_double a, double_double b, double sign)
{
    double_double sum = dd_add((double_double){a.high, a.low + sign * b.low}, sign * b.high);
    double high = sum.high + sum.low;
    return (double_double){high, sum.low - (high - sum.high)};
}

INLINE double_double dd_times(double_double a, double_double b)
{
    double high = a.high * b.high;
    return (double_double){high, fused(a.high, b.high, -high) + (a.high * b.low + a.low * b.high)};
}

INLINE moments add_moments(moments a, moments b, double sign)
{
    return (moments){dd_plus(a.weight, b.weight, sign), dd_plus(a.first, b.first, sign),
                     dd_plus(a.second, b.second, sign)};
}

static moments moments_of(double value, double weight, double origin)
{
    double_double w = {weight, 0}, x = dd_add((double_double){value, 0}, -origin),
                  wx = dd_times(w, x);
    return (moments){w, wx, dd_times(wx, x)};
}

static void sum_moments(const double *values, const double *weights, int64_t n, moments *sums)
{
    double half = 0;
    int64_t middle = 0;
    for (int64_t i = 0; i < n; i++) half += weights[i] / 2;
    while (middle < n - 1 && (half -= weights[middle]) > 0) middle++;
    sums[middle] = (moments){{0}};
    for (int64_t i = middle; i < n; i++)
        sums[i + 1] = add_moments(sums[i], moments_of(values[i], weights[i], values[middle]), 1);
    for (int64_t i = middle; i--;)
        sums[i] = add_moments(sums[i + 1], moments_of(values[i], weights[i], values[middle]), -1);
}

/* With m the rounded mean, it is (second - m first) - m (first - m weight), to 2^-104 of second. */
INLINE double run_scatter(const moments *sums, int64_t start, int64_t end)
{
    moments run = add_moments(sums[end], sums[start], -1);
    if (end == start + 1 || !(run.weight.high > 0)) return 0;
    double mean = run.first.high / run.weight.high;
    double rest =
        fused(-mean, run.weight.high, run.first.high) + (run.first.low - mean * run.weight.low);
    return fused(-mean, run.first.high, run.second.high) +
           (run.second.low - mean * (run.first.low + rest));
}

INLINE double cost_from(const segment_job *job, int64_t start, int64_t end)
{
    return job->costs[start] + run_scatter(job->sums, start, end);
}

static bool beats(const segment_job *job, int64_t start, int64_t earlier, int64_t end)
{
    return cost_from(job, start, end) < cost_from(job, earlier, end);
}

static void add_candidate(segment_job *job, int64_t start)
{
    int64_t earlier, losing;
    for (;; job->back--) {
        if (job->back < job->front) {
            job->queue[++job->back] = (candidate){start, start + 1};
            return;
        }
        earlier = job->queue[job->back].start;
        losing = greater(job->queue[job->back].first_end, start + 1);
        if (!beats(job, start, earlier, losing)) break;
    }
    /* It mostly takes over soon after the last one did, or never. */
    int64_t winning = losing + 1;
    for (int64_t step = 2; winning < job->n && !beats(job, start, earlier, winning); step *= 2) {
        if (step == 8 && !beats(job, start, earlier, job->n)) return;
        losing = winning;
        winning += step;
    }
    if (winning >= job->n && !beats(job, start, earlier, winning = job->n)) return;
    while (winning - losing > 1) {
        int64_t middle = (losing + winning) / 2;
        *(beats(job, start, earlier, middle) ? &winning : &losing) = middle;
    }
    job->queue[++job->back] = (candidate){start, winning};
}

static kx_status segment_block(void *shared, void *worker, int64_t block)
{
    segment_job *job = shared;
    for (int64_t i = block * SEGMENT_BLOCK; i < lesser(job->n, (block + 1) * SEGMENT_BLOCK); i++) {
        add_candidate(job, i);
        while (job->front < job->back && job->queue[job->front + 1].first_end <= i + 1)
            job->front++;
        job->starts[i + 1] = job->queue[job->front].start;
        job->costs[i + 1] = cost_from(job, job->starts[i + 1], i + 1) + job->penalty;
    }
    return KX_OK;
}

kx_status segment(const double *values, const double *weights, int64_t n, double penalty,
                  kx_segments *result)
{
    USE_DEFAULT_ENVIRONMENT;
    USE_ARENA(arena);
    CHECK_EACH(i, n - 1, values[i] <= values[i + 1], values[i], values[i + 1]);
    segment_job job = {n, penalty, .back = -1};
    job.sums = TAKE(&arena, moments, n + 1);
    job.costs = TAKE_ZEROS(&arena, double, n + 1);
    job.starts = TAKE(&arena, int64_t, n + 1);
    job.queue = TAKE(&arena, candidate, n);
    if (arena.failed) return KX_NO_MEMORY;
    sum_moments(values, weights, n, job.sums);
    kx_status status = run_in_order(&job, ceil_div(n, SEGMENT_BLOCK), segment_block);
    *result = (kx_segments){.ends = result->ends};
    for (int64_t end = n; !status && end; end = job.starts[end]) {
        result->ends[result->count++] = end;
        result->scatter += run_scatter(job.sums, job.starts[end], end);
    }
    return status;
}
