/* Keeps the best of the centers that it is offered, and sorts them. A center's key is its squared
 * distance or, with prices, its net cost. */
#pragma once

#include "base/exact.h"

/* Up to this many are sorted by counting, which has no branches to mispredict. */
enum { MAX_COUNTED = 512, MIN_RANKING_ROOM = 32 };

typedef struct {
    double key;
    int32_t center;
} ranked_center;

typedef struct {
    int64_t wanted, count, capacity;
    double cutoff; /* as many as are wanted have come that are no farther */
    double *keys;
    int32_t *centers;
    ranked_center *sorted;
    const double *prices;
    double weight, *costs; /* [k] of those that were offered */
} ranking;

INLINE ranking open_ranking(int64_t wanted, kx_arena *arena)
{
    int64_t capacity = 2 * wanted + MIN_RANKING_ROOM;
    return (ranking){wanted,
                     .capacity = capacity,
                     .cutoff = INFINITY,
                     .keys = TAKE(arena, double, capacity + DOUBLE_LANES),
                     .centers = TAKE(arena, int32_t, capacity),
                     .sorted = TAKE(arena, ranked_center, capacity)};
}

static int by_key(const void *left, const void *right)
{
    const ranked_center *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return a->center - b->center;
}

/* Each goes after all that are nearer, and is then moved to its place among the equal ones. */
static void sort_by_counting(const ranking *r)
{
    const double *keys = r->keys;
    int64_t count = r->count;
    uint16_t equals[MAX_COUNTED];
    memset(equals, 0, count * sizeof *equals);
    d_store(r->keys + count, d_all(INFINITY));
    for (int64_t i = 0; i < count; i += DOUBLE_LANES) {
        vl ranks = {0};
        vd own = d_load(keys + i);
        for (int64_t j = 0; j < count; j++) ranks -= keys[j] < own;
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
        r->sorted[i] = (ranked_center){r->keys[i], r->centers[i]};
    qsort(r->sorted, r->count, sizeof *r->sorted, by_key);
}

INLINE void offer(ranking *r, int32_t center, double sq_dist)
{
    double key = r->prices ? (r->costs[center] = r->weight * sq_dist) - r->prices[center] : sq_dist;
    r->keys[r->count] = key;
    r->centers[r->count] = center;
    r->count += key <= r->cutoff;
    if (r->count < r->capacity) return;
    sort_ranking(r);
    for (r->count = 0; r->count < r->wanted; r->count++) {
        r->cutoff = r->keys[r->count] = r->sorted[r->count].key;
        r->centers[r->count] = r->sorted[r->count].center;
    }
}
