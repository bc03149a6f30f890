/* The screen for sparse rows: float dot products with transposed centers, so that each stored
 * entry reads one contiguous run. */
#pragma once

#include "screen/bounds.h"
#include "screen/dominant.h"

enum { TRANSPOSE_BLOCK = 64, SPARSE_VECTORS = 8 };

/* Over twice what rounding and adding up do to the squared gaps in the dominant columns. */
#define GAP_DISCOUNT 0x1p-20f

typedef struct {
    const center_set *centers;
    double scale;
    int64_t width;   /* k, padded to whole vectors */
    float *columns;  /* [d][width] */
    float *sq_norms; /* [width] */
    bool is_far;     /* some center is too large to screen */
    /* `columns` and `sq_norms` leave these out. */
    dominant_columns dominant;
    double *dominant_values; /* [dominant.count][width], not scaled */
} sparse_screen;

INLINE sparse_screen open_sparse_screen(const kx_rows *rows, const center_set *centers,
                                        double scale, bool zeros, kx_arena *arena)
{
    int64_t width = round_up(centers->k, LANES);
    float *columns = kx_take(arena, centers->d * width * sizeof(float), zeros);
    return (sparse_screen){centers,
                           scale,
                           width,
                           columns,
                           TAKE(arena, float, width),
                           .dominant = find_dominant(rows, arena),
                           TAKE_ZEROS(arena, double, (MAX_DOMINANT * width))};
}

/* Once center c is in `columns`, and `sq_norms` is scaled. */
static void set_dominant_apart(const sparse_screen *s, int64_t c, row_view center)
{
    if (!s->dominant.count) return;
    double values[MAX_DOMINANT + 1];
    s->sq_norms[c] = (float)(split_dominant(&s->dominant, center, values) * s->scale * s->scale);
    for (int place = 0; place < s->dominant.count; place++) {
        s->dominant_values[place * s->width + c] = values[place];
        s->columns[s->dominant.columns[place] * s->width + c] = 0;
    }
}

static void scale_sq_norms(sparse_screen *s)
{
    s->is_far = false;
    for (int64_t c = 0; c < s->width; c++) {
        bool is_real = c < s->centers->k;
        double sq_norm = is_real ? s->centers->norms[c].sq_norm.high * s->scale * s->scale : 0;
        s->is_far |= sq_norm > FAR * FAR;
        s->sq_norms[c] = is_real ? (float)sq_norm : NO_SCORE;
    }
}

static kx_status transpose_centers(void *job, void *worker, int64_t block)
{
    const sparse_screen *s = job;
    int64_t k = s->centers->k, d = s->centers->d, first = block * TRANSPOSE_BLOCK;
    int64_t count = lesser(TRANSPOSE_BLOCK, d - first);
    for (int64_t c = 0; c < s->width; c += LANES) {
        float scaled[LANES][TRANSPOSE_BLOCK] = {0};
        const int32_t *lanes[LANES];
        vi columns[TRANSPOSE_BLOCK];
        for (int lane = 0; lane < LANES; lane++) {
            lanes[lane] = (const int32_t *)scaled[lane];
            if (c + lane >= k) continue;
            const double *center = s->centers->values + (c + lane) * d + first;
            for (int64_t j = 0; j < count; j++) scaled[lane][j] = (float)(center[j] * s->scale);
        }
        gather_words(lanes, count, columns);
        for (int64_t j = 0; j < count; j++)
            f_store(s->columns + (first + j) * s->width + c, (vf)columns[j]);
    }
    return KX_OK;
}

static kx_status split_center(void *job, void *worker, int64_t c)
{
    const center_set *centers = ((sparse_screen *)job)->centers;
    set_dominant_apart(job, c, (row_view){centers->values + c * centers->d, NULL, centers->d});
    return KX_OK;
}

INLINE kx_status fill_sparse_screen(sparse_screen *s)
{
    scale_sq_norms(s);
    int64_t k = s->centers->k, d = s->centers->d;
    kx_status status = kx_run(
        (kx_loop){s, ceil_div(d, TRANSPOSE_BLOCK), 2.0 * d * s->width, .run = transpose_centers});
    if (status || !s->dominant.count) return status;
    return kx_run((kx_loop){s, k, 4.0 * k * d, .run = split_center});
}

/* A center's true squared distance lies from its score to its ceiling. */
typedef struct {
    bool is_valid; /* false if the row or a center is too large, or not finite */
    float sq_norm, discount;
} sparse_scores;

/* For the vector of centers from `first` on. */
INLINE vf score_ceilings(const sparse_screen *s, sparse_scores row, const float *scores,
                         int64_t first)
{
    vf margin = (row.sq_norm + f_load(s->sq_norms + first)) * row.discount;
    return (f_load(scores + first) + 2 * (margin + FLOOR * FLOOR)) * (1 + 4 * GAP_DISCOUNT);
}

/* What scores need of a row's values. Seeding, which scores each row k times, keeps it. */
typedef struct {
    float *values;   /* scaled */
    double *figures; /* the scaled squared norm without the dominant columns, and then those */
} sparse_record;

/* Records lie end to end. */
INLINE sparse_record take_record(const sparse_screen *s, sparse_record *next, int64_t length)
{
    sparse_record record = *next;
    *next = (sparse_record){record.values + length, record.figures + 1 + s->dominant.count};
    return record;
}

INLINE void encode_sparse(const sparse_screen *s, row_view row, sparse_record record)
{
    double own[MAX_DOMINANT + 1], sq_norm = 0;
    for (int64_t j = 0; j < row.count; j++) {
        record.values[j] = (float)(row.values[j] * s->scale);
        sq_norm += row.values[j] * row.values[j];
    }
    bool is_far = !(sq_norm * s->scale * s->scale < FAR * FAR);
    if (s->dominant.count) sq_norm = split_dominant(&s->dominant, row, own);
    record.figures[0] = is_far ? INFINITY : sq_norm * s->scale * s->scale;
    for (int place = 0; place < s->dominant.count; place++) record.figures[1 + place] = own[place];
}

/* Dot products with some vectors of centers, from `first` on. Returns the row's squared norm.
 * Even and odd entries have sums of their own, so that they do not wait for each other. */
INLINE float sparse_dots(const sparse_screen *s, row_view row, const sparse_record *record,
                         int vectors, int64_t first, float *dots)
{
    const int chains = vectors < SPARSE_VECTORS ? 2 : 1;
    vf sums[2][SPARSE_VECTORS] = {0}, sq_norms[2] = {0};
    const float *columns = s->columns + first;
    for (int64_t j = 0, width = s->width; j < row.count;)
        FOR_UNROLLED (int chain = 0; chain < chains; chain++, j++) {
            if (j == row.count) break;
            const float *column = columns + row.columns[j] * width;
            vf value = f_all(record ? record->values[j] : (float)(row.values[j] * s->scale));
            sq_norms[chain] = f_fma(value, value, sq_norms[chain]);
            FOR_UNROLLED (int v = 0; v < vectors; v++)
                sums[chain][v] = f_fma(value, f_load(column + v * LANES), sums[chain][v]);
        }
    FOR_UNROLLED (int v = 0; v < vectors; v++)
        f_store(dots + first + v * LANES, chains > 1 ? sums[0][v] + sums[1][v] : sums[0][v]);
    return sq_norms[0][0] + sq_norms[1][0];
}

/* With m stored entries, the float evaluation is within (2 m + 8) 2^-24 (|x|^2 + |c|^2). The
 * discount is twice that, which covers the terms of second order. Adding a dominant column's gap
 * errs by 2^-23 (|x|^2 + |c|^2) more, besides a share of the gap. The row's values come from
 * its record, unless that is NULL. */
INLINE sparse_scores score_sparse(const sparse_screen *s, row_view row, const sparse_record *record,
                                  float *scores)
{
    float sq_norm = 0;
    int64_t c = 0;
    FOR_UNROLLED (int vectors = SPARSE_VECTORS; vectors; vectors = vectors > 4 ? 4 : vectors - 1)
        for (; c + vectors * LANES <= s->width; c += vectors * LANES)
            sq_norm = sparse_dots(s, row, record, vectors, c, scores);
    if (record) sq_norm = (float)record->figures[0];
    if (s->is_far || !(sq_norm < FAR * FAR) || row.count > 1 << 20) return (sparse_scores){0};

    double found[MAX_DOMINANT + 1];
    const double *own = record ? record->figures + 1 : found;
    if (s->dominant.count && !record)
        sq_norm = (float)(split_dominant(&s->dominant, row, found) * s->scale * s->scale);
    float discount = (float)(row.count + 4 + s->dominant.count) * 0x1p-22f;
    for (c = 0; c < s->width; c += LANES) {
        vf sq_norms = sq_norm + f_load(s->sq_norms + c);
        f_store(scores + c, sq_norms * (1 - discount) - FLOOR * FLOOR - 2 * f_load(scores + c));
    }
    for (int place = 0; place < s->dominant.count; place++) {
        const double *theirs = s->dominant_values + place * s->width;
        for (c = 0; c < s->width; c += LANES) {
            typedef double doubles __attribute__((vector_size(2 * VECTOR_BYTES), aligned(8)));
            vf gaps = __builtin_convertvector(
                (own[place] - *(const doubles *)(theirs + c)) * s->scale, vf);
            f_store(scores + c, f_load(scores + c) + gaps * gaps * (1 - GAP_DISCOUNT));
        }
    }
    return (sparse_scores){true, sq_norm, discount};
}
