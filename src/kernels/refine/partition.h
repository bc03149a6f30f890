/* Clusters whose means follow each single row that moves (Hartigan 1975).
 *
 * search/prices.h says why a move can pay. A swap must also know what it gained in all, so each
 * cluster here keeps its scatter, and the price of a move is the change in that.
 *
 * These running figures round, in a fixed order. They only propose a partition: the caller
 * evaluates it by exact sums and distances. */
#pragma once

#include "base/exact.h"

/* A move must gain this share of what leaving saves, so that rounding starts no cycle. */
#define MIN_GAIN 0x1p-30

typedef struct {
    double weight, scatter;
} cluster;

typedef struct {
    int64_t k, d;
    bool spherical;
    cluster *clusters;
    double *means; /* [k][d] */
} partition;

INLINE partition open_partition(int64_t k, int64_t d, bool spherical, kx_arena *arena)
{
    return (partition){k, d, spherical, TAKE_ZEROS(arena, cluster, k),
                       TAKE_ZEROS(arena, double, (k * d))};
}

/* A cluster's share of the inertia. Unit rows have a mean of length sqrt(1 - scatter / weight),
 * and their center is that mean scaled to length 1. */
INLINE double cluster_cost(const partition *p, double weight, double scatter)
{
    if (!p->spherical) return scatter;
    return weight > 0 ? 2 * scatter / (1 + sqrt(fabs(1 - scatter / weight))) : 0;
}

/* How the inertia changes if weight w joins cluster c from `sq` away; -w leaves it. */
INLINE double cost_change(const partition *p, int64_t c, double w, double sq)
{
    cluster old = p->clusters[c];
    double growth = sq * (w * (old.weight / (old.weight + w)));
    if (!p->spherical) return growth;
    return cluster_cost(p, old.weight + w, old.scatter + growth) -
           cluster_cost(p, old.weight, old.scatter);
}

typedef struct {
    double cost, sq;
    int32_t cluster;
} destination;

/* Cluster c, `sq` away, if weight w joins it for less than the best so far. */
INLINE destination cheaper(const partition *p, destination best, int32_t c, double w, double sq)
{
    double cost = cost_change(p, c, w, sq);
    return cost < best.cost ? (destination){cost, sq, c} : best;
}

/* What a row's new cluster must cost less than. No row may take all of its cluster's weight. */
INLINE double saving(const partition *p, int64_t c, double w, double sq)
{
    if (!(w < p->clusters[c].weight * (1 - MIN_GAIN))) return 0;
    return cost_change(p, c, -w, sq) * (MIN_GAIN - 1);
}

/* The row joins cluster c with weight w, from `sq` away; -w leaves it. */
INLINE void add_member(const partition *p, int64_t c, const double *row, double w, double sq)
{
    cluster *own = &p->clusters[c];
    double *mean = p->means + c * p->d, weight = own->weight + w, share = w / weight;
    own->scatter += sq * (share * own->weight);
    own->weight = weight;
    for (int64_t j = 0; j < p->d; j++) mean[j] += share * (row[j] - mean[j]);
}
