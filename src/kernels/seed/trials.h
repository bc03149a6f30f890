/* Screens a round's k-means++ candidates: which rows each might bring nearer (its hits), and
 * between which bounds its gain, the fall in the weighted sum of D^2, must lie. */
#pragma once

#include "screen/sparse.h"
#include "screen/tile.h"
#include "screen/wide.h"

enum { MAX_TRIALS = 16 }; /* the bits of a mask */

typedef struct {
    double lower[MAX_TRIALS], upper[MAX_TRIALS]; /* in the screen's units */
    double exact[MAX_TRIALS]; /* measured only if those leave several candidates */
} candidate_gains;

typedef struct {
    uint16_t row, mask; /* with a bit for each candidate */
} hit;

/* A block's rows, which count from `first`. */
typedef struct {
    const kx_rows *rows;
    int64_t first, count, trials;
    const float *dists;
    hit *hits; /* in the order of their rows */
    candidate_gains *gains;
} trial_block;

static void drop_upper_bounds(const trial_block *b)
{
    for (int c = 0; c < b->trials; c++) b->gains->upper[c] = INFINITY;
}

/* Each of these returns the number of hits. */
static int64_t hit_all(const trial_block *b)
{
    for (int64_t r = 0; r < b->count; r++) b->hits[r] = (hit){(uint16_t)r, UINT16_MAX};
    drop_upper_bounds(b);
    return b->count;
}

/* A candidate is no nearer to a row than its center if it is twice as far from that center.
 * `safe_dists` holds, for each center, half the distance to the nearest candidate. */
static int64_t list_unpruned_rows(const trial_block *b, const int32_t *labels,
                                  const float *safe_dists, uint16_t *list)
{
    const float *dists = b->dists;
    uint16_t *end = list;
    for (int64_t r = 0, count = b->count; r < count; r += LANES) {
        vf safe = {0};
        FOR_UNROLLED (int lane = 0; lane < LANES; lane++) safe[lane] = safe_dists[labels[r + lane]];
        end = append_lanes(end, lane_bits(f_load(dists + r) > safe), r);
    }
    return end - list;
}

/* What a vector of rows gains from a candidate lies between `below` and `above`, less its score. */
typedef struct {
    vf above, below, weights;
    vi masks; /* the candidates that may be nearer */
} gain_range;

/* A candidate that may be nearer has r <= top. Its score is then within `margin` of its squared
 * distance, with room for the rounding of `dist` too. */
INLINE gain_range range_of(error_model model, vf dist, vf weights)
{
    vf top = max_root(&model, dist), error = error_within(&model, top);
    vf margin =
        error * (2 * top + error) + top * top * (4 * model.centers.slack) + model.rows.shortfall;
    vi is_far = model.rows.norm + top >= FAR;
    return (gain_range){f_min(dist * dist + margin, f_all(NO_SCORE)),
                        f_select(is_far, (vf){0}, dist * dist - margin),
                        f_select(is_far, (vf){0}, weights), is_far};
}

/* Appends those of the first `count` rows that have a mask. It writes a whole vector. */
INLINE hit *append_hits(hit *end, vi rows, vi masks, int64_t count)
{
    const vi hits = rows | (vi)((vu)masks << 16); /* as `hit` lies on a little-endian CPU */
    return (hit *)append_words((int32_t *)end, hits, lane_bits(masks != 0) & first_lanes(count));
}

/* The vectors of a tile go through each step together, so that the CPU can overlap them. */
static int64_t screen_dense(const trial_block *shared, scorer *s, const center_panel *candidates,
                            uint16_t *list, int64_t count)
{
    const trial_block b = *shared;
    const center_errors errors = candidates->errors;
    const double *all_weights = b.rows->weights;
    vf lower[MAX_TRIALS], upper[MAX_TRIALS];
    for (int c = 0; c < b.trials; c++) lower[c] = upper[c] = (vf){0};
    hit *end = b.hits;
    vi any_far = {0};

    pad_list(list, count);
    for (; count > 0; count -= TILE_ROWS, list += TILE_ROWS) {
        tile_scores scores[MAX_TRIALS];
        gain_range ranges[TILE_VECTORS];
        score_rows(s, list, count, candidates, scores);
        FOR_UNROLLED (int v = 0; v < TILE_VECTORS; v++) {
            const uint16_t *rows = list + v * LANES;
            vf dist = {0}, weights = f_all(1);
            FOR_UNROLLED (int lane = 0; lane < LANES; lane++) dist[lane] = b.dists[rows[lane]];
            if (all_weights)
                FOR_UNROLLED (int lane = 0; lane < LANES; lane++)
                    weights[lane] = (float)all_weights[b.first + rows[lane]];
            vi is_real = lane_numbers() < (int32_t)(count - v * LANES);
            ranges[v] = range_of((error_model){tile_header(s, v), errors}, dist,
                                 f_select(is_real, weights, (vf){0}));
            any_far |= ranges[v].masks & is_real;
        }
        for (int c = 0; c < b.trials; c++)
            FOR_UNROLLED (int v = 0; v < TILE_VECTORS; v++) {
                gain_range *range = &ranges[v];
                vf score = scores[c].of[v];
                lower[c] = f_fma(f_max(range->below - score, (vf){0}), range->weights, lower[c]);
                upper[c] = f_fma(f_max(range->above - score, (vf){0}), range->weights, upper[c]);
                range->masks |= (score < range->above) & (1 << c);
            }
        FOR_UNROLLED (int v = 0; v < TILE_VECTORS; v++)
            if (v * LANES < count)
                end = append_hits(end, load_shorts((const int16_t *)list + v * LANES),
                                  ranges[v].masks, count - v * LANES);
    }
    for (int c = 0; c < b.trials; c++) {
        b.gains->lower[c] = f_total(lower[c]);
        b.gains->upper[c] = f_total(upper[c]);
    }
    if (lane_bits(any_far)) drop_upper_bounds(&b);
    return end - b.hits;
}

/* Without records. The gains are in the units of X. */
static int64_t screen_wide(const trial_block *b, const center_set *candidates,
                           const double *sq_dists)
{
    double estimates[WIDE_TILE_ROWS * MAX_TRIALS];
    int64_t hits = 0;
    for (int64_t r = 0, i = b->first; r < b->count; r++, i++) {
        int64_t place = r % WIDE_TILE_ROWS, count = lesser(WIDE_TILE_ROWS, b->count - r);
        if (!place && estimate_wide(b->rows, i, count, candidates, estimates)) return hit_all(b);
        unsigned mask = 0;
        for (int c = 0; c < b->trials; c++) {
            double estimate = estimates[place * b->trials + c], margin = wide_margin(estimate);
            double fall = sq_dists[r] - estimate, weight = row_weight(b->rows, i);
            b->gains->lower[c] += weight * fmax(fall - margin, 0);
            b->gains->upper[c] += weight * fmax(fall + margin, 0);
            mask |= (unsigned)(fall + margin > 0) << c;
        }
        b->hits[hits] = (hit){(uint16_t)r, (uint16_t)mask};
        hits += mask != 0;
    }
    return hits;
}

INLINE int64_t screen_sparse_in(int vectors, const trial_block *shared,
                                const sparse_screen *candidates, sparse_record next)
{
    const trial_block b = *shared;
    const kx_rows rows = *b.rows;
    sparse_screen s = *candidates;
    s.width = vectors * LANES;
    float scores[MAX_TRIALS];
    vf lower[MAX_TRIALS / LANES] = {0}, upper[MAX_TRIALS / LANES] = {0};
    int64_t hits = 0;
    for (int64_t r = 0; r < b.count; r++) {
        float dist = b.dists[r];
        row_view row = {NULL, rows.columns + row_start(&rows, b.first + r),
                        row_length(&rows, b.first + r)};
        const sparse_record record = take_record(&s, &next, row.count);
        if (dist == 0) continue;
        sparse_scores known = score_sparse(&s, row, &record, scores);
        if (!known.is_valid || dist >= FAR) return hit_all(&b);

        /* `dist` was rounded up by at most 2^-19 of itself, and FLOOR. */
        float above = dist * dist, below = above * (1 - 0x1p-17f) - 2 * dist * FLOOR;
        vf weight = f_all((float)row_weight(&rows, b.first + r));
        unsigned mask = 0;
        FOR_UNROLLED (int v = 0; v < vectors; v++) {
            vf most = above - f_load(scores + v * LANES);
            vf least = below - score_ceilings(&s, known, scores, v * LANES);
            upper[v] = f_fma(f_max(most, (vf){0}), weight, upper[v]);
            lower[v] = f_fma(f_max(least, (vf){0}), weight, lower[v]);
            mask |= lane_bits(most > 0) << v * LANES;
        }
        b.hits[hits] = (hit){(uint16_t)r, (uint16_t)mask};
        hits += mask != 0;
    }
    for (int c = 0; c < b.trials; c++) {
        b.gains->lower[c] = lower[c / LANES][c % LANES];
        b.gains->upper[c] = upper[c / LANES][c % LANES];
    }
    return hits;
}

/* `records` are those of the block's rows. With a constant width, the scores stay in registers. */
static int64_t screen_sparse(const trial_block *b, const sparse_screen *candidates,
                             sparse_record records)
{
    FOR_UNROLLED (int vectors = 1; vectors < MAX_TRIALS / LANES; vectors++)
        if (candidates->width == vectors * LANES)
            return screen_sparse_in(vectors, b, candidates, records);
    return screen_sparse_in(MAX_TRIALS / LANES, b, candidates, records);
}
