#include "screen/encode.h"

#define MIN_SCALE 0x1p-60f

encoder open_encoder(const kx_screen *screen, int64_t d, kx_arena *arena)
{
    int64_t padded_d = round_up(d, 4), bundle = d < 64 ? LANES : 1;
    encoder e = {layout_of(screen, d), d, padded_d, bundle, screen->scale};
    e.origin = TAKE(arena, double, (bundle * d));
    e.float_origin = TAKE_ZEROS(arena, float, (bundle * d) + GATHER_OVERRUN);
    e.buffer = TAKE(arena, double, (bundle * d));
    e.centered = TAKE_ZEROS(arena, float, (LANES * d) + GATHER_OVERRUN);
    e.columns = TAKE(arena, vf, padded_d);
    e.words =
        TAKE_ZEROS(arena, vi, greater(e.layout.words, e.layout.center_words) + GATHER_OVERRUN);
    if (arena->failed) return e;

    int64_t inexact = e.scale < 0x1p-120 || e.scale > 0x1p120;
    for (int64_t b = 0; b < bundle; b++)
        for (int64_t j = 0; j < d; j++) {
            double scaled = (e.origin[b * d + j] = screen->origin[j]) * e.scale;
            inexact +=
                ((e.float_origin[b * d + j] = (float)scaled) != scaled) | (fabs(scaled) > 0x1p100);
        }
    if (inexact) e.float_origin = NULL;
    return e;
}

/* At most a bundle of rows. Either way, each value is rounded to float just once. */
INLINE void center_rows(const encoder *e, const kx_rows *rows, int64_t first, int64_t count,
                        float *restrict out)
{
    int64_t values = count * e->d;
    if (e->float_origin && is_plain(rows, KX_FLOAT32)) {
        const float *x = (const float *)rows->values + row_start(rows, first),
                    *origin = e->float_origin;
        float scale = (float)e->scale;
        for (int64_t j = 0; j < values; j++) out[j] = x[j] * scale - origin[j];
        return;
    }
    const double *x = read_rows(rows, first, count, e->buffer), *origin = e->origin;
    double scale = e->scale;
    for (int64_t j = 0; j < values; j++) out[j] = (float)((x[j] - origin[j]) * scale);
}

typedef struct {
    vf peak; /* the largest magnitude */
    vf sq_norm;
    vf run_sq_norm, pair_peak; /* the limits of avx2.h */
} extent;

/* Rows to come, and the bytes of them that each of two stages prefetches for a column. */
typedef struct {
    const char *start;
    int64_t bytes;
} prefetch_range;

INLINE void prefetch_column(prefetch_range next, int64_t j, int64_t columns)
{
    for (int64_t at = 0; at < columns * next.bytes; at += CACHE_LINE)
        __builtin_prefetch(next.start + j * next.bytes + at);
}

/* Portable records keep the limits of avx2.h on every CPU. */
INLINE bool may_wrap(const encoder *e, kx_precision precision)
{
    return precision == KX_BYTES && (BYTE_SUMS_WRAP || e->layout.is_portable);
}

INLINE extent find_extent(const encoder *e, kx_precision precision, bool is_center,
                          prefetch_range next)
{
    bool is_portable = e->layout.is_portable, wraps = may_wrap(e, precision);
    int64_t step = wraps ? 4 * step_words(e->layout) : 4;
    int64_t run = wraps ? step * WRAPPING_RUN : e->padded_d;
    extent found = {0};
    for (int64_t start = 0; start < e->padded_d; start += run)
        for (int64_t first = start; first < start + step; first += 4) {
            vf halves[2] = {0};
            for (int64_t j = first; j < lesser(start + run, e->padded_d); j += step)
                FOR_UNROLLED (int half = 0; half < 2; half++) {
                    if (half == 0) prefetch_column(next, j, 4);
                    vf a = f_abs(e->columns[j + 2 * half]), b = f_abs(e->columns[j + 2 * half + 1]);
                    found.peak = f_max(found.peak, f_max(a, b));
                    halves[half] += f_muladd(a, a, b * b, is_portable);
                    if (wraps && is_center) found.pair_peak = f_max(found.pair_peak, a + b);
                }
            found.sq_norm += halves[0] + halves[1];
            if (wraps) found.run_sq_norm = f_max(found.run_sq_norm, f_max(halves[0], halves[1]));
        }
    return found;
}

/* The finest scale at which no dot product overflows. Rounding m values adds at most sqrt(m) / 2
 * to their norm, and two norms of 46,340 (or 181) multiply to just under 2^31 (or 2^15). */
INLINE vf find_scale(const encoder *e, extent extent, kx_precision precision, float sum_slack)
{
    float norm_limit = 46300 - 0.5f * sqrtf((float)e->d);
    float run_limit = 180.9f - 0.5f * sqrtf(2 * WRAPPING_RUN);
    vf scale = extent.peak * (precision == KX_BYTES ? 1 / 127.4f : 1 / 32767.0f);
    scale = f_max(scale, f_sqrt(extent.sq_norm) * (sum_slack / norm_limit));
    if (may_wrap(e, precision)) {
        scale = f_max(scale, f_sqrt(extent.run_sq_norm) * (1 / run_limit));
        scale = f_max(scale, extent.pair_peak * (1 / 127.4f));
    }
    return f_max(scale, f_all(MIN_SCALE));
}

INLINE void quantize(const encoder *e, kx_precision precision, bool is_center, extent extent,
                     prefetch_range next)
{
    const int per_word = values_per_word(precision), bits = 32 / per_word;
    const vf rounder = f_all(0x1.8p23f); /* adding this leaves an integer in the low bits */
    const int32_t bias =
        precision == KX_BYTES && !is_center ? (int32_t)(BYTE_BIAS * 0x01010101u) : 0;
    const float sum_slack = 1 + (float)(e->d + 8) * 0x1p-24f;
    const bool is_portable = e->layout.is_portable;
    const vf *columns = e->columns;
    vi *words = e->words + header_words(precision), sq_integers = {0};
    vf scale = find_scale(e, extent, precision, sum_slack), inverse = 1 / scale;
    vf sq_residuals[2] = {0};

    for (int64_t w = 0; w < ceil_div(e->d, per_word); w++) {
        if (w * per_word % 4 == 0) prefetch_column(next, e->d + w * per_word, 4);
        vu word = {0};
        FOR_UNROLLED (int part = 0; part < per_word; part++) {
            vf value = columns[w * per_word + part],
               rounded = f_muladd(value, inverse, rounder, is_portable);
            vf residual = f_muladd(rounder - rounded, scale, value, is_portable);
            sq_residuals[part % 2] =
                f_muladd(residual, residual, sq_residuals[part % 2], is_portable);
            vi integers = (vi)rounded & ((1 << bits) - 1);
            if (precision == KX_BYTES) {
                vi low_half = (vi)rounded & 0xffff;
                sq_integers = dot_shorts(sq_integers, low_half, low_half);
            }
            word |= (vu)integers << (part * bits);
        }
        if (precision == KX_SHORTS) sq_integers = dot_shorts(sq_integers, (vi)word, (vi)word);
        words[w] = (vi)word ^ bias;
    }
    vf norm = scale * f_sqrt(to_floats(sq_integers));
    vf residual = f_sqrt(sq_residuals[0] + sq_residuals[1]);
    e->words[NORM] = (vi)norm;
    e->words[ERROR] = (vi)f_muladd(residual, f_all(sum_slack), norm * FLOAT_ERROR, is_portable);
    e->words[SCALE] = (vi)scale;
}

/* Each run's dot product starts from minus the bias times the center's bytes. */
static void append_bias_words(const encoder *e)
{
    typedef int8_t bytes __attribute__((vector_size(VECTOR_BYTES)));
    int64_t header = header_words(KX_BYTES), step = step_words(e->layout);
    int64_t count = ceil_div(e->d, 4);
    vi *words = e->words + header, *sums = e->words + e->layout.bias_start;
    for (int64_t start = 0; start < count; start += step * BYTE_RUN)
        for (int64_t first = start; first < start + step; first++) {
            vi sum = {0};
            for (int64_t w = first; w < lesser(start + step * BYTE_RUN, count); w += step)
                sum = dot_bytes(sum, i_all((int32_t)(BYTE_BIAS * 0x01010101u)),
                                (vi)(-(bytes)words[w]));
            *sums++ = sum;
        }
}

/* Fills `columns`. Floats are transposed as they lie, if what follows them may be read. */
INLINE void load_columns(const encoder *e, const kx_rows *rows, int64_t first, int64_t count)
{
    const int32_t *lanes[LANES];
    bool is_followed = !rows->picks && (rows->n - first - count) * e->d >= GATHER_OVERRUN;
    if (e->float_origin && is_plain(rows, KX_FLOAT32) && is_followed) {
        const float scale = (float)e->scale, *origin = e->float_origin;
        FOR_UNROLLED (int lane = 0; lane < LANES; lane++)
            lanes[lane] = (const int32_t *)rows->values + (first + lesser(lane, count - 1)) * e->d;
        for (int64_t j = 0; j < e->d; j += 4) {
            vi quad[4];
            gather_quad(lanes, j, quad);
            FOR_UNROLLED (int w = 0; w < 4; w++)
                e->columns[j + w] = (vf)quad[w] * scale - origin[j + w];
        }
        return;
    }
    int64_t step = rows->picks ? 1 : e->bundle;
    for (int64_t lane = 0; lane < count; lane += step) {
        if (rows->picks) prefetch_row(rows, lesser(first + lane + LANES, rows->n - 1));
        center_rows(e, rows, first + lane, lesser(step, count - lane), e->centered + lane * e->d);
    }
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = (const int32_t *)e->centered + lesser(lane, count - 1) * e->d;
    gather_words(lanes, e->d, (vi *)e->columns);
}

INLINE kx_status encode_as(const encoder *e, kx_precision precision, const kx_rows *rows,
                           int64_t first, int64_t count, bool is_center)
{
    load_columns(e, rows, first, count);
    FOR_UNROLLED (int j = 1; j < 4; j++)
        if (e->padded_d - j >= e->d) e->columns[e->padded_d - j] = (vf){0};

    int64_t next_row = lesser(first + (e->bundle > 1 ? 4 : 1) * LANES, rows->n - 1);
    prefetch_range next = {0};
    if (!rows->picks && precision != KX_FLOATS) /* floats are prefetched while they are scored */
        next = (prefetch_range){row_address(rows, next_row), value_bytes(rows) * LANES / 2};
    extent extent = find_extent(e, precision, is_center, next);
    unsigned too_far = lane_bits((vi)extent.peak > (vi)f_all(CLAMP)); /* or NaN */
    if (too_far) {
        FOR_EACH_LANE (lane, too_far & first_lanes(count))
            if (!is_center && !is_usable(read_row(rows, first + lane, e->buffer)))
                return KX_BAD_VALUE;
        for (int64_t j = 0; j < e->d; j++) {
            vi sign = (vi)e->columns[j] & INT32_MIN;
            e->columns[j] = (vf)(sign | (vi)f_min(f_abs(e->columns[j]), f_all(CLAMP)));
        }
        extent = find_extent(e, precision, is_center, next);
    }
    if (precision == KX_FLOATS)
        e->words[NORM] = (vi)f_sqrt(extent.sq_norm);
    else
        quantize(e, precision, is_center, extent, next);
    if (precision == KX_BYTES && is_center) append_bias_words(e);
    return KX_OK;
}

INLINE kx_status encode_into(encoder e, bool is_portable, kx_rows rows, int64_t first,
                             int64_t count, bool is_center, vi *words)
{
    e.words = words;
    e.layout.is_portable = is_portable;
    if (e.layout.precision == KX_BYTES)
        return encode_as(&e, KX_BYTES, &rows, first, count, is_center);
    if (e.layout.precision == KX_SHORTS)
        return encode_as(&e, KX_SHORTS, &rows, first, count, is_center);
    e.columns = (vf *)words + header_words(KX_FLOATS);
    return encode_as(&e, KX_FLOATS, &rows, first, count, is_center);
}

kx_status encode_lanes(const encoder *e, const kx_rows *rows, int64_t first, int64_t count,
                       bool is_center, vi *words)
{
    return encode_into(*e, false, *rows, first, count, is_center, words);
}

__attribute__((noinline)) static kx_status encode_portably(const encoder *e, const kx_rows *rows,
                                                           int64_t first, int64_t count,
                                                           bool is_center, vi *words)
{
    return encode_into(*e, true, *rows, first, count, is_center, words);
}

kx_status encode_records(const encoder *e, const kx_rows *rows, int64_t first, int64_t count,
                         bool is_center, int32_t *records)
{
    int64_t words = is_center ? e->layout.center_words : e->layout.words;
    for (int64_t r = 0; r < count; r += LANES) {
        int64_t lanes = lesser(LANES, count - r);
        kx_status status = (e->layout.is_portable ? encode_portably : encode_lanes)(
            e, rows, first + r, lanes, is_center, e->words);
        if (status) return status;
        scatter_words(e->words, words, lanes, records + r * words, words);
    }
    return KX_OK;
}
