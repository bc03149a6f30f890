#include "screen/tile.h"
#include "screen/long_dots.h"

center_panel encode_panel(const encoder *e, const kx_rows *centers, bool is_indexed,
                          int32_t *records)
{
    encode_records(e, centers, 0, centers->n, true, records);
    int32_t mask = 0;
    while (is_indexed && mask < centers->n - 1) mask = 2 * mask + 1;

    kx_precision precision = e->layout.precision;
    center_errors errors = {0, FLOAT_ERROR, 0x1p-17f + (float)(mask + 1) * 0x1p-23f};
    if (precision == KX_FLOATS) errors.slack += (float)(e->layout.words + 1) * 0x1p-24f;
    for (int64_t c = 0; c < centers->n; c++) {
        float *header = (float *)records + c * e->layout.center_words, norm = header[NORM];
        float error = precision == KX_FLOATS ? norm * FLOAT_ERROR : header[ERROR];
        float relative = error / (norm + FLOOR / 4);
        if (error > errors.largest) errors.largest = error;
        if (relative > errors.relative) errors.relative = relative;
        header[CENTER_SQ_NORM] = discounted_sq_norm(f_all(norm))[0];
        if (precision != KX_FLOATS) header[CENTER_FACTOR] = -2 * header[SCALE];
    }
    /* Relative to the true center's norm, which serves as well for the record's. */
    errors.relative = errors.relative < 0.4f ? errors.relative / (1 - errors.relative) : 0x1p30f;
    return (center_panel){records, centers->n, mask, errors};
}

enum { ENCODING_PANEL = 32 };

typedef struct {
    const kx_screen *screen;
    const center_set *centers;
    int32_t *records;
    center_errors *errors; /* of each panel */
} encoding_job;

static void start_encoding(void *shared, void *worker, kx_arena *arena)
{
    const encoding_job *job = shared;
    *(encoder *)worker = open_encoder(job->screen, job->centers->d, arena);
}

static kx_status encode_some(void *shared, void *worker, int64_t index)
{
    const encoding_job *job = shared;
    const encoder *e = worker;
    int64_t first = index * ENCODING_PANEL, d = job->centers->d;
    const kx_rows some = {lesser(ENCODING_PANEL, job->centers->k - first), d, KX_FLOAT64,
                          job->centers->values + first * d};
    job->errors[index] =
        encode_panel(e, &some, false, job->records + first * e->layout.center_words).errors;
    return KX_OK;
}

kx_status encode_centers(const kx_screen *screen, const center_set *centers, int32_t *records,
                         center_panel *panel)
{
    USE_ARENA(arena);
    int64_t count = ceil_div(centers->k, ENCODING_PANEL);
    encoding_job job = {screen, centers, records, TAKE(&arena, center_errors, count)};
    if (arena.failed) return KX_NO_MEMORY;
    kx_status status = kx_run((kx_loop){&job, count, centers->k * (2.0 * centers->d + 50),
                                        sizeof(encoder), start_encoding, encode_some});
    center_errors all = {0};
    for (const center_errors *each = job.errors; !status && each < job.errors + count; each++)
        all = (center_errors){fmaxf(all.largest, each->largest),
                              fmaxf(all.relative, each->relative), each->slack};
    *panel = (center_panel){records, centers->k, 0, all};
    return status;
}

scorer open_scorer(const kx_rows *rows, const kx_screen *screen, kx_arena *arena)
{
    scorer s = {rows, screen, layout_of(screen, rows->d)};
    for (int v = 0; v < TILE_VECTORS; v++)
        s.vectors[v] = TAKE_ZEROS(arena, vi, s.layout.words + GATHER_OVERRUN);
    s.ahead[0] = s.ahead[1] = (const char *)s.vectors[0];
    if (!screen->encoded) s.encoder = open_encoder(screen, rows->d, arena);
    return s;
}

kx_status start_block(scorer *s, int64_t first, int64_t count)
{
    s->first = first;
    s->records = s->screen->records ? s->screen->records + first * s->layout.words : NULL;
    if (!s->records || s->screen->encoded) return KX_OK;
    return encode_records(&s->encoder, s->rows, first, count, false, s->records);
}

/* Loads the first rows of a padded list of `count`, and notes which to prefetch next. */
INLINE void load_tile(scorer *s, const uint16_t *list, int64_t count)
{
    const int32_t *records = s->records;
    int64_t words = s->layout.words;
    for (int v = 0; v < TILE_VECTORS; v++) {
        const int32_t *rows[LANES];
        FOR_UNROLLED (int lane = 0; lane < LANES; lane++)
            rows[lane] = records + list[v * LANES + lane] * words;
        gather_words(rows, s->layout.is_long ? 4 : s->layout.values_end, s->vectors[v]);
    }
    s->list = list;
    s->count = count;
    s->next_list = count > TILE_ROWS ? list + TILE_ROWS : list;
    if (s->layout.is_long) return; /* they are prefetched while they are scored */

    /* A word in each cache line, from a record's last. The shortest seldom straddle two. */
    const uint16_t *next = s->next_list;
    int64_t line = CACHE_LINE / 4, last = lesser(words, 16 * line) - 1;
    for (int64_t w = last; w > (words <= 8 ? 0 : -line); w -= line)
        FOR_UNROLLED (int r = 0; r < TILE_ROWS; r++)
            __builtin_prefetch(records + greater(w, 0) + next[r] * words);
}

kx_status encode_tile(scorer *s, int64_t first, int64_t count)
{
    const kx_rows *rows = s->rows;
    const char *next = row_address(rows, lesser(first + TILE_ROWS, rows->n - 1));
    s->ahead[0] = next;
    s->ahead[1] = next + (value_bytes(rows) > 4) * 4 * TILE_ROWS * rows->d;
    kx_status status = KX_OK;
    for (int v = 0; !status && v < TILE_VECTORS && v * LANES < count; v++)
        status = encode_lanes(&s->encoder, rows, first + v * LANES,
                              lesser(LANES, count - v * LANES), false, s->vectors[v]);
    return status;
}

INLINE void score_centers(record_layout layout, vi *const *vectors, const vf *sq_norms, int width,
                          const int32_t *centers, const char *ahead, tile_scores *scores)
{
    vi sums[MAX_TILE_CENTERS][TILE_VECTORS];
    sum_short_records(layout, width, vectors, centers, ahead, sums);
    if (layout.precision != KX_FLOATS)
        FOR_EACH_PAIR (c, v) {
            const int32_t *center = centers + c * layout.center_words;
            sums[c][v] = (vi)to_score(sums[c][v], sq_norms[v], (vf)vectors[v][SCALE],
                                      (vf)i_all(center[CENTER_SQ_NORM]),
                                      (vf)i_all(center[CENTER_FACTOR]), layout.is_portable);
        }
    FOR_EACH_PAIR (c, v) scores[c].of[v] = (vf)sums[c][v];
}

INLINE void score_short_as(const scorer *s, kx_precision precision, bool is_portable,
                           const int32_t *centers, int64_t count, tile_scores *scores)
{
    record_layout layout = s->layout;
    layout.precision = precision;
    layout.is_portable = is_portable;
    vi *vectors[TILE_VECTORS] = {s->vectors[0], s->vectors[1]};
    const char *ahead = s->ahead[0], *second_half = s->ahead[1];
    vf sq_norms[TILE_VECTORS];
    for (int v = 0; v < TILE_VECTORS; v++) sq_norms[v] = discounted_sq_norm((vf)vectors[v][NORM]);
    for (; precision != KX_FLOATS && count >= MAX_TILE_CENTERS; count -= MAX_TILE_CENTERS) {
        score_centers(layout, vectors, sq_norms, MAX_TILE_CENTERS, centers, ahead, scores);
        centers += MAX_TILE_CENTERS * layout.center_words;
        scores += MAX_TILE_CENTERS;
    }
    for (; count >= TILE_CENTERS; count -= TILE_CENTERS) {
        score_centers(layout, vectors, sq_norms, TILE_CENTERS, centers, ahead, scores);
        ahead = second_half;
        centers += TILE_CENTERS * layout.center_words;
        scores += TILE_CENTERS;
    }
    if (count == 3) score_centers(layout, vectors, sq_norms, 3, centers, ahead, scores);
    if (count == 2) score_centers(layout, vectors, sq_norms, 2, centers, ahead, scores);
    if (count == 1) score_centers(layout, vectors, sq_norms, 1, centers, ahead, scores);
}

enum { LONG_PANEL = 16 };   /* centers that stay in the L1 cache while the rows take turns */
enum { PREFETCH_ROWS = 8 }; /* the first of the next tile */

INLINE void score_long_as(const scorer *s, kx_precision precision, const int32_t *centers,
                          int64_t count, tile_scores *scores)
{
    record_layout layout = s->layout;
    layout.precision = precision;
    const int32_t *rows[TILE_ROWS + PREFETCH_ROWS];
    for (int r = 0; r < TILE_ROWS + PREFETCH_ROWS; r++)
        rows[r] =
            s->records + (r < TILE_ROWS ? s->list[r] : s->next_list[r - TILE_ROWS]) * layout.words;
    for (int r = PREFETCH_ROWS; r < TILE_ROWS; r++)
        __builtin_prefetch(s->records + s->next_list[r] * layout.words);

    vu folded[LONG_PANEL][TILE_ROWS / 4];
    for (int q = 0; q < TILE_ROWS / 4; q++) {
        if (4 * q >= s->count) {
            for (int64_t c = 0; c < count; c++) folded[c][q] = (vu){0};
            continue;
        }
        const int32_t *const *ahead = rows + 4 * q + (layout.words > 128 ? 4 : PREFETCH_ROWS);
        int64_t c = 0, turn = 0;
        for (; c + LONG_CENTERS <= count; c += LONG_CENTERS)
            fold_long_dots(layout, LONG_CENTERS, rows + 4 * q, centers + c * layout.center_words,
                           ahead[turn++ % 4], &folded[c][q], TILE_ROWS / 4);
        for (; c < count; c++)
            fold_long_dots(layout, 1, rows + 4 * q, centers + c * layout.center_words,
                           ahead[turn++ % 4], &folded[c][q], TILE_ROWS / 4);
        for (; turn < 4; turn++) prefetch(ahead[turn], layout.words * 4);
    }
    for (int v = 0; v < TILE_VECTORS; v++) {
        vf sq_norm = discounted_sq_norm((vf)s->vectors[v][NORM]), scale = (vf)s->vectors[v][SCALE];
        for (int64_t c = 0; c < count; c++) {
            const int32_t *center = centers + c * layout.center_words;
            scores[c].of[v] = to_score(add_parts(&folded[c][v * LANES / 4]), sq_norm, scale,
                                       (vf)i_all(center[CENTER_SQ_NORM]),
                                       (vf)i_all(center[CENTER_FACTOR]), false);
        }
    }
}

__attribute__((noinline)) static void score_long(const scorer *s, const int32_t *centers,
                                                 int64_t count, tile_scores *scores)
{
    for (int64_t c = 0; c < count; c += LONG_PANEL, centers += LONG_PANEL * s->layout.center_words)
        if (s->layout.precision == KX_BYTES)
            score_long_as(s, KX_BYTES, centers, lesser(LONG_PANEL, count - c), scores + c);
        else
            score_long_as(s, KX_SHORTS, centers, lesser(LONG_PANEL, count - c), scores + c);
}

INLINE void score_short_records(const scorer *s, bool is_portable, const int32_t *centers,
                                int64_t count, tile_scores *scores)
{
    kx_precision precision = s->layout.precision;
    if (precision == KX_BYTES) score_short_as(s, KX_BYTES, is_portable, centers, count, scores);
    if (precision == KX_SHORTS) score_short_as(s, KX_SHORTS, is_portable, centers, count, scores);
    if (precision == KX_FLOATS) score_short_as(s, KX_FLOATS, is_portable, centers, count, scores);
}

/* Inlined, its loops would lose registers to those that fill the tile. */
__attribute__((noinline)) static void score_short(const scorer *s, const int32_t *centers,
                                                  int64_t count, tile_scores *scores)
{
    score_short_records(s, false, centers, count, scores);
}

void score_tile(const scorer *s, const center_panel *panel, tile_scores *scores)
{
    if (s->layout.is_portable)
        score_short_records(s, true, panel->records, panel->count, scores);
    else
        score_short(s, panel->records, panel->count, scores);
}

kx_status score_rows(scorer *s, const uint16_t *list, int64_t count, const center_panel *panel,
                     tile_scores *scores)
{
    CHECK(count > 0 && (s->records || list[count - 1] == list[0] + count - 1), count, list[0]);
    if (s->records)
        load_tile(s, list, count);
    else if (encode_tile(s, s->first + list[0], count))
        return KX_BAD_VALUE;

    (s->layout.is_long ? score_long : score_short)(s, panel->records, panel->count, scores);
    return KX_OK;
}
