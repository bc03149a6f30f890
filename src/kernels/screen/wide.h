/* Estimates of the distances from long dense rows. They come from direct differences of the values
 * as they lie, so there is nothing to set up or to store. That suits few centers, and wide rows. */
#pragma once

#include "base/exact.h"

enum { MIN_ESTIMATED_COLUMNS = 128, WIDE_TILE_ROWS = 8 };

/* An estimate is within this share of the squared distance, and the floor, which covers underflow.
 * A run of 64 floats errs by under 67 * 2^-24. In doubles, the share is below 2^-30. */
#define WIDE_ERROR 0x1p-17
#define WIDE_FLOOR 0x1p-120

INLINE bool is_wide(const kx_rows *rows) { return !rows->columns && rows->d > KX_WIDE_COLUMNS; }

INLINE bool is_estimated(const kx_rows *rows)
{
    return !rows->columns && rows->d >= MIN_ESTIMATED_COLUMNS;
}

/* Whether estimates would be quicker with the centers' `floats`. */
INLINE bool takes_floats(const kx_rows *rows)
{
    return is_estimated(rows) && is_plain(rows, KX_FLOAT32);
}

INLINE double wide_margin(double estimate) { return estimate * WIDE_ERROR + WIDE_FLOOR; }

/* From `count` rows, up to a tile, to all centers: `estimates` is [count][k]. */
kx_status estimate_wide(const kx_rows *rows, int64_t first, int64_t count,
                        const center_set *centers, double *estimates) PER_ISA(estimate_wide);
