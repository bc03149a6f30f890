/* The exact squared distance, which alone decides close calls. Its order of operations is
 * fixed, with no fused multiply-add, so that it has the same bits on every instruction set. */
#pragma once

#include "base/rows.h"

enum { CHAINS = 8, CHAIN_VECTORS = CHAINS / DOUBLE_LANES };

/* Element j of a sum goes to chain j % 8; this adds up the chains. */
INLINE double add_chains(const vd *chains)
{
    double c[CHAINS];
    memcpy(c, chains, sizeof c);
    return ((c[0] + c[1]) + (c[2] + c[3])) + ((c[4] + c[5]) + (c[6] + c[7]));
}

/* The sum of some values, each times its weight unless those are NULL. */
INLINE double chained_sum(const double *values, const double *weights, int64_t count)
{
    vd chains[CHAIN_VECTORS] = {0};
    int64_t j = 0;
    while (j + CHAINS <= count)
        FOR_UNROLLED (int v = 0; v < CHAIN_VECTORS; v++, j += DOUBLE_LANES)
            chains[v] += weights ? d_load(values + j) * d_load(weights + j) : d_load(values + j);
    double total = add_chains(chains);
    for (; j < count; j++) total += weights ? weights[j] * values[j] : values[j];
    return total;
}

enum { MAX_AT_ONCE = 4 };

/* From several rows to one point. Whole eights go through the chains; the rest are then added one
 * by one. The rows at `ahead`, unless that is NULL, are prefetched at the same pace. */
INLINE void typed_sq_dists(int count, const void *const *rows, bool is_float, const double *c,
                           int64_t d, const char *const *ahead, double *totals)
{
    int64_t size = is_float ? sizeof(float) : sizeof(double);
    const float *const *floats = (const float *const *)rows;
    const double *const *doubles = (const double *const *)rows;
    int64_t j = 0;
    FOR_UNROLLED (int r = 0; r < count; r++) totals[r] = 0;
    if (d >= CHAINS) {
        vd chains[MAX_AT_ONCE][CHAIN_VECTORS] = {0};
        for (; j + CHAINS <= d; j += CHAINS)
            FOR_UNROLLED (int r = 0; r < count; r++)
                FOR_UNROLLED (int v = 0; v < CHAIN_VECTORS; v++) {
                    if (ahead && v == 0) __builtin_prefetch(ahead[r] + j * size);
                    int64_t at = j + v * DOUBLE_LANES;
                    vd gap = (is_float ? load_widened(floats[r] + at) : d_load(doubles[r] + at)) -
                             d_load(c + at);
                    chains[r][v] += gap * gap;
                }
        FOR_UNROLLED (int r = 0; r < count; r++) totals[r] = add_chains(chains[r]);
    }
    if (ahead)
        FOR_UNROLLED (int r = 0; r < count; r++) __builtin_prefetch(ahead[r] + d * size - 1);
    FOR_UNROLLED (int rest = 1; rest < CHAINS; rest++, j++) {
        if (j == d) break;
        FOR_UNROLLED (int r = 0; r < count; r++) {
            double gap = (is_float ? floats[r][j] : doubles[r][j]) - c[j];
            totals[r] += gap * gap;
        }
    }
}

INLINE double typed_sq_dist(const void *row, bool is_float, const double *c, int64_t d,
                            const char *ahead)
{
    double total;
    typed_sq_dists(1, &row, is_float, c, d, ahead ? &ahead : NULL, &total);
    return total;
}

INLINE double dense_sq_dist(const double *x, const double *c, int64_t d)
{
    return typed_sq_dist(x, false, c, d, NULL);
}

/* A sum with twice the precision of a double. */
typedef struct {
    double high, low;
} double_double;

/* Knuth's two-sum: `low` collects what the addition rounds away. */
INLINE double_double dd_add(double_double sum, double term)
{
    double high = sum.high + term, taken = high - sum.high;
    return (double_double){high, sum.low + ((sum.high - (high - taken)) + (term - taken))};
}

INLINE void dd_add_lanes(vd *highs, vd *lows, vd terms)
{
    vd sums = *highs + terms, taken = sums - *highs;
    *lows += (*highs - (sums - taken)) + (terms - taken);
    *highs = sums;
}

/* Squares above the limit, if there is one, count as 0. */
INLINE double_double dd_sum_squares(const double *values, int64_t count, const double *limit)
{
    vd high_chains[CHAIN_VECTORS] = {0}, low_chains[CHAIN_VECTORS] = {0};
    int64_t j = 0;
    for (; j + CHAINS <= count; j += CHAINS)
        FOR_UNROLLED (int v = 0; v < CHAIN_VECTORS; v++) {
            vd x = d_load(values + j + v * DOUBLE_LANES);
            if (limit) x = (vd)((vl)x & (x * x <= *limit));
            dd_add_lanes(&high_chains[v], &low_chains[v], x * x);
        }
    const double *highs = (double *)high_chains, *lows = (double *)low_chains;
    double_double total = {0, 0};
    for (int c = 0; c < CHAINS; c++) {
        total.low += lows[c];
        total = dd_add(total, highs[c]);
    }
    for (; j < count; j++)
        if (!limit || values[j] * values[j] <= *limit) total = dd_add(total, values[j] * values[j]);
    return total;
}

static double_double dd_sq_norm(const double *values, int64_t count)
{
    return dd_sum_squares(values, count, NULL);
}

/* Squares up to this share of a center's squared norm are minor. */
#define MINOR_SHARE 0x1p-40
/* A sum that is below this share of the squares that were taken from it has too few digits left. */
#define CANCELLED_SHARE 0x1p-66
enum { FEW_MAJOR = 16 };

typedef struct {
    double_double sq_norm;
    double_double minor; /* the sum of those squares, if few others dwarf them, or else 0 */
    int64_t nonzeros;
} center_norm;

static center_norm find_norm(const double *values, int64_t count)
{
    center_norm norm = {dd_sq_norm(values, count)};
    double limit = MINOR_SHARE * norm.sq_norm.high;
    int64_t major = 0;
    for (int64_t j = 0; j < count; j++) {
        norm.nonzeros += values[j] != 0;
        major += values[j] * values[j] > limit;
    }
    if (major <= FEW_MAJOR && major < norm.nonzeros)
        norm.minor = dd_sum_squares(values, count, &limit);
    return norm;
}

/* The distance from a row that is far nearer to the center than zero is, as where both have one
 * timestamp. So it stores all the major columns, and has added up to `stored` in its own. */
static double close_sq_dist(row_view row, double stored, const double *center, int64_t d,
                            const center_norm *norm)
{
    double_double rest = norm->minor;
    for (int64_t j = 0; j < row.count; j++) {
        double sq = center[row.columns[j]] * center[row.columns[j]];
        if (sq <= MINOR_SHARE * norm->sq_norm.high) rest = dd_add(rest, -sq);
    }
    double total = stored + (rest.high + rest.low), elsewhere = 0;
    if (norm->minor.high > 0 && total > CANCELLED_SHARE * norm->minor.high) return total;
    for (int64_t j = 0, next = 0; j < d; j++) {
        if (next < row.count && row.columns[next] == j)
            next++;
        else
            elsewhere += center[j] * center[j];
    }
    return stored + elsewhere;
}

/* Where the row stores nothing, the center adds its own squares: its squared norm, less those
 * at the stored entries. That difference can cancel, and so is taken in double-double. */
INLINE double sparse_sq_dist(row_view row, const double *center, int64_t d, const center_norm *norm)
{
    double stored = 0;
    double_double rest = norm->sq_norm;
    int64_t nonzeros = norm->nonzeros;
    for (int64_t j = 0; j < row.count; j++) {
        double c = center[row.columns[j]], gap = row.values[j] - c;
        stored += gap * gap;
        rest = dd_add(rest, -(c * c));
        nonzeros -= c != 0;
    }
    if (!nonzeros) return stored;
    double total = stored + (rest.high + rest.low);
    return total > CANCELLED_SHARE * norm->sq_norm.high
               ? total
               : close_sq_dist(row, stored, center, d, norm);
}

typedef struct {
    const double *values;
    int64_t k, d;
    center_norm *norms;  /* for sparse rows only */
    const float *floats; /* the values again, if `copy_as_floats` has found that they fit */
} center_set;

INLINE double sq_dist(row_view row, const center_set *centers, int64_t c)
{
    const double *center = centers->values + c * centers->d;
    return row.columns ? sparse_sq_dist(row, center, centers->d, &centers->norms[c])
                       : dense_sq_dist(row.values, center, row.count);
}

/* Which of some centers, listed in index order, is nearest. */
INLINE int32_t nearest_of(row_view row, const center_set *centers, const int32_t *list,
                          int64_t count)
{
    double least = INFINITY;
    int32_t nearest = list[0];
    for (int64_t c = 0; c < count; c++) {
        double sq = sq_dist(row, centers, list[c]);
        nearest = sq < least ? list[c] : nearest;
        least = sq < least ? sq : least;
    }
    return nearest;
}

/* The distance for row i where it lies. Row `ahead` is prefetched. */
INLINE double row_sq_dist(const kx_rows *rows, int64_t i, int64_t ahead, const center_set *centers,
                          int64_t c, double *buffer)
{
    int64_t d = rows->d;
    const float *floats = rows->values;
    const double *doubles = rows->values, *center = centers->values + c * d;
    if (!floats) __builtin_unreachable(); /* spares the inner loop its test of `ahead` */
    if (is_plain(rows, KX_FLOAT32))
        return typed_sq_dist(floats + row_start(rows, i), true, center, d,
                             (const char *)(floats + row_start(rows, ahead)));
    if (is_plain(rows, KX_FLOAT64))
        return typed_sq_dist(doubles + row_start(rows, i), false, center, d,
                             (const char *)(doubles + row_start(rows, ahead)));
    prefetch_row(rows, ahead);
    return sq_dist(read_row(rows, i, buffer), centers, c);
}

static kx_status find_center_norm(void *job, void *worker, int64_t c)
{
    center_set *centers = job;
    centers->norms[c] = find_norm(centers->values + c * centers->d, centers->d);
    return KX_OK;
}

/* Readies centers for exact distances to these rows. Reports any failure of the arena so far. */
INLINE kx_status open_centers(center_set *centers, const double *values, int64_t k,
                              const kx_rows *rows, kx_arena *arena)
{
    *centers = (center_set){values, k, rows->d, NULL};
    if (rows->columns) centers->norms = TAKE(arena, center_norm, k);
    if (arena->failed) return KX_NO_MEMORY;
    if (!rows->columns) return KX_OK;
    return kx_run((kx_loop){centers, k, (double)k * rows->d, .run = find_center_norm});
}

typedef struct {
    const center_set *centers;
    float *floats;
} float_copy;

static kx_status copy_center(void *job, void *worker, int64_t c)
{
    const float_copy *copy = job;
    int64_t d = copy->centers->d, inexact = 0;
    const double *center = copy->centers->values + c * d;
    float *floats = copy->floats + c * d;
    for (int64_t j = 0; j < d; j++) inexact += (floats[j] = (float)center[j]) != center[j];
    return inexact ? KX_BAD_VALUE : KX_OK;
}

/* Floats take half the cache. `room` is [k][d], or NULL if there was no memory for it. */
INLINE kx_status copy_as_floats(center_set *centers, float *room)
{
    if (!room) return KX_NO_MEMORY;
    float_copy copy = {centers, room};
    kx_status status =
        kx_run((kx_loop){&copy, centers->k, (double)centers->k * centers->d, .run = copy_center});
    centers->floats = status ? NULL : room;
    return status == KX_BAD_VALUE ? KX_OK : status;
}
