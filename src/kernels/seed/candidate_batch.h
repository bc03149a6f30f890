/* A batch of k-means++ candidates. The screen leaves those whose gain may be the largest, and
 * exact gains decide among them. */
#pragma once

#include "seed/seed_job.h"

/* Two candidates that are each nearest to the other gain the same, but for rounding. */
#define TIE 0x1p-44
/* Covers the float sums of a block's gain bounds, and weights too small for a float. */
#define GAIN_SLACK 0x1p-12
#define GAIN_FLOOR 0x1p-64

/* Only the entries that a sparse candidate stores are written, and later cleared. */
static void write_candidate(seed_job *job, int64_t c, bool clear)
{
    int64_t d = job->rows->d;
    row_view row = read_row(job->rows, job->candidate_rows[c], job->buffer);
    double *values = job->candidate_values + c * d;
    if (!row.columns) {
        memcpy(values, row.values, d * sizeof(double));
        return;
    }
    for (int64_t j = 0; j < row.count; j++) {
        double value = values[row.columns[j]] = clear ? 0 : row.values[j];
        job->sparse.columns[row.columns[j] * job->sparse.width + c] =
            (float)(value * job->screen->scale);
    }
    job->candidate_norms[c] = find_norm(row.values, row.count);
}

static void set_candidates(seed_job *job, const int64_t *rows, int64_t count)
{
    for (int64_t c = 0; job->rows->columns && c < job->candidates.k; c++)
        write_candidate(job, c, true);
    job->candidates.k = count;
    memcpy(job->candidate_rows, rows, count * sizeof *rows);
    for (int64_t c = 0; c < count; c++) write_candidate(job, c, false);
    if (job->rows->columns) scale_sq_norms(&job->sparse);
    for (int64_t c = 0; job->rows->columns && c < count; c++)
        set_dominant_apart(&job->sparse, c, read_row(job->rows, rows[c], job->buffer));
    const kx_rows candidates = {count, job->rows->d, KX_FLOAT64, job->candidate_values};
    if (job->screen->records)
        job->panel = encode_panel(&job->encoder, &candidates, false, job->candidate_records);
}

enum { SAFE_BLOCK = 32 };

static kx_status find_safe_dists(void *shared, void *state, int64_t block)
{
    const seed_job *job = shared;
    const seed_worker *w = state;
    for (int64_t s = block * SAFE_BLOCK; s < lesser(job->state->done, (block + 1) * SAFE_BLOCK);
         s++) {
        row_view center = read_row(job->rows, job->state->chosen[s], w->buffer);
        double least = INFINITY;
        for (int64_t c = 0; c < job->candidates.k; c++) {
            double sq = sq_dist(center, &job->candidates, c);
            least = sq < least ? sq : least;
        }
        float safe = rounded_down(sqrt(least) / 2 * job->screen->scale);
        job->safe_dists[s] = safe > 0 ? safe : 0;
    }
    return KX_OK;
}

static kx_status screen_candidates(void *shared, void *state, int64_t block)
{
    const seed_job *job = shared;
    seed_worker *w = state;
    trial_block b = block_at(job, block);
    *b.gains = (candidate_gains){0};
    if (job->screen->records) {
        int64_t count =
            list_unpruned_rows(&b, job->state->labels + b.first, job->safe_dists, w->list);
        start_block(&w->scorer, b.first, b.count);
        job->hit_counts[block] = screen_dense(&b, &w->scorer, &job->panel, w->list, count);
        w->screened += count * b.trials;
    } else if (is_wide(job->rows)) {
        job->hit_counts[block] = screen_wide(&b, &job->candidates, job->state->sq_dists + b.first);
    } else if (job->screen->precision == KX_UNSCREENED) {
        job->hit_counts[block] = hit_all(&b);
    } else {
        job->hit_counts[block] = screen_sparse(&b, &job->sparse, sparse_records_of(job, block));
    }
    return KX_OK;
}

/* Keeps only the hits of the remaining candidates, and returns their number. */
static int64_t keep_remaining_hits(const seed_job *job, int64_t block)
{
    trial_block b = block_at(job, block);
    int64_t kept = 0;
    unsigned remaining = job->remaining;
    for (int64_t h = 0, count = job->hit_counts[block]; h < count; h++) {
        hit narrowed = {b.hits[h].row, b.hits[h].mask & remaining};
        b.hits[kept] = narrowed;
        kept += narrowed.mask != 0;
    }
    return job->hit_counts[block] = kept;
}

static kx_status measure_gains(void *shared, void *state, int64_t block)
{
    const seed_job *job = shared;
    seed_worker *w = state;
    const kx_rows rows = *job->rows;
    trial_block b = block_at(job, block);
    for (int64_t h = 0, count = keep_remaining_hits(job, block); h < count; h++) {
        int64_t i = b.first + b.hits[h].row,
                ahead = b.first + b.hits[ahead_of(h, count, &rows)].row;
        FOR_EACH_LANE (c, b.hits[h].mask) {
            double fall = job->state->sq_dists[i] -
                          row_sq_dist(&rows, i, ahead, &job->candidates, c, w->buffer);
            b.gains->exact[c] += row_weight(&rows, i) * (fall > 0 ? fall : 0);
            w->needless++;
        }
    }
    return KX_OK;
}

static candidate_gains total_gains(const seed_job *job)
{
    candidate_gains total = {0};
    for (int64_t b = 0; b < job->blocks; b++)
        for (int c = 0; c < job->candidates.k; c++) {
            total.lower[c] += job->gains[b].lower[c];
            total.upper[c] += job->gains[b].upper[c];
            total.exact[c] += job->gains[b].exact[c];
        }
    return total;
}

static double hit_cycles(const seed_job *job)
{
    int64_t hits = 0;
    for (int64_t b = 0; b < job->blocks; b++) hits += job->hit_counts[b];
    return (double)job->rows->n + (double)hits * exact_cycles(job->rows) / 2;
}

/* Leaves one candidate: the one that gains most, the earliest on ties. */
static kx_status choose_candidate(seed_job *job)
{
    int64_t done = job->state->done, length = (int64_t)mean_row_length(job->rows);
    kx_status status = KX_OK;
    /* With few rows to a center, the test would cost more than the scores that it spares. */
    double center_cycles = done * exact_cycles(job->rows) / 2;
    if (job->screen->records &&
        center_cycles < job->rows->n * score_cycles(job->screen->precision, length))
        status = run_seeding(job, find_safe_dists, ceil_div(done, SAFE_BLOCK),
                             job->candidates.k * center_cycles);
    else
        memset(job->safe_dists, 0, done * sizeof(float));
    if (job->candidate_floats) status = copy_as_floats(&job->candidates, job->candidate_floats);
    if (status) return status;
    status = run_seeding(job, screen_candidates, job->blocks, job->rows->n * (10 + length / 2.0));
    if (status) return status;

    candidate_gains gains = total_gains(job);
    double needed = 0;
    for (int c = 0; c < job->candidates.k; c++) needed = fmax(needed, gains.lower[c]);
    needed = needed * (1 - GAIN_SLACK) - job->rows->n * GAIN_FLOOR;
    job->remaining = 0;
    for (int c = 0; c < job->candidates.k; c++)
        job->remaining |= (unsigned)(gains.upper[c] >= needed) << c;
    if (!(job->remaining & (job->remaining - 1))) return KX_OK;

    status = run_seeding(job, measure_gains, job->blocks, hit_cycles(job));
    gains = total_gains(job);
    double best = 0;
    FOR_EACH_LANE (c, job->remaining) best = fmax(best, gains.exact[c]);
    int chosen = __builtin_ctz(job->remaining);
    while (!status && gains.exact[chosen] < best * (1 - TIE)) chosen++;
    job->remaining = 1u << chosen;
    return status;
}
