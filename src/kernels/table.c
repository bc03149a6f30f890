/* The kernels are written once. This file is compiled for each instruction set, with
 * KX_ISA_HEADER, KX_ISA_NAME and KX_TABLE set by the build. */
#include "assign/assign.h"
#include "boxes/assign_boxed.h"
#include "screen/frame.h"
#include "refine/hartigan.h"
#include "sums/means.h"
#include "sums/measure.h"
#include "sums/running_means.h"
#include "seed/seed.h"
#include "refine/segments.h"
#include "refine/shortlist.h"
#include "distances/silhouette.h"
#include "sums/summary.h"
#include "refine/swaps.h"
#include "distances/transform.h"

const kx_kernels KX_TABLE = {
    .name = KX_ISA_NAME,
    .coarsest = HAS_BYTE_DOT ? KX_BYTES : KX_SHORTS,
    .summarize = summarize,
    .frame = frame,
    .assign = assign,
    .assign_boxed = assign_boxed,
    .tree_words = tree_words,
    .measure = measure,
    .move = move,
    .means = means,
    .absorb = absorb,
    .seed = seed,
    .transform = transform,
    .shortlist = shortlist,
    .hartigan = hartigan,
    .swap = swap,
    .segment = segment,
    .pair_sparse = pair_sparse,
    .tally_tile = tally_tile,
};
