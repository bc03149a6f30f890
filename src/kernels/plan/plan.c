/* Chooses how a pass runs. Check a threshold with `make bench ARGS="-k sweep"`. */
#include "plan/cost.h"
#include "screen/wide.h"

/* Below this many cycles a pass, measuring every distance beats setting up a screen. */
enum { MIN_SCREENED_CYCLES = 20000, MAX_SHORT_COLUMNS = 24 };
/* One pass over this few centers does not repay turning the rows into integers. */
enum { MAX_FLOAT_CENTERS = 12 };
/* Bytes halve the cost of k scores, but leave more close calls, at d + 130 each. They pay from
 * this k * d / (d + 130) on, and always in seeding, which is bound by memory. They are coarser
 * where their sums wrap. */
enum { BYTES_PAY = BYTE_SUMS_WRAP ? 230 : 120 };
/* Of the 48 bytes that a row may take beyond 4 * d, the words left for its record, its lower
 * bounds and its share of the history. Its weight, upper bound and two labels take the rest. */
enum { SPARE_WORDS = 7, MAX_HISTORY = 8 };
/* The scratch of each thread, beyond the first few, comes out of those. */
enum { THREAD_WORDS = 24000, FREE_THREADS = 8 };
/* Sorting the rows into boxes costs as much as scoring each against SORTING_SCORES centers. */
enum { MIN_TREE_ROWS = 2048, SORTING_SCORES = 16 };

/* Costs in estimates of doubles, as timed on AVX2: of a screen's frame for each row of its sample,
 * of a center's record and of a row's, and of an exact distance. */
enum { FRAME_COST = 32, CENTER_COST = 24, RECORD_COST = 5, EXACT_COST = 2 };

/* Whether estimates cost less than setting up a screen. Iterations repay the rows' records. A
 * ranking has no estimates. Floats cost a third, but for the overhead of short rows. */
static bool prefers_estimates(kx_shape s, kx_use use)
{
    if (s.d < (use == KX_ONE_PASS ? MIN_ESTIMATED_COLUMNS : KX_WIDE_COLUMNS + 1)) return false;
    double of_floats = s.d < 2 * MIN_ESTIMATED_COLUMNS ? 0.6 : 0.35;
    double each = use == KX_RANKING ? EXACT_COST : s.is_float32 ? of_floats : 1;
    int64_t set_up = FRAME_COST * lesser(s.n, 64) + CENTER_COST * round_up(s.k, LANES);
    return each * s.n * s.k < set_up + (use == KX_ITERATING ? 0 : RECORD_COST * s.n);
}

kx_precision first_precision(kx_shape s, kx_use use)
{
    USE_DEFAULT_ENVIRONMENT;
    if (s.n < 4 || pass_cycles(s, KX_UNSCREENED) < MIN_SCREENED_CYCLES) return KX_UNSCREENED;
    bool repays_transposing = 3 * s.n * ((int64_t)s.mean_length + 1) >= s.d;
    if (s.is_sparse) return repays_transposing ? KX_FLOATS : KX_UNSCREENED;
    if (prefers_estimates(s, use)) return KX_UNSCREENED;
    bool is_once = use == KX_ONE_PASS || use == KX_RANKING;
    if (s.d <= KX_MAX_BOXED_COLUMNS || (s.k <= MAX_FLOAT_CENTERS && is_once)) return KX_FLOATS;
    bool bytes_pay = use == KX_SEEDING || s.k * s.d >= BYTES_PAY * (s.d + 130);
    return HAS_BYTE_DOT && bytes_pay && s.d > MAX_SHORT_COLUMNS ? KX_BYTES : KX_SHORTS;
}

/* More rows in a tree make its boxes smaller, but each thread needs its share of trees. Boxes
 * must be small beside a cluster, which takes six times the rows for each column. */
static int64_t choose_tree_rows(kx_shape s)
{
    int64_t trees = round_up(ceil_div(s.n, KX_MAX_TREE_ROWS), kx_thread_count());
    int64_t rows = lesser(s.n, greater(MIN_TREE_ROWS, ceil_div(s.n, trees)));
    return rows >= s.k * pow(6, s.d - 1) ? rows : 0;
}

kx_plan choose_plan(kx_shape s, kx_precision precision)
{
    USE_DEFAULT_ENVIRONMENT;
    CHECK(s.k > 0 && s.d > 0, s.k, s.d);
    kx_plan plan = {precision, .may_sharpen = true, .group_size = s.k};
    if (s.is_sparse || precision == KX_UNSCREENED) return plan;

    /* Small groups skip more, but each costs a row a bound, and a gather if it fails. */
    int64_t words = record_words(precision, s.d), spare_words = s.d + SPARE_WORDS - words;
    spare_words -= lesser(spare_words * 2 / 3,
                          THREAD_WORDS * greater(0, kx_thread_count() - FREE_THREADS) / s.n);
    double fastest = fmin(32, fmax(8, 140 / sqrt(words)));
    plan.group_size = 4 * ceil_div(s.k, 4 * greater(1, lesser(spare_words, lrint(s.k / fastest))));

    /* Each epoch of the history costs a pass over the centers. */
    int64_t groups = ceil_div(s.k, plan.group_size);
    int64_t fitting = s.n * lesser(s.d / 2, spare_words - groups) / (s.k * s.d);
    int64_t length = lesser(lesser(MAX_HISTORY, s.n / (8 * s.k)), fitting);
    plan.history_length = length > 2 && groups > 1 ? length : 0;

    if (precision == KX_FLOATS && s.d <= KX_MAX_BOXED_COLUMNS) plan.tree_rows = choose_tree_rows(s);
    plan.passes_before_boxes = s.k >= SORTING_SCORES ? 0 : ceil_div(SORTING_SCORES, s.k);
    return plan;
}
