/* What silhouettes need beyond `transform`: distances between sparse rows, and sums by cluster
 * that use each distance for both of its rows. */
#include "base/exact.h"

enum { PAIRING_BLOCK = 16 };

typedef struct {
    const kx_rows *rows, *band, *transposed;
    double *sq_norms, *dists;
} pairing_job;

static double stored_sq_norm(row_view row) { return dd_sq_norm(row.values, row.count).high; }

static double merged_sq_dist(row_view a, row_view b)
{
    double total = 0;
    for (int64_t i = 0, j = 0; i < a.count || j < b.count;) {
        int32_t column;
        double gap = next_gap(a, b, &i, &j, &column);
        total += gap * gap;
    }
    return total;
}

/* With m terms, |x|^2 + |y|^2 - 2 x.y errs by under (m + 8) 2^-52 (|x|^2 + |y|^2). Where that
 * may pass 2^-27 of the result, it is taken again from the differences. */
static kx_status pair_block(void *shared, void *worker, int64_t block)
{
    const pairing_job job = *(pairing_job *)shared;
    int64_t width = job.band->n, end = lesser(job.rows->n, (block + 1) * PAIRING_BLOCK);
    for (int64_t i = block * PAIRING_BLOCK; i < end; i++) {
        row_view row = read_row(job.rows, i, NULL);
        double *restrict out = memset(job.dists + i * width, 0, width * sizeof(double));
        for (int64_t j = 0; j < row.count; j++) {
            row_view column = read_row(job.transposed, row.columns[j], NULL);
            for (int64_t m = 0; m < column.count; m++)
                out[column.columns[m]] += row.values[j] * column.values[m];
        }
        double sq_norm = stored_sq_norm(row), tolerance = (double)(row.count + 8) * 0x1p-25;
        for (int64_t b = 0; b < width; b++) {
            double sq_norms = sq_norm + job.sq_norms[b], sq = sq_norms - 2 * out[b];
            out[b] = copysign(sqrt(fabs(sq)), sq - tolerance * sq_norms);
        }
        for (int64_t b = 0; b < width; b++)
            if (signbit(out[b])) out[b] = sqrt(merged_sq_dist(row, read_row(job.band, b, NULL)));
    }
    return KX_OK;
}

kx_status pair_sparse(const kx_rows *rows, const kx_rows *band, const kx_rows *transposed,
                      double *dists)
{
    START_KERNEL(rows, arena);
    CHECK(band->d == rows->d && transposed->n == rows->d, rows->d, band->d, transposed->n);
    pairing_job job = {rows, band, transposed, TAKE(&arena, double, band->n), dists};
    if (arena.failed) return KX_NO_MEMORY;
    for (int64_t b = 0; b < band->n; b++) job.sq_norms[b] = stored_sq_norm(read_row(band, b, NULL));
    return kx_run((kx_loop){&job, ceil_div(rows->n, PAIRING_BLOCK), 4.0 * rows->n * band->n,
                            .run = pair_block});
}

/* Row i has now met all of cluster c. */
INLINE void finish_cluster(const kx_tallies *t, int64_t i, int32_t c)
{
    double mean = t->running[i] / (double)(t->starts[c + 1] - t->starts[c]);
    if (c == t->labels[i])
        t->own[i] = t->running[i];
    else if (mean < t->nearest[i])
        t->nearest[i] = mean;
    t->running[i] = 0;
}

/* Every row meets the others in order: earlier bands as one of a tile's rows, and all the rest
 * while it is in the band. So one running sum a row is enough. */
kx_status tally_tile(const kx_rows *tile, int64_t first_row, int64_t band_start,
                     const kx_tallies *t)
{
    START_KERNEL(tile, arena);
    CHECK(first_row >= band_start, first_row, band_start);
    int64_t width = tile->d, band_end = band_start + width;
    double *buffer = TAKE(&arena, double, width), *band_sums = t->running + band_start;
    if (arena.failed) return KX_NO_MEMORY;
    for (int64_t i = first_row; i < first_row + tile->n; i++) {
        const double *dists = read_values(tile, (i - first_row) * width, width, buffer);
        for (int64_t b = 0; b < width; b++) band_sums[b] += dists[b];
        if (i + 1 == t->starts[t->labels[i] + 1])
            for (int64_t j = band_start; j < band_end; j++) finish_cluster(t, j, t->labels[i]);

        for (int64_t j = band_start, end; i >= band_end && j < band_end; j = end) {
            int32_t c = t->labels[j];
            end = lesser(t->starts[c + 1], band_end);
            t->running[i] += chained_sum(dists + (j - band_start), NULL, end - j);
            if (end == t->starts[c + 1]) finish_cluster(t, i, c);
        }
    }
    return KX_OK;
}
