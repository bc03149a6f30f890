/* Decides when a screen is too loose. A coarse screen earns credit for each score that is
 * cheaper than the next finer screen's, and pays for each exact distance that was not needed. It
 * is replaced once it has lost a share of what starting over would cost: the loss would recur in
 * every pass to come. */
#pragma once

#include "exact.h"
#include "tile.h"

#include <stdatomic.h>

#define PATIENCE 0.25

typedef struct {
    _Atomic int64_t credit;
    bool is_finest;
    double per_score, per_exact, per_new_row, most;
} ledger;

/* `scores_to_restart` is for each row. */
static ledger open_ledger(const kx_rows *rows, const kx_screen *screen, int64_t scores_to_restart)
{
    if (rows->columns || screen->precision >= KX_FLOATS) return (ledger){.is_finest = true};
    double finer = score_cycles(screen->precision + 1, rows->d);
    double restart = PATIENCE * ((double)rows->d + finer * (double)scores_to_restart);
    return (ledger){(int64_t)screen->credit,
                    false,
                    finer - score_cycles(screen->precision, rows->d),
                    exact_cycles(rows),
                    screen->encoded ? 0 : restart,
                    restart * (double)rows->n};
}

static kx_status charge(ledger *ledger, int64_t rows, int64_t scores, int64_t needless_exacts)
{
    if (ledger->is_finest) return KX_OK;
    int64_t change = (int64_t)(rows * ledger->per_new_row + scores * ledger->per_score -
                               needless_exacts * ledger->per_exact);
    return atomic_fetch_add(&ledger->credit, change) + change < 0 ? KX_LOOSE_SCREEN : KX_OK;
}

/* After a complete pass. Old savings are capped, so that they excuse no long run of losses. */
static void close_pass(ledger *ledger, kx_screen *screen)
{
    screen->encoded = screen->records != NULL;
    screen->credit = fmin((double)ledger->credit, ledger->most);
    ledger->credit = (int64_t)screen->credit;
    ledger->per_new_row = 0;
}
