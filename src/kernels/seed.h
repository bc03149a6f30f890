/* Greedy k-means++ (Arthur and Vassilvitskii 2007). D^2, the draws and the gains that decide a
 * round are exact; the screen only spares the rows and candidates that cannot matter. */
#pragma once

#include "credit.h"
#include "trials.h"

/* Two candidates that capture each other gain the same, but for rounding. */
#define TIE 0x1p-44
/* Covers the float sums of a block's gain bounds, and weights too small for a float. */
#define GAIN_SLACK 0x1p-12
#define GAIN_FLOOR 0x1p-64

typedef struct {
    const kx_rows *rows;
    kx_screen *screen;
    kx_seeding *state;
    int64_t block_rows, blocks; /* set by the shape alone, because they order the additions */
    double *block_sums, *running_sums; /* of weight * D^2 */

    int64_t trials, candidate_rows[MOST_TRIALS];
    double *candidate_values;
    center_norm candidate_norms[MOST_TRIALS];
    center_set candidates;
    encoder encoder;
    int32_t *candidate_records;
    center_errors errors;
    sparse_screen sparse;
    float *safe_dists;

    uint16_t *hits, *masks;
    int64_t *hit_counts;
    gain_bounds *gains;
    unsigned contenders; /* a bit for each candidate */
    _Atomic int64_t screened, needless;
} seed_job;

typedef struct {
    double *buffer;
    uint16_t *list;
    tile tile;
    encoder encoder;
    int64_t screened, needless;
} seed_worker;

INLINE bool uses_records(const seed_job *job)
{
    return !job->rows->columns && job->screen->precision != KX_UNSCREENED;
}

INLINE trial_block block_at(const seed_job *job, int64_t block)
{
    int64_t first = block * job->block_rows;
    return (trial_block){job->rows,
                         first,
                         lesser(job->block_rows, job->rows->n - first),
                         job->trials,
                         job->state->dists + first,
                         job->hits + first,
                         job->masks + first,
                         &job->gains[block]};
}

static void start_seeding(void *shared, void *state, kx_arena *arena)
{
    const seed_job *job = shared;
    seed_worker *w = state;
    w->buffer = TAKE(arena, double, job->rows->d);
    w->list = TAKE(arena, uint16_t, job->block_rows + TILE_ROWS);
    if (!uses_records(job)) return;
    w->tile = open_tile(job->screen->precision, job->rows->d, arena);
    if (!job->screen->encoded) w->encoder = open_encoder(job->screen, job->rows->d, arena);
}

static void finish_seeding(void *shared, void *state)
{
    seed_job *job = shared;
    const seed_worker *w = state;
    job->screened += w->screened;
    job->needless += w->needless;
}

static kx_status run_seeding(seed_job *job, kx_status (*run)(void *, void *, int64_t),
                             int64_t tasks, double cycles)
{
    return kx_run(
        (kx_loop){job, tasks, cycles, sizeof(seed_worker), start_seeding, run, finish_seeding});
}

/* Only the entries that a sparse candidate stores are written, and later cleared. */
static void write_candidate(seed_job *job, int64_t c, bool clear, double *buffer)
{
    int64_t d = job->rows->d;
    row_view row = read_row(job->rows, job->candidate_rows[c], buffer);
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
    for (int64_t c = 0; job->rows->columns && c < job->trials; c++)
        write_candidate(job, c, true, job->encoder.buffer);
    job->trials = job->candidates.k = count;
    memcpy(job->candidate_rows, rows, count * sizeof *rows);
    for (int64_t c = 0; c < count; c++) write_candidate(job, c, false, job->encoder.buffer);
    if (job->rows->columns) scale_sq_norms(&job->sparse);
    if (!uses_records(job)) return;

    kx_precision precision = job->screen->precision;
    int64_t d = job->rows->d;
    const kx_rows candidates = {count, d, KX_FLOAT64, .values = job->candidate_values};
    encode_records(&job->encoder, &candidates, 0, count, true, job->candidate_records);
    job->errors = ready_centers(job->candidate_records, count, precision, d, 0);
}

static void sum_block(const seed_job *job, int64_t block)
{
    trial_block b = block_at(job, block);
    const double *sq_dists = job->state->sq_dists + b.first, *weights = b.rows->weights;
    vd chains[CHAIN_VECTORS] = {0};
    int64_t r = 0;
    for (; r + CHAINS <= b.count; r += CHAINS)
        FOR_UNROLLED (int v = 0; v < CHAIN_VECTORS; v++) {
            vd sq = d_load(sq_dists + r + v * DOUBLE_LANES);
            chains[v] += weights ? sq * d_load(weights + b.first + r + v * DOUBLE_LANES) : sq;
        }
    double sum = add_chains(chains);
    for (; r < b.count; r++) sum += row_weight(b.rows, b.first + r) * sq_dists[r];
    job->block_sums[block] = sum;
}

INLINE void set_nearest(const kx_seeding *state, int64_t i, double sq, double scale)
{
    state->sq_dists[i] = sq;
    state->dists[i] = sq > 0 ? rounded_up(sqrt(sq) * scale) : 0;
    state->owners[i] = (int32_t)state->done;
}

/* The first pass of a call: measures the rows from the first center, unless that is done. */
static kx_status open_seed_block(void *shared, void *state, int64_t block)
{
    const seed_job *job = shared;
    const seed_worker *w = state;
    const kx_rows rows = *job->rows;
    trial_block b = block_at(job, block);
    for (int64_t i = b.first; !job->state->done && i < b.first + b.count; i++) {
        double sq =
            row_sq_dist(&rows, i, ahead_of(i, rows.n, &rows), &job->candidates, 0, w->buffer);
        set_nearest(job->state, i, sq, job->screen->scale);
    }
    for (int64_t i = b.first + b.count; i % KX_PADDING; i++)
        job->state->dists[i] = 0, job->state->owners[i] = 0;
    sum_block(job, block);
    if (!uses_records(job) || job->screen->encoded) return KX_OK;
    return encode_records(&w->encoder, &rows, b.first, b.count, false,
                          job->screen->records + b.first * w->tile.words);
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
        for (int64_t c = 0; c < job->trials; c++) {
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
    *b.gains = (gain_bounds){0};
    if (uses_records(job)) {
        int64_t count =
            list_exposed_rows(&b, job->state->owners + b.first, job->safe_dists, w->list);
        job->hit_counts[block] =
            try_dense(&b, &w->tile, job->screen->records + b.first * w->tile.words,
                      job->candidate_records, job->errors, w->list, count);
        w->screened += count * b.trials;
    } else if (job->screen->precision == KX_UNSCREENED) {
        job->hit_counts[block] = hit_all(&b);
    } else {
        job->hit_counts[block] = try_sparse(&b, &job->sparse, w->buffer);
    }
    return KX_OK;
}

/* Keeps only the hits of the contenders, and returns their number. */
static int64_t keep_contested_hits(const seed_job *job, int64_t block)
{
    trial_block b = block_at(job, block);
    int64_t kept = 0;
    unsigned contenders = job->contenders;
    for (int64_t h = 0, count = job->hit_counts[block]; h < count; h++) {
        uint16_t mask = b.masks[h] & contenders;
        b.hits[kept] = b.hits[h], b.masks[kept] = mask;
        kept += mask != 0;
    }
    return job->hit_counts[block] = kept;
}

static kx_status measure_gains(void *shared, void *state, int64_t block)
{
    const seed_job *job = shared;
    seed_worker *w = state;
    const kx_rows rows = *job->rows;
    trial_block b = block_at(job, block);
    *b.gains = (gain_bounds){0};
    for (int64_t h = 0, count = keep_contested_hits(job, block); h < count; h++) {
        int64_t i = b.first + b.hits[h], ahead = b.first + b.hits[ahead_of(h, count, &rows)];
        FOR_EACH_LANE (c, b.masks[h]) {
            double fall = job->state->sq_dists[i] -
                          row_sq_dist(&rows, i, ahead, &job->candidates, c, w->buffer);
            b.gains->least[c] += row_weight(&rows, i) * (fall > 0 ? fall : 0);
            w->needless++;
        }
    }
    return KX_OK;
}

static kx_status adopt_winner(void *shared, void *state, int64_t block)
{
    const seed_job *job = shared;
    seed_worker *w = state;
    const kx_rows rows = *job->rows;
    const kx_seeding seeding = *job->state;
    trial_block b = block_at(job, block);
    int64_t count = keep_contested_hits(job, block), winner = __builtin_ctz(job->contenders);
    for (int64_t h = 0; h < count; h++) {
        int64_t i = b.first + b.hits[h], ahead = b.first + b.hits[ahead_of(h, count, &rows)];
        double sq = row_sq_dist(&rows, i, ahead, &job->candidates, winner, w->buffer);
        if (sq < seeding.sq_dists[i])
            set_nearest(&seeding, i, sq, job->screen->scale);
        else
            w->needless++;
    }
    if (count) sum_block(job, block);
    return KX_OK;
}

/* With KX_CHECK_BOUNDS, checks that the screen hid no row from the winner. */
static void check_round(const seed_job *job)
{
    for (int64_t i = 0; KX_CHECK_BOUNDS && i < job->rows->n; i++) {
        row_view row = read_row(job->rows, i, job->encoder.buffer);
        if (sq_dist(row, &job->candidates, __builtin_ctz(job->contenders)) <
            job->state->sq_dists[i])
            abort();
    }
}

static gain_bounds total_gains(const seed_job *job)
{
    gain_bounds total = {0};
    for (int64_t b = 0; b < job->blocks; b++)
        for (int c = 0; c < job->trials; c++)
            total.least[c] += job->gains[b].least[c], total.most[c] += job->gains[b].most[c];
    return total;
}

static double hit_cycles(const seed_job *job)
{
    int64_t hits = 0;
    for (int64_t b = 0; b < job->blocks; b++) hits += job->hit_counts[b];
    return (double)job->rows->n + (double)hits * exact_cycles(job->rows) / 2;
}

/* Leaves one contender: the candidate that gains most, the earliest on ties. */
static kx_status hold_trials(seed_job *job)
{
    int64_t done = job->state->done, length = (int64_t)mean_row_length(job->rows);
    kx_status status = KX_OK;
    if (uses_records(job))
        status = run_seeding(job, find_safe_dists, ceil_div(done, SAFE_BLOCK),
                             done * job->trials * exact_cycles(job->rows) / 2);
    if (!status)
        status =
            run_seeding(job, screen_candidates, job->blocks, job->rows->n * (10 + length / 2.0));
    if (status) return status;

    gain_bounds gains = total_gains(job);
    double needed = 0;
    for (int c = 0; c < job->trials; c++) needed = fmax(needed, gains.least[c]);
    needed = needed * (1 - GAIN_SLACK) - job->rows->n * GAIN_FLOOR;
    job->contenders = 0;
    for (int c = 0; c < job->trials; c++)
        job->contenders |= (unsigned)(gains.most[c] >= needed) << c;
    if (!(job->contenders & (job->contenders - 1))) return KX_OK;

    status = run_seeding(job, measure_gains, job->blocks, hit_cycles(job));
    gains = total_gains(job);
    double best = 0;
    FOR_EACH_LANE (c, job->contenders) best = fmax(best, gains.least[c]);
    int winner = __builtin_ctz(job->contenders);
    while (!status && gains.least[winner] < best * (1 - TIE)) winner++;
    job->contenders = 1u << winner;
    return status;
}

/* The first row of positive weight at which the running sum reaches its share of the total. */
static int64_t draw_row(const seed_job *job, double share)
{
    const double *running = job->running_sums;
    double target = share * running[job->blocks];
    int64_t block = 0, last = job->blocks - 1;
    while (block < last) {
        int64_t middle = (block + last) / 2;
        if (running[middle + 1] >= target)
            last = middle;
        else
            block = middle + 1;
    }
    trial_block b = block_at(job, block);
    double sum = running[block];
    int64_t drawn = job->state->chosen[0], end = target > 0 ? b.first + b.count : b.rows->n;
    for (int64_t i = b.first; i < end; i++) {
        double weight = row_weight(b.rows, i), term = weight * job->state->sq_dists[i];
        sum += term;
        if (sum >= target && weight > 0) return i;
        drawn = term > 0 ? i : drawn; /* the block's sum may round higher than this one */
    }
    return drawn;
}

static kx_status run_round(seed_job *job, const double *draws, int64_t trials)
{
    for (int64_t b = 0; b < job->blocks; b++)
        job->running_sums[b + 1] = job->running_sums[b] + job->block_sums[b];

    /* Candidates come in heats, and the winner of each goes on to the next. */
    int64_t heat[MOST_TRIALS], count = 0;
    kx_status status = KX_OK;
    for (int64_t t = 0; !status && t < trials; t++) {
        heat[count++] = draw_row(job, draws[t]);
        if (count < MOST_TRIALS && t < trials - 1) continue;
        set_candidates(job, heat, count);
        status = hold_trials(job);
        if (!status) heat[0] = heat[__builtin_ctz(job->contenders)], count = 1;
    }
    if (!status) status = run_seeding(job, adopt_winner, job->blocks, hit_cycles(job));
    if (!status) check_round(job), job->state->chosen[job->state->done++] = heat[0];
    return status;
}

static void take_seeding_memory(seed_job *job, int64_t trials, int64_t k, kx_arena *arena)
{
    int64_t n = job->rows->n, d = job->rows->d;
    job->block_sums = TAKE(arena, double, job->blocks);
    job->running_sums = TAKE_ZEROS(arena, double, job->blocks + 1);
    job->candidate_values = TAKE_ZEROS(arena, double, trials *d);
    job->candidates = (center_set){job->candidate_values, trials, d, job->candidate_norms};
    job->safe_dists = TAKE(arena, float, k);
    job->hits = TAKE(arena, uint16_t, n);
    job->masks = TAKE(arena, uint16_t, n);
    job->hit_counts = TAKE(arena, int64_t, job->blocks);
    job->gains = TAKE(arena, gain_bounds, job->blocks);
    if (job->rows->columns)
        job->sparse = open_sparse_screen(&job->candidates, job->screen->scale, true, arena);
    if (uses_records(job)) {
        job->encoder = open_encoder(job->screen, d, arena);
        job->candidate_records =
            TAKE(arena, int32_t, trials * center_words(job->screen->precision, d));
    } else {
        job->encoder.buffer = TAKE(arena, double, d);
    }
}

static kx_status seed(const kx_rows *rows, kx_screen *screen, const double *draws, int64_t trials,
                      int64_t k, kx_seeding *state)
{
    kx_arena arena = {0};
    int64_t block_rows = rows->d > 64 ? 256 : 1024;
    seed_job job = {rows, screen, state, .block_rows = block_rows, ceil_div(rows->n, block_rows)};
    ledger ledger = open_ledger(rows, screen, trials, k * trials);
    take_seeding_memory(&job, lesser(trials, MOST_TRIALS), k, &arena);
    kx_status status = arena.failed ? KX_NO_MEMORY : KX_OK;

    if (!status) {
        set_candidates(&job, state->chosen, 1);
        status = run_seeding(&job, open_seed_block, job.blocks, rows->n * exact_cycles(rows));
    }
    if (!status) {
        state->done = greater(state->done, 1);
        ledger.credit = (int64_t)ledger.most; /* the first rounds lose most */
        close_pass(&ledger, screen);
    }
    while (!status && state->done < k) {
        job.screened = job.needless = 0;
        status = run_round(&job, draws + (state->done - 1) * trials, trials);
        if (!status && state->done < k) status = charge(&ledger, job.screened, job.needless);
    }
    kx_release(&arena);
    return status;
}
