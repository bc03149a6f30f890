/* Cluster sums that do not depend on the order of their terms.
 *
 * Each term is split over a sequence of power-of-two grids (Demmel and Nguyen 2013). The grids
 * leave room for n terms, so every addition is exact. A row can then leave a cluster without a
 * trace, and threads, file blocks and machines can add in any order. */
#pragma once

#include "base/exact.h"

/* One column's limbs. They lie KX_STRIP apart, from `at` on. */
typedef struct {
    int64_t at, n_limbs;
    const double *splitters;
} ladder;

INLINE ladder ladder_of(const kx_grid *grid, uint64_t column)
{
    int64_t strip = column / KX_STRIP, place = column % KX_STRIP;
    if (grid->n_limbs)
        return (ladder){strip * grid->n_limbs * KX_STRIP + place, grid->n_limbs, grid->splitters};
    int64_t first = grid->starts[strip];
    return (ladder){first * KX_STRIP + place, grid->starts[strip + 1] - first,
                    grid->splitters + first};
}

/* Limb l's part of a term, from which the coarser limbs have taken theirs. */
INLINE double limb_part(ladder limbs, int64_t l, double term)
{
    return l == limbs.n_limbs - 1 ? term : (term + limbs.splitters[l]) - limbs.splitters[l];
}

typedef struct {
    kx_sums sums; /* without limbs if there are none: writers then do nothing */
    int64_t d;
    bool are_copied; /* for each thread, or else shared under a lock for each cluster */
    _Atomic bool *locks;
} shared_sums;

/* One thread's access to the sums. */
typedef struct {
    const shared_sums *shared;
    double *private_limbs; /* NULL if the shared ones are written directly */
    bool *touched;
    double *terms;
} sums_writer;

/* A row's change of cluster; -1 stands for none. */
typedef struct {
    int32_t row, from, to;
} row_move;

enum { MAX_COPIED_BYTES = 1 << 20 };

/* `sums` may be NULL. */
INLINE shared_sums share_sums(const kx_sums *sums, const kx_rows *rows, kx_arena *arena)
{
    if (!sums) return (shared_sums){0};
    CHECK(ladder_of(&sums->grid, rows->d).at < sums->size, sums->size, rows->d);
    int64_t bytes = sums->k * sums->size * (int64_t)sizeof(double);
    int64_t room = greater(2 * MAX_COPIED_BYTES, rows->n * (int64_t)mean_row_length(rows) / 2);
    bool are_copied = bytes <= MAX_COPIED_BYTES && bytes * kx_thread_count() <= room;
    return (shared_sums){*sums, rows->d, are_copied, TAKE_ZEROS(arena, _Atomic bool, sums->k)};
}

sums_writer open_sums(const shared_sums *shared, kx_arena *arena) PER_ISA(open_sums);
void close_sums(const sums_writer *writer) PER_ISA(close_sums);

/* Rows count from `first`, and each must change its cluster. */
void move_rows(const sums_writer *writer, const kx_rows *rows, int64_t first, const row_move *moves,
               int64_t count) PER_ISA(move_rows);
