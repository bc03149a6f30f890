/* The one parallel loop. Results never depend on which thread runs which task. */
#pragma once

#include "arena.h"
#include "core.h"
#include "environment.h"

typedef struct {
    void *job; /* shared by all threads */
    int64_t tasks;
    double cycles;       /* a rough total: small loops start no threads */
    size_t worker_bytes; /* each thread gets this much zeroed state */
    void (*start)(void *job, void *worker, kx_arena *arena); /* takes scratch; optional */
    kx_status (*run)(void *job, void *worker, int64_t task);
    void (*finish)(void *job, void *worker); /* optional; also runs after a failed task */
    int64_t max_threads; /* where their scratch would take too much memory; 0 for any number */
} kx_loop;

/* Stops at the first status that is not KX_OK, and returns it. */
kx_status kx_run(kx_loop loop);

/* Runs tasks one after another on the calling thread, which still answers interrupts. */
static inline kx_status run_in_order(void *job, int64_t tasks,
                                     kx_status (*run)(void *, void *, int64_t))
{
    return kx_run((kx_loop){job, tasks, .cycles = 0, .run = run});
}

/* For a thread's `finish`. */
static inline void add_work(kx_work *total, kx_work part)
{
    __atomic_add_fetch(&total->changed, part.changed, __ATOMIC_RELAXED);
    __atomic_add_fetch(&total->screened, part.screened, __ATOMIC_RELAXED);
    __atomic_add_fetch(&total->measured, part.measured, __ATOMIC_RELAXED);
}
