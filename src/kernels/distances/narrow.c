/* Wide centers, cut down to the columns that some sparse rows use. In all other columns, a center
 * adds the same to its distance from each of these rows: its squares there. Two more columns have
 * that sum of squares, to twice the precision of a double, and so no distance changes. */
#include "base/exact.h"

enum { NARROW_BLOCK = 1024 };

typedef struct {
    const kx_rows *centers;
    const int64_t *kept;
    int64_t count;
    double *narrowed;
} narrow_job;

static kx_status narrow_center(void *shared, void *worker, int64_t c)
{
    const narrow_job *job = shared;
    int64_t d = job->centers->d, start = row_start(job->centers, c), next = 0;
    double *narrowed = job->narrowed + c * (job->count + KX_REST_COLUMNS), block[NARROW_BLOCK];
    double_double rest = {0, 0};
    for (int64_t first = 0; first < d; first += NARROW_BLOCK) {
        int64_t length = lesser(NARROW_BLOCK, d - first);
        const double *values = read_values(job->centers, start + first, length, block);
        if (values != block) memcpy(block, values, length * sizeof *block);
        for (; next < job->count && job->kept[next] < first + length; next++) {
            narrowed[next] = block[job->kept[next] - first];
            block[job->kept[next] - first] = 0;
        }
        double_double part = dd_sq_norm(block, length);
        bool is_small = part.high <= KX_MAX_VALUE * KX_MAX_VALUE;
        if (!is_small && !is_usable((row_view){block, NULL, length})) return KX_BAD_VALUE;
        rest.low += part.low;
        rest = dd_add(rest, part.high);
    }
    if (!is_usable((row_view){narrowed, NULL, job->count})) return KX_BAD_VALUE;

    /* The first falls just short, so that a square is left for the second. */
    double most = sqrt(rest.high + rest.low) * (1 - 0x1p-50);
    rest = dd_add(rest, -(most * most));
    narrowed[job->count] = most;
    narrowed[job->count + 1] = rest.high + rest.low > 0 ? sqrt(rest.high + rest.low) : 0;
    return KX_OK;
}

kx_status narrow(const kx_rows *centers, const int64_t *kept, int64_t count, double *narrowed)
{
    USE_DEFAULT_ENVIRONMENT;
    check_rows(centers);
    CHECK_EACH(j, count, kept[j] > (j ? kept[j - 1] : -1) && kept[j] < centers->d, kept[j]);
    narrow_job job = {centers, kept, count, narrowed};
    return kx_run(
        (kx_loop){&job, centers->n, (double)centers->n * centers->d, .run = narrow_center});
}
