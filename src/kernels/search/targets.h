/* The centers as sketched rows are scored against them. Dense rows meet records. Sparse rows meet
 * the clusters' sums, transposed, which change only where a row that moves has entries. */
#pragma once

#include "search/sketch.h"

/* They are renewed in blocks. */
enum { CLUSTER_BLOCK = MAX_LANES };

typedef struct {
    sketch_view sketch;
    const kx_partition *partition;
    double *masses; /* [k] a center times this is its cluster's sum */

    int32_t *records;
    float *lookahead; /* [k][d] how far the centers lie ahead of the means; may be NULL */
    kx_screen frame;  /* that of the means, which are in the sketch's units already */

    int64_t width;                    /* k, padded to whole blocks */
    double *sums;                     /* [d][width] */
    double *sq_sums, *slopes, *bases; /* [width]; a score is |x|^2 + base + slope x.sum */
} targets;

/* What one thread needs to renew them. */
typedef struct {
    encoder encoder;
    float *centers; /* [CLUSTER_BLOCK][d] */
} target_writer;

static void open_writer(void *shared, void *worker, kx_arena *arena)
{
    const targets *t = shared;
    target_writer *w = worker;
    if (!t->records) return;
    w->encoder = open_encoder(&t->frame, t->sketch.rows.d, arena);
    w->centers = TAKE(arena, float, (CLUSTER_BLOCK * t->sketch.rows.d));
}

INLINE void renew_sparse(const targets *t, int64_t c)
{
    const kx_partition *p = t->partition;
    double mass = t->masses[c] = p->spherical ? sqrt(fabs(t->sq_sums[c])) : p->weights[c];
    double inverse = mass > 0x1p-500 ? 1 / mass : 0;
    t->slopes[c] = -2 * inverse;
    t->bases[c] = t->sq_sums[c] * inverse * inverse;
}

static void renew_dense(const targets *t, const target_writer *w, int64_t first, int64_t count)
{
    const kx_partition *p = t->partition;
    int64_t d = t->sketch.rows.d;
    float *values = p->means + first * d;
    if (t->lookahead) {
        for (int64_t j = 0; j < count * d; j++)
            w->centers[j] = values[j] + t->lookahead[first * d + j];
        values = w->centers;
    }
    memcpy(t->masses + first, p->weights + first, count * sizeof *t->masses);
    for (int64_t c = 0; p->spherical && c < count; c++) {
        double length = sqrt(precise_dot(values + c * d, values + c * d, d));
        float inverse = length > 0x1p-60 ? (float)(1 / length) : 0;
        for (int64_t j = c * d; j < (c + 1) * d; j++) w->centers[j] = values[j] * inverse;
        t->masses[first + c] *= length;
    }
    const kx_rows centers = {count, d, KX_FLOAT32, p->spherical ? w->centers : values};
    encode_panel(&w->encoder, &centers, false, t->records + first * t->sketch.layout.center_words);
}

static kx_status fill_targets(void *shared, void *worker, int64_t block)
{
    const targets *t = shared;
    const kx_partition *p = t->partition;
    int64_t first = block * CLUSTER_BLOCK, count = lesser(CLUSTER_BLOCK, p->k - first);
    if (t->records) {
        renew_dense(t, worker, first, count);
        return KX_OK;
    }
    int64_t d = t->sketch.rows.d;
    for (int64_t j = 0; j < d; j++)
        for (int64_t c = first; c < first + CLUSTER_BLOCK; c++)
            t->sums[j * t->width + c] = c < p->k ? p->means[c * d + j] * p->weights[c] : 0;
    for (int64_t c = first; c < first + count; c++) {
        const float *mean = p->means + c * d;
        t->sq_sums[c] = precise_dot(mean, mean, d) * p->weights[c] * p->weights[c];
        renew_sparse(t, c);
    }
    for (int64_t c = first + count; c < first + CLUSTER_BLOCK; c++) t->bases[c] = INFINITY;
    return KX_OK;
}

/* Reports any failure of the arena so far. */
static kx_status open_targets(targets *t, const kx_rows *rows, const kx_partition *partition,
                              float *lookahead, kx_arena *arena)
{
    int64_t k = partition->k, width = round_up(k, CLUSTER_BLOCK);
    *t = (targets){view_sketch(rows, partition), partition, TAKE_ZEROS(arena, double, width),
                   .lookahead = lookahead, .width = width};
    if (rows->columns) {
        t->sums = TAKE(arena, double, (rows->d * width));
        t->sq_sums = TAKE(arena, double, width);
        t->slopes = TAKE_ZEROS(arena, double, width);
        t->bases = TAKE(arena, double, width);
    } else {
        t->records = take_center_records(t->sketch.layout, k + LANES, arena); /* read in vectors */
        t->frame = *t->sketch.screen;
        t->frame.origin = TAKE_ZEROS(arena, double, rows->d);
        t->frame.scale = 1;
    }
    if (arena->failed) return KX_NO_MEMORY;
    return kx_run((kx_loop){t, width / CLUSTER_BLOCK, k * (2.0 * rows->d + 50),
                            sizeof(target_writer), open_writer, fill_targets});
}

/* Each center has a lane, and so adds its terms in one order on every CPU. */
INLINE void score_sparse(const targets *t, sketched_row row, double *scores)
{
    enum { VECTORS = CLUSTER_BLOCK / DOUBLE_LANES, ENTRIES = 8 };
    double sq_norm = precise_dot(row.values, row.values, row.count);
    for (int64_t first = 0; first == 0 || first < row.count; first += ENTRIES) {
        int64_t end = lesser(first + ENTRIES, row.count);
        for (int64_t c = 0; c < t->width; c += CLUSTER_BLOCK) {
            vd dots[VECTORS];
            FOR_UNROLLED (int v = 0; v < VECTORS; v++)
                dots[v] = first ? d_load(scores + c + v * DOUBLE_LANES) : (vd){0};
            for (int64_t j = first; j < end; j++)
                FOR_UNROLLED (int v = 0; v < VECTORS; v++)
                    dots[v] += (double)row.values[j] *
                               d_load(t->sums + row.columns[j] * t->width + c + v * DOUBLE_LANES);
            FOR_UNROLLED (int v = 0; v < VECTORS; v++)
                d_store(scores + c + v * DOUBLE_LANES, dots[v]);
        }
    }
    for (int64_t c = 0; c < t->width; c++)
        scores[c] = fabs(sq_norm + t->bases[c] + t->slopes[c] * scores[c]);
}

/* The place of the least of some padded values; the first on ties. */
INLINE int32_t least_place(const double *values, int64_t count)
{
    vd lanes = d_all(INFINITY);
    for (int64_t c = 0; c < count; c += DOUBLE_LANES) {
        vl is_less = d_load(values + c) < lanes;
        lanes = (vd)((is_less & (vl)d_load(values + c)) | (~is_less & (vl)lanes));
    }
    double least = lanes[0];
    for (int lane = 1; lane < DOUBLE_LANES; lane++)
        least = lanes[lane] < least ? lanes[lane] : least;
    for (int64_t c = 0; least < INFINITY; c += DOUBLE_LANES) {
        unsigned found = lane_bits((vi)(d_load(values + c) == least));
        if (found) return (int32_t)c + __builtin_ctz(found) / 2;
    }
    return 0;
}
