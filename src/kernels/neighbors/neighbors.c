/* Each row's n nearest centers. A screen leaves a shortlist, and exact distances rank that. */
#include "neighbors/ranking.h"
#include "neighbors/shortlists.h"
#include "plan/budget.h"

typedef struct {
    const kx_rows *rows;
    center_set centers;
    const kx_neighbors *task;
    kx_screen *screen;
    center_panel panel;
    sparse_screen sparse;
    const float *surcharges;
    precision_budget budget;
    int64_t block_rows;
} neighbors_job;

typedef struct {
    scorer scorer;
    shortlists shortlists;
    ranking ranking;
    int32_t *listed; /* [k] */
    float *sparse_scores;
    double *buffer;
} neighbors_worker;

static void start_listing(void *shared, void *worker, kx_arena *arena)
{
    const neighbors_job *job = shared;
    neighbors_worker *w = worker;
    w->ranking = open_ranking(job->task->n, arena);
    w->ranking.prices = job->task->prices;
    if (job->task->prices) w->ranking.costs = TAKE(arena, double, job->centers.k);
    w->listed = TAKE(arena, int32_t, job->centers.k + FILTER_OVERRUN);
    w->buffer = TAKE(arena, double, job->rows->d);
    w->sparse_scores = TAKE(arena, float, 2 * job->sparse.width);
    if (!job->panel.records) return;
    w->scorer = open_scorer(job->rows, job->screen, arena);
    w->shortlists = open_shortlists(job->task->n, job->centers.k, arena);
    w->shortlists.surcharges = job->surcharges;
}

/* Offers the listed centers in fours, as far as that goes, and counts them. */
INLINE int64_t offer_in_fours(ranking *ranking, const void *centers, bool is_float, row_view row,
                              const int32_t *listed, int64_t count)
{
    int64_t c = 0, bytes = row.count * (is_float ? sizeof(float) : sizeof(double));
    for (; c + 1 < count; c += MAX_AT_ONCE) {
        const char *four[MAX_AT_ONCE], *ahead[MAX_AT_ONCE];
        double sq_dists[MAX_AT_ONCE];
        FOR_UNROLLED (int r = 0; r < MAX_AT_ONCE; r++) {
            four[r] = (const char *)centers + listed[lesser(c + r, count - 1)] * bytes;
            ahead[r] =
                (const char *)centers + listed[lesser(c + r + MAX_AT_ONCE, count - 1)] * bytes;
        }
        typed_sq_dists(MAX_AT_ONCE, (const void **)four, is_float, row.values, row.count, ahead,
                       sq_dists);
        for (int r = 0; r < lesser(MAX_AT_ONCE, count - c); r++)
            offer(ranking, listed[c + r], sq_dists[r]);
    }
    return c;
}

static void write_shortlist(const neighbors_job *job, const ranking *ranking, int64_t i,
                            row_view row)
{
    const kx_neighbors *task = job->task;
    int64_t n = task->n, width = task->width, sure = n > width ? greater(0, width - 2) : width;
    int32_t *centers = task->centers + i * width, kept = task->kept[i];
    double *costs = (double *)task->dists + i * width;
    bool is_listed = kept < 0;
    for (int64_t place = 0; place < width; place++) {
        int64_t rank = place;
        if (place >= sure) rank = sure + (scrambled(task->seed + 2 * i + place) >> 32) % (n - sure);
        costs[place] = ranking->costs[centers[place] = ranking->sorted[rank].center];
        is_listed |= centers[place] == kept;
    }
    task->floors[i] = width < job->centers.k ? ranking->sorted[lesser(sure, n - 1)].key : INFINITY;
    if (is_listed) return;
    centers[width - 1] = kept;
    costs[width - 1] = ranking->weight * sq_dist(row, &job->centers, kept);
}

/* Ranks the first `count` of the listed centers for row i. Without any, it ranks them all. */
static kx_status rank_listed(const neighbors_job *job, neighbors_worker *w, int64_t i,
                             int64_t count)
{
    const kx_neighbors *task = job->task;
    int32_t *listed = w->listed;
    if (task->prices && !inverse_weight(job->rows, i)) count = 0;
    if (count == 1 && !task->dists) {
        task->centers[i] = listed[0];
        return KX_OK;
    }
    row_view row = read_row(job->rows, i, w->buffer);
    if (!count && !is_usable(row)) return KX_BAD_VALUE;
    if (!count)
        for (; count < job->centers.k; count++) listed[count] = (int32_t)count;

    ranking ranking = w->ranking;
    if (task->prices) ranking.weight = fmax(row_weight(job->rows, i), NO_WEIGHT);
    int64_t c = row.columns ? 0
                : job->centers.floats
                    ? offer_in_fours(&ranking, job->centers.floats, true, row, listed, count)
                    : offer_in_fours(&ranking, job->centers.values, false, row, listed, count);
    for (; c < count; c++) offer(&ranking, listed[c], sq_dist(row, &job->centers, listed[c]));
    sort_ranking(&ranking);
    if (task->floors) {
        write_shortlist(job, &ranking, i, row);
        return KX_OK;
    }
    for (int64_t rank = 0, at = i * task->n; rank < task->n; rank++, at++) {
        task->centers[at] = ranking.sorted[rank].center;
        if (!task->dists) continue;
        double dist = sqrt(ranking.sorted[rank].key);
        if (task->as_float)
            ((float *)task->dists)[at] = (float)dist;
        else
            ((double *)task->dists)[at] = dist;
    }
    return KX_OK;
}

static kx_status list_tile(neighbors_job *job, neighbors_worker *w, int64_t first, int64_t count)
{
    if (encode_tile(&w->scorer, first, count)) return KX_BAD_VALUE;
    for (int64_t r = 0; job->surcharges && r < count; r++)
        w->shortlists.inverse_weights.of[r / LANES][r % LANES] =
            inverse_weight(job->rows, first + r);
    list_dense(&w->shortlists, &w->scorer, count, &job->panel);
    int64_t n = job->task->n, needless = 0;
    for (int64_t r = 0; r < count; r++) {
        int64_t listed = read_shortlist(&w->shortlists, r, w->listed);
        prefetch_row(job->rows, lesser(first + r + TILE_ROWS, job->rows->n - 1));
        rank_listed(job, w, first + r, listed);
        needless += listed - n - n / BINS_PER_NEIGHBOR;
    }
    return charge(&job->budget, count * job->centers.k, needless / 2); /* the row is at bin */
}

static kx_status list_block(void *shared, void *worker, int64_t block)
{
    neighbors_job *job = shared;
    neighbors_worker *w = worker;
    int64_t i = block * job->block_rows, end = lesser(job->rows->n, i + job->block_rows);
    kx_status status = KX_OK;
    for (; !status && i < end && job->panel.records; i += TILE_ROWS)
        status = list_tile(job, w, i, lesser(TILE_ROWS, end - i));
    for (; !status && i < end; i++) {
        row_view row = read_row(job->rows, i, w->buffer);
        int64_t count = job->sparse.width
                            ? list_sparse(&job->sparse, row, job->task->n, job->surcharges,
                                          inverse_weight(job->rows, i), w->sparse_scores, w->listed)
                            : 0;
        status = rank_listed(job, w, i, count);
    }
    return status;
}

static kx_status run_pass(neighbors_job job, kx_precision precision)
{
    USE_ARENA(arena);
    const kx_rows *rows = job.rows;
    int64_t k = job.centers.k, n = job.task->n;
    kx_status status = open_screen(job.task->screen, rows, precision, false);
    if (status) return status;
    if (precision != KX_UNSCREENED && rows->columns) {
        job.sparse = open_sparse_screen(rows, &job.centers, job.screen->scale, false, &arena);
        status = arena.failed ? KX_NO_MEMORY : fill_sparse_screen(&job.sparse);
    } else if (precision != KX_UNSCREENED) {
        int32_t *records = take_center_records(layout_of(job.screen, rows->d), k, &arena);
        status =
            records ? encode_centers(job.screen, &job.centers, records, &job.panel) : KX_NO_MEMORY;
    }
    if (job.task->prices)
        job.surcharges = find_surcharges(job.task->prices, k, job.screen->scale, &arena);
    if (status || arena.failed) return status ? status : KX_NO_MEMORY;

    double cycles =
        pass_cycles(shape_of(rows, k), precision) + rows->n * n * exact_cycles(rows) / 2;
    job.budget = open_budget(rows, job.screen, job.task->plan.may_sharpen, k, k);
    job.block_rows = rows->n < 4 * TILE_ROWS && !job.panel.records ? 1 : 2 * TILE_ROWS;
    return kx_run((kx_loop){&job, ceil_div(rows->n, job.block_rows), cycles,
                            sizeof(neighbors_worker), start_listing, list_block});
}

kx_status neighbors(const kx_rows *rows, const double *centers, int64_t k, const kx_neighbors *task)
{
    START_KERNEL(rows, arena);
    CHECK(task->n > 0 && task->n <= k, task->n, k);
    CHECK(!task->floors || (task->prices && task->kept && task->dists && !task->as_float), k);
    neighbors_job job = {rows, .task = task, .screen = screen_of(task->screen)};
    kx_status status = open_centers(&job.centers, centers, k, rows, &arena);
    if (!status && !rows->columns && rows->n * task->n > 8 * k)
        status = copy_as_floats(&job.centers, TAKE(&arena, float, (k * rows->d)));
    if (status) return status;
    for (kx_precision precision = task->plan.precision;; precision++)
        if ((status = run_pass(job, precision)) != KX_LOOSE_SCREEN) return status;
}
