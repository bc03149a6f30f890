/* Random swaps (Fränti 2018): remove one cluster, start it again at another row, repair the
 * neighborhood, and keep the result if the inertia fell.
 *
 * The row is drawn as in k-means++, and the cluster from those that are cheap to merge away. */
#include "refine/repair.h"

/* Results hardly change with tournaments of 1 to 6, or with 2 to 12 rounds to catch up. */
enum { TOURNAMENT_SIZE = 4, ROUNDS_TO_CATCH_UP = 5, MAX_REPAIR_ROUNDS = 200 };

typedef struct {
    repair repair;
    kx_search search;
    double *merge_costs; /* [k]; negative where unknown */
    int64_t failures;
} swap_job;

/* From [0, 1), by Steele, Lea and Flood's SplitMix64. */
static double next_uniform(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

/* What merging a cluster with another adds to the scatter, at least (Ward 1963). */
static double merge_cost(swap_job *job, int32_t own)
{
    repair *r = &job->repair;
    if (job->merge_costs[own] >= 0) return job->merge_costs[own];
    double least = INFINITY, weight = r->now.clusters[own].weight;
    find_gaps(r, own, r->now.d);
    for (int32_t c = 0; c < r->now.k; c++) {
        double other = r->now.clusters[c].weight;
        double cost = r->sq_gaps[c] * (weight * (other / (weight + other)));
        if (c != own && cost < least) least = cost;
    }
    return job->merge_costs[own] = least;
}

static int32_t draw_cheap_cluster(swap_job *job)
{
    int32_t best = -1;
    for (int draw = 0; draw < TOURNAMENT_SIZE; draw++) {
        int32_t c = (int32_t)(next_uniform(&job->search.seed) * (double)job->repair.now.k);
        if (best < 0 || merge_cost(job, c) < merge_cost(job, best)) best = c;
    }
    return best;
}

/* In proportion to its share of the scatter. */
static int32_t draw_far_row(swap_job *job)
{
    const repair *r = &job->repair;
    double total = 0;
    for (int32_t c = 0; c < r->now.k; c++) total += r->now.clusters[c].scatter;
    double rest = next_uniform(&job->search.seed) * total;
    int32_t c = 0;
    for (; c < r->now.k - 1 && rest >= r->now.clusters[c].scatter; c++)
        rest -= r->now.clusters[c].scatter;
    for (EACH_ROW(i, r, c))
        if ((rest -= row_weight(r->rows, i) * r->links[i].sq) < 0) return i;
    return NO_ROW;
}

/* Each of its rows joins the cluster where that costs least. */
static void remove_cluster(repair *r, int32_t own)
{
    const partition *p = &r->now;
    int32_t nearest = own == 0;
    find_gaps(r, own, p->d);
    for (int32_t c = 0; c < p->k; c++)
        if (c != own && r->sq_gaps[c] < r->sq_gaps[nearest]) nearest = c;
    int64_t count = 0;
    double limit = sqrt(r->sq_gaps[nearest]) + 2 * sqrt(r->members[own].sq_radius);
    for (int32_t c = 0; c < p->k; c++)
        if (c != own && sqrt(r->sq_gaps[c]) <= limit) r->neighbors[count++].cluster = c;

    mark_changed(r, own);
    r->work += (double)(count * r->members[own].size);
    for (EACH_ROW(i, r, own)) {
        destination best = {INFINITY, 0, nearest};
        for (int64_t j = 0; j < count; j++) {
            int32_t c = r->neighbors[j].cluster;
            best = cheaper(p, best, c, row_weight(r->rows, i), sq_between(r, i, c, p->d));
        }
        unlink_row(r, i);
        join_cluster(r, i, nearest = best.cluster);
    }
    p->clusters[own] = (cluster){0};
    memset(p->means + own * p->d, 0, p->d * sizeof(double));
}

/* Whether the swap paid. A repair that gains too slowly to catch up is given up. */
static bool try_swap(repair *r, int32_t c, int32_t row, double max_work)
{
    remove_cluster(r, c);
    if (!(saving(&r->now, r->links[row].label, row_weight(r->rows, row), r->links[row].sq) > 0))
        return false;
    transfer(r, row, c);
    double loss = INFINITY;
    for (int round = 0; r->n_queued && round < MAX_REPAIR_ROUNDS && r->work < max_work; round++) {
        repair_once(r);
        double before = loss;
        loss = touched_cost(r, &r->now) - touched_cost(r, &r->kept);
        if (loss > ROUNDS_TO_CATCH_UP * (before - loss)) break;
    }
    return loss < -MIN_GAIN * touched_cost(r, &r->kept);
}

static bool is_over(const swap_job *job)
{
    return job->failures >= job->search.patience || job->repair.work >= job->search.max_work;
}

static kx_status swap_once(void *shared, void *worker, int64_t task)
{
    swap_job *job = shared;
    repair *r = &job->repair;
    if (is_over(job)) return KX_OK;
    int32_t c = draw_cheap_cluster(job), row = draw_far_row(job);
    bool paid = row != NO_ROW && try_swap(r, c, row, job->search.max_work);
    for (c = 0; paid && c < r->now.k; c++) job->merge_costs[c] = -1;
    job->failures = paid ? 0 : job->failures + 1;
    commit_or_undo(r, paid);
    return KX_OK;
}

static kx_status repair_start(void *shared, void *worker, int64_t round)
{
    if (!is_over(shared)) repair_once(&((swap_job *)shared)->repair);
    return KX_OK;
}

kx_status swap(const kx_rows *rows, const kx_clustering *clustering, kx_search search)
{
    START_KERNEL(rows, arena);
    int64_t k = clustering->k;
    int32_t *labels = clustering->labels;
    CHECK(!rows->columns && k > 1, k);
    CHECK_INDICES(labels, rows->n, 0, k);
    swap_job job = {open_repair(rows, k, clustering->spherical, &arena), search};
    job.merge_costs = TAKE(&arena, double, k);
    double *buffer = TAKE(&arena, double, rows->n * rows->d);
    if (arena.failed) return KX_NO_MEMORY;
    repair *r = &job.repair;
    r->values = read_rows(rows, 0, rows->n, buffer);

    for (int32_t c = 0; c < k; c++) {
        r->members[c] = (member_list){NO_ROW};
        job.merge_costs[c] = -1;
    }
    for (int32_t i = 0; i < rows->n; i++)
        if (row_weight(rows, i) > 0) join_cluster(r, i, labels[i]);
    if (r->n_touched < k) return KX_OK; /* a cluster is empty */

    kx_status status = KX_OK;
    for (int round = 0; !status && r->n_queued && round < MAX_REPAIR_ROUNDS; round++)
        status = run_in_order(&job, 1, repair_start);
    commit_or_undo(r, true);
    while (!status && !is_over(&job)) status = run_in_order(&job, 16, swap_once);
    for (int32_t c = 0; c < k; c++)
        for (EACH_ROW(i, r, c)) labels[i] = c;
    return status;
}
