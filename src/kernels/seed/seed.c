/* Greedy k-means++ (Arthur and Vassilvitskii 2007). D^2, the draws and the gains that decide a
 * round are exact; the screen only spares the rows and candidates that cannot matter. */
#include "seed/candidate_batch.h"

static void sum_block(const seed_job *job, int64_t block)
{
    trial_block b = block_at(job, block);
    const double *weights = b.rows->weights ? b.rows->weights + b.first : NULL;
    job->block_sums[block] = chained_sum(job->state->sq_dists + b.first, weights, b.count);
}

INLINE void set_nearest(const seed_progress *state, int64_t i, double sq, double scale)
{
    state->sq_dists[i] = sq;
    state->dists[i] = sq > 0 ? rounded_up(sqrt(sq) * scale) : 0;
    state->labels[i] = (int32_t)state->done;
}

static void encode_sparse_block(const seed_job *job, int64_t block, double *buffer)
{
    trial_block b = block_at(job, block);
    sparse_record next = sparse_records_of(job, block);
    for (int64_t i = b.first; i < b.first + b.count; i++) {
        row_view row = read_row(job->rows, i, buffer);
        encode_sparse(&job->sparse, row, take_record(&job->sparse, &next, row.count));
    }
}

/* The first pass of a call: measures the rows from the first center, unless that is done. */
static kx_status open_seed_block(void *shared, void *state, int64_t block)
{
    const seed_job *job = shared;
    seed_worker *w = state;
    const kx_rows rows = *job->rows;
    trial_block b = block_at(job, block);
    for (int64_t i = b.first; !job->state->done && i < b.first + b.count; i++) {
        double sq =
            row_sq_dist(&rows, i, ahead_of(i, rows.n, &rows), &job->candidates, 0, w->buffer);
        set_nearest(job->state, i, sq, job->screen->scale);
    }
    for (int64_t i = b.first + b.count; i % MAX_LANES; i++) {
        job->state->dists[i] = 0;
        job->state->labels[i] = 0;
    }
    sum_block(job, block);
    if (job->sparse_records.values) encode_sparse_block(job, block, w->buffer);
    return job->screen->records ? start_block(&w->scorer, b.first, b.count) : KX_OK;
}

static kx_status add_center(void *shared, void *state, int64_t block)
{
    const seed_job *job = shared;
    seed_worker *w = state;
    const kx_rows rows = *job->rows;
    const seed_progress seeding = *job->state;
    trial_block b = block_at(job, block);
    int64_t count = keep_remaining_hits(job, block), chosen = __builtin_ctz(job->remaining);
    for (int64_t h = 0; h < count; h++) {
        int64_t i = b.first + b.hits[h].row,
                ahead = b.first + b.hits[ahead_of(h, count, &rows)].row;
        double sq = row_sq_dist(&rows, i, ahead, &job->candidates, chosen, w->buffer);
        if (sq < seeding.sq_dists[i])
            set_nearest(&seeding, i, sq, job->screen->scale);
        else
            w->needless++;
    }
    if (count) sum_block(job, block);
    return KX_OK;
}

/* Checks that the screen hid no row from the new center. */
static void check_round(const seed_job *job)
{
    for (int64_t i = 0; KX_CHECK_BOUNDS && i < job->rows->n; i++) {
        row_view row = read_row(job->rows, i, job->buffer);
        double sq = sq_dist(row, &job->candidates, __builtin_ctz(job->remaining));
        CHECK(sq >= job->state->sq_dists[i], i, sq, job->state->sq_dists[i]);
    }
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

    /* Candidates come in batches, and the best of each goes on to the next. */
    int64_t batch[MAX_TRIALS], count = 0;
    for (int64_t t = 0; t < trials; t++) {
        batch[count++] = draw_row(job, draws[t]);
        if (count < MAX_TRIALS && t < trials - 1) continue;
        set_candidates(job, batch, count);
        kx_status status = choose_candidate(job);
        if (status) return status;
        batch[0] = batch[__builtin_ctz(job->remaining)];
        count = 1;
    }
    kx_status status = run_seeding(job, add_center, job->blocks, hit_cycles(job));
    if (status) return status;
    check_round(job);
    job->state->chosen[job->state->done++] = batch[0];
    return KX_OK;
}

static void take_sparse_records(seed_job *job, kx_arena *arena)
{
    int64_t n = job->rows->n, total = 0;
    if (!(job->block_starts = TAKE(arena, int64_t, job->blocks))) return;
    for (int64_t block = 0, i = 0; i < n; block++) {
        job->block_starts[block] = total;
        for (int64_t end = lesser(n, i + job->block_rows); i < end; i++)
            total += row_length(job->rows, i);
    }
    job->sparse_records = (sparse_record){
        TAKE(arena, float, total), TAKE(arena, double, (n * (1 + job->sparse.dominant.count)))};
}

static void take_seeding_memory(seed_job *job, int64_t trials, int64_t k, kx_arena *arena)
{
    int64_t d = job->rows->d;
    job->block_sums = TAKE(arena, double, job->blocks);
    job->running_sums = TAKE_ZEROS(arena, double, job->blocks + 1);
    job->candidate_values = TAKE_ZEROS(arena, double, (trials * d));
    job->candidates = (center_set){job->candidate_values, trials, d, job->candidate_norms};
    job->buffer = TAKE(arena, double, d);
    job->safe_dists = TAKE(arena, float, k);
    job->hits = TAKE(arena, hit, padded_rows(job->rows));
    job->hit_counts = TAKE(arena, int64_t, job->blocks);
    job->gains = TAKE(arena, candidate_gains, job->blocks);
    if (job->rows->columns)
        job->sparse =
            open_sparse_screen(job->rows, &job->candidates, job->screen->scale, true, arena);
    if (job->rows->columns && job->screen->precision != KX_UNSCREENED)
        take_sparse_records(job, arena);
    job->candidates.k = 0;
    if (!job->screen->records && is_wide(job->rows) && takes_floats(job->rows))
        job->candidate_floats = TAKE(arena, float, (trials * d));
    if (!job->screen->records) return;
    job->encoder = open_encoder(job->screen, d, arena);
    job->candidate_records = take_center_records(job->encoder.layout, trials, arena);
}

static kx_status run_rounds(const kx_rows *rows, int64_t k, const kx_seeding *task,
                            seed_progress *state)
{
    USE_ARENA(arena);
    kx_screen *screen = screen_of(task->screen);
    int64_t trials = task->trials, block_rows = is_wide(rows)  ? MAX_LANES
                                                : rows->d > 64 ? 256
                                                               : 1024;
    seed_job job = {rows, screen, state, block_rows, ceil_div(rows->n, block_rows)};
    take_seeding_memory(&job, lesser(trials, MAX_TRIALS), k, &arena);
    if (arena.failed) return KX_NO_MEMORY;
    set_candidates(&job, state->chosen, 1);
    kx_status status = run_seeding(&job, open_seed_block, job.blocks, rows->n * exact_cycles(rows));
    if (status) return status;

    state->done = greater(state->done, 1);
    precision_budget budget = open_budget(rows, screen, task->plan.may_sharpen, trials, k * trials);
    budget.cycles = (int64_t)budget.max_cycles; /* the first rounds lose most */
    close_pass(&budget, screen);
    while (!status && state->done < k) {
        job.screened = job.needless = 0;
        status = run_round(&job, task->draws + (state->done - 1) * trials, trials);
        if (!status && state->done < k) status = charge(&budget, job.screened, job.needless);
    }
    return status;
}

kx_status seed(const kx_rows *rows, int64_t k, const kx_seeding *task)
{
    USE_DEFAULT_ENVIRONMENT;
    seed_progress *state = HEADER_OF(seed_progress, task->progress);
    check_rows(rows);
    CHECK(task->trials > 0 && k >= greater(state->done, 1), task->trials, k, state->done);
    CHECK_INDICES(task->chosen, greater(state->done, 1), 0, rows->n);
    int64_t n = padded_rows(rows), row_bytes = sizeof(double) + sizeof(float) + sizeof(int32_t);
    if (!state->done && !replace_memory(task->progress, n * row_bytes)) return KX_NO_MEMORY;
    double *sq_dists = memory_of(task->progress);
    float *dists = (float *)(sq_dists + n);
    *state = (seed_progress){state->done, task->chosen, sq_dists, dists, (int32_t *)(dists + n)};

    for (kx_precision p = usable_precision(screen_of(task->screen), task->plan.precision);; p++) {
        kx_status status = open_screen(task->screen, rows, p, true);
        if (!status) status = run_rounds(rows, k, task, state);
        if (status != KX_LOOSE_SCREEN) return status;
    }
}
