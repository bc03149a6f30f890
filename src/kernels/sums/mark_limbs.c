/* Which limbs of a long ladder each strip of columns needs. */
#include "plan/cost.h"
#include "sums/sums.h"

enum { MARK_BLOCK = 256 };

typedef struct {
    const kx_rows *rows;
    const kx_grid *grid;
    bool *is_used;
} marking_job;

INLINE void mark_term(const marking_job *job, int64_t column, double term)
{
    ladder limbs = ladder_of(job->grid, column);
    bool *is_used = job->is_used + column / KX_STRIP * limbs.n_limbs;
    for (int64_t l = 0; term != 0; l++) {
        double part = limb_part(limbs, l, term);
        if (part != 0 && !__atomic_load_n(&is_used[l], __ATOMIC_RELAXED))
            __atomic_store_n(&is_used[l], true, __ATOMIC_RELAXED);
        term -= part;
    }
}

static kx_status mark_block(void *shared, void *buffer, int64_t block)
{
    const marking_job job = *(marking_job *)shared;
    for (int64_t i = block * MARK_BLOCK; i < lesser(job.rows->n, (block + 1) * MARK_BLOCK); i++) {
        double weight = row_weight(job.rows, i);
        row_view row = read_row(job.rows, i, buffer);
        for (int64_t j = 0; j < row.count; j++)
            mark_term(&job, row.columns ? row.columns[j] : j, weight * row.values[j]);
        mark_term(&job, job.rows->d, weight * job.grid->unit);
    }
    return KX_OK;
}

kx_status mark_limbs(const kx_rows *rows, const kx_grid *grid, bool *is_used)
{
    USE_DEFAULT_ENVIRONMENT;
    check_rows(rows);
    CHECK(grid->n_limbs > 0, grid->n_limbs);
    marking_job job = {rows, grid, is_used};
    return kx_run((kx_loop){&job, ceil_div(rows->n, MARK_BLOCK), 10.0 * rows->n * exact_cycles(rows),
                            rows->d * sizeof(double), .run = mark_block});
}
