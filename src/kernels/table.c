/* The kernels are written once. This file is compiled for each instruction set, with
 * KX_ISA_HEADER, KX_ISA_NAME and KX_TABLE set by the build. */
#include "assign.h"
#include "frame.h"
#include "hartigan.h"
#include "means.h"
#include "measure.h"
#include "running_means.h"
#include "seed.h"
#include "segments.h"
#include "shortlist.h"
#include "silhouette.h"
#include "summary.h"
#include "swaps.h"
#include "transform.h"

const kx_kernels KX_TABLE = {
    .name = KX_ISA_NAME,
    .coarsest = HAS_BYTE_DOT ? KX_BYTES : KX_SHORTS,
    .summarize = summarize,
    .frame = frame,
    .assign = assign,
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
