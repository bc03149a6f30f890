#define _GNU_SOURCE /* for dladdr */
#include "system.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

static bool threads_are_lost;

bool kx_threads_are_lost(void) { return threads_are_lost; }

#ifdef _WIN32

#include <windows.h>

double kx_seconds(void) { return 1e-3 * (double)GetTickCount64(); }

void kx_yield(void) { SwitchToThread(); }

/* MinGW's own is inexact. The product is exact in quadruple precision. The sum is rounded to odd,
 * after which rounding it again does no harm (Boldo and Melquiond 2008). */
double kx_fma(double a, double b, double c)
{
    __float128 product = (__float128)a * b, sum = product + c, taken = sum - product;
    __float128 error = (product - (sum - taken)) + (c - taken);
    unsigned __int128 bits;
    memcpy(&bits, &sum, sizeof bits);
    if ((error < 0 || error > 0) && !(bits & 1)) bits += (error > 0) == (sum > 0) ? 1 : -1;
    memcpy(&sum, &bits, sizeof bits);
    return (double)sum;
}

void kx_watch_forks(void) {}

#else

#include <sched.h>
#include <time.h>

double kx_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void kx_yield(void) { sched_yield(); }

double kx_fma(double a, double b, double c) { return fma(a, b, c); }

#ifdef _OPENMP

#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>

static int (*pause_threads)(int kind);

static void stop_threads(void) { pause_threads(1); /* omp_pause_soft */ }
static void lose_threads(void) { threads_are_lost = true; }

/* Threads do not survive a fork, and a child would wait for them forever. libgomp can stop them
 * first, from GCC 9 on. The runtime that serves us may be an older one that another package has
 * loaded, so that one is asked. LLVM's and Intel's have `kmp_set_defaults`: their pause keeps the
 * threads, and scikit-learn turns off their own fork handler (KMP_INIT_AT_FORK). */
void kx_watch_forks(void)
{
    Dl_info found;
    void *runtime = dladdr((void *)omp_get_max_threads, &found)
                        ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    if (runtime && !dlsym(runtime, "kmp_set_defaults"))
        pause_threads = dlsym(runtime, "omp_pause_resource_all");
    if (pause_threads)
        pthread_atfork(stop_threads, NULL, NULL);
    else
        pthread_atfork(NULL, NULL, lose_threads);
}

#else
void kx_watch_forks(void) {}
#endif
#endif

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
bool kx_has_dot_product(void) { return getauxval(AT_HWCAP) & HWCAP_ASIMDDP; }
#elif defined(__ARM_FEATURE_DOTPROD) /* as on every Mac */
bool kx_has_dot_product(void) { return true; }
#else
bool kx_has_dot_product(void) { return false; }
#endif
