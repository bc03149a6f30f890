/* Prices, as a screen sees them.
 *
 * A row of weight w ranks the centers by w d^2 - p, and so by d^2 + (P - p) / w for any P above all
 * prices. That is a squared distance with one more column, in which the records have no error. So
 * the screen's bounds hold for scores with this surcharge, and their slack covers its rounding. */
#pragma once

#include "screen/tile.h"

/* A lighter row is not screened, since its surcharges could underflow. */
#define MIN_SCREENED_WEIGHT 0x1p-50
/* Like a clamped coordinate, a clamped surcharge is too large to give an upper bound. */
#define MAX_SURCHARGE (4 * CLAMP * CLAMP)
/* P lies this share above the highest price, so that the slack covers the net costs' rounding. */
#define HEADROOM 0x1p-28
/* What a row without weight has instead, so that it is near its center where that costs nothing. */
#define NO_WEIGHT 0x1p-600

/* For a weight of 1, and padded with zeros. */
static float *find_surcharges(const double *prices, int64_t k, double scale, kx_arena *arena)
{
    float *surcharges = TAKE_ZEROS(arena, float, round_up(k, LANES));
    double top = prices[0];
    for (int64_t c = 1; c < k; c++) top = fmax(top, prices[c]);
    top += fabs(top) * HEADROOM;
    for (int64_t c = 0; surcharges && c < k; c++)
        surcharges[c] = (float)fmin((top - prices[c]) * scale * scale, MAX_SURCHARGE);
    return surcharges;
}

/* 0 for a row that is not screened. */
INLINE float inverse_weight(const kx_rows *rows, int64_t i)
{
    return row_weight(rows, i) < MIN_SCREENED_WEIGHT ? 0 : (float)(1 / row_weight(rows, i));
}

INLINE vf surcharge(vf unweighted, vf inverse_weights)
{
    return f_min(unweighted * inverse_weights, f_all(MAX_SURCHARGE));
}
