/* A sketch is a screen that a search takes at its word. Its records and scores are portable: they
 * have the same bits on every CPU. A search works in its units throughout. */
#pragma once

#include "base/exact.h"
#include "screen/tile.h"

/* Sums of floats run in this many chains, and rows are padded to as many. */
enum { FLOAT_CHAINS = MAX_LANES, FLOAT_CHAIN_VECTORS = FLOAT_CHAINS / LANES };

/* The square of a float's relative error. */
#define SQ_ROUNDING 0x1p-48

typedef struct {
    kx_rows rows;
    const kx_screen *screen; /* of sparse rows, it has only the origin and the scale */
    const int32_t *records;
    record_layout layout;
} sketch_view;

typedef struct {
    const float *values;
    const int32_t *columns; /* NULL if dense */
    int64_t count;
} sketched_row;

INLINE sketch_view view_sketch(const kx_rows *rows, const kx_partition *partition)
{
    kx_screen *screen = screen_of(partition->sketch);
    CHECK(screen->is_portable && is_this_isa(screen->isa), screen->precision);
    open_screen(partition->sketch, rows, screen->precision, true);
    return (sketch_view){*rows, screen, screen->records, layout_of(screen, rows->d)};
}

INLINE const int32_t *record_of(const sketch_view *s, int64_t i)
{
    return s->records + i * s->layout.words;
}

INLINE void prefetch_record(const sketch_view *s, int64_t i)
{
    if (!s->rows.columns) prefetch(record_of(s, i), 4 * s->layout.words);
}

INLINE int64_t padded_columns(const kx_rows *rows) { return round_up(rows->d, FLOAT_CHAINS); }

/* The values of a record, from column j on. Past the last, they are anything. */
INLINE vf decode(kx_precision precision, const int32_t *record, int64_t j)
{
    const void *values = record + header_words(precision);
    if (precision == KX_FLOATS) return f_load((const float *)values + j);
    vi integers = precision == KX_SHORTS ? load_shorts((const int16_t *)values + j)
                                         : load_bytes((const int8_t *)values + j) ^ -BYTE_BIAS;
    return to_floats(integers) * float_from_bits(record[SCALE]);
}

INLINE void decode_row(kx_precision precision, const int32_t *record, int64_t d,
                       float *restrict out)
{
    int64_t j = 0;
    for (; j + LANES <= d; j += LANES) f_store(out + j, decode(precision, record, j));
    vi columns;
    FOR_UNROLLED (int lane = 0; lane < LANES; lane++) columns[lane] = lane;
    if (j < d)
        f_store(out + j, (vf)((vi)decode(precision, record, j) & (columns < (int32_t)(d - j))));
}

/* The buffer has room for padded columns, and is zero past the last real one. */
INLINE sketched_row read_sketched(const sketch_view *s, int64_t i, float *restrict buffer)
{
    const kx_rows *rows = &s->rows;
    if (rows->columns) {
        int64_t start = row_start(rows, i), count = row_length(rows, i);
        const int32_t *columns = rows->columns + start;
        const double *origin = s->screen->origin;
        double factor = rows->factors ? rows->factors[i] : s->screen->scale, value;
        for (int64_t j = 0; j < count; j++)
            buffer[j] =
                (float)((*read_values(rows, start + j, 1, &value) - origin[columns[j]]) * factor);
        return (sketched_row){buffer, columns, count};
    }
    if (s->layout.precision == KX_BYTES) decode_row(KX_BYTES, record_of(s, i), rows->d, buffer);
    if (s->layout.precision == KX_SHORTS) decode_row(KX_SHORTS, record_of(s, i), rows->d, buffer);
    if (s->layout.precision == KX_FLOATS) decode_row(KX_FLOATS, record_of(s, i), rows->d, buffer);
    return (sketched_row){buffer, NULL, rows->d};
}

/* The squared size of what the sketch and its scores miss of a row. */
INLINE double sq_blur(const sketch_view *s, int64_t i, double sparse_sq_norm)
{
    if (s->rows.columns) return sparse_sq_norm * SQ_ROUNDING;
    const float *header = (const float *)record_of(s, i);
    double sq_norm = (double)header[NORM] * header[NORM];
    if (s->layout.precision == KX_FLOATS) return sq_norm * SQ_ROUNDING;
    return (double)header[ERROR] * header[ERROR] + sq_norm * NORM_DISCOUNT;
}

/* Of padded vectors: the sum of their products, or of their squared gaps. */
INLINE float chained_floats(const float *a, const float *b, int64_t d, bool takes_gaps)
{
    vf chains[FLOAT_CHAIN_VECTORS] = {0};
    for (int64_t j = 0; j < d;)
        FOR_UNROLLED (int v = 0; v < FLOAT_CHAIN_VECTORS; v++, j += LANES) {
            vf x = f_load(a + j), y = f_load(b + j);
            chains[v] += takes_gaps ? (x - y) * (x - y) : x * y;
        }
    typedef float quad __attribute__((vector_size(16)));
    quad quads[FLOAT_CHAINS / 4];
    memcpy(quads, chains, sizeof quads);
    quad sums = (quads[0] + quads[2]) + (quads[1] + quads[3]);
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

INLINE double sketched_dot(sketched_row row, const float *vector)
{
    if (!row.columns) return chained_floats(row.values, vector, row.count, false);
    double dot = 0;
    for (int64_t j = 0; j < row.count; j++) dot += (double)row.values[j] * vector[row.columns[j]];
    return dot;
}

/* In doubles, for the distances of sparse rows, which cancel. */
INLINE double precise_dot(const float *a, const float *b, int64_t count)
{
    vd chains[CHAIN_VECTORS] = {0};
    int64_t j = 0;
    while (j + CHAINS <= count)
        FOR_UNROLLED (int v = 0; v < CHAIN_VECTORS; v++, j += DOUBLE_LANES)
            chains[v] += load_widened(a + j) * load_widened(b + j);
    double total = add_chains(chains);
    for (; j < count; j++) total += (double)a[j] * b[j];
    return total;
}

/* Each adds a row times a factor to a padded vector. */
INLINE void add_to_floats(float *restrict vector, sketched_row row, float factor)
{
    if (row.columns)
        for (int64_t j = 0; j < row.count; j++) vector[row.columns[j]] += factor * row.values[j];
    else
        for (int64_t j = 0; j < row.count; j += LANES)
            f_store(vector + j, f_load(vector + j) + factor * f_load(row.values + j));
}

INLINE void add_to_doubles(double *restrict vector, sketched_row row, double factor)
{
    if (row.columns)
        for (int64_t j = 0; j < row.count; j++) vector[row.columns[j]] += factor * row.values[j];
    else
        for (int64_t j = 0; j < row.count; j += DOUBLE_LANES)
            d_store(vector + j, d_load(vector + j) + factor * load_widened(row.values + j));
}

/* Gives cluster c the mean for a weighted sum of rows, unless it has no weight. */
INLINE void set_mean(const kx_partition *p, int64_t c, const double *sum, int64_t d)
{
    if (!(p->weights[c] > 0x1p-1000)) return;
    float *mean = p->means + c * d;
    double inverse = 1 / p->weights[c];
    for (int64_t j = 0; j < d; j++) mean[j] = (float)(sum[j] * inverse);
}

/* Fills a tile with the first of `count` listed rows. `records` gets the
 * record in each lane. */
INLINE void load_listed(scorer *scorer, const sketch_view *s, const int32_t *rows, int64_t count,
                        const int32_t **records)
{
    for (int r = 0; r < TILE_ROWS; r++) records[r] = record_of(s, rows[lesser(r, count - 1)]);
    for (int v = 0; v < TILE_VECTORS; v++)
        gather_words(records + v * LANES, s->layout.values_end, scorer->vectors[v]);
}
