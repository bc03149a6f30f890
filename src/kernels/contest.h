/* Settles the rows of a block for which the screen could not confirm the current label.
 *
 * A screen lists a challenger for every center, other than the row's own, that it cannot rule
 * out. Those that the row's final upper bound rules out are dropped; the rest meet the row's own
 * center at the exact distance. Every loser goes back into the lower bound of its group. */
#pragma once

#include "bounds.h"
#include "sums.h"

typedef struct {
    int32_t center, next; /* `next` links one row's challengers, and ends with -1 */
    float lower;
    uint16_t row;
} challenger;

/* Rows count from the block's first. */
typedef struct {
    const kx_rows *rows;
    const center_set *centers;
    const int32_t *group_of; /* [k] */
    double scale;

    int64_t first, count;
    int32_t *labels;
    float *upper, *lower;
    int64_t lower_stride;

    challenger *challengers;
    int64_t n_challengers, capacity;
    int32_t *heads; /* each row's first challenger, plus 1; all 0 between calls */
    uint16_t *contested;
    double *buffer;
    int64_t measured, relabeled;
} contest;

INLINE void challenge(contest *c, int64_t row, int32_t center, float lower)
{
    c->challengers[c->n_challengers++] = (challenger){center, -1, lower, (uint16_t)row};
}

INLINE void record_loser(const contest *c, int64_t row, int32_t center, float lower)
{
    float *bound = &c->lower[c->group_of[center] * c->lower_stride + row];
    *bound = lower < *bound ? lower : *bound;
}

INLINE void settle_row(contest *c, const kx_rows *rows, int64_t r, int32_t next)
{
    row_view row = read_row(rows, c->first + r, c->buffer);
    int32_t own = c->labels[r], best = own;
    if (best < 0) best = c->challengers[next].center, next = c->challengers[next].next;
    double least = sq_dist(row, c->centers, best);

    for (c->measured++; next >= 0; next = c->challengers[next].next, c->measured++) {
        int32_t center = c->challengers[next].center;
        double sq = sq_dist(row, c->centers, center);
        bool wins = (sq < least) | ((sq == least) & (center < best));
        double losing = sq < least ? least : sq;
        record_loser(c, r, wins ? best : center, rounded_down(sqrt(losing) * c->scale));
        best = wins ? center : best;
        least = sq < least ? sq : least;
    }
    c->labels[r] = best;
    c->upper[r] = rounded_up(sqrt(least) * c->scale);
    c->relabeled += own >= 0 && best != own;
}

/* May be called at any time: the best center so far becomes the row's own. */
static void settle(contest *shared)
{
    contest c = *shared;
    const kx_rows rows = *c.rows;
    int64_t listed = 0, contested = 0;
    for (int32_t i = 0; i < c.n_challengers; i++) {
        challenger *ch = &c.challengers[i];
        if (ch->lower > c.upper[ch->row]) {
            record_loser(&c, ch->row, ch->center, ch->lower);
            continue;
        }
        ch->next = c.heads[ch->row] - 1;
        c.heads[ch->row] = i + 1;
        c.contested[listed] = ch->row;
        listed += ch->next < 0;
    }
    for (int64_t i = 0; i < listed; i++) {
        uint16_t r = c.contested[i];
        const challenger *ch = &c.challengers[c.heads[r] - 1];
        if (c.labels[r] < 0 && ch->next < 0) /* unopposed */
            c.labels[r] = ch->center, c.heads[r] = 0;
        else
            c.contested[contested++] = r;
    }
    for (int64_t i = 0; i < contested; i++) {
        if (i + ROWS_AHEAD < contested) prefetch_row(&rows, c.first + c.contested[i + ROWS_AHEAD]);
        uint16_t r = c.contested[i];
        settle_row(&c, &rows, r, c.heads[r] - 1);
        c.heads[r] = 0;
    }
    c.n_challengers = 0;
    *shared = c;
}

INLINE void make_room(contest *c, int64_t challengers)
{
    if (c->n_challengers + challengers > c->capacity) settle(c);
}
