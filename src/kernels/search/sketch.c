#include "search/sketch.h"

enum { SKETCH_BLOCK = 256 };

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
    }
    *scale = screen->scale;
    if (rows->columns) return KX_OK;
    sketch_job job = {rows, screen};
    status = kx_run((kx_loop){&job, ceil_div(rows->n, SKETCH_BLOCK), (double)rows->n * rows->d,
                              sizeof(scorer), start_sketching, sketch_block});
    screen->encoded = !status;
    return status;
}
