#include "screen/wide.h"

/* A run of each row stays in the L1 cache, while these centers take turns, in pairs. */
enum { RUN_VECTORS = 64, RUN_CENTERS = 16, PAIR = 2, QUAD = 4 };

typedef struct {
    vd of[RUN_CENTERS][WIDE_TILE_ROWS];
} tile_sums;

#define FOR_EACH_CELL(c, r)                                                                        \
    FOR_UNROLLED (int r = 0; r < QUAD; r++)                                                        \
        FOR_UNROLLED (int c = 0; c < PAIR; c++)

/* Four rows against two centers, for some vectors of columns. */
INLINE void add_run(bool in_floats, const void *const *rows, const void *const *centers,
                    int64_t vectors, const char *ahead, tile_sums *totals, int64_t first_center,
                    int first_row)
{
    vi sums[PAIR][QUAD] = {0};
    for (int64_t at = 0; at < vectors * LANES; at += LANES) {
        vi values[PAIR];
        __builtin_prefetch(ahead + 4 * at);
        FOR_UNROLLED (int c = 0; c < PAIR; c++)
            values[c] = i_load((const int32_t *)centers[c] + at);
        FOR_EACH_CELL (c, r) {
            vi x = i_load((const int32_t *)rows[r] + at), y = values[c];
            sums[c][r] = in_floats ? (vi)f_fma((vf)x - (vf)y, (vf)x - (vf)y, (vf)sums[c][r])
                                   : (vi)d_fma((vd)x - (vd)y, (vd)x - (vd)y, (vd)sums[c][r]);
            KEEP_IN_REGISTER(sums[c][r]);
        }
    }
    FOR_EACH_CELL (c, r) {
        const vi sum = sums[c][r];
        const float *floats = (const float *)&sum;
        totals->of[first_center + c][first_row + r] +=
            in_floats ? load_widened(floats) + load_widened(floats + DOUBLE_LANES) : (vd)sum;
    }
}

static bool is_usable_row(const kx_rows *rows, int64_t i)
{
    double buffer[RUN_VECTORS];
    for (int64_t start = 0; start < rows->d; start += RUN_VECTORS) {
        int64_t count = lesser(RUN_VECTORS, rows->d - start);
        if (!is_usable((row_view){read_part(rows, i, start, count, buffer), NULL, count}))
            return false;
    }
    return true;
}

/* For up to RUN_CENTERS centers. False if the values do not suit the type. */
INLINE bool estimate_as(bool in_floats, const kx_rows *rows, int64_t first, int64_t count,
                        const center_set *centers, int64_t first_center, double *estimates)
{
    const int64_t d = rows->d, lanes = in_floats ? LANES : DOUBLE_LANES, end = d - d % lanes;
    const int64_t k = lesser(RUN_CENTERS, centers->k - first_center);
    vd buffers[WIDE_TILE_ROWS][RUN_VECTORS];
    tile_sums totals;
    memset(&totals, 0, round_up(k, PAIR) * sizeof *totals.of);
    for (int64_t start = 0; start < end; start += RUN_VECTORS * lanes) {
        int64_t length = lesser(RUN_VECTORS * lanes, end - start);
        const void *run[WIDE_TILE_ROWS], *pair[PAIR];
        for (int r = 0; r < WIDE_TILE_ROWS; r++) {
            int64_t i = first + lesser(r, count - 1);
            run[r] = in_floats ? (const void *)((const float *)row_address(rows, i) + start)
                               : read_part(rows, i, start, length, (double *)buffers[r]);
        }
        for (int64_t c = 0; c < k; c += PAIR) {
            for (int p = 0; p < PAIR; p++) {
                int64_t at = (first_center + lesser(c + p, k - 1)) * d + start;
                pair[p] = in_floats ? (const void *)(centers->floats + at) : centers->values + at;
            }
            for (int r = 0; r < count; r += QUAD) {
                /* Each turn prefetches a row: its next run, or the same run of the next tile. */
                int64_t next = first + (c + r / QUAD) % WIDE_TILE_ROWS, column = start + length;
                if (!is_wide(rows)) next += WIDE_TILE_ROWS, column = start;
                const char *ahead =
                    row_address(rows, lesser(next, rows->n - 1)) + column * value_bytes(rows);
                add_run(in_floats, run + r, pair, length / lanes, ahead, &totals, c, r);
            }
        }
    }
    for (int r = 0; r < count; r++) {
        const double *rest = read_part(rows, first + r, end, d - end, (double *)buffers);
        for (int64_t c = 0; c < k; c++) {
            const double *center = centers->values + (first_center + c) * d + end;
            double total = 0;
            for (int64_t j = 0; j < d - end; j++)
                total += (rest[j] - center[j]) * (rest[j] - center[j]);
            for (int lane = 0; lane < DOUBLE_LANES; lane++) total += totals.of[c][r][lane];
            bool is_huge = !(total <= KX_MAX_VALUE * KX_MAX_VALUE);
            if (is_huge && (in_floats || !is_usable_row(rows, first + r))) return false;
            estimates[r * centers->k + first_center + c] = total;
        }
    }
    return true;
}

kx_status estimate_wide(const kx_rows *rows, int64_t first, int64_t count,
                        const center_set *centers, double *estimates)
{
    bool in_floats = centers->floats && takes_floats(rows);
    for (int64_t c = 0; c < centers->k; c += RUN_CENTERS) {
        in_floats = in_floats && estimate_as(true, rows, first, count, centers, c, estimates);
        if (!in_floats && !estimate_as(false, rows, first, count, centers, c, estimates))
            return KX_BAD_VALUE;
    }
    return KX_OK;
}
