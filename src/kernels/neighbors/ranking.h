/* Keeps the nearest of the centers that it is offered, and sorts them. */
#pragma once

#include "base/exact.h"

/* Up to this many are sorted by counting, which has no branches to mispredict. */
enum { MAX_COUNTED = 512, MIN_RANKING_ROOM = 32 };

typedef struct {
    double sq_dist;
    int32_t center;
} ranked_center;

typedef struct {
    int64_t wanted, count, capacity;
    double cutoff; /* as many as are wanted have come that are no farther */
    double *sq_dists;
    int32_t *centers;
    ranked_center *sorted;
} ranking;

INLINE ranking open_ranking(int64_t wanted, kx_arena *arena)
{
    int64_t capacity = 2 * wanted + MIN_RANKING_ROOM;
    return (ranking){wanted,
                     .capacity = capacity,
                     .cutoff = INFINITY,
                     .sq_dists = TAKE(arena, double, capacity + DOUBLE_LANES),
                     .centers = TAKE(arena, int32_t, capacity),
                     .sorted = TAKE(arena, ranked_center, capacity)};
}

static int by_distance(const void *left, const void *right)
{
    const ranked_center *a = left, *b = right;
    if (a->sq_dist != b->sq_dist) return a->sq_dist < b->sq_dist ? -1 : 1;
    return a->center - b->center;
}

/* Each goes after all that are nearer, and is then moved to its place among the equal ones. */
static void sort_by_counting(const ranking *r)
{
    const double *sq_dists = r->sq_dists;
    int64_t count = r->count;
    uint16_t equals[MAX_COUNTED];
    memset(equals, 0, count * sizeof *equals);
    d_store(r->sq_dists + count, d_all(INFINITY));
    for (int64_t i = 0; i < count; i += DOUBLE_LANES) {
        vl ranks = {0};
        vd own = d_load(sq_dists + i);
        for (int64_t j = 0; j < count; j++) ranks -= sq_dists[j] < own;
        for (int64_t lane = 0; lane < lesser(DOUBLE_LANES, count - i); lane++) {
            ranked_center *first = r->sorted + ranks[lane], *place = first + equals[ranks[lane]]++;
            for (; place > first && place[-1].center > r->centers[i + lane]; place--)
                *place = place[-1];
            *place = (ranked_center){own[lane], r->centers[i + lane]};
        }
    }
}

static void sort_ranking(const ranking *r)
{
    CHECK(r->count >= r->wanted, r->count, r->wanted);
    if (r->count <= MAX_COUNTED) {
        sort_by_counting(r);
        return;
    }
    for (int64_t i = 0; i < r->count; i++)
        r->sorted[i] = (ranked_center){r->sq_dists[i], r->centers[i]};
    qsort(r->sorted, r->count, sizeof *r->sorted, by_distance);
}

INLINE void offer(ranking *r, int32_t center, double sq_dist)
{
    r->sq_dists[r->count] = sq_dist;
    r->centers[r->count] = center;
    r->count += sq_dist <= r->cutoff;
    if (r->count < r->capacity) return;
    sort_ranking(r);
    for (r->count = 0; r->count < r->wanted; r->count++) {
        r->cutoff = r->sq_dists[r->count] = r->sorted[r->count].sq_dist;
        r->centers[r->count] = r->sorted[r->count].center;
    }
}
