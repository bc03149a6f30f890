#include "parallel.h"
#include "system.h"

#include <limits.h>
#include <math.h>
#include <stdatomic.h>

#ifdef _OPENMP
#include <omp.h>
#endif

/* Waking a thread takes about as long as this much work. */
static const double CYCLES_PER_THREAD = 60e3;
static const double SECONDS_BETWEEN_POLLS = 0.1;

static int thread_cap = INT_MAX;
static bool (*is_interrupted)(void);

void kx_cap_threads(int cap) { thread_cap = cap; }

void kx_start_runtime(bool (*interrupted)(void))
{
    is_interrupted = interrupted;
    kx_watch_forks();
}

bool kx_has_openmp(void)
{
#ifdef _OPENMP
    return true;
#else
    return false;
#endif
}

int kx_thread_count(void)
{
    int threads = 1;
#ifdef _OPENMP
    /* Read each time, so that threadpoolctl works. */
    if (!kx_threads_are_lost()) threads = omp_get_max_threads();
#endif
    return threads < thread_cap ? threads : thread_cap;
}

static bool poll_interrupt(void)
{
    static _Thread_local double last_poll;
    double now = kx_seconds();
    if (now - last_poll < SECONDS_BETWEEN_POLLS) return false;
    last_poll = now;
    return is_interrupted && is_interrupted();
}

/* Each thread has a share of the tasks, the same in every pass, so that its rows stay in its cache.
 * When that is done, it helps with the other shares. */
typedef struct {
    _Alignas(128) _Atomic int64_t taken;
} share;

typedef struct {
    kx_loop loop;
    int threads;
    share *shares;
    _Atomic int status;
} team;

static void report(team *team, kx_status status)
{
    /* An interrupt has an exception waiting, so it outranks the other failures. */
    int ok = KX_OK;
    if (status == KX_INTERRUPTED) team->status = status;
    if (status != KX_OK) atomic_compare_exchange_strong(&team->status, &ok, status);
}

static void work(team *team, int thread)
{
    USE_DEFAULT_ENVIRONMENT;
    const kx_loop *loop = &team->loop;
    USE_ARENA(arena);
    void *worker = kx_take(&arena, loop->worker_bytes, true);
    if (worker && loop->start) loop->start(loop->job, worker, &arena);
    if (arena.failed) report(team, KX_NO_MEMORY);

    for (int turn = 0; turn < team->threads; turn++) {
        int owner = (thread + turn) % team->threads;
        int64_t first = loop->tasks * owner / team->threads;
        int64_t count = loop->tasks * (owner + 1) / team->threads - first;
        _Atomic int64_t *taken = &team->shares[owner].taken;
        for (int64_t task;
             team->status == KX_OK && *taken < count && (task = (*taken)++) < count;) {
            report(team, loop->run(loop->job, worker, first + task));
            if (thread == 0 && poll_interrupt()) report(team, KX_INTERRUPTED);
        }
    }
    if (!arena.failed && loop->finish) loop->finish(loop->job, worker);
}

kx_status kx_run(kx_loop loop)
{
    int64_t useful = (int64_t)fmin((double)loop.tasks, loop.cycles / CYCLES_PER_THREAD);
    if (loop.max_threads && useful > loop.max_threads) useful = loop.max_threads;
    int available = useful > 1 ? kx_thread_count() : 1;
    int threads = useful > 1 && useful < available ? (int)useful : available;
    share shares[threads];
    for (int thread = 0; thread < threads; thread++) atomic_init(&shares[thread].taken, 0);
    team team = {loop, threads, shares};
    if (threads == 1) work(&team, 0);
#ifdef _OPENMP
    /* Spare threads idle in the team: libgomp would end them, and start them again. */
    if (threads > 1) {
#pragma omp parallel num_threads(available)
        if (omp_get_thread_num() < threads) work(&team, omp_get_thread_num());
    }
#endif
    return (kx_status)team.status;
}
