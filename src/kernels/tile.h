/* The screen's inner loop: a tile of rows, one in each lane, against a run of centers.
 * A score is close to the squared distance between two records; bounds.h says how close. */
#pragma once

#include "encode.h"

enum { TILE_VECTORS = 2, TILE_ROWS = TILE_VECTORS * LANES, TILE_CENTERS = 4 };

/* The integer dot product is exact, but |x|^2 + |c|^2 - 2 x.c is evaluated in floats, with an
 * error under 13 * 2^-24 (|x|^2 + |c|^2). Taking this share off both norms makes it err low. */
#define NORM_DISCOUNT 0x1p-20f

typedef struct {
    kx_precision precision;
    int64_t words, center_words; /* lengths of a row's record, and a center's */
    vi *vectors[TILE_VECTORS];   /* word w of each row's record is in vectors[v][w] */
    vf (*scores)[TILE_VECTORS];  /* one entry for each center */
} tile;

static tile open_tile(kx_precision precision, int64_t d, int64_t most_centers, kx_arena *arena)
{
    tile t = {precision, kx_record_words(precision, d), .center_words = center_words(precision, d)};
    for (int v = 0; v < TILE_VECTORS; v++) t.vectors[v] = TAKE(arena, vi, t.words + 3);
    t.scores = kx_take(arena, most_centers * sizeof *t.scores, false);
    return t;
}

/* Repeats the last row of a list, so that it ends on a whole tile. */
INLINE void pad_list(uint16_t *list, int64_t count)
{
    for (int r = 0; count && r < TILE_ROWS; r++) list[count + r] = list[count - 1];
}

/* Loads the first rows of a padded list of `count`, and prefetches the next. */
INLINE void load_tile(const tile *t, const int32_t *records, const uint16_t *list, int64_t count)
{
    for (int v = 0; v < TILE_VECTORS; v++) {
        const int32_t *rows[LANES];
        UNROLL for (int lane = 0; lane < LANES; lane++) rows[lane] =
            records + list[v * LANES + lane] * t->words;
        gather_words(rows, t->words, t->vectors[v]);
    }
    for (int64_t r = TILE_ROWS; t->words > 16 && r < lesser(count, 2 * TILE_ROWS); r++)
        prefetch(records + list[r] * t->words, lesser(t->words * 4, 256));
}

INLINE vi accumulate(kx_precision precision, vi sum, vi row, vi center)
{
    if (precision == KX_BYTES) return dot_bytes(sum, row, center);
    if (precision == KX_SHORTS) return dot_shorts(sum, row, center);
    vf gap = (vf)row - (vf)center;
    return (vi)f_fma(gap, gap, (vf)sum);
}

#define FOR_EACH_PAIR(c, v)                                                                        \
    UNROLL for (int c = 0; c < width; c++) UNROLL for (int v = 0; v < TILE_VECTORS; v++)

/* Scores `width` centers, with all the sums in registers. */
INLINE void score_centers(const tile *t, kx_precision precision, int width, const int32_t *centers,
                          vf (*scores)[TILE_VECTORS])
{
    const int64_t header = kx_header_words(precision), words = t->words, stride = t->center_words;
    const int64_t run = precision == KX_BYTES ? BYTE_RUN : words;
    const int32_t *bias = centers + words;
    vi sums[TILE_CENTERS][TILE_VECTORS];

    for (int64_t start = header;; start += run, bias++) {
        int64_t w = start, end = lesser(start + run, words);
        FOR_EACH_PAIR (c, v) sums[c][v] = i_all(precision == KX_BYTES ? bias[c * stride] : 0);
        do {
            FOR_EACH_PAIR (c, v)
                sums[c][v] = accumulate(precision, sums[c][v], t->vectors[v][w],
                                        i_all(centers[c * stride + w]));
        } while (++w < end);
        if (precision != KX_BYTES) break;
        FOR_EACH_PAIR (c, v) sums[c][v] = widen_bytes(sums[c][v]);
        if (start > header)
            FOR_EACH_PAIR (c, v) sums[c][v] += (vi)scores[c][v];
        if (end == words) break;
        FOR_EACH_PAIR (c, v) scores[c][v] = (vf)sums[c][v];
    }
    FOR_EACH_PAIR (c, v) {
        if (precision == KX_FLOATS) {
            scores[c][v] = (vf)sums[c][v];
            continue;
        }
        vf reach = (vf)t->vectors[v][REACH], step = (vf)t->vectors[v][STEP];
        vf sq_norms = reach * reach * (1 - NORM_DISCOUNT) + (vf)i_all(centers[c * stride + REACH]);
        vf dots = to_floats(sums[c][v]) * (vf)i_all(centers[c * stride + STEP]);
        scores[c][v] = f_fma(dots, step, sq_norms);
    }
}

INLINE void score_as(const tile *shared, kx_precision precision, const int32_t *centers,
                     int64_t count)
{
    const tile t = *shared;
    int64_t c = 0;
    for (; c + TILE_CENTERS <= count; c += TILE_CENTERS)
        score_centers(&t, precision, TILE_CENTERS, centers + c * t.center_words, t.scores + c);
    centers += c * t.center_words;
    if (count - c == 3) score_centers(&t, precision, 3, centers, t.scores + c);
    if (count - c == 2) score_centers(&t, precision, 2, centers, t.scores + c);
    if (count - c == 1) score_centers(&t, precision, 1, centers, t.scores + c);
}

/* Takes centers whose headers have been through `ready_centers`. */
static void score_tile(const tile *t, const int32_t *centers, int64_t count)
{
    if (t->precision == KX_BYTES) score_as(t, KX_BYTES, centers, count);
    if (t->precision == KX_SHORTS) score_as(t, KX_SHORTS, centers, count);
    if (t->precision == KX_FLOATS) score_as(t, KX_FLOATS, centers, count);
}

/* Rough cost of one score. */
INLINE double score_cycles(kx_precision precision, int64_t d)
{
    return (2.5 + 0.6 * (double)ceil_div(d, kx_values_per_word(precision))) / LANES;
}
