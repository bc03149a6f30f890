/* What the threads of a seeding share, and what each keeps. */
#pragma once

#include "plan/budget.h"
#include "seed/trials.h"

/* The header of a seeding's state. The arrays have an entry for each padded row. */
typedef struct {
    int64_t done;    /* how many of the chosen rows the arrays reflect */
    int64_t *chosen; /* the caller's */
    double *sq_dists;
    float *dists;    /* upper bounds, in the screen's units */
    int32_t *labels; /* the nearest of the chosen */
} seed_progress;

typedef struct {
    const kx_rows *rows;
    kx_screen *screen;
    seed_progress *state;
    int64_t block_rows, blocks; /* set by the shape alone, because they order the additions */
    double *block_sums, *running_sums; /* of weight * D^2 */

    int64_t candidate_rows[MAX_TRIALS];
    double *candidate_values, *buffer;
    float *candidate_floats; /* only for wide rows without records */
    center_norm candidate_norms[MAX_TRIALS];
    center_set candidates;
    encoder encoder;
    int32_t *candidate_records;
    center_panel panel;
    sparse_screen sparse;
    sparse_record sparse_records; /* the first row's, if there is a screen */
    int64_t *block_starts;        /* the stored values before each block */
    float *safe_dists;

    hit *hits;
    int64_t *hit_counts;
    candidate_gains *gains;
    unsigned remaining; /* a bit for each candidate */
    _Atomic int64_t screened, needless;
} seed_job;

typedef struct {
    double *buffer;
    uint16_t *list;
    scorer scorer;
    int64_t screened, needless;
} seed_worker;

INLINE trial_block block_at(const seed_job *job, int64_t block)
{
    trial_block b = {job->rows, block * job->block_rows, .trials = job->candidates.k};
    b.count = lesser(job->block_rows, job->rows->n - b.first);
    b.dists = job->state->dists + b.first;
    b.hits = job->hits + b.first;
    b.gains = &job->gains[block];
    return b;
}

INLINE sparse_record sparse_records_of(const seed_job *job, int64_t block)
{
    int64_t figures = block * job->block_rows * (1 + job->sparse.dominant.count);
    return (sparse_record){job->sparse_records.values + job->block_starts[block],
                           job->sparse_records.figures + figures};
}

static void start_seeding(void *shared, void *state, kx_arena *arena)
{
    const seed_job *job = shared;
    seed_worker *w = state;
    w->buffer = TAKE(arena, double, job->rows->d);
    w->list = TAKE(arena, uint16_t, job->block_rows + LIST_OVERRUN);
    if (job->screen->records) w->scorer = open_scorer(job->rows, job->screen, arena);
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
    return kx_run((kx_loop){job, tasks, cycles, sizeof(seed_worker), start_seeding, run,
                            finish_seeding,
                            max_scorers(job->rows, job->screen, !job->screen->encoded)});
}
