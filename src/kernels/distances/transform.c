/* All distances from rows to centers, within 1e-5 for floats and 1e-8 for doubles.
 *
 * Floats take direct differences, which never cancel, summed in short runs. Doubles take
 * |x|^2 + |c|^2 - 2 x.c: about the mean of the centers if the rows are dense, and without the
 * dominant columns if they are sparse. A result that may have cancelled, overflowed or underflowed
 * is redone with the exact distance. Wide rows take direct differences in either type. */
#include "screen/dominant.h"
#include "screen/wide.h"

enum { STRIP_ROWS = 6, FLOAT_STRIP_ROWS = 4, STRIP_VECTORS = 2, SPARSE_STRIP_VECTORS = 8 };
/* Runs of 64 floats, and 128 of those at most, err by under 196 * 2^-24 in the square. */
enum { FLOAT_RUN = 64 };
_Static_assert(KX_WIDE_COLUMNS <= 128 * FLOAT_RUN, "the error bound of floats");
enum { TRANSFORM_BYTES = 1 << 16 };

typedef struct {
    const kx_rows *rows;
    center_set centers;
    bool as_float, in_floats;  /* the type of the result, and of the arithmetic */
    int64_t width, block_rows; /* centers in a panel; rows in a task */
    void *panels;              /* [panels][d][width] */
    double *origin, *sq_norms;
    dominant_columns dominant;
    double *dominant_values; /* [dominant.count][k, padded to panels] */
    void *dists;
} transform_job;

typedef struct {
    double *buffer, *sq_norms;
    void *block; /* [block_rows][d], as the kernel reads them; for wide rows, their estimates */
} transform_worker;

static void start_transform(void *shared, void *state, kx_arena *arena)
{
    const transform_job *job = shared;
    int64_t d = job->rows->d, rows = job->block_rows;
    int64_t width = is_wide(job->rows) ? job->centers.k : job->rows->columns ? 0 : d;
    *(transform_worker *)state =
        (transform_worker){TAKE(arena, double, d), TAKE_ZEROS(arena, double, rows),
                           TAKE_ZEROS(arena, double, (rows * width))};
}

static kx_status pack_panel(void *shared, void *worker, int64_t panel)
{
    const transform_job *job = shared;
    int64_t d = job->rows->d, width = job->width, first = panel * width;
    const double *centers[SPARSE_STRIP_VECTORS * DOUBLE_LANES];
    for (int64_t c = 0; c < width; c++) { /* the last center fills the last panel */
        centers[c] = job->centers.values + lesser(first + c, job->centers.k - 1) * d;
        if (!job->in_floats) job->sq_norms[first + c] = dense_sq_dist(centers[c], job->origin, d);
    }
    for (int64_t j = 0, at = first * d; j < d; j++)
        for (int64_t c = 0; c < width; c++, at++)
            if (job->in_floats)
                ((float *)job->panels)[at] = (float)centers[c][j];
            else
                ((double *)job->panels)[at] = centers[c][j] - job->origin[j];
    for (int64_t c = 0; job->dominant.count && c < width; c++) {
        double values[MAX_DOMINANT + 1];
        job->sq_norms[first + c] =
            split_dominant(&job->dominant, (row_view){centers[c], NULL, d}, values);
        for (int place = 0; place < job->dominant.count; place++) {
            job->dominant_values[place * round_up(job->centers.k, width) + first + c] =
                values[place];
            ((double *)job->panels)[first * d + job->dominant.columns[place] * width + c] = 0;
        }
    }
    return KX_OK;
}

static void store_dist(const transform_job *job, int64_t at, double dist)
{
    if (job->as_float)
        ((float *)job->dists)[at] = (float)dist;
    else
        ((double *)job->dists)[at] = dist;
}

static void redo_exactly(const transform_job *job, int64_t i, int64_t first, unsigned lanes,
                         double *buffer)
{
    row_view row = read_row(job->rows, i, buffer);
    FOR_EACH_LANE (lane, lanes & first_lanes(job->centers.k - first))
        store_dist(job, i * job->centers.k + first + lane,
                   sqrt(sq_dist(row, &job->centers, first + lane)));
}

INLINE void store_floats(const transform_job *job, int64_t i, int64_t first, vf sq, double *buffer)
{
    int64_t k = job->centers.k;
    float *out = (float *)job->dists + i * k + first;
    vf dists = f_sqrt(sq);
    if (first + LANES <= k)
        f_store(out, dists);
    else
        for (int64_t c = 0; c < k - first; c++) out[c] = dists[c];
    unsigned doubtful = lane_bits((sq < 0x1p-90f) | (sq > 0x1p126f));
    if (doubtful) redo_exactly(job, i, first, doubtful, buffer);
}

/* With m terms the product errs by under (m + 8) 2^-53 (|x|^2 + |c|^2), which must stay under
 * 2^-27 of the result. `apart` is what the other columns add to that. */
INLINE void store_doubles(const transform_job *job, int64_t i, int64_t first, vd dots,
                          double row_sq_norm, vd apart, int64_t terms, double *buffer)
{
    int64_t k = job->centers.k, at = i * k + first;
    vd sq_norms = row_sq_norm + d_load(job->sq_norms + first), sq = (sq_norms - 2 * dots) + apart;
    vd dists = d_sqrt(d_abs(sq));
    if (!job->as_float && first + DOUBLE_LANES <= k)
        d_store((double *)job->dists + at, dists);
    else
        for (int64_t c = 0; c < lesser(DOUBLE_LANES, k - first); c++)
            store_dist(job, at + c, dists[c]);
    unsigned halves = lane_bits((vi)(sq <= sq_norms * ((double)(terms + 8) * 0x1p-25))),
             doubtful = 0;
    if (!halves) return;
    for (int lane = 0; lane < DOUBLE_LANES; lane++) doubtful |= (halves >> 2 * lane & 1) << lane;
    redo_exactly(job, i, first, doubtful, buffer);
}

#define FOR_EACH_CELL(r, rows, v)                                                                  \
    FOR_UNROLLED (int r = 0; r < rows; r++)                                                        \
        FOR_UNROLLED (int v = 0; v < vectors; v++)

INLINE void float_strip(const transform_job *job, const transform_worker *w, int vectors,
                        int64_t first_row, int64_t r0, int64_t count, int64_t first)
{
    int64_t d = job->rows->d;
    const float *x = (float *)w->block + r0 * d, *panel = (float *)job->panels + first * d;
    vf totals[FLOAT_STRIP_ROWS][STRIP_VECTORS] = {0};
    for (int64_t start = 0; start < d; start += FLOAT_RUN) {
        vf sums[FLOAT_STRIP_ROWS][STRIP_VECTORS] = {0};
        for (int64_t j = start; j < lesser(d, start + FLOAT_RUN); j++)
            FOR_EACH_CELL (r, FLOAT_STRIP_ROWS, v) {
                vf gap = f_all(x[r * d + j]) - f_load(panel + (j * vectors + v) * LANES);
                sums[r][v] = f_fma(gap, gap, sums[r][v]);
            }
        FOR_EACH_CELL (r, FLOAT_STRIP_ROWS, v) totals[r][v] += sums[r][v];
    }
    FOR_EACH_CELL (r, FLOAT_STRIP_ROWS, v)
        if (r0 + r < count)
            store_floats(job, first_row + r0 + r, first + v * LANES, totals[r][v], w->buffer);
}

INLINE void double_strip(const transform_job *job, const transform_worker *w, int vectors,
                         int64_t first_row, int64_t r0, int64_t count, int64_t first)
{
    int64_t d = job->rows->d;
    const double *x = (double *)w->block + r0 * d, *panel = (double *)job->panels + first * d;
    vd dots[STRIP_ROWS][STRIP_VECTORS] = {0};
    for (int64_t j = 0; j < d; j++)
        FOR_EACH_CELL (r, STRIP_ROWS, v)
            dots[r][v] = d_fma(d_all(x[r * d + j]),
                               d_load(panel + (j * vectors + v) * DOUBLE_LANES), dots[r][v]);
    FOR_EACH_CELL (r, STRIP_ROWS, v)
        if (r0 + r < count)
            store_doubles(job, first_row + r0 + r, first + v * DOUBLE_LANES, dots[r][v],
                          w->sq_norms[r0 + r], (vd){0}, d, w->buffer);
}

static kx_status transform_dense(void *shared, void *state, int64_t block)
{
    const transform_job job = *(transform_job *)shared;
    const transform_worker w = *(transform_worker *)state;
    const kx_rows rows = *job.rows;
    int64_t d = rows.d, first_row = block * job.block_rows,
            count = lesser(job.block_rows, rows.n - first_row);

    if (job.in_floats) {
        const float *values = (const float *)rows.values + first_row * d;
        int32_t bad = 0;
        for (int64_t j = 0; j < count * d; j++)
            bad |= !(fabsf(((float *)w.block)[j] = values[j]) < INFINITY);
        if (bad) return KX_BAD_VALUE;
    } else {
        double *centered = w.block;
        const double *values = read_rows(&rows, first_row, count, centered);
        if (!is_usable((row_view){values, NULL, count * d})) return KX_BAD_VALUE;
        for (int64_t r = 0; r < count; r++) {
            w.sq_norms[r] = dense_sq_dist(values + r * d, job.origin, d);
            for (int64_t j = 0; j < d; j++) centered[r * d + j] = values[r * d + j] - job.origin[j];
        }
    }
    for (int64_t first = 0; first < job.centers.k; first += job.width) {
        for (int64_t r = 0; job.in_floats && r < count; r += FLOAT_STRIP_ROWS)
            if (job.width == LANES)
                float_strip(&job, &w, 1, first_row, r, count, first);
            else
                float_strip(&job, &w, STRIP_VECTORS, first_row, r, count, first);
        for (int64_t r = 0; !job.in_floats && r < count; r += STRIP_ROWS)
            double_strip(&job, &w, STRIP_VECTORS, first_row, r, count, first);
    }
    return KX_OK;
}

INLINE void sparse_strip(const transform_job *job, int vectors, int64_t i, row_view row,
                         int64_t first, double *buffer)
{
    const double *panel = (double *)job->panels + first * job->rows->d;
    vd dots[SPARSE_STRIP_VECTORS] = {0};
    double sq_norm = 0, own[MAX_DOMINANT + 1];
    for (int64_t j = 0; j < row.count; j++) {
        const double *column = panel + (int64_t)row.columns[j] * vectors * DOUBLE_LANES;
        sq_norm += row.values[j] * row.values[j];
        FOR_UNROLLED (int v = 0; v < vectors; v++)
            dots[v] = d_fma(d_all(row.values[j]), d_load(column + v * DOUBLE_LANES), dots[v]);
    }
    if (job->dominant.count) sq_norm = split_dominant(&job->dominant, row, own);
    /* A center's norm has d terms, in eight chains unless it is split. */
    int64_t terms = row.count + job->rows->d / (job->dominant.count ? 1 : CHAINS) + CHAINS;
    int64_t padded_k = round_up(job->centers.k, vectors * DOUBLE_LANES);
    FOR_UNROLLED (int v = 0; v < vectors; v++, first += DOUBLE_LANES) {
        if (first >= job->centers.k) break;
        vd apart = {0};
        for (int place = 0; place < job->dominant.count; place++) {
            vd gap = own[place] - d_load(job->dominant_values + place * padded_k + first);
            apart += gap * gap;
        }
        store_doubles(job, i, first, dots[v], sq_norm, apart, terms, buffer);
    }
}

/* The rows of a block take turns at one panel, which so stays in the cache. */
static kx_status transform_sparse(void *shared, void *state, int64_t block)
{
    const transform_job job = *(transform_job *)shared;
    const transform_worker *w = state;
    int64_t end = lesser(job.rows->n, (block + 1) * job.block_rows);
    for (int64_t first = 0; first < job.centers.k; first += job.width)
        for (int64_t i = block * job.block_rows; i < end; i++) {
            row_view row = read_row(job.rows, i, w->buffer);
            if (!first && !is_usable(row)) return KX_BAD_VALUE;
            FOR_UNROLLED (int vectors = 2; vectors <= SPARSE_STRIP_VECTORS; vectors++)
                if (job.width == vectors * DOUBLE_LANES)
                    sparse_strip(&job, vectors, i, row, first, w->buffer);
        }
    return KX_OK;
}

static kx_status transform_wide(void *shared, void *worker, int64_t tile)
{
    const transform_job *job = shared;
    int64_t first = tile * WIDE_TILE_ROWS, k = job->centers.k;
    int64_t count = lesser(WIDE_TILE_ROWS, job->rows->n - first);
    double *estimates = ((transform_worker *)worker)->block;
    if (estimate_wide(job->rows, first, count, &job->centers, estimates)) return KX_BAD_VALUE;
    for (int64_t at = 0; at < count * k; at++)
        if (estimates[at] < 0x1p-90)
            redo_exactly(job, first + at / k, at % k, 1, ((transform_worker *)worker)->buffer);
        else
            store_dist(job, first * k + at, sqrt(estimates[at]));
    return KX_OK;
}

/* Sparse rows get as few panels as can be, and those as narrow. */
static int64_t panel_width(const transform_job *job, int64_t k)
{
    if (job->in_floats) return k <= LANES ? LANES : STRIP_VECTORS * LANES;
    if (!job->rows->columns) return STRIP_VECTORS * DOUBLE_LANES;
    int64_t panels = ceil_div(k, SPARSE_STRIP_VECTORS * DOUBLE_LANES);
    return greater(2, ceil_div(k, panels * DOUBLE_LANES)) * DOUBLE_LANES;
}

kx_status transform(const kx_rows *rows, const double *centers, int64_t k, bool as_float,
                    void *dists)
{
    START_KERNEL(rows, arena);
    transform_job job = {rows, .as_float = as_float, .block_rows = WIDE_TILE_ROWS, .dists = dists};
    kx_status status = open_centers(&job.centers, centers, k, rows, &arena);
    if (!status && as_float && is_wide(rows) && takes_floats(rows))
        status = copy_as_floats(&job.centers, TAKE(&arena, float, (k * rows->d)));
    if (status) return status;
    double cycles = (double)rows->n * (k + 8) * (2 + mean_row_length(rows) / 8);
    if (is_wide(rows))
        return kx_run((kx_loop){&job, ceil_div(rows->n, WIDE_TILE_ROWS), cycles,
                                sizeof(transform_worker), start_transform, .run = transform_wide});

    job.in_floats = as_float && is_plain(rows, KX_FLOAT32) && !rows->picks;
    job.width = panel_width(&job, k);
    int64_t fitting = greater(48, TRANSFORM_BYTES / (8 * ((int64_t)mean_row_length(rows) + k)));
    job.block_rows = round_up(lesser(fitting, rows->n), STRIP_ROWS * 2);

    int64_t d = rows->d, panels = ceil_div(k, job.width), size = job.in_floats ? 4 : 8;
    job.panels = kx_take(&arena, panels * job.width * d * size, false);
    job.origin = TAKE_ZEROS(&arena, double, d);
    job.sq_norms = TAKE(&arena, double, (panels * job.width));
    if (rows->columns) job.dominant = find_dominant(rows, &arena);
    job.dominant_values = TAKE(&arena, double, (job.dominant.count * panels * job.width));
    if (arena.failed) return KX_NO_MEMORY;

    for (int64_t c = 0; !rows->columns && !job.in_floats && c < k; c++)
        for (int64_t j = 0; j < d; j++) job.origin[j] += centers[c * d + j] * (1.0 / k);
    status = kx_run((kx_loop){&job, panels, 2.0 * k * d, .run = pack_panel});
    if (status) return status;
    return kx_run((kx_loop){&job, ceil_div(rows->n, job.block_rows), cycles,
                            sizeof(transform_worker), start_transform,
                            .run = rows->columns ? transform_sparse : transform_dense});
}
