/* Means from labels. The sums round, in the order of the rows. */
#include "search/members.h"
#include "search/sketch.h"

typedef struct {
    sketch_view sketch;
    const kx_partition *partition;
    member_lists members;
} recenter_job;

static kx_status recenter_block(void *shared, void *worker, int64_t block)
{
    const recenter_job job = *(recenter_job *)shared;
    const kx_partition *p = job.partition;
    int64_t d = job.sketch.rows.d, step = clusters_per_task(p->k);
    double *sum = worker;
    for (int64_t c = block * step; c < lesser(p->k, (block + 1) * step); c++) {
        double weight = 0;
        memset(sum, 0, d * sizeof *sum);
        for (int64_t m = job.members.starts[c]; m < job.members.starts[c + 1]; m++) {
            int64_t i = job.members.rows[m];
            prefetch_record(&job.sketch, job.members.rows[m + MEMBERS_AHEAD]);
            double w = row_weight(&job.sketch.rows, i);
            add_to_doubles(
                sum,
                read_sketched(&job.sketch, i, (float *)(sum + padded_columns(&job.sketch.rows))),
                w);
            weight += w;
        }
        p->weights[c] = weight;
        set_mean(p, c, sum, d);
    }
    return KX_OK;
}

kx_status recenter(const kx_rows *rows, const kx_partition *partition)
{
    START_KERNEL(rows, arena);
    int64_t k = partition->k;
    recenter_job job = {view_sketch(rows, partition), partition,
                        open_members(partition->n, k, &arena)};
    if (arena.failed) return KX_NO_MEMORY;
    kx_status status = list_members(job.members, partition->labels, partition->n);
    if (status) return status;
    double cycles = partition->n * (20 + mean_row_length(rows) / 2) + (double)k * rows->d;
    return kx_run((kx_loop){&job, ceil_div(k, clusters_per_task(k)), cycles,
                            2 * padded_columns(rows) * sizeof(double), .run = recenter_block});
}
