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

/* A center's nonzero values in a block of columns, but for those that are kept. Most are zero. */
INLINE row_view take_rest(const narrow_job *job, int64_t c, int64_t first, int64_t *next,
                          int64_t size, double *buffer)
{
    int64_t length = lesser(NARROW_BLOCK, job->centers->d - first), words = length * size / 4;
    _Alignas(CACHE_LINE) int32_t block[2 * NARROW_BLOCK + LANES], *end = block;
    memcpy(block, row_address(job->centers, c) + first * size, length * size);
    i_store(block + words, (vi){0});
    for (; *next < job->count && job->kept[*next] < first + length; ++*next)
        memset((char *)block + (job->kept[*next] - first) * size, 0, size);
    for (int64_t w = 0; w < words; w += LANES) {
        vi values = i_load(block + w);
        end = append_words(end, values,
                           lane_bits(size == 4 ? (vf)values != 0 : (vi)((vd)values != 0)));
    }
    int64_t count = (end - block) * 4 / size;
    for (int64_t j = 0; j < count; j++)
        buffer[j] = size == 4 ? ((float *)block)[j] : ((double *)block)[j];
    return (row_view){buffer, NULL, count};
}

static kx_status narrow_center(void *shared, void *worker, int64_t c)
{
    const narrow_job *job = shared;
    double *narrowed = job->narrowed + c * (job->count + KX_REST_COLUMNS), buffer[NARROW_BLOCK];
    double_double rest = {0, 0};
    for (int64_t first = 0, next = 0, done = 0; first < job->centers->d; first += NARROW_BLOCK) {
        row_view others = job->centers->dtype == KX_FLOAT32
                              ? take_rest(job, c, first, &next, 4, buffer)
                              : take_rest(job, c, first, &next, 8, buffer);
        for (double value; done < next; done++)
            narrowed[done] = *read_part(job->centers, c, job->kept[done], 1, &value);
        double_double part = dd_sq_norm(others.values, others.count);
        bool is_small = part.high <= KX_MAX_VALUE * KX_MAX_VALUE;
        if (!is_small && !is_usable(others)) return KX_BAD_VALUE;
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
    CHECK(is_plain(centers, KX_FLOAT32) || is_plain(centers, KX_FLOAT64), centers->dtype);
    CHECK_EACH(j, count, kept[j] > (j ? kept[j - 1] : -1) && kept[j] < centers->d, kept[j]);
    narrow_job job = {centers, kept, count, narrowed};
    return kx_run(
        (kx_loop){&job, centers->n, (double)centers->n * centers->d, .run = narrow_center});
}
