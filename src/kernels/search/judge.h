/* Finds the cheapest other cluster for each row of a piece. Dense rows choose among their cluster's
 * neighbors and their own shortlists, and sparse rows among all. Prices are taken to first order.
 */
#pragma once

#include "screen/long_dots.h"
#include "search/members.h"
#include "search/prices.h"
#include "search/targets.h"

typedef struct {
    int64_t n_offers;
    double scatter, loss; /* as in `kx_sweeps` */
    int32_t heir, votes;  /* a majority vote (Boyer and Moore 1991) */
} findings;

/* Some rows of one cluster. */
typedef struct {
    int32_t cluster, count;
    int64_t start; /* among the members, and the offers */
    findings found;
} piece;

typedef struct {
    int32_t row, to;
    float own_sq, to_sq;
} offer;

/* What the threads share while the centers stand still. */
typedef struct {
    targets targets;
    const kx_sweeps *task;
    member_lists members;
    price_list prices;
    float *mobilities; /* [width] one over each mass */
    float *factors;    /* [width] the joining factors for a pull of 1 */
    bool keeps_figures;
    offer *offers;
} court;

typedef struct {
    scorer scorer;
    int32_t *candidates, *records; /* of the cluster itself, and then of its neighbors */
    tile_scores *scores;
    double *sparse_scores, *sparse_costs;
    float *buffer;
} judge;

static void open_judge(void *shared, void *worker, kx_arena *arena)
{
    const court *court = shared;
    const targets *t = &court->targets;
    judge *j = worker;
    if (t->records) {
        j->scorer = open_scorer(&t->sketch.rows, t->sketch.screen, arena);
        j->records = take_center_records(t->sketch.layout, court->task->n_neighbors + LANES, arena);
        j->candidates = TAKE(arena, int32_t, court->task->n_neighbors);
        j->scores = TAKE(arena, tile_scores, court->task->n_neighbors);
    } else {
        j->sparse_scores = TAKE(arena, double, t->width);
        j->sparse_costs = TAKE(arena, double, t->width);
        j->buffer = TAKE(arena, float, t->sketch.rows.d);
    }
}

/* The best move of each row of a vector. */
typedef struct {
    vf cost, sq;
    vi to;
} choice;

/* The weights with which rows move a center. Against unit centers, they fall with the distance. */
INLINE vf pulls_of(const court *court, const int32_t *rows, int64_t count, vf own_sq)
{
    const double *weights = court->targets.sketch.rows.weights;
    vf pulls = f_all(1);
    for (int lane = 0; weights && lane < count; lane++) pulls[lane] = (float)weights[rows[lane]];
    return court->targets.partition->spherical ? pulls * f_abs(1 - own_sq / 4) : pulls;
}

/* Keeps the offers that may pay. */
INLINE void make_offers(const court *court, piece *piece, const int32_t *rows, int64_t count,
                        vf own_sq, vf pulls, choice best)
{
    vf shares = pulls * court->mobilities[piece->cluster];
    vi may_pay = best.cost * (1 - shares) < own_sq * bonuses(court->prices, shares);
    findings found = piece->found;
    offer *offers = court->offers + piece->start;
    FOR_EACH_LANE (lane, lane_bits(may_pay) & first_lanes(count))
        offers[found.n_offers++] = (offer){rows[lane], best.to[lane], own_sq[lane], best.sq[lane]};

    /* A very light cluster is cheap to join, but only for the first row that does. */
    vf losses = f_max(f_max(best.cost, best.sq / 2) - own_sq, (vf){0});
    for (int lane = 0; court->keeps_figures && lane < count; lane++) {
        double w = row_weight(&court->targets.sketch.rows, rows[lane]);
        found.scatter += w * own_sq[lane];
        found.loss += w * losses[lane];
        found.heir ^= (found.heir ^ best.to[lane]) & -!found.votes;
        found.votes += 2 * (best.to[lane] == found.heir) - 1;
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

static void consider_shortlists(const court *court, const judge *j, int v, const int32_t *rows,
                                int64_t count, const int32_t *const *records, vf pulls,
                                choice *best)
{
    const targets *t = &court->targets;
    record_layout layout = t->sketch.layout;
    int64_t length = court->task->shortlist_length;
    const vi *words = j->scorer.vectors[v];
    for (int64_t rank = 0; rank < length; rank++) {
        const int32_t *centers[LANES], *ahead[LANES];
        vi to, headers[4];
        vf mobilities;
        for (int lane = 0; lane < LANES; lane++) {
            const int32_t *list = court->task->shortlists + rows[lesser(lane, count - 1)] * length;
            centers[lane] = t->records + list[rank] * layout.center_words;
            ahead[lane] = t->records + list[lesser(rank + 1, length - 1)] * layout.center_words;
            to[lane] = list[rank];
            mobilities[lane] = court->mobilities[list[rank]];
        }
        gather_words(centers, 4, headers);
        vf sq = to_score(paired_dots(layout, records, centers, ahead),
                         discounted_sq_norm((vf)words[NORM]), (vf)words[SCALE],
                         (vf)headers[CENTER_SQ_NORM], (vf)headers[CENTER_FACTOR], true);
        sq = f_select(to == j->candidates[0], f_all(INFINITY), sq);
        consider(best, to, sq, joining_factors(court->prices, pulls * mobilities));
    }
}

/* The rows of vector v of the tile that was just scored. */
static void judge_vector(const court *court, const judge *j, int v, const int32_t *rows,
                         int64_t count, const int32_t *const *records, piece *piece)
{
    vf own_sq = f_max(j->scores[0].of[v], (vf){0}), pulls = pulls_of(court, rows, count, own_sq);
    choice best = {f_all(NO_SCORE), f_all(NO_SCORE), i_all(j->candidates[1])};
    const int32_t *candidates = j->candidates;
    int64_t n_neighbors = court->task->n_neighbors;
    if (court->targets.sketch.rows.weights || court->targets.partition->spherical)
        for (int64_t c = 1; c < n_neighbors; c++)
            consider(&best, i_all(candidates[c]), j->scores[c].of[v],
                     joining_factors(court->prices, pulls * court->mobilities[candidates[c]]));
    else
        for (int64_t c = 1; c < n_neighbors; c++)
            consider(&best, i_all(candidates[c]), j->scores[c].of[v],
                     f_all(court->factors[candidates[c]]));
    if (court->task->shortlist_length && court->targets.sketch.layout.precision != KX_FLOATS)
        consider_shortlists(court, j, v, rows, count, records, pulls, &best);
    best.sq = f_max(best.sq, (vf){0});
    make_offers(court, piece, rows, count, own_sq, pulls, best);
}

/* Copies the records of the cluster and its neighbors together. */
static center_panel gather_neighbors(const court *court, const judge *j, int32_t own)
{
    const int32_t *records = court->targets.records;
    int64_t count = court->task->n_neighbors, words = court->targets.sketch.layout.center_words;
    const int32_t *neighbors = court->task->neighbors + own * count;
    j->candidates[0] = own;
    for (int64_t from = 0, to = 1; to < count; from++)
        if (neighbors[from] != own) j->candidates[to++] = neighbors[from];
    for (int64_t c = 0; c < count; c++) {
        prefetch(records + j->candidates[lesser(c + 4, count - 1)] * words, 4 * words);
        const int32_t *record = records + j->candidates[c] * words;
        for (int64_t w = 0; w < words; w += LANES)
            i_store(j->records + c * words + w, i_load(record + w));
    }
    return (center_panel){j->records, count};
}

/* Scores the tile, while the rows of the next one arrive. A burst of prefetches would stall. */
static void score_and_prefetch(const sketch_view *sketch, judge *j, center_panel panel,
                               const int32_t *next, int64_t count)
{
    int64_t step = sketch->layout.words > CACHE_LINE / 4 ? MAX_TILE_CENTERS : panel.count;
    for (int64_t c = 0, r = 0; c < panel.count; c += step) {
        center_panel some = {panel.records + c * sketch->layout.center_words,
                             lesser(step, panel.count - c)};
        for (; r * panel.count < count * (c + some.count); r++) prefetch_record(sketch, next[r]);
        score_tile(&j->scorer, &some, j->scores + c);
    }
}

static void judge_dense(const court *court, judge *j, piece *piece, int64_t next_start)
{
    const sketch_view *sketch = &court->targets.sketch;
    const int32_t *rows = court->members.rows + piece->start, *records[TILE_ROWS];
    center_panel panel = gather_neighbors(court, j, piece->cluster);
    for (int64_t left = piece->count; left > 0; left -= TILE_ROWS, rows += TILE_ROWS) {
        load_listed(&j->scorer, sketch, rows, left, records);
        const int32_t *next =
            left > TILE_ROWS ? rows + TILE_ROWS : court->members.rows + next_start;
        score_and_prefetch(sketch, j, panel, next,
                           left > TILE_ROWS ? lesser(left - TILE_ROWS, TILE_ROWS) : TILE_ROWS);
        for (int v = 0; v < TILE_VECTORS && v * LANES < left; v++)
            judge_vector(court, j, v, rows + v * LANES, lesser(LANES, left - v * LANES),
                         records + v * LANES, piece);
    }
}

static void judge_sparse(const court *court, const judge *j, piece *piece)
{
    const targets *t = &court->targets;
    double *restrict scores = j->sparse_scores, *restrict costs = j->sparse_costs;
    for (int64_t r = 0; r < piece->count; r++) {
        int32_t i = court->members.rows[piece->start + r], own = piece->cluster;
        score_sparse(t, read_sketched(&t->sketch, i, j->buffer), scores);
        vf own_sq = f_all((float)scores[own]), pulls = pulls_of(court, &i, 1, own_sq);
        for (int64_t c = 0; c < t->width; c += LANES) {
            vf factors = joining_factors(court->prices, pulls[0] * f_load(court->mobilities + c));
            FOR_UNROLLED (int lane = 0; lane < LANES; lane++)
                costs[c + lane] = scores[c + lane] * factors[lane];
        }
        costs[own] = INFINITY;
        int32_t to = least_place(costs, t->width);
        choice best = {f_all((float)costs[to]), f_all((float)scores[to]), i_all(to)};
        make_offers(court, piece, &i, 1, own_sq, pulls, best);
    }
}
