/* Cluster sums that do not depend on the order of their terms.
 *
 * Each term is split over a ladder of power-of-two grids (Demmel and Nguyen 2013). The grids
 * leave room for n terms, so every addition is exact. A row can then leave a cluster without a
 * trace, and threads, file blocks and machines can add in any order. */
#pragma once

#include "base/exact.h"

#include <stdatomic.h>

/* Larger sums are not copied for each thread, but shared under a lock for each cluster. */
enum { MOST_PRIVATE_BYTES = 1 << 20 };

typedef struct {
    kx_sums sums;
    _Atomic bool *locks;
} shared_sums;

/* One thread's way to the sums. */
typedef struct {
    const shared_sums *shared;
    double *private_limbs; /* NULL if the shared ones are written directly */
    bool *touched;
    double *terms;
} sums_writer;

static shared_sums share_sums(const kx_sums *sums, kx_arena *arena)
{
    return (shared_sums){*sums, TAKE_ZEROS(arena, _Atomic bool, sums->k)};
}

static sums_writer open_sums(const shared_sums *shared, kx_arena *arena)
{
    const kx_sums *sums = &shared->sums;
    int64_t size = sums->k * sums->n_limbs * sums->width;
    bool is_small = size * (int64_t)sizeof(double) <= MOST_PRIVATE_BYTES;
    return (sums_writer){shared, is_small ? TAKE(arena, double, size) : NULL,
                         TAKE_ZEROS(arena, bool, sums->k), TAKE_ZEROS(arena, double, sums->width)};
}

INLINE double *lock_cluster(const shared_sums *shared, int64_t c)
{
    while (atomic_exchange_explicit(&shared->locks[c], true, memory_order_acquire))
        while (atomic_load_explicit(&shared->locks[c], memory_order_relaxed)) {
        }
    return shared->sums.limbs + c * shared->sums.n_limbs * shared->sums.width;
}

INLINE void unlock_cluster(const shared_sums *shared, int64_t c)
{
    atomic_store_explicit(&shared->locks[c], false, memory_order_release);
}

static void close_sums(const sums_writer *writer)
{
    const kx_sums *sums = &writer->shared->sums;
    int64_t size = sums->n_limbs * sums->width;
    for (int64_t c = 0; c < sums->k; c++) {
        if (!writer->touched[c]) continue;
        double *limbs = lock_cluster(writer->shared, c);
        for (int64_t j = 0; j < size; j++) limbs[j] += writer->private_limbs[c * size + j];
        unlock_cluster(writer->shared, c);
    }
}

INLINE void add_term(const kx_sums *sums, double *limb, double term)
{
    for (int64_t l = 0; l < sums->n_limbs - 1; l++, limb += sums->width) {
        double part = (term + sums->splitters[l]) - sums->splitters[l];
        *limb += part;
        term -= part;
        if (l > 0 && term == 0) return;
    }
    *limb += term;
}

INLINE void add_terms(const kx_sums *sums, double *limb, vd terms)
{
    for (int64_t l = 0; l < sums->n_limbs - 1; l++, limb += sums->width) {
        vd part = (terms + sums->splitters[l]) - sums->splitters[l];
        d_store(limb, d_load(limb) + part);
        terms -= part;
        /* Only a term far below the largest goes past the second limb. */
        if (l > 0 && !lane_bits((vi)(terms != 0))) return;
    }
    d_store(limb, d_load(limb) + terms);
}

/* Rounding to nearest even is symmetric, so a negated weight takes away just what was added. */
INLINE void add_row(const sums_writer *writer, int64_t c, row_view row, int64_t d, double weight)
{
    const kx_sums sums = writer->shared->sums;
    int64_t size = sums.n_limbs * sums.width, j = 0;
    double *limbs;
    if (writer->private_limbs) {
        limbs = writer->private_limbs + c * size;
        if (!writer->touched[c]) memset(limbs, 0, size * sizeof(double));
        writer->touched[c] = true;
    } else {
        limbs = lock_cluster(writer->shared, c);
    }
    if (row.columns) {
        for (; j < row.count; j++) add_term(&sums, limbs + row.columns[j], weight * row.values[j]);
        add_term(&sums, limbs + d, weight * sums.unit);
    } else {
        for (; j + DOUBLE_LANES <= d; j += DOUBLE_LANES)
            add_terms(&sums, limbs + j, weight * d_load(row.values + j));
        vd tail = {0}; /* the last values, and the unit */
        FOR_UNROLLED (int lane = 0; lane < DOUBLE_LANES; lane++)
            tail[lane] = j + lane < d ? row.values[j + lane] : j + lane == d ? sums.unit : 0;
        add_terms(&sums, limbs + j, weight * tail);
    }
    if (!writer->private_limbs) unlock_cluster(writer->shared, c);
}

/* Moves the listed rows of the block that starts at row `first`. Labels count from there too. */
static void move_rows(const sums_writer *writer, const kx_rows *source, int64_t first,
                      const uint16_t *list, int64_t count, const int32_t *from, const int32_t *to)
{
    const kx_rows rows = *source;
    for (int64_t m = 0; m < count; m++) {
        prefetch_row(&rows, first + list[ahead_of(m, count, &rows)]);
        int64_t r = list[m];
        double weight = row_weight(&rows, first + r);
        if (weight == 0) continue;
        row_view row = read_row(&rows, first + r, writer->terms);
        if (from[r] >= 0) add_row(writer, from[r], row, rows.d, -weight);
        if (to[r] >= 0) add_row(writer, to[r], row, rows.d, weight);
    }
}

enum { MOVE_BLOCK = 256 };

typedef struct {
    const kx_rows *rows;
    const int32_t *from, *to;
    shared_sums sums;
} move_job;

static void start_moving(void *job, void *writer, kx_arena *arena)
{
    *(sums_writer *)writer = open_sums(&((move_job *)job)->sums, arena);
}

static kx_status move_block(void *shared, void *writer, int64_t block)
{
    const move_job *job = shared;
    int64_t first = block * MOVE_BLOCK, count = 0;
    uint16_t list[MOVE_BLOCK];
    for (int64_t r = 0; r < lesser(MOVE_BLOCK, job->rows->n - first); r++)
        if (job->from[first + r] != job->to[first + r]) list[count++] = (uint16_t)r;
    move_rows(writer, job->rows, first, list, count, job->from + first, job->to + first);
    return KX_OK;
}

static void finish_moving(void *job, void *writer) { close_sums(writer); }

static kx_status move(const kx_rows *rows, const int32_t *from, const int32_t *to,
                      const kx_sums *sums)
{
    kx_arena arena = {0};
    move_job job = {rows, from, to, share_sums(sums, &arena)};
    kx_loop loop = {&job,
                    ceil_div(rows->n, MOVE_BLOCK),
                    rows->n * exact_cycles(rows),
                    sizeof(sums_writer),
                    start_moving,
                    move_block,
                    finish_moving};
    kx_status status = arena.failed ? KX_NO_MEMORY : kx_run(loop);
    kx_release(&arena);
    return status;
}
