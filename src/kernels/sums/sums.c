#include "plan/cost.h"
#include "sums/sums.h"

#include <stdatomic.h>

enum { SPINS_BEFORE_YIELDING = 1 << 14 }; /* the holder may be waiting for a core */

sums_writer open_sums(const shared_sums *shared, kx_arena *arena)
{
    const kx_sums *sums = &shared->sums;
    if (!sums->limbs) return (sums_writer){shared};
    return (sums_writer){shared,
                         shared->are_copied ? TAKE(arena, double, (sums->k * sums->size)) : NULL,
                         TAKE_ZEROS(arena, bool, sums->k), TAKE(arena, double, shared->d)};
}

INLINE double *lock_cluster(const shared_sums *shared, int64_t c)
{
    while (atomic_exchange_explicit(&shared->locks[c], true, memory_order_acquire))
        for (unsigned spins = 1; atomic_load_explicit(&shared->locks[c], memory_order_relaxed);
             spins++)
            if (spins % SPINS_BEFORE_YIELDING == 0) kx_yield();
    return shared->sums.limbs + c * shared->sums.size;
}

INLINE void unlock_cluster(const shared_sums *shared, int64_t c)
{
    atomic_store_explicit(&shared->locks[c], false, memory_order_release);
}

void close_sums(const sums_writer *writer)
{
    const kx_sums *sums = &writer->shared->sums;
    int64_t size = sums->size;
    for (int64_t c = 0; c < sums->k; c++) {
        if (!writer->touched[c]) continue;
        double *limbs = lock_cluster(writer->shared, c);
        for (int64_t j = 0; j < size; j++) limbs[j] += writer->private_limbs[c * size + j];
        unlock_cluster(writer->shared, c);
    }
}

/* The limbs that a row leaves and those that it joins. Either may be NULL. */
typedef struct {
    double *from, *to;
} limb_pair;

INLINE double *open_cluster(const sums_writer *writer, int64_t c, int64_t size)
{
    if (c < 0) return NULL;
    if (!writer->private_limbs) return lock_cluster(writer->shared, c);
    double *limbs = writer->private_limbs + c * size;
    if (!writer->touched[c]) memset(limbs, 0, size * sizeof(double));
    writer->touched[c] = true;
    return limbs;
}

INLINE void move_term(const kx_grid *grid, limb_pair pair, int64_t column, double term)
{
    ladder limbs = ladder_of(grid, column);
    for (int64_t l = 0; l < limbs.n_limbs && (l < 2 || term != 0); l++, limbs.at += KX_STRIP) {
        double part = limb_part(limbs, l, term);
        if (pair.from) pair.from[limbs.at] -= part;
        if (pair.to) pair.to[limbs.at] += part;
        term -= part;
    }
}

INLINE void move_part(limb_pair pair, int64_t at, vd part)
{
    if (pair.from) d_store(pair.from + at, d_load(pair.from + at) - part);
    if (pair.to) d_store(pair.to + at, d_load(pair.to + at) + part);
}

INLINE void move_terms(const kx_grid *grid, limb_pair pair, int64_t column, vd terms, bool is_float)
{
    /* Past the second limb, only floats far below the largest leave a part; doubles often do. */
    int64_t sure_limbs = is_float ? 2 : 3;
    ladder limbs = ladder_of(grid, column);
    for (int64_t l = 1; l < limbs.n_limbs; l++, limbs.at += KX_STRIP) {
        vd part = (terms + limbs.splitters[l - 1]) - limbs.splitters[l - 1];
        move_part(pair, limbs.at, part);
        terms -= part;
        if (l >= sure_limbs && !lane_bits((vi)(terms != 0))) return;
    }
    move_part(pair, limbs.at, terms);
}

/* The row at `ahead` is prefetched at the same pace. */
INLINE void move_dense(const kx_grid *grid, limb_pair pair, const void *row, bool is_float,
                       int64_t d, double weight, const char *ahead, int64_t ahead_bytes)
{
    const float *floats = row;
    const double *doubles = row;
    int64_t j = 0;
    for (; j + DOUBLE_LANES <= d; j += DOUBLE_LANES) {
        __builtin_prefetch(ahead + j * ahead_bytes);
        vd values = is_float ? load_widened(floats + j) : d_load(doubles + j);
        move_terms(grid, pair, j, weight * values, is_float);
    }
    __builtin_prefetch(ahead + j * ahead_bytes);
    __builtin_prefetch(ahead + d * ahead_bytes - 1);
    vl lanes = {0}, tail = {0}; /* the last values, and the unit */
    FOR_UNROLLED (int lane = 0; lane < DOUBLE_LANES; lane++) lanes[lane] = lane;
    FOR_UNROLLED (int lane = 0; lane < DOUBLE_LANES - 1; lane++)
        if (j + lane < d)
            tail |= (lanes == lane) & (vl)d_all(is_float ? floats[j + lane] : doubles[j + lane]);
    tail |= (lanes == d % DOUBLE_LANES) & (vl)d_all(grid->unit);
    move_terms(grid, pair, j, weight * (vd)tail, is_float);
}

INLINE void move_row(const kx_grid *grid, limb_pair pair, const kx_rows *rows, int64_t i,
                     int64_t ahead, double *buffer)
{
    double weight = row_weight(rows, i);
    const char *next = row_address(rows, ahead);
    if (is_plain(rows, KX_FLOAT32)) {
        move_dense(grid, pair, row_address(rows, i), true, rows->d, weight, next, sizeof(float));
        return;
    }
    row_view row = read_row(rows, i, buffer);
    if (!row.columns) {
        move_dense(grid, pair, row.values, false, rows->d, weight, next, value_bytes(rows));
        return;
    }
    for (int64_t j = 0; j < row.count; j++)
        move_term(grid, pair, row.columns[j], weight * row.values[j]);
    move_term(grid, pair, rows->d, weight * grid->unit);
}

INLINE void move_with_limbs(const sums_writer *shared, int64_t n_limbs, const kx_rows *source,
                            int64_t first, const row_move *moves, int64_t count)
{
    const sums_writer writer = *shared;
    const kx_rows rows = *source;
    kx_grid grid = writer.shared->sums.grid;
    grid.n_limbs = n_limbs;
    int64_t size = writer.shared->sums.size;
    for (int64_t m = 0; m < ahead_of(0, count, &rows); m++)
        prefetch_row(&rows, first + moves[m].row);
    for (int64_t m = 0; m < count; m++) {
        row_move move = moves[m];
        if (row_weight(&rows, first + move.row) == 0) continue;
        /* Locks are taken in rising order, so that no two threads wait for each other. */
        int64_t low = lesser(move.from, move.to), high = greater(move.from, move.to);
        double *low_limbs = open_cluster(&writer, low, size);
        double *limbs[] = {low_limbs, open_cluster(&writer, high, size)};
        limb_pair pair = {limbs[move.from > move.to], limbs[move.from < move.to]};
        move_row(&grid, pair, &rows, first + move.row, first + moves[ahead_of(m, count, &rows)].row,
                 writer.terms);
        if (writer.private_limbs) continue;
        if (low >= 0) unlock_cluster(writer.shared, low);
        unlock_cluster(writer.shared, high);
    }
}

void move_rows(const sums_writer *writer, const kx_rows *rows, int64_t first, const row_move *moves,
               int64_t count)
{
    CHECK_EACH(m, count, moves[m].from != moves[m].to, moves[m].to);
    if (!writer->shared->sums.limbs) return;
    int64_t n_limbs = writer->shared->sums.grid.n_limbs;
    if (n_limbs == 1) move_with_limbs(writer, 1, rows, first, moves, count);
    if (n_limbs == 2) move_with_limbs(writer, 2, rows, first, moves, count);
    if (n_limbs == 3) move_with_limbs(writer, 3, rows, first, moves, count);
    if (n_limbs == 0 || n_limbs > 3) move_with_limbs(writer, n_limbs, rows, first, moves, count);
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
    row_move moves[MOVE_BLOCK];
    for (int32_t r = 0; r < lesser(MOVE_BLOCK, job->rows->n - first); r++) {
        moves[count] = (row_move){r, job->from[first + r], job->to[first + r]};
        count += moves[count].from != moves[count].to;
    }
    move_rows(writer, job->rows, first, moves, count);
    return KX_OK;
}

static void finish_moving(void *job, void *writer) { close_sums(writer); }

kx_status move(const kx_rows *rows, const int32_t *from, const int32_t *to, const kx_sums *sums)
{
    START_KERNEL(rows, arena);
    CHECK_INDICES(from, rows->n, -1, sums->k);
    CHECK_INDICES(to, rows->n, -1, sums->k);
    move_job job = {rows, from, to, share_sums(sums, rows, &arena)};
    if (arena.failed) return KX_NO_MEMORY;
    return kx_run((kx_loop){&job, ceil_div(rows->n, MOVE_BLOCK), rows->n * exact_cycles(rows),
                            sizeof(sums_writer), start_moving, move_block, finish_moving});
}
