/* Screens sparse rows against all centers, as one group. */
#pragma once

#include "assign/candidates.h"
#include "screen/sparse.h"

/* The least of values that are not negative, in every lane. */
INLINE vf least_lane(vf values)
{
    FOR_UNROLLED (int step = 1; step < LANES; step *= 2)
        values = f_min(values, f_lookup(values, lane_numbers() ^ step));
    return values;
}

INLINE void set_bounds(const row_block *b, int64_t r, float upper, float lower)
{
    b->upper[r] = upper;
    if (b->mode != ONE_PASS) b->lower[r] = new_bound(lower, b->epoch_bits);
}

static void add_close_centers(row_block *b, int64_t r, const float *scores, int64_t width, vf limit)
{
    for (int64_t first = 0; first < width; first += LANES)
        FOR_EACH_LANE (lane, lane_bits(f_load(scores + first) <= limit))
            if (first + lane != b->labels[r]) add_candidate(b, r, (int32_t)(first + lane), 0, 0);
}

/* `scores` is scratch for a padded row of them. */
static kx_status scan_sparse(row_block *b, const sparse_screen *screen, const uint16_t *list,
                             int64_t count, float *scores)
{
    const kx_rows rows = *b->rows;
    const sparse_screen copy = *screen, *s = &copy;
    for (int64_t i = 0; i < count; i++) {
        int64_t r = list[i], k = s->centers->k;
        make_room(b, k);
        row_view row = read_row(&rows, b->first + r, b->buffer);
        sparse_scores known = score_sparse(s, row, NULL, scores);
        if (!known.is_valid) {
            if (!is_usable(row)) return KX_BAD_VALUE;
            for (int32_t center = 0; center < k; center++) add_candidate(b, r, center, 0, 0);
            set_bounds(b, r, UNBOUNDED, MAX_LOWER);
            continue;
        }
        vf ceilings = f_all(NO_SCORE), beyond = ceilings;
        for (int64_t first = 0; first < s->width; first += LANES)
            ceilings = f_min(ceilings, score_ceilings(s, known, scores, first));
        vf limit = least_lane(ceilings);
        vi n_close = {0}, close = {0};
        for (int64_t first = 0; first < s->width; first += LANES) {
            vf score = f_load(scores + first);
            vi is_close = score <= limit;
            beyond = f_min(beyond, f_select(is_close, beyond, score));
            n_close -= is_close;
            close |= is_close & (int32_t)first;
        }
        unsigned lanes = lane_bits(n_close > 0);
        if (lanes & (lanes - 1) || lane_bits(n_close > 1))
            add_close_centers(b, r, scores, s->width, limit);
        else
            b->labels[r] = close[__builtin_ctz(lanes)] + __builtin_ctz(lanes);
        if (b->mode == ONE_PASS) continue;
        float next = least_lane(beyond)[0];
        set_bounds(b, r, rounded_up(sqrtf(limit[0])), rounded_down(sqrtf(next > 0 ? next : 0)));
    }
    return KX_OK;
}
