/* Screens dense rows against one group of centers: renews their bounds, and lists challengers. */
#pragma once

#include "contest.h"

typedef struct {
    int64_t first, count;   /* its slots: places in the order of the centers */
    const int32_t *centers; /* the center in each of them */
    const int32_t *records;
    int32_t index_mask; /* low bits of a score that can hold a place in the group */
    center_errors errors;
    float drift; /* of the center that moved most */
} group;

/* What one vector of rows makes of a group. */
typedef struct {
    error_model model;
    vi best, second; /* scores, with the center's place in the low bits */
    vf upper, error, limit;
} verdict;

/* Scores are compared as integers. That misorders only negative ones, which all count as 0. */
INLINE void find_two_best(const tile *t, const group *g, verdict *verdicts)
{
    vi best[TILE_VECTORS], second[TILE_VECTORS], place = {0}, kept = i_all(~g->index_mask);
    for (int v = 0; v < TILE_VECTORS; v++) best[v] = second[v] = (vi)f_all(NO_SCORE);
    for (int64_t c = 0; c < g->count; c++, place += 1) UNROLL for (int v = 0; v < TILE_VECTORS; v++)
        {
            vi score = ((vi)t->scores[c][v] & kept) | place;
            second[v] = i_min(second[v], i_max(best[v], score));
            best[v] = i_min(best[v], score);
        }
    for (int v = 0; v < TILE_VECTORS; v++)
        verdicts[v].best = best[v], verdicts[v].second = second[v];
}

/* Lists every center within the limit for these lanes, and returns the best score beyond it. */
static vi list_close_calls(contest *c, const tile *t, int v, const group *g, const verdict *verdict,
                           const uint16_t *rows, unsigned lanes, int32_t *places)
{
    vi beyond = (vi)f_all(NO_SCORE), limit = (vi)verdict->limit;
    int64_t count = 0;
    for (int32_t place = 0; place < g->count; place++) {
        vi score = (vi)t->scores[place][v], is_beyond = score > limit;
        beyond = i_min(beyond, i_select(is_beyond, score, beyond));
        unsigned close = ~lane_bits(is_beyond) & lanes;
        places[count] = place, places[count + 1] = (int32_t)close;
        count += close ? 2 : 0;
    }
    for (int64_t i = 0; i < count; i += 2) {
        int32_t center = g->centers[places[i]];
        vf r = root_of(t->scores[places[i]][v]) * (1 - g->errors.slack);
        vf lower = f_min(r - verdict->error, verdict->upper);
        FOR_EACH_LANE (lane, (unsigned)places[i + 1]) {
            challenge(c, rows[lane], center, lower[lane]);
            c->n_challengers -= center == c->labels[rows[lane]];
        }
    }
    return beyond;
}

/* `slot_of` maps a label, or -1, to its slot. `places` is scratch for two words a center. */
static void scan_group(contest *c, const tile *t, const int32_t *records, const group *g,
                       const int32_t *slot_of, float *lower, uint16_t *list, int64_t count,
                       int32_t *places)
{
    pad_list(list, count);
    for (; count > 0; count -= TILE_ROWS, list += TILE_ROWS) {
        make_room(c, TILE_ROWS * g->count);
        load_tile(t, records, list, count);
        score_tile(t, g->records, g->count);
        verdict verdicts[TILE_VECTORS];
        vi is_own[TILE_VECTORS];
        find_two_best(t, g, verdicts);

        UNROLL for (int v = 0; v < TILE_VECTORS; v++)
        {
            verdict *d = &verdicts[v];
            vf upper = {0};
            vi slots = {0};
            UNROLL for (int lane = 0; lane < LANES; lane++)
            {
                upper[lane] = c->upper[list[v * LANES + lane]];
                slots[lane] = slot_of[c->labels[list[v * LANES + lane]]];
            }
            is_own[v] = slots - (int32_t)g->first == (d->best & g->index_mask);
            d->model = model_errors(t, v, g->errors);
            d->upper = f_min(upper, upper_bound(&d->model, (vf)d->best));
            d->error = error_within(&d->model, d->upper);
            d->limit = f_min(score_limit(&d->model, d->upper, d->error), f_all(NO_SCORE / 2));
        }
        UNROLL for (int v = 0; v < TILE_VECTORS; v++)
        {
            const verdict *d = &verdicts[v];
            const uint16_t *rows = list + v * LANES;
            unsigned real = first_lanes(count - v * LANES);
            if (!real) break;
            vi none = d->best > (vi)d->limit, at_most_one = d->second > (vi)d->limit;
            vi rest = i_select(none, d->best, d->second);

            unsigned lone = lane_bits(at_most_one & ~(none | is_own[v])) & real;
            if (lone) {
                vf bound = f_min(lower_bound(&d->model, (vf)d->best), d->upper);
                FOR_EACH_LANE (lane, lone)
                    challenge(c, rows[lane], g->centers[d->best[lane] & g->index_mask],
                              bound[lane]);
            }
            unsigned several = ~lane_bits(at_most_one) & real;
            if (several)
                rest = i_select(at_most_one, rest,
                                list_close_calls(c, t, v, g, d, rows, several, places));
            vf bound = lower_bound(&d->model, (vf)rest);
            UNROLL for (int lane = 0; lane < LANES; lane++) lower[rows[lane]] = bound[lane],
                                                            c->upper[rows[lane]] = d->upper[lane];
        }
    }
}
