#include "search/sketch.h"

enum { SKETCH_BLOCK = 256, SCALED_ROWS = 64 };

typedef struct {
    const kx_rows *rows;
    const kx_screen *screen;
} sketch_job;

static void start_sketching(void *shared, void *worker, kx_arena *arena)
{
    const sketch_job *job = shared;
    *(scorer *)worker = open_scorer(job->rows, job->screen, arena);
}

static kx_status sketch_block(void *shared, void *scorer, int64_t block)
{
    int64_t first = block * SKETCH_BLOCK, n = ((sketch_job *)shared)->rows->n;
    return start_block(scorer, first, lesser(SKETCH_BLOCK, n - first));
}

/* Sparse rows can be centered in the columns that all of them store. The last row stands for the
 * bulk, since far ones come first. The origin starts as zeros, and serves to count. */
static void center_full_columns(const kx_rows *rows, double *origin)
{
    int64_t last = rows->n - 1, n_full = 1;
    for (int64_t i = 0; n_full && i <= last; i++) {
        const int32_t *columns = rows->columns + row_start(rows, i);
        n_full = 0;
        for (int64_t j = 0; j < row_length(rows, i); j++) n_full += origin[columns[j]]++ == i;
    }
    for (int64_t j = 0; j < rows->d; j++) origin[j] = origin[j] == rows->n;
    double value;
    for (int64_t at = row_start(rows, last), j = 0; j < row_length(rows, last); j++)
        origin[rows->columns[at + j]] *= *read_values(rows, at + j, 1, &value);
}

/* Gives the values of the last rows a size near 1, once they are centered. */
static void rescale_sparse(const kx_rows *rows, kx_screen *screen)
{
    double largest = 0, value;
    for (int64_t i = greater(0, rows->n - SCALED_ROWS); i < rows->n; i++)
        for (int64_t at = row_start(rows, i), end = at + row_length(rows, i); at < end; at++) {
            double gap = *read_values(rows, at, 1, &value) - screen->origin[rows->columns[at]];
            if (fabs(gap) > largest) largest = fabs(gap); /* fmax crashes GCC 12 for AArch64 */
        }
    if (largest > 0) screen->scale = ldexp(1, (int)greater(-430, lesser(430, -ilogb(largest))));
}

kx_status sketch(const kx_rows *rows, kx_precision precision, bool spherical, kx_state *state,
                 double *scale)
{
    USE_DEFAULT_ENVIRONMENT;
    check_rows(rows);
    CHECK(precision <= KX_FLOATS, precision);
    kx_status status = open_screen(state, rows, precision, true);
    if (status) return status;
    kx_screen *screen = screen_of(state);
    screen->is_portable = true;
    if (spherical) { /* unit rows stay as they are, so that centers can get unit length */
        memset(screen->origin, 0, rows->d * sizeof *screen->origin);
        screen->scale = 1;
    } else if (rows->columns) {
        center_full_columns(rows, screen->origin);
        rescale_sparse(rows, screen);
    }
    *scale = screen->scale;
    if (rows->columns) return KX_OK;
    sketch_job job = {rows, screen};
    status = kx_run((kx_loop){&job, ceil_div(rows->n, SKETCH_BLOCK), (double)rows->n * rows->d,
                              sizeof(scorer), start_sketching, sketch_block});
    screen->encoded = !status;
    return status;
}
