/* Single-row moves that spread from the clusters that changed, and can be taken back.
 *
 * A changed cluster waits in a queue for a visit, in which it trades rows with its neighbors.
 * The triangle inequality spares the other clusters and the inner rows, so the cost of a repair
 * hardly depends on the size of the rest. For dense rows only. */
#pragma once

#include "refine/partition.h"

enum { NO_ROW = -1 };

typedef struct {
    double sq; /* to its cluster's mean, as of the last visit */
    int32_t label, next, previous;
} row_link;

typedef struct {
    int32_t first, size;
    double sq_radius, kept_sq_radius;
    bool queued, touched;
} member_list;

typedef struct {
    int32_t cluster;
    double safe_sq; /* rows with a smaller squared distance to their own mean stay there */
} neighbor;

typedef struct {
    const kx_rows *rows;
    const double *values; /* the rows as doubles */
    partition now, kept;
    row_link *links, *kept_links;
    member_list *members;
    double *sq_gaps;
    int32_t *queue, *touched;
    int64_t head, n_queued, n_touched;
    neighbor *neighbors;
    double work; /* distances taken */
} repair;

static repair open_repair(const kx_rows *rows, int64_t k, bool spherical, kx_arena *arena)
{
    int64_t n = rows->n, d = rows->d;
    return (repair){rows,
                    .now = open_partition(k, d, spherical, arena),
                    .kept = open_partition(k, d, spherical, arena),
                    .links = TAKE(arena, row_link, n),
                    .kept_links = TAKE(arena, row_link, n),
                    .members = TAKE(arena, member_list, k),

                    .sq_gaps = TAKE(arena, double, k),
                    .queue = TAKE(arena, int32_t, k),
                    .touched = TAKE(arena, int32_t, k),
                    .neighbors = TAKE(arena, neighbor, k)};
}

/* The head of a for loop, whose body may move row i to another cluster. */
#define EACH_ROW(i, r, c)                                                                          \
    int32_t i = (r)->members[c].first, next_;                                                      \
    i != NO_ROW && (next_ = (r)->links[i].next, 1);                                                \
    i = next_

INLINE double sq_between(const repair *r, int64_t i, int64_t c, int64_t d)
{
    return dense_sq_dist(r->values + i * d, r->now.means + c * d, d);
}

INLINE void link_row(repair *r, int32_t i, int32_t c)
{
    member_list *to = &r->members[c];
    r->links[i] = (row_link){r->links[i].sq, c, to->first, NO_ROW};
    if (to->first != NO_ROW) r->links[to->first].previous = i;
    to->first = i;
    to->size++;
}

INLINE void unlink_row(repair *r, int32_t i)
{
    row_link link = r->links[i];
    member_list *from = &r->members[link.label];
    *(link.previous == NO_ROW ? &from->first : &r->links[link.previous].next) = link.next;
    if (link.next != NO_ROW) r->links[link.next].previous = link.previous;
    from->size--;
}

INLINE void mark_changed(repair *r, int32_t c)
{
    member_list *own = &r->members[c];
    if (!own->queued) r->queue[(r->head + r->n_queued++) % r->now.k] = c;
    if (!own->touched) r->touched[r->n_touched++] = c;
    own->queued = own->touched = true;
}

/* An unlinked row joins a cluster. */
static void join_cluster(repair *r, int32_t i, int32_t c)
{
    r->links[i].sq = sq_between(r, i, c, r->now.d);
    add_member(&r->now, c, r->values + i * r->now.d, row_weight(r->rows, i), r->links[i].sq);
    link_row(r, i, c);
    mark_changed(r, c);
}

static void transfer(repair *r, int32_t i, int32_t to)
{
    int32_t from = r->links[i].label;
    add_member(&r->now, from, r->values + i * r->now.d, -row_weight(r->rows, i),
               sq_between(r, i, from, r->now.d));
    unlink_row(r, i);
    mark_changed(r, from);
    join_cluster(r, i, to);
}

/* A row that is s from its mean is at least gap - sqrt(s) from the other. If moves weigh the two
 * squared distances in the ratio q, it stays while gap^2 >= 2 (1 + q) s. Sizes stand in for
 * weights here. */
INLINE double safe_sq_dist(double sq_gap, double from_size, double to_size)
{
    double staying = (from_size - 1) * to_size, going = from_size * (to_size + 1);
    return sq_gap * (staying / (2 * (staying + going)));
}

INLINE void move_rows_out(repair *r, int32_t own, int64_t n_neighbors, int64_t d)
{
    const partition *p = &r->now;
    int64_t work = 0;
    for (EACH_ROW(i, r, own)) {
        double last_sq = r->links[i].sq, w = row_weight(r->rows, i);
        if (!(r->neighbors[0].safe_sq < last_sq)) continue;
        destination best = {saving(p, own, w, sq_between(r, i, own, d)), 0, own};
        for (int64_t j = 0; j < n_neighbors && r->neighbors[j].safe_sq < last_sq; j++, work++) {
            int32_t c = r->neighbors[j].cluster;
            best = cheaper(p, best, c, w, sq_between(r, i, c, d));
        }
        if (best.cluster != own) transfer(r, i, best.cluster);
    }
    r->work += (double)work;
}

INLINE void move_rows_in(repair *r, int32_t own, int32_t from, double safe_sq, int64_t d)
{
    const partition *p = &r->now;
    r->work += r->members[from].size;
    for (EACH_ROW(i, r, from)) {
        if (!(safe_sq < r->links[i].sq)) continue;
        double w = row_weight(r->rows, i), cost = cost_change(p, own, w, sq_between(r, i, own, d));
        if (cost < saving(p, from, w, r->links[i].sq) &&
            cost < saving(p, from, w, sq_between(r, i, from, d)))
            transfer(r, i, own);
    }
}

INLINE void find_gaps(repair *r, int32_t own, int64_t d)
{
    const double *means = r->now.means;
    for (int64_t c = 0; c < r->now.k; c++)
        r->sq_gaps[c] = dense_sq_dist(means + own * d, means + c * d, d);
    r->work += (double)r->now.k;
}

INLINE void visit_with(repair *r, int32_t own, int64_t d)
{
    member_list *members = r->members;
    double scatter = 0, sq_radius = 0;
    for (EACH_ROW(i, r, own)) {
        double sq = r->links[i].sq = sq_between(r, i, own, d);
        scatter += row_weight(r->rows, i) * sq;
        sq_radius = sq > sq_radius ? sq : sq_radius;
    }
    r->now.clusters[own].scatter = scatter;
    members[own].sq_radius = sq_radius;
    r->work += 2 * members[own].size;
    find_gaps(r, own, d);

    int64_t count = 0;
    for (int32_t c = 0; c < r->now.k; c++) {
        if (r->sq_gaps[c] > 10 * sq_radius || c == own) continue; /* q is at most 4 */
        neighbor new = {c, safe_sq_dist(r->sq_gaps[c], members[own].size, members[c].size)};
        if (!(new.safe_sq < sq_radius)) continue;
        int64_t place = count++;
        for (; place && r->neighbors[place - 1].safe_sq > new.safe_sq; place--)
            r->neighbors[place] = r->neighbors[place - 1];
        r->neighbors[place] = new;
    }
    if (count) move_rows_out(r, own, count, d);

    /* A queued cluster will offer its rows by itself. */
    for (int32_t c = 0; c < r->now.k; c++) {
        if (r->sq_gaps[c] > 10 * members[c].sq_radius || c == own || members[c].queued) continue;
        double limit = safe_sq_dist(r->sq_gaps[c], members[c].size, members[own].size);
        if (limit < members[c].sq_radius) move_rows_in(r, own, c, limit, d);
    }
}

/* Visits each of the clusters that are now in the queue. */
static void repair_once(repair *r)
{
    for (int64_t count = r->n_queued; count--;) {
        int32_t own = r->queue[r->head];
        r->head = (r->head + 1) % r->now.k;
        r->n_queued--;
        r->members[own].queued = false;
        if (r->now.d == 2)
            visit_with(r, own, 2);
        else
            visit_with(r, own, r->now.d);
    }
}

static double touched_cost(const repair *r, const partition *p)
{
    double cost = 0;
    for (int64_t t = 0; t < r->n_touched; t++) {
        cluster c = p->clusters[r->touched[t]];
        cost += cluster_cost(p, c.weight, c.scatter);
    }
    return cost;
}

static void copy_cluster(const partition *to, const partition *from, int64_t c)
{
    to->clusters[c] = from->clusters[c];
    memcpy(to->means + c * to->d, from->means + c * to->d, to->d * sizeof(double));
}

/* Keeps all changes since the last call, or takes them back. */
static void commit_or_undo(repair *r, bool keep)
{
    for (int64_t t = 0; t < r->n_touched; t++) {
        int32_t c = r->touched[t];
        member_list *own = &r->members[c];
        own->queued = own->touched = false;
        if (keep) {
            copy_cluster(&r->kept, &r->now, c);
            own->kept_sq_radius = own->sq_radius;
            for (EACH_ROW(i, r, c)) r->kept_links[i] = r->links[i];
            continue;
        }
        copy_cluster(&r->now, &r->kept, c);
        own->sq_radius = own->kept_sq_radius;
        for (EACH_ROW(i, r, c)) {
            r->links[i].sq = r->kept_links[i].sq;
            if (r->kept_links[i].label == c) continue;
            unlink_row(r, i);
            link_row(r, i, r->kept_links[i].label);
        }
    }
    r->n_touched = r->n_queued = 0;
}
