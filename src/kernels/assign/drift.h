/* Keeps a block's bounds true as the centers move. Each bound moves by the drift, and by enough
 * to cover its own rounding. */
#pragma once

#include "assign/contest.h"

/* Forgets the bounds, and lists all rows. */
static void clear_bounds(const contest *c, int64_t n_groups, uint16_t *list)
{
    int64_t count = c->count, padded = round_up(count, LANES);
    for (int64_t r = 0; r < padded; r += LANES) f_store(c->upper + r, f_all(UNBOUNDED));
    for (int64_t g = 0; c->lower_stride && g < n_groups; g++)
        memset(c->lower + g * c->lower_stride, 0, padded * sizeof(float));
    for (int64_t r = 0; r < count; r++) list[r] = (uint16_t)r;
}

static void raise_upper_bounds(const contest *c, const float *drifts)
{
    const int32_t *labels = c->labels;
    float *upper = c->upper;
    for (int64_t r = 0, count = c->count; r < count; r += LANES) {
        vf own = {0};
        FOR_UNROLLED (int lane = 0; lane < LANES; lane++) own[lane] = drifts[labels[r + lane]];
        f_store(upper + r, f_fma(f_load(upper + r), f_all(1 + 0x1p-22f), own));
    }
}

/* Lowers one group's bounds, lists the rows for which they do not rule it out, and counts them. */
static int64_t lower_and_list(const contest *c, float *lower, float drift, uint16_t *list)
{
    const float *upper = c->upper;
    int64_t count = c->count;
    uint16_t *end = list;
    for (int64_t r = 0; r < count; r += LANES) {
        __builtin_prefetch(lower + c->lower_stride + r); /* the next group's */
        vf bound = f_fma(f_load(lower + r), f_all(1 - 0x1p-22f), f_all(-drift));
        f_store(lower + r, bound);
        end = append_lanes(end, lane_bits(bound <= f_load(upper + r)), r);
    }
    while (end > list && end[-1] >= count) end--;
    return end - list;
}
