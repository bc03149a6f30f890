/* How far the centers have moved since each of the last few passes.
 *
 * A center that wanders ends nearer its start than its steps add up to (Newling and Fleuret 2016).
 * So a lower bound carries, in its lowest bits, the stamp of the pass that set it, and loosens by
 * the change in its group's largest displacement since then. That change may be negative. Stamps
 * go round: a bound whose stamp comes up again counts as new, which it may, since it holds. */
#pragma once

#include "base/exact.h"
#include "screen/bounds.h"

/* Covers a stamp, and the rounding of a bound's update. */
#define STAMP_SLACK 0x1p-18f

INLINE vf stamped(vf bound, vi stamp) { return (vf)(((vi)bound & -LANES) | (stamp & (LANES - 1))); }

INLINE vf loosened(vf bound, vf drifts)
{
    vf drift = f_lookup(drifts, (vi)bound);
    return stamped(f_fma(bound, f_all(1 - STAMP_SLACK), -drift), (vi)bound);
}

typedef struct {
    float step;          /* since the last pass, rounded up */
    float now[LANES];    /* since each stamp, rounded up */
    float before[LANES]; /* the same at the last pass, rounded down */
} displacement;

INLINE int64_t stamp_count(const kx_assignment *state)
{
    return state->trail ? lesser(state->trail_length, LANES) : 1;
}

INLINE int32_t stamp_of(const kx_assignment *state, int64_t passes_ago)
{
    return (int32_t)((state->passes - passes_ago) % stamp_count(state));
}

static float float_norm(const float *values, int64_t d)
{
    vf sums = {0};
    double total = 0;
    int64_t j = 0;
    for (; j + LANES <= d; j += LANES) sums = f_fma(f_load(values + j), f_load(values + j), sums);
    for (; j < d; j++) total += values[j] * values[j];
    return (float)sqrt(total + f_total(sums));
}

/* Adds center c's last step to its trail. */
static displacement follow_center(const kx_assignment *state, const double *centers, int64_t c,
                                  int64_t d, double scale)
{
    const double *center = centers + c * d, *previous = state->previous + c * d;
    displacement moved = {rounded_up(sqrt(dense_sq_dist(center, previous, d)) * scale)};
    for (int stamp = 0; stamp < LANES; stamp++) moved.now[stamp] = moved.step;
    if (stamp_count(state) == 1) return moved;

    /* The slack of each pass also covers what that pass adds to the trail's rounding errors. */
    float slack = 2 * STAMP_SLACK + (float)d * 0x1p-24f;
    float *trail = state->trail + c * state->trail_length * d,
          *step = trail + stamp_of(state, 1) * d;
    for (int64_t j = 0; j < d; j++)
        step[j] = moved.step < UNBOUNDED ? (float)((center[j] - previous[j]) * scale) : 0;
    for (int64_t ago = 2; ago <= lesser(stamp_count(state), state->passes); ago++) {
        int32_t stamp = stamp_of(state, ago);
        float *way = trail + stamp * d;
        moved.before[stamp] = float_norm(way, d) * (1 - slack) - FLOOR;
        for (int64_t j = 0; j < d; j++) way[j] += step[j];
        if (moved.step < UNBOUNDED) moved.now[stamp] = float_norm(way, d) * (1 + slack) + FLOOR;
    }
    return moved;
}

/* For each stamp, by how much a bound on these centers must loosen. */
static vf group_drifts(const displacement *all, const int32_t *centers, int64_t count)
{
    vf now = {0}, before = {0};
    for (int64_t c = 0; c < count; c++) {
        now = f_max(now, f_load(all[centers[c]].now));
        before = f_max(before, f_load(all[centers[c]].before));
    }
    return now - before;
}
