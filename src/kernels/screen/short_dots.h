/* Sums over records that are transposed, so that each lane holds one row. */
#pragma once

#include "screen/layout.h"

enum { TILE_VECTORS = 2, TILE_ROWS = TILE_VECTORS * LANES, TILE_CENTERS = 4 };
/* With registers to spare, more sums hide the ends of the loop. */
enum { MAX_TILE_CENTERS = REGISTERS / 4 };

#define FOR_EACH_PAIR(c, v)                                                                        \
    FOR_UNROLLED (int c = 0; c < width; c++)                                                       \
        FOR_UNROLLED (int v = 0; v < TILE_VECTORS; v++)

/* Integers give dot products, and floats squared distances. */
INLINE vi accumulate(record_layout layout, vi sum, vi row, vi center)
{
    if (layout.precision == KX_BYTES) return dot_bytes(sum, row, center);
    if (layout.precision == KX_SHORTS) return dot_shorts(sum, row, center);
    vf gap = (vf)row - (vf)center;
    return (vi)f_muladd(gap, gap, (vf)sum, layout.is_portable);
}

INLINE void add_word(record_layout layout, int width, vi *const *rows, const int32_t *centers,
                     int64_t w, vi sums[][TILE_VECTORS])
{
    vi values[TILE_VECTORS];
    FOR_UNROLLED (int v = 0; v < TILE_VECTORS; v++) values[v] = rows[v][w];
    FOR_EACH_PAIR (c, v) {
        sums[c][v] =
            accumulate(layout, sums[c][v], values[v], i_all(centers[c * layout.center_words + w]));
        KEEP_IN_REGISTER(sums[c][v]);
    }
}

/* A tile of rows against `width` centers, with all the sums in registers. Floats also
 * prefetch a word for each of the tile's, from `ahead`. */
INLINE void sum_short_records(record_layout layout, int width, vi *const *rows,
                              const int32_t *centers, const char *ahead, vi sums[][TILE_VECTORS])
{
    int64_t w = header_words(layout.precision);
    if (layout.precision != KX_BYTES) {
        FOR_EACH_PAIR (c, v) sums[c][v] = (vi){0};
        add_word(layout, width, rows, centers, w, sums);
        for (w++; w < layout.values_end; w++) {
            for (int at = 0; layout.precision == KX_FLOATS && at < 4 * TILE_ROWS; at += CACHE_LINE)
                __builtin_prefetch(ahead + w * 4 * TILE_ROWS + at);
            add_word(layout, width, rows, centers, w, sums);
        }
        return;
    }
    vi earlier[MAX_TILE_CENTERS][TILE_VECTORS];
    for (int64_t run = 0;; run++) {
        int64_t end = lesser(w + BYTE_RUN, layout.values_end);
        FOR_EACH_PAIR (c, v)
            sums[c][v] = i_all(centers[c * layout.center_words + layout.bias_start + run]);
        do add_word(layout, width, rows, centers, w, sums);
        while (++w < end);
        FOR_EACH_PAIR (c, v) sums[c][v] = widen_bytes(sums[c][v]);
        if (run)
            FOR_EACH_PAIR (c, v) sums[c][v] += earlier[c][v];
        if (w == layout.values_end) return;
        FOR_EACH_PAIR (c, v) earlier[c][v] = sums[c][v];
        KEEP_IN_MEMORY(earlier);
    }
}
