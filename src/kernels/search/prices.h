/* What it costs to move a row, for each unit of its weight w (Hartigan 1975).
 *
 * A center comes to meet a row that joins it, and draws back from one that leaves. At a squared
 * distance s from the mean of a cluster of weight W, joining adds s / (1 + w / W) to the inertia,
 * and leaving saves s / (1 - w / W). So a move can pay even though the row's own center is the
 * nearest. Unit centers give way a little less, with the length of the cluster's sum for W.
 *
 * A boldness above 1 multiplies how far the centers give way. Rows then also make moves that lose a
 * little, which shakes a partition out of shallow optima. */
#pragma once

#include "base/vectors.h"

/* Boldness multiplies no more than this, or the clusters of a few outliers would be swamped. */
#define MAX_BOLD_SHARE (1 / 48.0f)
/* A move must gain this share of what leaving saves, so that rounding starts no cycle. */
#define MIN_MOVE_GAIN 0x1p-20
/* A row must leave this share of a mean's weight behind, or the rest would drown in rounding. */
#define MIN_REST 0x1p-20

typedef struct {
    const double *masses; /* [k] each W */
    bool spherical;
    float boldness;
} price_list;

/* What stands for w / W. A row that leaves has a negative weight. */
INLINE double true_share(price_list p, int32_t c, double w, double sq)
{
    double share = w / p.masses[c];
    if (!p.spherical) return share;
    return (share - 1 + sqrt(fabs((1 + share) * (1 + share) - share * sq))) / 2;
}

INLINE double bonus(price_list p, double share)
{
    return 1 + (p.boldness - 1) * (share < MAX_BOLD_SHARE ? share : MAX_BOLD_SHARE);
}

INLINE double joining_cost(price_list p, int32_t c, double w, double sq)
{
    if (!(w < 0x1p100 * p.masses[c])) return 0;
    double share = true_share(p, c, w, sq);
    return sq / (share + bonus(p, share));
}

INLINE double leaving_saving(price_list p, int32_t c, double w, double sq)
{
    double share = -true_share(p, c, -w, sq);
    return 1 - share > MIN_REST ? sq * bonus(p, share) / (1 - share) * (1 - MIN_MOVE_GAIN) : 0;
}

/* The same for a vector of rows, given their shares to first order. */
INLINE vf bonuses(price_list p, vf shares)
{
    return 1 + (p.boldness - 1) * f_min(shares, f_all(MAX_BOLD_SHARE));
}

INLINE vf joining_factors(price_list p, vf shares) { return 1 / (shares + bonuses(p, shares)); }
