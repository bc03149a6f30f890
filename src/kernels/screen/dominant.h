/* The dominant columns of sparse rows, such as a year or a price beside one-hot columns. Dot
 * products would lose the other columns in their rounding, so the screen takes these by direct
 * differences. They are found in a sample, and any choice is correct. */
#pragma once

#include "base/exact.h"

/* Each has a square this many times the sum of those of the other columns. */
enum { MAX_DOMINANT = 4, DOMINANCE = 100, DOMINANT_SAMPLE = 8 };

typedef struct {
    int count;
    int32_t columns[MAX_DOMINANT];
    uint8_t *places; /* [d] in `columns`, or else MAX_DOMINANT; only if there are any */
} dominant_columns;

/* Which of them a column is, or their count. */
INLINE int dominant_place(const dominant_columns *d, int64_t column)
{
    int place = 0;
    while (place < d->count && d->columns[place] != column) place++;
    return place;
}

static void add_dominant_of(const kx_rows *rows, int64_t i, dominant_columns *found)
{
    struct {
        double sq;
        int32_t column;
    } top[MAX_DOMINANT + 1] = {0}; /* the largest first */
    double rest = 0, buffer;
    for (int64_t at = row_start(rows, i), end = at + row_length(rows, i); at < end; at++) {
        double value = *read_values(rows, at, 1, &buffer);
        int place = MAX_DOMINANT;
        for (; place && value * value > top[place - 1].sq; place--) top[place] = top[place - 1];
        top[place].sq = value * value;
        top[place].column = rows->columns[at];
        rest += top[MAX_DOMINANT].sq;
    }
    int count = MAX_DOMINANT;
    while (count && !(rest > 0 && top[count - 1].sq > DOMINANCE * rest)) rest += top[--count].sq;
    for (int t = 0; t < count && found->count < MAX_DOMINANT; t++)
        if (dominant_place(found, top[t].column) == found->count)
            found->columns[found->count++] = top[t].column;
}

static dominant_columns find_dominant(const kx_rows *rows, kx_arena *arena)
{
    dominant_columns found = {0};
    for (int64_t s = 0, count = lesser(DOMINANT_SAMPLE, rows->n); s < count; s++)
        add_dominant_of(rows, s * rows->n / count, &found);
    if (!found.count || !(found.places = TAKE(arena, uint8_t, rows->d))) return found;
    memset(found.places, MAX_DOMINANT, rows->d);
    for (int place = 0; place < found.count; place++) found.places[found.columns[place]] = place;
    return found;
}

/* Gives a point's values in these columns, and returns its squared norm in the others. The last
 * of `values` is scratch. */
INLINE double split_dominant(const dominant_columns *d, row_view point,
                             double values[MAX_DOMINANT + 1])
{
    static const double counts[MAX_DOMINANT + 1] = {[MAX_DOMINANT] = 1};
    double sq_norm = 0;
    memset(values, 0, MAX_DOMINANT * sizeof *values);
    for (int64_t j = 0; j < point.count; j++) {
        int place = d->places[point.columns ? point.columns[j] : j];
        values[place] = point.values[j];
        sq_norm += point.values[j] * point.values[j] * counts[place];
    }
    return sq_norm;
}
