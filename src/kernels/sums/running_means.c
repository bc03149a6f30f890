/* The mini-batch update: each center becomes the mean of all the rows it has been given. One
 * thread adds a center's rows, in their order, so the thread count changes no bit. */
#include "base/exact.h"
#include "plan/cost.h"

typedef struct {
    const kx_rows *rows;
    const kx_running_means *state;
    double weight_unit;
    int64_t *heads, *next; /* each center's rows as a list, which ends with -1 */
} absorb_job;

/* A mean of length 0 has no direction, and leaves a center of unit length where it was. */
static void set_center(const kx_running_means *state, int64_t c, int64_t d)
{
    const double *mean = state->means + c * d;
    float *floats = (float *)state->centers + c * d;
    if (!state->unit_length && state->as_float) {
        for (int64_t j = 0; j < d; j++) floats[j] = (float)mean[j];
        return;
    }
    double_double sq_norm = state->unit_length ? dd_sq_norm(mean, d) : (double_double){1};
    double norm = sqrt(sq_norm.high + sq_norm.low);
    for (int64_t j = 0; norm > 0 && j < d; j++)
        if (state->as_float)
            floats[j] = (float)(mean[j] / norm);
        else
            ((double *)state->centers)[c * d + j] = mean[j] / norm;
}

/* Sums are taken about the center's first row, so that a column's offset adds no rounding. */
static kx_status absorb_rows(void *shared, void *worker, int64_t c)
{
    const absorb_job *job = shared;
    const kx_rows rows = *job->rows;
    double *mean = job->state->means + c * rows.d, *buffer = worker;
    /* For sparse rows, these two are all 0 between centers. */
    double *restrict anchor = buffer + rows.d, *stored = buffer + 2 * rows.d;
    double count = job->state->counts[c], added = 0;
    for (int64_t i = job->heads[c]; i >= 0; i = job->next[i]) added += row_weight(&rows, i);
    if (added == 0) return KX_OK;

    double total = job->state->counts[c] = count + added * job->weight_unit;
    double kept = count / total, per_weight = job->weight_unit / total;
    int64_t first = job->heads[c];
    while (row_weight(&rows, first) == 0) first = job->next[first];
    row_view row = read_row(&rows, first, buffer);
    const int32_t *anchored = row.columns;
    int64_t n_anchored = row.count;
    for (int64_t j = 0; j < row.count; j++) anchor[anchored ? anchored[j] : j] = row.values[j];
    for (int64_t j = 0; j < rows.d; j++) mean[j] = kept * (mean[j] - anchor[j]);

    int64_t ahead = first;
    for (int64_t i = first; i >= 0; i = job->next[i]) {
        for (int turn = i == first ? 4 : 1; turn && job->next[ahead] >= 0; turn--)
            prefetch_row(&rows, ahead = job->next[ahead]);
        row = read_row(&rows, i, buffer);
        double weight = row_weight(&rows, i), share = weight * per_weight;
        for (int64_t j = 0; !row.columns && j < row.count; j++)
            mean[j] += share * (row.values[j] - anchor[j]);
        for (int64_t j = 0; row.columns && j < row.count; j++) {
            int32_t column = row.columns[j];
            mean[column] += share * (row.values[j] - anchor[column]);
            stored[column] += anchor[column] != 0 ? weight : 0;
        }
    }
    for (int64_t j = 0; !anchored && j < rows.d; j++) mean[j] += anchor[j];
    for (int64_t j = 0; anchored && j < n_anchored; j++) {
        int32_t column = anchored[j]; /* the rows that store nothing here add no anchor */
        mean[column] += anchor[column] * (1 - (added - stored[column]) * per_weight);
        anchor[column] = stored[column] = 0;
    }
    if (job->state->centers) set_center(job->state, c, rows.d);
    return KX_OK;
}

kx_status absorb(const kx_rows *rows, double weight_unit, const int32_t *labels,
                 const kx_running_means *state)
{
    START_KERNEL(rows, arena);
    CHECK_INDICES(labels, rows->n, 0, state->k);
    absorb_job job = {rows, state, weight_unit, TAKE(&arena, int64_t, state->k),
                      TAKE(&arena, int64_t, rows->n)};
    if (arena.failed) return KX_NO_MEMORY;
    for (int64_t c = 0; c < state->k; c++) job.heads[c] = -1;
    for (int64_t i = rows->n - 1; i >= 0; i--) {
        job.next[i] = job.heads[labels[i]];
        job.heads[labels[i]] = i;
    }
    double cycles = (rows->n * exact_cycles(rows) + (double)state->k * rows->d) / 2;
    return kx_run(
        (kx_loop){&job, state->k, cycles, 3 * rows->d * sizeof(double), .run = absorb_rows});
}
