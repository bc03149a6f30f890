/* Lists the centers that a screen cannot rule out of a row's n nearest.
 *
 * The centers are dealt into a few times n bins, and each bin keeps its least score. If n bins
 * have one below some value, so have n centers, and few more do. That costs one operation a score,
 * where a heap would branch. Scores are compared as integers, with negative ones as 0. */
#pragma once

#include "neighbors/surcharges.h"
#include "screen/sparse.h"

enum { BINS_PER_NEIGHBOR = 4 };
/* Consecutive centers are ruled out in packets. */
enum { PACKET = 8 };
/* The limits are tightened after each run of centers, whose scores stay in the cache. */
enum { MIN_RUN = 128, RUN_PER_NEIGHBOR = 64, MAX_RUN = 4096 };
/* A bisection ends within this many units in the last place. */
enum { RESOLUTION = 1 << 13 };

typedef struct {
    int32_t center;
    float score;
} listed_center;

typedef struct {
    uint32_t center, rows; /* a bit for each */
} close_center;

/* Of the rows of one tile. */
typedef struct {
    int64_t n, n_bins, run, stride;
    bool deals_packets;
    tile_scores *scores; /* [run] */
    tile_scores *least_in_packets;
    uint32_t *close_packets; /* their first centers */
    tile_scores *bins;       /* [n_bins] */
    close_center *close;     /* [run] */
    listed_center *lists;    /* [TILE_ROWS][stride], of which little is ever touched */
    int64_t lengths[TILE_ROWS];
    tile_scores limits;      /* a center that scores more is ruled out */
    const float *surcharges; /* NULL without prices */
    tile_scores inverse_weights;
} shortlists;

INLINE shortlists open_shortlists(int64_t n, int64_t k, kx_arena *arena)
{
    shortlists s = {n, n == 1 ? 1 : lesser(k, BINS_PER_NEIGHBOR * n)};
    s.deals_packets = k >= 4 * PACKET * s.n_bins;
    s.run = round_up(lesser(MAX_RUN, greater(MIN_RUN, RUN_PER_NEIGHBOR * n)), PACKET * s.n_bins);
    s.stride = round_up(k, 512) + 8; /* the lists start in different cache sets */
    int64_t room = round_up(lesser(s.run, k), PACKET);
    s.scores = TAKE(arena, tile_scores, room);
    s.least_in_packets = TAKE(arena, tile_scores, room / PACKET);
    s.bins = TAKE(arena, tile_scores, s.n_bins);
    s.close_packets = TAKE(arena, uint32_t, room / PACKET + FILTER_OVERRUN);
    s.close = TAKE(arena, close_center, room + FILTER_OVERRUN);
    s.lists = TAKE(arena, listed_center, (TILE_ROWS * s.stride));
    return s;
}

INLINE tile_scores no_scores(void) { return (tile_scores){{f_all(NO_SCORE), f_all(NO_SCORE)}}; }

INLINE tile_scores lesser_scores(tile_scores a, tile_scores b)
{
    FOR_UNROLLED (int v = 0; v < TILE_VECTORS; v++) a.of[v] = f_min(a.of[v], b.of[v]);
    return a;
}

/* A packet goes to one bin, if there are enough of them for all bins. */
static void deal_scores(shortlists *s, int64_t count)
{
    tile_scores *scores = s->scores, *least = s->least_in_packets;
    for (int64_t c = count; c % PACKET; c++) scores[c] = no_scores();
    for (int64_t c = 0; c < count; c += PACKET) {
        tile_scores packet = scores[c];
        FOR_UNROLLED (int next = 1; next < PACKET; next++)
            packet = lesser_scores(packet, scores[c + next]);
        least[c / PACKET] = packet;
    }
    const tile_scores *dealt = s->deals_packets ? least : scores;
    count = s->deals_packets ? ceil_div(count, PACKET) : count;
    for (int64_t bin = 0; bin < s->n_bins; bin++) {
        tile_scores best = s->bins[bin];
        for (int64_t c = bin; c < count; c += s->n_bins) best = lesser_scores(best, dealt[c]);
        s->bins[bin] = best;
    }
}

/* For each row of vector v, a score that n of the bins do not exceed. */
static vf nth_least(const shortlists *s, int v)
{
    vi low = (vi)s->bins[0].of[v], high = low;
    for (int64_t bin = 1; bin < s->n_bins; bin++) {
        low = i_min(low, (vi)s->bins[bin].of[v]);
        high = i_max(high, (vi)s->bins[bin].of[v]);
    }
    low = i_max(low, (vi){0});
    high = i_max(high, low);
    while (lane_bits(high - low > RESOLUTION)) {
        vi middle = low + ((high - low) >> 1), above = {0};
        for (int64_t bin = 0; bin < s->n_bins; bin++) above -= (vi)s->bins[bin].of[v] > middle;
        vi is_low = above > (int32_t)(s->n_bins - s->n);
        low = i_select(is_low, middle, low);
        high = i_select(is_low, high, middle);
    }
    return (vf)high;
}

INLINE unsigned rows_within(tile_scores scores, tile_scores limits)
{
    unsigned beyond = 0;
    FOR_UNROLLED (int v = 0; v < TILE_VECTORS; v++)
        beyond |= lane_bits((vi)scores.of[v] > (vi)limits.of[v]) << v * LANES;
    return ~beyond;
}

static void list_within_limits(shortlists *s, int64_t first, int64_t count, unsigned rows)
{
    const tile_scores *scores = s->scores, limits = s->limits;
    uint32_t *last_packet = s->close_packets;
    for (uint32_t c = 0; c < count; c += PACKET) {
        *last_packet = c;
        last_packet += (rows_within(s->least_in_packets[c / PACKET], limits) & rows) != 0;
    }
    close_center *end = s->close;
    for (const uint32_t *packet = s->close_packets; packet < last_packet; packet++)
        for (uint32_t c = *packet, stop = c + PACKET; c < stop; c++) {
            *end = (close_center){c, rows_within(scores[c], limits) & rows};
            end += end->rows != 0;
        }
    /* Each turn takes one row from each center that has any left, so that nothing branches. */
    while (end > s->close) {
        const close_center *last = end;
        end = s->close;
        for (const close_center *next = s->close; next < last; next++) {
            close_center c = *next;
            int r = __builtin_ctz(c.rows);
            s->lists[r * s->stride + s->lengths[r]++] =
                (listed_center){(int32_t)(first + c.center), ((const float *)&scores[c.center])[r]};
            *end = (close_center){c.center, c.rows & (c.rows - 1)};
            end += end->rows != 0;
        }
    }
}

/* For the first `count` rows of the tile that the scorer holds. */
static void list_dense(shortlists *s, const scorer *scorer, int64_t count,
                       const center_panel *centers)
{
    memset(s->lengths, 0, sizeof s->lengths);
    for (int64_t bin = 0; bin < s->n_bins; bin++) s->bins[bin] = no_scores();
    for (int64_t first = 0; first < centers->count; first += s->run) {
        center_panel run = {centers->records + first * scorer->layout.center_words,
                            lesser(s->run, centers->count - first)};
        score_tile(scorer, &run, s->scores);
        for (int64_t c = 0; s->surcharges && c < run.count; c++)
            FOR_UNROLLED (int v = 0; v < TILE_VECTORS; v++)
                s->scores[c].of[v] +=
                    surcharge(f_all(s->surcharges[first + c]), s->inverse_weights.of[v]);
        deal_scores(s, run.count);
        for (int v = 0; v < TILE_VECTORS; v++) {
            error_model model = {tile_header(scorer, v), centers->errors};
            s->limits.of[v] = max_score(&model, upper_bound(&model, nth_least(s, v)));
        }
        list_within_limits(s, first, run.count, tile_bits(count));
    }
}

/* Writes the centers that are left for row r, and counts them. */
INLINE int64_t read_shortlist(const shortlists *s, int64_t r, int32_t *centers)
{
    const listed_center *list = s->lists + r * s->stride;
    float limit = ((const float *)&s->limits)[r];
    int64_t count = 0;
    for (int64_t i = 0; i < s->lengths[r]; i++) {
        centers[count] = list[i].center;
        count += list[i].score <= limit;
    }
    return count;
}

/* The same for a sparse row, whose scores have a center in each lane. `scores` is scratch for two
 * padded rows of them. */
static int64_t list_sparse(const sparse_screen *s, row_view row, int64_t n, const float *surcharges,
                           float inverse_weight, float *scores, int32_t *centers)
{
    sparse_scores known = score_sparse(s, row, NULL, scores);
    if (!known.is_valid) return 0;
    float *ceilings = scores + s->width;
    for (int64_t c = 0; c < s->width; c += LANES)
        f_store(ceilings + c, score_ceilings(s, known, scores, c));
    for (int64_t c = 0; surcharges && c < s->centers->k; c += LANES) {
        vf extra = surcharge(f_load(surcharges + c), f_all(inverse_weight));
        if (lane_bits(extra > FAR * FAR)) return 0;
        f_store(scores + c, f_load(scores + c) + extra * (1 - 0x1p-20f));
        f_store(ceilings + c, f_load(ceilings + c) + extra * (1 + 0x1p-20f));
    }
    int32_t low = 0, high = bits_of(NO_SCORE / 2);
    for (int64_t within = 0; high - low > 1 && (within < n || within > n + n / 8);) {
        int32_t middle = low + (high - low) / 2;
        within = 0;
        for (int64_t c = 0; c < s->width; c++) within += bits_of(ceilings[c]) <= middle;
        *(within < n ? &low : &high) = middle;
    }
    int64_t count = 0;
    for (int64_t c = 0; c < s->width; c += LANES)
        FOR_EACH_LANE (lane, lane_bits(f_load(scores + c) <= float_from_bits(high)))
            centers[count++] = (int32_t)(c + lane);
    return count;
}
