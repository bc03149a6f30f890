/* Finds the cheapest other cluster for each row of a piece. Dense rows choose among their cluster's
 * neighbors and their own shortlists, and sparse rows among all. Prices are taken to first order.
 */
#pragma once

#include "screen/long_dots.h"
#include "search/members.h"
#include "search/prices.h"
#include "search/targets.h"

typedef struct {
    int64_t n_proposals;
    double scatter, loss;     /* as in `kx_sweeps` */
    int32_t runner_up, votes; /* a majority vote (Boyer and Moore 1991) */
} findings;

/* Some rows of one cluster. */
typedef struct {
    int32_t cluster, count;
    int64_t start; /* among the members, and the proposals */
    findings found;
} piece;

typedef struct {
    int32_t row, to;
    float own_sq, to_sq;
} proposal;

/* What the threads share while the centers stand still. */
typedef struct {
    targets targets;
    const kx_sweeps *task;
    member_lists members;
    price_list prices;
    float *inverse_masses; /* [width] one over each mass */
    float *factors;        /* [width] the joining factors for a weight of 1 */
    bool keeps_figures;
    proposal *proposals;
} batch;

typedef struct {
    scorer scorer;
    int32_t *candidates, *records; /* of the cluster itself, and then of its neighbors */
    tile_scores *scores;
    double *sparse_scores, *sparse_costs;
    float *buffer;
} proposer;

static void open_proposer(void *shared, void *worker, kx_arena *arena)
{
    const batch *batch = shared;
    const targets *t = &batch->targets;
    proposer *p = worker;
    if (t->records) {
        p->scorer = open_scorer(&t->sketch.rows, t->sketch.screen, arena);
        p->records = take_center_records(t->sketch.layout, batch->task->n_neighbors + LANES, arena);
        p->candidates = TAKE(arena, int32_t, batch->task->n_neighbors);
        p->scores = TAKE(arena, tile_scores, batch->task->n_neighbors);
    } else {
        p->sparse_scores = TAKE(arena, double, t->width);
        p->sparse_costs = TAKE(arena, double, t->width);
        p->buffer = TAKE(arena, float, t->sketch.rows.d);
    }
}

/* The best move of each row of a vector. */
typedef struct {
    vf cost, sq;
    vi to;
} choice;

/* The weights with which rows move a center. Against unit centers, they fall with the distance. */
INLINE vf effective_weights(const batch *batch, const int32_t *rows, int64_t count, vf own_sq)
{
    const double *weights = batch->targets.sketch.rows.weights;
    vf ws = f_all(1);
    for (int lane = 0; weights && lane < count; lane++) ws[lane] = (float)weights[rows[lane]];
    return batch->targets.partition->spherical ? ws * f_abs(1 - own_sq / 4) : ws;
}

/* Keeps the proposals that may pay. */
INLINE void keep_proposals(const batch *batch, piece *piece, const int32_t *rows, int64_t count,
                           vf own_sq, vf ws, choice best)
{
    vf shares = ws * batch->inverse_masses[piece->cluster];
    vi may_pay = best.cost * (1 - shares) < own_sq * bonuses(batch->prices, shares);
    findings found = piece->found;
    proposal *proposals = batch->proposals + piece->start;
    FOR_EACH_LANE (lane, lane_bits(may_pay) & first_lanes(count))
        proposals[found.n_proposals++] =
            (proposal){rows[lane], best.to[lane], own_sq[lane], best.sq[lane]};

    /* A very light cluster is cheap to join, but only for the first row that does. */
    vf losses = f_max(f_max(best.cost, best.sq / 2) - own_sq, (vf){0});
    for (int lane = 0; batch->keeps_figures && lane < count; lane++) {
        double w = row_weight(&batch->targets.sketch.rows, rows[lane]);
        found.scatter += w * own_sq[lane];
        found.loss += w * losses[lane];
        found.runner_up ^= (found.runner_up ^ best.to[lane]) & -!found.votes;
        found.votes += 2 * (best.to[lane] == found.runner_up) - 1;
    }
    piece->found = found;
}

INLINE void consider(choice *best, vi to, vf sq, vf factor)
{
    vf cost = sq * factor;
    vi wins = (vi)cost < (vi)best->cost;
    *best = (choice){f_min(cost, best->cost), f_select(wins, sq, best->sq),
                     i_select(wins, to, best->to)};
}

static void consider_shortlists(const batch *batch, const proposer *p, int v, const int32_t *rows,
                                int64_t count, const int32_t *const *records, vf ws, choice *best)
{
    const targets *t = &batch->targets;
    record_layout layout = t->sketch.layout;
    int64_t length = batch->task->shortlist_length;
    const vi *words = p->scorer.vectors[v];
    for (int64_t rank = 0; rank < length; rank++) {
        const int32_t *centers[LANES], *ahead[LANES];
        vi to, headers[4];
        vf inverse_masses;
        for (int lane = 0; lane < LANES; lane++) {
            const int32_t *list = batch->task->shortlists + rows[lesser(lane, count - 1)] * length;
            centers[lane] = t->records + list[rank] * layout.center_words;
            ahead[lane] = t->records + list[lesser(rank + 1, length - 1)] * layout.center_words;
            to[lane] = list[rank];
            inverse_masses[lane] = batch->inverse_masses[list[rank]];
        }
        gather_words(centers, 4, headers);
        vf sq = to_score(paired_dots(layout, records, centers, ahead),
                         discounted_sq_norm((vf)words[NORM]), (vf)words[SCALE],
                         (vf)headers[CENTER_SQ_NORM], (vf)headers[CENTER_FACTOR], true);
        sq = f_select(to == p->candidates[0], f_all(INFINITY), sq);
        consider(best, to, sq, joining_factors(batch->prices, ws * inverse_masses));
    }
}

/* The rows of vector v of the tile that was just scored. */
static void propose_vector(const batch *batch, const proposer *p, int v, const int32_t *rows,
                           int64_t count, const int32_t *const *records, piece *piece)
{
    vf own_sq = f_max(p->scores[0].of[v], (vf){0}),
       ws = effective_weights(batch, rows, count, own_sq);
    choice best = {f_all(NO_SCORE), f_all(NO_SCORE), i_all(p->candidates[1])};
    const int32_t *candidates = p->candidates;
    int64_t n_neighbors = batch->task->n_neighbors;
    if (batch->targets.sketch.rows.weights || batch->targets.partition->spherical)
        for (int64_t c = 1; c < n_neighbors; c++)
            consider(&best, i_all(candidates[c]), p->scores[c].of[v],
                     joining_factors(batch->prices, ws * batch->inverse_masses[candidates[c]]));
    else
        for (int64_t c = 1; c < n_neighbors; c++)
            consider(&best, i_all(candidates[c]), p->scores[c].of[v],
                     f_all(batch->factors[candidates[c]]));
    if (batch->task->shortlist_length && batch->targets.sketch.layout.precision != KX_FLOATS)
        consider_shortlists(batch, p, v, rows, count, records, ws, &best);
    best.sq = f_max(best.sq, (vf){0});
    keep_proposals(batch, piece, rows, count, own_sq, ws, best);
}

/* Copies the records of the cluster and its neighbors together. */
static center_panel gather_neighbors(const batch *batch, const proposer *p, int32_t own)
{
    const int32_t *records = batch->targets.records;
    int64_t count = batch->task->n_neighbors, words = batch->targets.sketch.layout.center_words;
    const int32_t *neighbors = batch->task->neighbors + own * count;
    p->candidates[0] = own;
    for (int64_t from = 0, to = 1; to < count; from++)
        if (neighbors[from] != own) p->candidates[to++] = neighbors[from];
    for (int64_t c = 0; c < count; c++) {
        prefetch(records + p->candidates[lesser(c + 4, count - 1)] * words, 4 * words);
        const int32_t *record = records + p->candidates[c] * words;
        for (int64_t w = 0; w < words; w += LANES)
            i_store(p->records + c * words + w, i_load(record + w));
    }
    return (center_panel){p->records, count};
}

/* Scores the tile, while the rows of the next one arrive. A burst of prefetches would stall. */
static void score_and_prefetch(const sketch_view *sketch, proposer *p, center_panel panel,
                               const int32_t *next, int64_t count)
{
    int64_t step = sketch->layout.words > CACHE_LINE / 4 ? MAX_TILE_CENTERS : panel.count;
    for (int64_t c = 0, r = 0; c < panel.count; c += step) {
        center_panel some = {panel.records + c * sketch->layout.center_words,
                             lesser(step, panel.count - c)};
        for (; r * panel.count < count * (c + some.count); r++) prefetch_record(sketch, next[r]);
        score_tile(&p->scorer, &some, p->scores + c);
    }
}

static void propose_dense(const batch *batch, proposer *p, piece *piece, int64_t next_start)
{
    const sketch_view *sketch = &batch->targets.sketch;
    const int32_t *rows = batch->members.rows + piece->start, *records[TILE_ROWS];
    center_panel panel = gather_neighbors(batch, p, piece->cluster);
    for (int64_t left = piece->count; left > 0; left -= TILE_ROWS, rows += TILE_ROWS) {
        load_listed(&p->scorer, sketch, rows, left, records);
        const int32_t *next =
            left > TILE_ROWS ? rows + TILE_ROWS : batch->members.rows + next_start;
        score_and_prefetch(sketch, p, panel, next,
                           left > TILE_ROWS ? lesser(left - TILE_ROWS, TILE_ROWS) : TILE_ROWS);
        for (int v = 0; v < TILE_VECTORS && v * LANES < left; v++)
            propose_vector(batch, p, v, rows + v * LANES, lesser(LANES, left - v * LANES),
                           records + v * LANES, piece);
    }
}

static void propose_sparse(const batch *batch, const proposer *p, piece *piece)
{
    const targets *t = &batch->targets;
    double *restrict scores = p->sparse_scores, *restrict costs = p->sparse_costs;
    for (int64_t r = 0; r < piece->count; r++) {
        int32_t i = batch->members.rows[piece->start + r], own = piece->cluster;
        score_sparse(t, read_sketched(&t->sketch, i, p->buffer), scores);
        vf own_sq = f_all((float)scores[own]), ws = effective_weights(batch, &i, 1, own_sq);
        for (int64_t c = 0; c < t->width; c += LANES) {
            vf factors = joining_factors(batch->prices, ws[0] * f_load(batch->inverse_masses + c));
            FOR_UNROLLED (int lane = 0; lane < LANES; lane++)
                costs[c + lane] = scores[c + lane] * factors[lane];
        }
        costs[own] = INFINITY;
        int32_t to = least_place(costs, t->width);
        choice best = {f_all((float)costs[to]), f_all((float)scores[to]), i_all(to)};
        keep_proposals(batch, piece, &i, 1, own_sq, ws, best);
    }
}
