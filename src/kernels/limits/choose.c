/* Gives each row the center on its shortlist whose cost less its price is least. */
#include "base/rows.h"

enum { CHOICE_BLOCK = 2048 };
/* A row stays unless it also gains this share of its costs and prices. */
#define TOLERANCE 0x1p-44

typedef struct {
    const kx_shortlists *lists;
    const kx_choices *task;
    double *asks, *bids; /* [k] minus the price, to join a cluster and to stay in it */
} choice_job;

static kx_status choose_block(void *shared, void *sizes, int64_t block)
{
    const choice_job *job = shared;
    const kx_shortlists lists = *job->lists;
    const kx_choices task = *job->task;
    const double *asks = job->asks, *bids = job->bids;
    double more = 1 + TOLERANCE, less = 1 - TOLERANCE;
    for (int64_t i = block * CHOICE_BLOCK; i < lesser(lists.n, (block + 1) * CHOICE_BLOCK); i++) {
        const int32_t *centers = lists.centers + i * lists.width, own = task.labels[i];
        const double *costs = lists.costs + i * lists.width;
        double least = INFINITY, next = INFINITY;
        int64_t best = 0;
        for (int64_t rank = 0; rank < lists.width; rank++) {
            int32_t c = centers[rank];
            double net = costs[rank] * (c == own ? less : more) + (c == own ? bids : asks)[c];
            best += (rank - best) & -(int64_t)(net < least);
            double loser = net < least ? least : net;
            next = loser < next ? loser : next;
            least = net < least ? net : least;
        }
        task.labels[i] = centers[best];
        task.nets[i] = least;
        task.nets[lists.n + i] = next;
        ((int64_t *)sizes)[centers[best]]++;
    }
    return KX_OK;
}

static void add_sizes(void *shared, void *worker)
{
    const choice_job *job = shared;
    for (int64_t c = 0; c < job->lists->k; c++)
        __atomic_add_fetch(&job->task->sizes[c], ((int64_t *)worker)[c], __ATOMIC_RELAXED);
}

kx_status choose(const kx_shortlists *lists, const kx_choices *task)
{
    USE_DEFAULT_ENVIRONMENT;
    USE_ARENA(arena);
    int64_t k = lists->k;
    CHECK_INDICES(lists->centers, lists->n * lists->width, 0, k);
    choice_job job = {lists, task, TAKE(&arena, double, k), TAKE(&arena, double, k)};
    if (arena.failed) return KX_NO_MEMORY;
    for (int64_t c = 0; c < k; c++) {
        double doubt = TOLERANCE * fabs(task->prices[c]) + task->min_gain;
        job.asks[c] = doubt - task->prices[c];
        job.bids[c] = -doubt - task->prices[c];
        task->sizes[c] = 0;
    }
    return kx_run((kx_loop){&job, ceil_div(lists->n, CHOICE_BLOCK), 4.0 * lists->n * lists->width,
                            k * sizeof(int64_t), .run = choose_block, .finish = add_sizes});
}
