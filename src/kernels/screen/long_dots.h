/* Integer dot products of long records, which are read as they lie, a vector at a time. */
#pragma once

#include "screen/short_dots.h"

/* Four rows against this many centers fill the registers. */
enum { LONG_CENTERS = REGISTERS / 16 * 2 };

/* Each 128 bits of the result hold a part of each of the four totals. Biased parts may wrap. */
INLINE vu fold_four(vi a, vi b, vi c, vi d)
{
    vi ac = (vi)((vu)zip_low(a, c) + (vu)zip_high(a, c));
    vi bd = (vi)((vu)zip_low(b, d) + (vu)zip_high(b, d));
    return (vu)zip_low(ac, bd) + (vu)zip_high(ac, bd);
}

/* LANES totals, from LANES / 4 results of `fold_four`. */
INLINE vi add_parts(const vu *folded)
{
    const int32_t *quads[LANES];
    FOR_UNROLLED (int lane = 0; lane < LANES; lane++) quads[lane] = (int32_t *)&folded[lane / 4];
    vu total = {0};
    FOR_UNROLLED (int part = 0; part < LANES; part += 4) total += (vu)load_quads(quads, part);
    return (vi)total;
}

INLINE void add_vector(record_layout layout, int width, const int32_t *const *rows,
                       const int32_t *const *centers, int64_t w, vi sums[][4])
{
    vi values[LONG_CENTERS];
    FOR_UNROLLED (int c = 0; c < width; c++) {
        values[c] = i_load(centers[c] + w);
        KEEP_IN_REGISTER(values[c]);
    }
    FOR_UNROLLED (int r = 0; r < 4; r++) {
        vi row = i_load(rows[r] + w);
        FOR_UNROLLED (int c = 0; c < width; c++) {
            sums[c][r] = accumulate(layout, sums[c][r], row, values[c]);
            KEEP_IN_REGISTER(sums[c][r]);
        }
    }
}

/* Four rows against `width` centers; the results go `stride` apart. The record at `ahead` is
 * prefetched on the way. Reads less than a vector past each row. */
INLINE void fold_long_dots(record_layout layout, int width, const int32_t *const *four_rows,
                           const int32_t *first_center, const int32_t *ahead, vu *folded,
                           int64_t stride)
{
    const kx_precision precision = layout.precision;
    const int64_t header = header_words(precision), last = layout.bias_start;
    const int64_t run = precision == KX_BYTES ? BYTE_RUN * LANES : last;
    const int32_t *rows[] = {four_rows[0], four_rows[1], four_rows[2], four_rows[3]};
    const int32_t *centers[LONG_CENTERS];
    FOR_UNROLLED (int c = 0; c < width; c++) centers[c] = first_center + c * layout.center_words;

    for (int64_t start = header, bias = last; start < last; start += run, bias += LANES) {
        vi sums[LONG_CENTERS][4];
        FOR_UNROLLED (int c = 0; c < width; c++)
            FOR_UNROLLED (int r = 0; r < 4; r++)
                sums[c][r] = precision == KX_BYTES ? i_load(centers[c] + bias) : (vi){0};
        int64_t w = start, end = lesser(start + run, last);
        for (; w + LANES < end; w += 2 * LANES) {
            for (int at = 0; at < 2 * LANES; at += CACHE_LINE / 4)
                __builtin_prefetch(ahead + w + at);
            add_vector(layout, width, rows, centers, w, sums);
            add_vector(layout, width, rows, centers, w + LANES, sums);
        }
        if (w < end) add_vector(layout, width, rows, centers, w, sums);
        FOR_UNROLLED (int c = 0; c < width; c++) {
            vi *s = sums[c];
            FOR_UNROLLED (int r = 0; precision == KX_BYTES && r < 4; r++) s[r] = widen_bytes(s[r]);
            vu parts = fold_four(s[0], s[1], s[2], s[3]);
            folded[c * stride] = start == header ? parts : folded[c * stride] + parts;
        }
    }
    __builtin_prefetch(ahead);
    __builtin_prefetch(ahead + layout.words - LANES);
    __builtin_prefetch(ahead + layout.words - 1);
}

/* The dot product of each of LANES rows with a center of its own, in any layout. The records
 * at `ahead` are prefetched on the way. */
INLINE vi paired_dots(record_layout layout, const int32_t *const *rows,
                      const int32_t *const *centers, const int32_t *const *ahead)
{
    const vi zeros = {0}, bias = i_all((int32_t)(BYTE_BIAS * 0x01010101u));
    vu folded[LANES / 4];
    for (int q = 0; q < LANES / 4; q++, rows += 4, centers += 4, ahead += 4) {
        vi sums[4] = {0};
        for (int64_t w = header_words(layout.precision); w < layout.bias_start; w += LANES)
            FOR_UNROLLED (int r = 0; r < 4; r++) {
                __builtin_prefetch(ahead[r] + w);
                vi row = i_load(rows[r] + w), center = i_load(centers[r] + w);
                if (layout.precision == KX_SHORTS)
                    sums[r] = dot_shorts(sums[r], row, center);
                else
                    sums[r] += widen_bytes(dot_bytes(zeros, row, center)) -
                               widen_bytes(dot_bytes(zeros, bias, center));
            }
        FOR_UNROLLED (int r = 0; r < 4; r++) {
            __builtin_prefetch(ahead[r]);
            __builtin_prefetch(ahead[r] + layout.words - 1);
        }
        folded[q] = fold_four(sums[0], sums[1], sums[2], sums[3]);
    }
    return add_parts(folded);
}
