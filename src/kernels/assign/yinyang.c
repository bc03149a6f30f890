/* A pass that prunes by bounds.
 *
 * Each row keeps an upper bound on the distance to its own center, and a lower bound for each
 * group of centers (Ding et al. 2015, Yinyang k-means), both in the screen's units. For a block of
 * rows, a pass loosens the bounds by how far the centers moved (update_bounds.h), screens each
 * group against the rows whose bounds overlap (scan_*.h), resolves the close calls exactly
 * (candidates.h), and moves the rows that changed cluster between the sums. Without a screen, it
 * measures every distance, and has no bounds. */
#include "assign/scan_dense.h"
#include "assign/scan_sparse.h"
#include "assign/update_bounds.h"
#include "plan/budget.h"
#include "screen/wide.h"

/* A block's records stay in the cache while the groups take their turns. */
enum { BLOCK_BYTES = 1 << 18, MAX_BLOCK_ROWS = 4096 };
_Static_assert(MAX_BLOCK_ROWS + LIST_OVERRUN <= UINT16_MAX, "lists hold rows in 16 bits");

typedef struct {
    packed_centers centers;
    precision_budget budget;
    int64_t block_rows;
    float *upper;       /* [padded n]; NULL if no bounds are kept */
    epoch_bound *lower; /* [groups][padded n] */
} yinyang_job;

typedef struct {
    row_block block;
    row_batch batch;
    sums_writer sums;
    uint16_t *in_doubt, *list; /* the rows whose bounds overlap for some group, and for one */
    uint16_t *changed;
    row_move *moves;
    float *least_lower, *sparse_scores;
    double *estimates;
} yinyang_worker;

static void start_assigning(void *shared, void *worker, kx_arena *arena)
{
    const yinyang_job *job = shared;
    const packed_centers *centers = &job->centers;
    const assign_pass *pass = centers->pass;
    yinyang_worker *w = worker;
    int64_t rows = job->block_rows;
    row_block *b = &w->block;
    *b = (row_block){.rows = pass->rows, .centers = &pass->centers, .mode = pass->mode};
    b->group_of = centers->group_of;
    b->scale = pass->screen->scale;
    b->epoch_bits = (int32_t)(pass->epoch % centers->history.length);
    b->lower_stride = padded_rows(pass->rows);
    b->labels = TAKE(arena, int32_t, round_up(rows, LANES));
    b->buffer = TAKE(arena, double, pass->rows->d);
    w->changed = TAKE(arena, uint16_t, rows + LIST_OVERRUN);
    w->moves = TAKE(arena, row_move, rows);
    w->sums = open_sums(&pass->sums, arena);
    if (pass->screen->precision == KX_UNSCREENED) {
        if (is_estimated(pass->rows))
            w->estimates = TAKE(arena, double, (WIDE_TILE_ROWS * pass->centers.k));
        return;
    }

    if (pass->rows->columns)
        w->sparse_scores = TAKE(arena, float, centers->sparse.width);
    else
        open_batch(&w->batch, centers, arena);
    take_candidate_memory(b, rows, greater(w->batch.capacity, 1) * centers->group_size, arena);
    w->in_doubt = TAKE(arena, uint16_t, rows + LIST_OVERRUN);
    w->list = TAKE(arena, uint16_t, rows + LIST_OVERRUN);
    w->least_lower = TAKE(arena, float, rows);
    if (pass->mode == ONE_PASS) b->upper = TAKE(arena, float, rows);
}

/* Brings the bounds up to date, lists the rows for which they overlap, and counts them. */
static int64_t update_bounds(const packed_centers *centers, yinyang_worker *w)
{
    const row_block *b = &w->block;
    if (b->mode != LATER_PASS) return clear_bounds(b, centers->n_groups, w->in_doubt);
    raise_upper_bounds(b, centers->steps);
    loosen_lower_bounds(b, centers->groups, centers->n_groups, w->least_lower);
    int64_t count = list_overlaps(b, w->least_lower, w->in_doubt);
    if (centers->n_groups > 1) tighten(centers, w->batch.scorer.records, b, w->in_doubt, count);
    return count;
}

static kx_status screen_block(const yinyang_job *job, yinyang_worker *w)
{
    const packed_centers *centers = &job->centers;
    row_block *b = &w->block;
    if (b->mode != ONE_PASS) {
        b->upper = job->upper + b->first;
        b->lower = job->lower + b->first;
    }
    if (!b->rows->columns && start_block(&w->batch.scorer, b->first, b->count)) return KX_BAD_VALUE;

    int64_t in_doubt = update_bounds(centers, w);
    bool takes_all = b->mode != LATER_PASS || centers->n_groups == 1;
    uint16_t *list = takes_all ? w->in_doubt : w->list;
    for (int64_t g = 0; in_doubt && g < centers->n_groups; g++) {
        epoch_bound *lower = b->mode == ONE_PASS ? NULL : b->lower + g * b->lower_stride;
        int64_t count =
            takes_all ? in_doubt : list_overlaps_among(b, lower, w->in_doubt, in_doubt, list);
        b->work.screened += count * centers->groups[g].panel.count;
        kx_status status = b->rows->columns
                               ? scan_sparse(b, &centers->sparse, list, count, w->sparse_scores)
                               : scan_dense(&w->batch, b, &centers->groups[g], lower, list, count);
        if (status) return status;
    }
    prune_candidates(b);
    resolve_candidates(b);
    return KX_OK;
}

/* Measures only the centers whose estimates come close to the least. */
static int32_t nearest_estimated(const row_block *b, int64_t i, const double *estimates)
{
    int64_t k = b->centers->k;
    double least = INFINITY, next = INFINITY;
    int32_t nearest = 0;
    for (int32_t c = 0; c < k; c++) {
        double higher = estimates[c] < least ? least : estimates[c];
        next = higher < next ? higher : next;
        nearest = estimates[c] < least ? c : nearest;
        least = estimates[c] < least ? estimates[c] : least;
    }
    double limit = least + 3 * wide_margin(least);
    if (next > limit) return nearest;
    least = INFINITY;
    for (int32_t c = 0; c < k; c++) {
        double sq =
            estimates[c] > limit ? INFINITY : row_sq_dist(b->rows, i, i, b->centers, c, b->buffer);
        nearest = sq < least ? c : nearest;
        least = sq < least ? sq : least;
    }
    return nearest;
}

static kx_status measure_estimated(row_block *b, double *estimates)
{
    for (int64_t r = 0, i = b->first; r < b->count; r++, i++) {
        int64_t place = r % WIDE_TILE_ROWS, count = lesser(WIDE_TILE_ROWS, b->count - r);
        if (!place && estimate_wide(b->rows, i, count, b->centers, estimates)) return KX_BAD_VALUE;
        b->labels[r] = nearest_estimated(b, i, estimates + place * b->centers->k);
    }
    return KX_OK;
}

/* `order` is the index order, as there is one group. */
static kx_status measure_all(yinyang_worker *w, const int32_t *order)
{
    row_block *b = &w->block;
    b->work.measured += b->count * b->centers->k;
    if (w->estimates) return measure_estimated(b, w->estimates);
    for (int64_t r = 0; r < b->count; r++) {
        row_view row = read_row(b->rows, b->first + r, b->buffer);
        if (!is_usable(row)) return KX_BAD_VALUE;
        b->labels[r] = nearest_of(row, b->centers, order, b->centers->k);
    }
    return KX_OK;
}

/* Compares every label and cached bound with brute force. */
static void check_block(const row_block *b)
{
    for (int64_t r = 0, i = b->first; KX_CHECK_BOUNDS && r < b->count; r++, i++) {
        row_view row = read_row(b->rows, i, b->buffer);
        int32_t label = b->labels[r];
        double own = sq_dist(row, b->centers, label);
        if (b->lower && b->upper[r] < UNBOUNDED)
            CHECK(sqrt(own) * b->scale <= b->upper[r], i, own, b->scale, b->upper[r]);
        for (int32_t c = 0; c < b->centers->k; c++) {
            if (c == label) continue;
            double sq = sq_dist(row, b->centers, c);
            float lower = b->lower ? b->lower[b->group_of[c] * b->lower_stride + r].value : 0;
            CHECK(sq > own || (sq == own && c > label), i, c, sq, label, own);
            CHECK(lower <= sqrt(sq) * b->scale, i, c, lower, sq, b->scale);
        }
    }
}

/* Moves the rows whose labels differ from `labels` between the sums, and updates those. */
static void publish_changes(yinyang_worker *w, int32_t *labels)
{
    const row_block *b = &w->block;
    uint16_t *end = w->changed;
    int64_t r = 0;
    for (; r + LANES <= b->count; r += LANES)
        end = append_lanes(end, lane_bits(i_load(labels + r) != i_load(b->labels + r)), r);
    for (; r < b->count; r++)
        if (labels[r] != b->labels[r]) *end++ = (uint16_t)r;

    int64_t count = end - w->changed;
    for (int64_t m = 0; m < count; m++) {
        r = w->changed[m];
        w->moves[m] = (row_move){(int32_t)r, labels[r], b->labels[r]};
        labels[r] = w->moves[m].to;
    }
    move_rows(&w->sums, b->rows, b->first, w->moves, count);
    w->block.work.changed += count;
}

static kx_status assign_block(void *shared, void *worker, int64_t index)
{
    yinyang_job *job = shared;
    yinyang_worker *w = worker;
    const assign_pass *pass = job->centers.pass;
    row_block *b = &w->block;
    b->first = index * job->block_rows;
    b->count = lesser(job->block_rows, b->rows->n - b->first);
    int32_t *labels = pass->task->labels + b->first;
    if (b->mode == ONE_PASS)
        memset(b->labels, -1, b->count * sizeof *labels);
    else
        memcpy(b->labels, labels, b->count * sizeof *labels);
    for (int64_t r = b->count; r % LANES; r++) b->labels[r] = 0;

    int64_t screened = b->work.screened, near_misses = b->near_misses;
    kx_status status = pass->screen->precision == KX_UNSCREENED ? measure_all(w, job->centers.order)
                                                                : screen_block(job, w);
    if (status) return status;
    check_block(b);
    if (b->mode == ONE_PASS)
        memcpy(labels, b->labels, b->count * sizeof *labels);
    else
        publish_changes(w, labels);
    /* A near miss also has the row's own center measured. */
    return charge(&job->budget, b->work.screened - screened, 2 * (b->near_misses - near_misses));
}

static void finish_assigning(void *shared, void *worker)
{
    const yinyang_job *job = shared;
    const yinyang_worker *w = worker;
    close_sums(&w->sums);
    add_work(&job->centers.pass->task->work, w->block.work);
}

static int64_t choose_block_rows(const kx_rows *rows, kx_precision precision, int64_t n_groups)
{
    if (precision == KX_UNSCREENED && is_wide(rows)) return WIDE_TILE_ROWS;
    int64_t fitting = BLOCK_BYTES / (4 * record_words(precision, (int64_t)mean_row_length(rows)));
    int64_t shared = ceil_div(rows->n, 8 * kx_thread_count());
    /* Each group's list ends in a partly empty tile, so many groups need more rows. */
    int64_t min_rows = rows->d > 256 && n_groups <= 4 ? 64 : 256;
    int64_t count = greater(min_rows, lesser(lesser(fitting, shared), MAX_BLOCK_ROWS));
    return round_up(lesser(count, rows->n), BLOCK_MULTIPLE);
}

/* Lays out what lasts from pass to pass: the bounds, the drift history, and the centers' order. */
static kx_status open_bounds(yinyang_job *job, const assign_pass *pass)
{
    packed_centers *p = &job->centers;
    int64_t k = pass->centers.k, n = padded_rows(pass->rows);
    p->group_size = pass->rows->columns ? k : lesser(k, pass->plan.group_size);
    p->n_groups = ceil_div(k, p->group_size);
    p->history.length = greater(1, lesser(pass->plan.history_length, LANES));
    int64_t shifts = p->history.length > 1 ? k * p->history.length * pass->rows->d : 0;
    /* Where each array starts, in words of four bytes. */
    int64_t lower = n, history = lower + p->n_groups * n, order = history + shifts, end = order + k;
    job->upper = pruning_memory(pass, 4 * end);
    if (!job->upper) return KX_NO_MEMORY;
    job->lower = (epoch_bound *)(job->upper + lower);
    p->history.shifts = job->upper + history;
    p->order = (int32_t *)(job->upper + order);
    return KX_OK;
}

kx_status assign_by_bounds(const assign_pass *pass)
{
    USE_ARENA(arena);
    const kx_rows *rows = pass->rows;
    int64_t k = pass->centers.k;
    kx_precision precision = pass->screen->precision;
    yinyang_job job = {{pass, .group_size = k, .n_groups = 1, .history.length = 1}};
    packed_centers *centers = &job.centers;
    bool keeps_bounds = pass->mode != ONE_PASS && precision != KX_UNSCREENED;
    if (!keeps_bounds) centers->order = TAKE(&arena, int32_t, k);
    kx_status status = arena.failed ? KX_NO_MEMORY : keeps_bounds ? open_bounds(&job, pass) : KX_OK;
    if (!status && (!keeps_bounds || pass->mode == FIRST_PASS))
        status = group_centers(&pass->centers, centers->group_size, centers->order);
    if (!status && precision != KX_UNSCREENED) status = pack_centers(centers, &arena);
    if (status) return status;

    job.budget = open_budget(rows, pass->screen, pass->plan.may_sharpen, centers->group_size, k);
    job.block_rows = choose_block_rows(rows, precision, centers->n_groups);
    status = kx_run((kx_loop){&job, ceil_div(rows->n, job.block_rows),
                              pass_cycles(shape_of(rows, k), precision), sizeof(yinyang_worker),
                              start_assigning, assign_block, finish_assigning,
                              max_scorers(rows, pass->screen, !pass->screen->encoded)});
    if (!status) close_pass(&job.budget, pass->screen);
    return status;
}
