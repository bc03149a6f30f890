/* Successive shortest paths (Ahuja et al. 1993, section 9.7), in the graph of the clusters.
 *
 * Each cluster passes a quota of rows, within its limits, on to a pool, which takes n in all. A
 * node that gets more than it passes on has an excess. One row of that goes along the shortest path
 * to a node that lacks some: each edge moves its cheapest row, or changes a quota. The prices make
 * all lengths positive, and move so that they stay so. Then every row is where it costs least. */
#include "limits/edges.h"

enum { SCAN_BLOCK = 2048 };
/* Lengths are rounded up by this share of their prices. Or a row could skip a short edge for free,
 * by way of a cluster whose price is so large that it hides the difference. */
#define ROUNDING 0x1p-51

typedef struct {
    double dist, cost;
    int32_t from, edge; /* the last step of the path; those to and from the pool have no edge */
    int32_t place;      /* in the queue, from 1; or one of these */
} node;
enum { UNSEEN = 0, SETTLED = -1 };

typedef struct {
    cluster_graph graph;
    const kx_augmentation *task;
    int32_t pool; /* the node after the clusters */
    double *prices;
    int64_t *excess;
    node *nodes;
    int32_t *queue, *seen, *sources;
    int32_t n_queued, n_seen, n_sources, turn, end;
    double shortest; /* of the paths so far to a node that lacks rows, or out of reach */
    bool *is_near;   /* [n] whether a row has a move within reach */
    _Atomic int64_t n_moves;
} path_job;

INLINE void put(path_job *job, int32_t v, int32_t place)
{
    job->queue[place] = v;
    job->nodes[v].place = place;
}

INLINE void relax(path_job *job, int32_t from, int32_t v, double cost, int32_t edge)
{
    double own = job->prices[from], other = job->prices[v];
    double length = cost + (own - other) + ROUNDING * (fabs(own) + fabs(other));
    double dist = job->nodes[from].dist + (length > 0 ? length : 0);
    node *n = &job->nodes[v];
    if (!(dist < job->shortest && dist < n->dist)) return;
    if (job->excess[v] < 0) {
        job->shortest = dist;
        job->end = v;
    }
    int32_t place = n->place;
    if (place == UNSEEN) {
        job->seen[job->n_seen++] = v;
        place = ++job->n_queued;
    }
    *n = (node){dist, cost, from, edge};
    for (; place > 1 && job->nodes[job->queue[place / 2]].dist > dist; place /= 2)
        put(job, job->queue[place / 2], place);
    put(job, v, place);
}

INLINE int32_t settle_nearest(path_job *job)
{
    const node *nodes = job->nodes;
    int32_t *queue = job->queue, nearest = queue[1], last = queue[job->n_queued--], place = 1;
    for (int32_t child; (child = 2 * place) <= job->n_queued; place = child) {
        child += child < job->n_queued && nodes[queue[child + 1]].dist < nodes[queue[child]].dist;
        if (!(nodes[queue[child]].dist < nodes[last].dist)) break;
        put(job, queue[child], place);
    }
    put(job, last, place);
    job->nodes[nearest].place = SETTLED;
    return nearest;
}

static void relax_edges(path_job *job, int32_t v)
{
    const kx_augmentation *task = job->task;
    const cluster_graph *g = &job->graph;
    if (v == job->pool) {
        for (int32_t c = 0; c < job->pool; c++)
            if (task->quotas[c] > task->least[c]) relax(job, v, c, 0, NONE);
        return;
    }
    if (task->quotas[v] < task->most[v]) relax(job, v, job->pool, 0, NONE);
    for (int32_t e = g->first_edges[v]; e != NONE; e = g->edges[e].next)
        relax(job, v, g->edges[e].to, g->edges[e].cost, e);
}

/* Dijkstra's search. Returns the nearest node that lacks rows, or -1 if a move beyond a cluster's
 * reach could be a shorter way. */
static int32_t find_path(path_job *job, int32_t source)
{
    for (int32_t s = 0; s < job->n_seen; s++) job->nodes[job->seen[s]] = (node){INFINITY};
    job->nodes[source].dist = 0;
    job->seen[0] = source;
    put(job, source, job->n_seen = job->n_queued = 1);
    job->shortest = INFINITY;
    job->end = -1;
    while (job->n_queued && job->nodes[job->queue[1]].dist < job->shortest) {
        int32_t v = settle_nearest(job);
        if (v != job->pool && job->nodes[v].dist + job->task->reach[v] < job->shortest) {
            job->shortest = job->nodes[v].dist + job->task->reach[v];
            job->end = -1;
        }
        relax_edges(job, v);
    }
    return job->end;
}

/* The path gets length 0. The larger part of the graph stays near its prices, so that it loses no
 * digits to a far cluster. */
static void move_prices(path_job *job)
{
    if (job->n_seen - job->n_queued > job->pool / 2) {
        for (int32_t v = 0; v <= job->pool; v++)
            job->prices[v] += job->nodes[v].place == SETTLED ? job->nodes[v].dist : job->shortest;
        return;
    }
    for (int32_t s = 0; s < job->n_seen; s++) {
        const node *n = &job->nodes[job->seen[s]];
        if (n->place == SETTLED) job->prices[job->seen[s]] -= job->shortest - n->dist;
    }
}

static void follow_path(path_job *job, int32_t source, int32_t end)
{
    for (int32_t v = end; v != source; v = job->nodes[v].from) {
        const node *n = &job->nodes[v];
        if (v == job->pool)
            job->task->quotas[n->from]++;
        else if (n->from == job->pool)
            job->task->quotas[v]--;
        else
            move_row(&job->graph, job->graph.moves[job->graph.edges[n->edge].top].row, v,
                     job->prices, job->task->reach[v]);
    }
    job->excess[source]--;
    job->excess[end]++;
}

/* Copies of a row can follow each other, without a new search. */
static bool is_open(const path_job *job, int32_t source, int32_t end)
{
    const kx_augmentation *task = job->task;
    bool is_open = job->excess[source] > 0 && job->excess[end] < 0;
    for (int32_t v = end; is_open && v != source; v = job->nodes[v].from) {
        const node *n = &job->nodes[v];
        double noise = ROUNDING * fabs(job->prices[v]);
        is_open = v == job->pool         ? task->quotas[n->from] < task->most[n->from]
                  : n->from == job->pool ? task->quotas[v] > task->least[v]
                                         : job->graph.edges[n->edge].cost <= n->cost + noise;
    }
    return is_open;
}

INLINE bool has_room(const cluster_graph *g)
{
    return g->max_moves - g->n_moves >= g->lists->k * g->lists->width;
}

/* The nodes with an excess take turns. It does nothing once a path might not fit the graph. */
static kx_status send_some(void *shared, void *worker, int64_t index)
{
    path_job *job = shared;
    if (!job->n_sources || !has_room(&job->graph)) return KX_OK;
    int32_t turn = job->turn = (job->turn + 1) % job->n_sources, source = job->sources[turn];
    bool is_stuck = source != job->pool && job->task->is_enclosed[source];
    int32_t end = is_stuck ? -1 : find_path(job, source);
    if (end >= 0) move_prices(job);
    while (end >= 0 && has_room(&job->graph) && is_open(job, source, end))
        follow_path(job, source, end);
    for (int32_t s = 0; end < 0 && !is_stuck && s < job->n_seen; s++)
        if (job->seen[s] != job->pool && job->nodes[job->seen[s]].place == SETTLED)
            job->task->is_enclosed[job->seen[s]] = true;
    if (end < 0 || !job->excess[source]) job->sources[turn] = job->sources[--job->n_sources];
    return KX_OK;
}

/* Counts the row's moves that are within reach, and may add them to the graph. */
INLINE int64_t scan_row(path_job *job, int64_t row, bool adds)
{
    const kx_shortlists *lists = job->graph.lists;
    const double *prices = job->task->prices;
    int32_t own = job->task->labels[row];
    double cost = own_cost(lists, row, own), limit = job->task->reach[own] - prices[own];
    int64_t count = 0;
    for (int64_t at = row * lists->width; at < (row + 1) * lists->width; at++) {
        int32_t c = lists->centers[at];
        bool is_near = (c != own) & (lists->costs[at] - cost - prices[c] < limit);
        if (adds && is_near) add_move(&job->graph, (int32_t)row, c, lists->costs[at] - cost);
        count += is_near;
    }
    return count;
}

static kx_status count_moves(void *shared, void *worker, int64_t block)
{
    path_job *job = shared;
    int64_t total = 0, end = lesser(job->graph.lists->n, (block + 1) * SCAN_BLOCK);
    for (int64_t row = block * SCAN_BLOCK; row < end; row++) {
        int64_t count = scan_row(job, row, false);
        job->is_near[row] = count;
        total += count;
    }
    job->n_moves += total;
    return KX_OK;
}

static kx_status add_moves(void *shared, void *worker, int64_t block)
{
    path_job *job = shared;
    int64_t end = lesser(job->graph.lists->n, (block + 1) * SCAN_BLOCK);
    for (int64_t row = block * SCAN_BLOCK; row < end; row++)
        if (job->is_near[row]) scan_row(job, row, true);
    return KX_OK;
}

static kx_status build_graph(path_job *job, const kx_shortlists *lists, kx_arena *arena)
{
    int64_t blocks = ceil_div(lists->n, SCAN_BLOCK);
    job->graph.lists = lists;
    job->is_near = TAKE(arena, bool, lists->n);
    if (arena->failed) return KX_NO_MEMORY;
    kx_status status =
        kx_run((kx_loop){job, blocks, 6.0 * lists->n * lists->width, .run = count_moves});
    if (status) return status;
    int64_t max_moves = 2 * job->n_moves + lists->n + 8 * lists->k * lists->width;
    if (max_moves >= INT32_MAX) return KX_NO_MEMORY;
    job->graph = open_graph(lists, job->task->labels, max_moves, arena);
    return arena->failed ? KX_NO_MEMORY : run_in_order(job, blocks, add_moves);
}

kx_status augment(const kx_shortlists *lists, const kx_augmentation *task)
{
    USE_DEFAULT_ENVIRONMENT;
    USE_ARENA(arena);
    int32_t k = (int32_t)lists->k;
    CHECK_INDICES(task->labels, lists->n, 0, k);
    path_job job = {.task = task,
                    .pool = k,
                    .prices = TAKE_ZEROS(&arena, double, k + 1),
                    .excess = TAKE(&arena, int64_t, k + 1),
                    .nodes = TAKE(&arena, node, k + 1),
                    .queue = TAKE(&arena, int32_t, k + 2),
                    .seen = TAKE(&arena, int32_t, k + 1),
                    .sources = TAKE(&arena, int32_t, k + 1)};
    kx_status status = build_graph(&job, lists, &arena);
    if (status) return status;
    memcpy(job.prices, task->prices, k * sizeof(double));
    job.excess[k] = 0;
    int64_t total = 0;
    for (int32_t v = 0; v <= k; v++) {
        if (v < k) {
            job.excess[v] = task->sizes[v] - task->quotas[v];
            job.excess[k] -= job.excess[v];
        }
        if (job.excess[v] > 0) job.sources[job.n_sources++] = v;
        total += greater(job.excess[v], 0);
        job.nodes[v] = (node){INFINITY};
    }
    status = run_in_order(&job, total, send_some);
    for (int32_t c = 0; c < k; c++) { /* rounding must not give a price the wrong sign */
        double price = job.prices[c] - job.prices[k];
        bool is_bound = task->quotas[c] == (price > 0 ? task->least : task->most)[c];
        task->prices[c] = is_bound ? price : 0;
    }
    return status;
}
