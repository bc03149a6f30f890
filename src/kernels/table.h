/* The kernels are written once, and compiled for each instruction set, with KX_ISA_HEADER,
 * KX_ISA_NAME and KX_TABLE set by the build. core.h gives their signatures. */
#pragma once

#include "core.h"

/* Gives a function a symbol of its own for each instruction set. */
#define PER_ISA(name) __asm__("kx_" KX_ISA_NAME "_" #name)

/* clang-format off */
#define FOR_EACH_KERNEL(X)                                                                         \
    X(first_precision) X(choose_plan) X(summarize) X(assign) X(measure) X(move) X(means) X(absorb) \
    X(seed) X(transform) X(neighbors) X(sketch) X(recenter) X(survey) X(sweep) X(find_splits)      \
    X(choose) X(augment) X(swap) X(segment) X(pair_sparse) X(tally_tile) X(narrow)                \
    X(mark_limbs) X(sort_entries)
/* clang-format on */

#define DECLARE(name) __typeof__(*(kx_kernels){0}.name) name PER_ISA(name);
FOR_EACH_KERNEL(DECLARE)
