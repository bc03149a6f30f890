/* Sorts the entries of each sparse row by column, as text vectorizers do not. An entry's place is
 * the count of lower columns: for rows of a few hundred entries, vectors find that quickest. */
#include "base/rows.h"

enum { SORT_BLOCK = 64 };

typedef struct {
    const kx_rows *rows;
    int32_t *columns;
    char *values;
} sorting_job;

/* False if a column comes twice. */
INLINE bool sort_row(const sorting_job *job, int64_t start, int64_t count, int64_t size)
{
    const int32_t *columns = job->rows->columns + start;
    const char *values = (const char *)job->rows->values + start * size;
    int64_t total = 0, end = job->rows->starts[job->rows->n];
    for (int64_t first = 0; first < count; first += LANES) {
        vi own = {0}, places = {0};
        if (start + first + LANES <= end)
            own = i_load(columns + first);
        else
            memcpy(&own, columns + first, lesser(LANES, count - first) * sizeof *columns);
        for (int64_t j = 0; j < count; j++) places -= own > columns[j];
        for (int64_t lane = 0; lane < lesser(LANES, count - first); lane++) {
            job->columns[start + places[lane]] = own[lane];
            memcpy(job->values + (start + places[lane]) * size, values + (first + lane) * size,
                   size);
            total += places[lane];
        }
    }
    return 2 * total == count * (count - 1);
}

static kx_status sort_block(void *shared, void *worker, int64_t block)
{
    const sorting_job job = *(sorting_job *)shared;
    bool is_sorted = true;
    for (int64_t i = block * SORT_BLOCK; i < lesser(job.rows->n, (block + 1) * SORT_BLOCK); i++) {
        int64_t start = row_start(job.rows, i), count = row_length(job.rows, i);
        is_sorted &= job.rows->dtype == KX_FLOAT32 ? sort_row(&job, start, count, sizeof(float))
                                                   : sort_row(&job, start, count, sizeof(double));
    }
    return is_sorted ? KX_OK : KX_BAD_VALUE;
}

kx_status sort_entries(const kx_rows *rows, int32_t *columns, void *values)
{
    USE_DEFAULT_ENVIRONMENT;
    CHECK(rows->columns && !rows->picks && rows->dtype <= KX_FLOAT32, rows->dtype);
    sorting_job job = {rows, columns, values};
    return kx_run((kx_loop){&job, ceil_div(rows->n, SORT_BLOCK), 10.0 * rows->starts[rows->n],
                            .run = sort_block});
}
