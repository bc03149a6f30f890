/* Rough costs in cycles. They choose plans, screens and thread counts, and no result. */
#pragma once

#include "screen/layout.h"

INLINE kx_shape shape_of(const kx_rows *rows, int64_t k)
{
    return (kx_shape){rows->n,
                      rows->d,
                      k,
                      mean_row_length(rows),
                      rows->columns != NULL,
                      is_plain(rows, KX_FLOAT32)};
}

/* One exact distance, with its row fetched from memory. */
INLINE double exact_cycles(const kx_rows *rows)
{
    return 80 + mean_row_length(rows) * (rows->columns ? 5 : 0.6);
}

INLINE double score_cycles(kx_precision precision, int64_t d)
{
    return (2.5 + 0.6 * (double)ceil_div(d, values_per_word(precision))) / LANES;
}

/* With fewer labels changing, a run is about to end, and would not repay building boxes. */
INLINE bool repays_sorting(int64_t changed, int64_t n) { return changed > 1e-3 * n; }

/* An assignment that skips no center. */
INLINE double pass_cycles(kx_shape s, kx_precision precision)
{
    if (precision == KX_UNSCREENED) return (double)s.n * s.k * (10 + (int64_t)s.mean_length / 2);
    return s.n * (20 + s.mean_length + s.k * score_cycles(precision, (int64_t)s.mean_length));
}
