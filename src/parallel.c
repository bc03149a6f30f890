#include "parallel.h"

#include <limits.h>
#include <stdatomic.h>
#include <time.h>

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#endif

/* Waking a thread takes about as long as this much work. */
static const double CYCLES_PER_THREAD = 60e3;
static const double SECONDS_BETWEEN_POLLS = 0.1;

static int thread_cap = INT_MAX;
static bool (*is_interrupted)(void);

#ifdef _OPENMP
/* libgomp's threads do not survive a fork, and a child would wait for them forever. */
static void stop_threads(void) { omp_pause_resource_all(omp_pause_soft); }

/* Only LLVM's and Intel's runtimes have this. Their pause keeps the threads, and scikit-learn
 * turns off their own fork handler (KMP_INIT_AT_FORK), so there a child runs on one thread. */
extern void kmp_set_defaults(const char *) __attribute__((weak));
static bool threads_are_lost;
static void lose_threads(void) { threads_are_lost = true; }
#endif

void kx_cap_threads(int cap) { thread_cap = cap; }

void kx_start_runtime(bool (*interrupted)(void))
{
    is_interrupted = interrupted;
#ifdef _OPENMP
    if (kmp_set_defaults)
        pthread_atfork(NULL, NULL, lose_threads);
    else
        pthread_atfork(stop_threads, NULL, NULL);
#endif
}

int kx_thread_count(void)
{
    int threads = 1;
#ifdef _OPENMP
    /* Read each time, so that threadpoolctl works. */
    if (!threads_are_lost) threads = omp_get_max_threads();
#endif
    return threads < thread_cap ? threads : thread_cap;
}

static bool poll_interrupt(void)
{
    static _Thread_local double last_poll;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    if (now - last_poll < SECONDS_BETWEEN_POLLS) return false;
    last_poll = now;
    return is_interrupted && is_interrupted();
}

typedef struct {
    kx_loop loop;
    int64_t threads;
    _Atomic int64_t next_task;
    _Atomic int status;
} team;

static void report(team *team, kx_status status)
{
    /* An interrupt has an exception waiting, so it outranks the other failures. */
    int ok = KX_OK;
    if (status == KX_INTERRUPTED) team->status = status;
    if (status != KX_OK) atomic_compare_exchange_strong(&team->status, &ok, status);
}

static void work(team *team, bool is_caller)
{
    const kx_loop *loop = &team->loop;
    kx_arena arena = {0};
    void *worker = kx_take(&arena, loop->worker_bytes, true);
    if (worker && loop->start) loop->start(loop->job, worker, &arena);
    if (arena.failed) report(team, KX_NO_MEMORY);

    while (team->status == KX_OK && team->next_task < loop->tasks) {
        /* Long runs suit the prefetcher; they shrink so that the threads end together. */
        int64_t left = loop->tasks - team->next_task;
        int64_t run = 1 + (left > 0 ? left : 0) / (4 * team->threads);
        int64_t task = atomic_fetch_add(&team->next_task, run);
        for (; run-- && task < loop->tasks && team->status == KX_OK; task++) {
            report(team, loop->run(loop->job, worker, task));
            if (is_caller && poll_interrupt()) report(team, KX_INTERRUPTED);
        }
    }
    if (!arena.failed && loop->finish) loop->finish(loop->job, worker);
    kx_release(&arena);
}

kx_status kx_run(kx_loop loop)
{
    team team = {.loop = loop, .threads = 1};
#ifdef _OPENMP
    if (loop.tasks > 1 && loop.cycles > 2 * CYCLES_PER_THREAD) team.threads = kx_thread_count();
    if (team.threads > 1) {
        /* Spare threads idle in the team: libgomp would end them, and start them again. */
        double useful = loop.cycles / CYCLES_PER_THREAD;
#pragma omp parallel num_threads((int)team.threads)
        {
            int thread = omp_get_thread_num();
            if (thread < loop.tasks && thread < useful) work(&team, thread == 0);
        }
        return (kx_status)team.status;
    }
#else
    (void)CYCLES_PER_THREAD;
#endif
    work(&team, true);
    return (kx_status)team.status;
}
