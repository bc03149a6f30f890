/* All that the core asks of the operating system. */
#pragma once

#include <stdbool.h>

/* On a clock that never goes back. */
double kx_seconds(void);

/* Lets another thread have this core. */
void kx_yield(void);

/* a * b + c with one rounding, on a CPU that may have no instruction for it. */
double kx_fma(double a, double b, double c);

/* AArch64's dot product extension. */
bool kx_has_dot_product(void);

/* After this, a forked child either has its OpenMP threads, or is told that they are lost. */
void kx_watch_forks(void);
bool kx_threads_are_lost(void);
