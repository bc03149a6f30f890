/* Decides when a screen is too loose. A coarse screen earns credit for each score that is
 * cheaper than the next finer screen's, and pays for each exact distance that the finer one would
 * have spared. It is replaced when its credit runs out. */
#pragma once

#include "base/exact.h"
#include "screen/tile.h"

#include <stdatomic.h>

/* Credit is capped at this share of the cost of starting over, since a loss recurs each pass. */
#define PATIENCE 0.25
/* A loss this small may be chance. */
enum { CHANCE_EXACTS = 256 };

typedef struct {
    _Atomic int64_t credit;
    bool is_finest;
    double per_score, per_exact, most;
} ledger;

/* Both counts are for one row. */
static ledger open_ledger(const kx_rows *rows, const kx_screen *screen, int64_t scores_at_once,
                          int64_t scores_to_restart)
{
    if (rows->columns || screen->precision >= KX_FLOATS) return (ledger){.is_finest = true};
    double finer = score_cycles(screen->precision + 1, rows->d), per_exact = exact_cycles(rows);
    double extra_words = (double)rows->d / kx_values_per_word(screen->precision); /* to fetch */
    double restart = (double)rows->n * ((double)rows->d + finer * (double)scores_to_restart);
    return (ledger){(int64_t)(screen->credit + CHANCE_EXACTS * per_exact), false,
                    finer - score_cycles(screen->precision, rows->d) +
                        extra_words / (double)scores_at_once,
                    per_exact, PATIENCE * restart};
}

static kx_status charge(ledger *ledger, int64_t scores, int64_t needless_exacts)
{
    if (ledger->is_finest) return KX_OK;
    int64_t change = (int64_t)(scores * ledger->per_score - needless_exacts * ledger->per_exact);
    return atomic_fetch_add(&ledger->credit, change) + change < 0 ? KX_LOOSE_SCREEN : KX_OK;
}

/* After a complete pass. Old savings are capped, so that they excuse no long run of losses. */
static void close_pass(const ledger *ledger, kx_screen *screen)
{
    screen->encoded = screen->records != NULL;
    screen->credit = fmin((double)ledger->credit, ledger->most);
}
