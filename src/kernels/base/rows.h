/* Reading rows as doubles, whatever their type and layout. */
#pragma once

#include "base/check.h"
#include "base/vectors.h"
#include "parallel.h"
#include "table.h"

typedef struct {
    const double *values;
    const int32_t *columns; /* NULL if dense */
    int64_t count;
} row_view;

INLINE int64_t stored_row(const kx_rows *rows, int64_t i)
{
    return rows->picks ? rows->picks[i] : i;
}

INLINE int64_t row_start(const kx_rows *rows, int64_t i)
{
    return rows->columns ? rows->starts[stored_row(rows, i)] : stored_row(rows, i) * rows->d;
}

INLINE int64_t row_length(const kx_rows *rows, int64_t i)
{
    return rows->columns ? rows->starts[stored_row(rows, i) + 1] - row_start(rows, i) : rows->d;
}

/* For picked rows, it is an estimate. */
INLINE double mean_row_length(const kx_rows *rows)
{
    if (!rows->columns || !rows->n) return (double)rows->d;
    int64_t end = stored_row(rows, rows->n - 1) + 1;
    return (double)rows->starts[end] / (double)end;
}

/* Arrays that are read in vectors of rows have this length, on every instruction set. */
INLINE int64_t padded_rows(const kx_rows *rows) { return round_up(rows->n, MAX_LANES); }

INLINE bool is_plain(const kx_rows *rows, kx_dtype dtype)
{
    return rows->dtype == dtype && !rows->columns && !rows->factors;
}

INLINE double row_weight(const kx_rows *rows, int64_t i)
{
    return rows->weights ? rows->weights[i] : 1;
}

INLINE double from_half(uint16_t half)
{
    int32_t magnitude = (half & 0x7fff) << 13;
    if ((half & 0x7c00) == 0x7c00) magnitude |= 0x7f800000;
    float value = float_from_bits(magnitude) * 0x1p112f;
    return half & 0x8000 ? -value : value;
}

/* `count` stored values from `start` on: in place if they are doubles, or else in `buffer`. */
INLINE const double *read_values(const kx_rows *rows, int64_t start, int64_t count,
                                 double *restrict buffer)
{
    const void *values = rows->values;
    if (rows->dtype == KX_FLOAT64) return (const double *)values + start;
    if (rows->dtype == KX_FLOAT32)
        for (int64_t j = 0; j < count; j++) buffer[j] = ((const float *)values)[start + j];
    else if (rows->dtype == KX_UINT8)
        for (int64_t j = 0; j < count; j++) buffer[j] = ((const uint8_t *)values)[start + j];
    else if (rows->dtype == KX_INT8)
        for (int64_t j = 0; j < count; j++) buffer[j] = ((const int8_t *)values)[start + j];
    else
        for (int64_t j = 0; j < count; j++)
            buffer[j] = from_half(((const uint16_t *)values)[start + j]);
    return buffer;
}

/* `count` values of row i, after the first `skipped`. */
INLINE const double *read_part(const kx_rows *rows, int64_t i, int64_t skipped, int64_t count,
                               double *buffer)
{
    const double *values = read_values(rows, row_start(rows, i) + skipped, count, buffer);
    if (!rows->factors) return values;
    double factor = rows->factors[i];
    for (int64_t j = 0; j < count; j++) buffer[j] = values[j] * factor;
    return buffer;
}

/* `buffer` has room for d values. */
INLINE row_view read_row(const kx_rows *rows, int64_t i, double *buffer)
{
    int64_t start = row_start(rows, i), count = row_length(rows, i);
    const double *values = read_part(rows, i, 0, count, buffer);
    return (row_view){values, rows->columns ? rows->columns + start : NULL, count};
}

/* Consecutive dense rows, end to end. `buffer` has room for them all. */
INLINE const double *read_rows(const kx_rows *rows, int64_t first, int64_t count, double *buffer)
{
    int64_t d = rows->d;
    if (!rows->factors && (!rows->picks || count == 1))
        return read_values(rows, row_start(rows, first), count * d, buffer);
    for (int64_t i = 0; i < count; i++) {
        const double *values = read_row(rows, first + i, buffer + i * d).values;
        for (int64_t j = 0; j < d; j++) buffer[i * d + j] = values[j];
    }
    return buffer;
}

/* The difference of two sparse rows, in the next column that either stores. Their places i and j
 * move on past it. */
INLINE double next_gap(row_view a, row_view b, int64_t *i, int64_t *j, int32_t *column)
{
    int64_t left = *i < a.count ? a.columns[*i] : INT64_MAX;
    int64_t right = *j < b.count ? b.columns[*j] : INT64_MAX;
    *column = (int32_t)lesser(left, right);
    return (left <= right ? a.values[(*i)++] : 0) - (right <= left ? b.values[(*j)++] : 0);
}

enum { CACHE_LINE = 64 };

INLINE void prefetch(const void *start, int64_t bytes)
{
    bytes = lesser(bytes, 32 * CACHE_LINE); /* the hardware takes over from there */
    for (int64_t at = 0; at < bytes; at += CACHE_LINE) __builtin_prefetch((const char *)start + at);
    __builtin_prefetch((const char *)start + bytes - 1);
}

INLINE int64_t value_bytes(const kx_rows *rows)
{
    static const uint8_t sizes[] = {
        [KX_FLOAT64] = 8, [KX_FLOAT32] = 4, [KX_FLOAT16] = 2, [KX_UINT8] = 1, [KX_INT8] = 1};
    return sizes[rows->dtype];
}

/* The place in a list of `count` rows to prefetch, while working on place i. */
INLINE int64_t ahead_of(int64_t i, int64_t count, const kx_rows *rows)
{
    return lesser(count - 1, i + (rows->d > 256 ? 2 : rows->d > 32 ? 6 : 16));
}

INLINE const char *row_address(const kx_rows *rows, int64_t i)
{
    return (const char *)rows->values + row_start(rows, i) * value_bytes(rows);
}

INLINE void prefetch_row(const kx_rows *rows, int64_t i)
{
    if (!rows->columns) prefetch(row_address(rows, i), rows->d * value_bytes(rows));
}

__attribute__((unused)) static bool is_usable(row_view row)
{
    int64_t bad = 0;
    for (int64_t j = 0; j < row.count; j++) bad += !(fabs(row.values[j]) <= KX_MAX_VALUE);
    return !bad;
}

/* What core.h asks of all rows. */
INLINE void check_rows(const kx_rows *rows)
{
    CHECK(rows->n >= 0 && rows->d > 0, rows->n, rows->d);
    CHECK_EACH(i, rows->n, row_weight(rows, i) >= 0 && row_weight(rows, i) < 2,
               row_weight(rows, i));
    for (int64_t i = 0; KX_CHECK_BOUNDS && rows->columns && i < rows->n; i++) {
        const int32_t *columns = rows->columns + row_start(rows, i);
        CHECK_EACH(j, row_length(rows, i),
                   columns[j] > (j ? columns[j - 1] : -1) && columns[j] < rows->d, columns[j], i);
    }
}

#define START_KERNEL(rows, arena)                                                                  \
    USE_DEFAULT_ENVIRONMENT;                                                                       \
    USE_ARENA(arena);                                                                              \
    check_rows(rows)
