/* The screen's inner loop: a tile of rows, one in each lane, against a run of centers.
 * A score is close to the squared distance between two records; bounds.h says how close. */
#pragma once

#include "screen/encode.h"

enum { TILE_VECTORS = 2, TILE_ROWS = TILE_VECTORS * LANES, TILE_CENTERS = 4 };

/* The integer dot product is exact, but |x|^2 + |c|^2 - 2 x.c is evaluated in floats, with an
 * error under 13 * 2^-24 (|x|^2 + |c|^2). Taking this share off both norms makes it err low. */
#define NORM_DISCOUNT 0x1p-20f

typedef struct {
    kx_precision precision;
    int64_t words, center_words; /* lengths of a row's record, and a center's */
    vi *vectors[TILE_VECTORS];   /* word w of each row's record is in vectors[v][w] */
    const int32_t *records;
    const uint16_t *next_rows;
} tile;

/* One center's scores. */
typedef struct {
    vf of[TILE_VECTORS];
} tile_scores;

static tile open_tile(kx_precision precision, int64_t d, kx_arena *arena)
{
    tile t = {precision, kx_record_words(precision, d), .center_words = center_words(precision, d)};
    for (int v = 0; v < TILE_VECTORS; v++) t.vectors[v] = TAKE_ZEROS(arena, vi, t.words + 3);
    return t;
}

/* Repeats the last row of a list, so that it ends on a whole tile. */
INLINE void pad_list(uint16_t *list, int64_t count)
{
    for (int r = 0; count && r < TILE_ROWS; r++) list[count + r] = list[count - 1];
}

/* Loads the first rows of a padded list of `count`, and notes which to prefetch next. */
INLINE void load_tile(tile *t, const int32_t *records, const uint16_t *list, int64_t count)
{
    int64_t words = t->words;
    for (int v = 0; v < TILE_VECTORS; v++) {
        const int32_t *rows[LANES];
        FOR_UNROLLED (int lane = 0; lane < LANES; lane++)
            rows[lane] = records + list[v * LANES + lane] * words;
        gather_words(rows, words, t->vectors[v]);
    }
    t->records = records;
    t->next_rows = count > TILE_ROWS ? list + TILE_ROWS : list;
}

/* Fills the tile straight from the rows, for a pass that keeps no records. */
INLINE kx_status encode_tile(const tile *t, const encoder *e, const kx_rows *rows, int64_t first,
                             int64_t count)
{
    kx_status status = KX_OK;
    for (int v = 0; !status && v < TILE_VECTORS && v * LANES < count; v++)
        status = encode_lanes(e, rows, first + v * LANES, lesser(LANES, count - v * LANES), false,
                              t->vectors[v]);
    return status;
}

INLINE vi accumulate(kx_precision precision, vi sum, vi row, vi center)
{
    if (precision == KX_BYTES) return dot_bytes(sum, row, center);
    if (precision == KX_SHORTS) return dot_shorts(sum, row, center);
    vf gap = (vf)row - (vf)center;
    return (vi)f_fma(gap, gap, (vf)sum);
}

#define FOR_EACH_PAIR(c, v)                                                                        \
    FOR_UNROLLED (int c = 0; c < width; c++)                                                       \
        FOR_UNROLLED (int v = 0; v < TILE_VECTORS; v++)

INLINE void add_word(const tile *t, kx_precision precision, int width, const int32_t *centers,
                     int64_t w, vi sums[][TILE_VECTORS])
{
    FOR_EACH_PAIR (c, v) {
        sums[c][v] = accumulate(precision, sums[c][v], t->vectors[v][w],
                                i_all(centers[c * t->center_words + w]));
        KEEP_IN_REGISTER(sums[c][v]);
    }
}

/* Scores `width` centers, with all the sums in registers. */
INLINE void score_centers(const tile *t, kx_precision precision, int width, const int32_t *centers,
                          tile_scores *scores)
{
    const int64_t header = kx_header_words(precision), words = t->words, stride = t->center_words;
    const int64_t run = precision == KX_BYTES ? BYTE_RUN : words;
    const int32_t *bias = centers + words;
    vi sums[TILE_CENTERS][TILE_VECTORS];

    for (int64_t start = header;; start += run, bias++) {
        int64_t w = start, end = lesser(start + run, words);
        FOR_EACH_PAIR (c, v) sums[c][v] = i_all(precision == KX_BYTES ? bias[c * stride] : 0);
        for (; w + 4 <= end; w += 4)
            FOR_UNROLLED (int ahead = 0; ahead < 4; ahead++)
                add_word(t, precision, width, centers, w + ahead, sums);
        for (; w < end; w++) add_word(t, precision, width, centers, w, sums);
        if (precision != KX_BYTES) break;
        FOR_EACH_PAIR (c, v) sums[c][v] = widen_bytes(sums[c][v]);
        if (start > header)
            FOR_EACH_PAIR (c, v) sums[c][v] += (vi)scores[c].of[v];
        if (end == words) break;
        FOR_EACH_PAIR (c, v) scores[c].of[v] = (vf)sums[c][v];
    }
    if (precision == KX_FLOATS) {
        FOR_EACH_PAIR (c, v) scores[c].of[v] = (vf)sums[c][v];
        return;
    }
    vf sq_norms[TILE_VECTORS], steps[TILE_VECTORS];
    for (int v = 0; v < TILE_VECTORS; v++) {
        vf reach = (vf)t->vectors[v][REACH];
        sq_norms[v] = reach * reach * (1 - NORM_DISCOUNT), steps[v] = (vf)t->vectors[v][STEP];
    }
    FOR_UNROLLED (int c = 0; c < width; c++) {
        vf sq_norm = (vf)i_all(centers[c * stride + REACH]),
           step = (vf)i_all(centers[c * stride + STEP]);
        FOR_UNROLLED (int v = 0; v < TILE_VECTORS; v++)
            scores[c].of[v] = f_fma(to_floats(sums[c][v]) * step, steps[v], sq_norms[v] + sq_norm);
    }
}

INLINE void score_as(const tile *shared, kx_precision precision, const int32_t *centers,
                     int64_t count, tile_scores *scores)
{
    const tile t = *shared;
    int64_t c = 0, fetched = t.records ? 0 : TILE_ROWS,
            share = count < 4 * TILE_CENTERS ? TILE_ROWS / 2 : TILE_ROWS / 4;
    for (;; c += TILE_CENTERS) {
        /* The next tile arrives in parts, while this one is scored. */
        bool is_last = c + TILE_CENTERS > count;
        for (int64_t end = is_last ? TILE_ROWS : lesser(TILE_ROWS, fetched + share); fetched < end;
             fetched++)
            if (t.words <= 8)
                __builtin_prefetch(t.records + t.next_rows[fetched] * t.words + t.words - 1);
            else
                prefetch(t.records + t.next_rows[fetched] * t.words, t.words * 4);
        if (is_last) break;
        score_centers(&t, precision, TILE_CENTERS, centers + c * t.center_words, scores + c);
    }
    centers += c * t.center_words;
    if (count - c == 3) score_centers(&t, precision, 3, centers, scores + c);
    if (count - c == 2) score_centers(&t, precision, 2, centers, scores + c);
    if (count - c == 1) score_centers(&t, precision, 1, centers, scores + c);
}

/* Takes centers whose headers have been through `ready_centers`. */
static void score_tile(const tile *t, const int32_t *centers, int64_t count, tile_scores *scores)
{
    if (t->precision == KX_BYTES) score_as(t, KX_BYTES, centers, count, scores);
    if (t->precision == KX_SHORTS) score_as(t, KX_SHORTS, centers, count, scores);
    if (t->precision == KX_FLOATS) score_as(t, KX_FLOATS, centers, count, scores);
}

/* Rough cost of one score. */
INLINE double score_cycles(kx_precision precision, int64_t d)
{
    return (2.5 + 0.6 * (double)ceil_div(d, kx_values_per_word(precision))) / LANES;
}
