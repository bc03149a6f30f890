/* Scores some rows against all centers, and lists near ones. The centers are dealt into bins, and
 * a row gets the best of its best bins. So its nearest comes first, and most of the next follow.
 */
#include "plan/cost.h"
#include "screen/collect.h"
#include "search/targets.h"

enum { BINS = 4 * KX_MAX_SHORTLIST, SURVEY_RUN = 4 * BINS, SURVEY_BLOCK = 128 };

typedef struct {
    targets targets;
    const kx_survey *task;
} survey_job;

typedef struct {
    scorer scorer;
    tile_scores scores[SURVEY_RUN], least[BINS];
    vi centers[BINS][TILE_VECTORS];
    double *sparse_scores;
    float *buffer;
} surveyor;

static void start_surveying(void *shared, void *worker, kx_arena *arena)
{
    const targets *t = shared;
    surveyor *w = worker;
    if (t->records) {
        w->scorer = open_scorer(&t->sketch.rows, t->sketch.screen, arena);
    } else {
        w->sparse_scores = TAKE(arena, double, t->width);
        w->buffer = TAKE(arena, float, t->sketch.rows.d);
    }
}

INLINE void deal_run(surveyor *w, int64_t bins, int64_t first, int64_t count)
{
    for (int64_t bin = 0; bin < bins; bin++)
        FOR_UNROLLED (int v = 0; v < TILE_VECTORS; v++) {
            vi least = (vi)w->least[bin].of[v], center = w->centers[bin][v];
            for (int64_t c = bin; c < count; c += bins) {
                vi score = (vi)w->scores[c].of[v];
                center = i_select(score < least, i_all((int32_t)(first + c)), center);
                least = i_min(least, score);
            }
            w->least[bin].of[v] = (vf)least;
            w->centers[bin][v] = center;
        }
}

/* For the first tile of `count` rows. */
static void survey_tile(const targets *t, surveyor *w, const int32_t *rows, int64_t count,
                        int length, int32_t *lists)
{
    const int32_t *records[TILE_ROWS];
    load_listed(&w->scorer, &t->sketch, rows, count, records);
    for (int64_t r = TILE_ROWS; r < lesser(count, 2 * TILE_ROWS); r++)
        prefetch_record(&t->sketch, rows[r]);
    int64_t k = t->partition->k, bins = length == 1 ? 1 : BINS;
    memset(w->centers, 0, bins * sizeof *w->centers);
    for (int64_t bin = 0; bin < bins; bin++)
        for (int v = 0; v < TILE_VECTORS; v++) w->least[bin].of[v] = f_all(NO_SCORE);
    for (int64_t first = 0; first < k; first += SURVEY_RUN) {
        center_panel run = {t->records + first * t->sketch.layout.center_words,
                            lesser(SURVEY_RUN, k - first)};
        score_tile(&w->scorer, &run, w->scores);
        deal_run(w, bins, first, run.count);
    }
    indexed_scores best[KX_MAX_SHORTLIST][TILE_VECTORS];
    collect_least(w->least, &(center_panel){NULL, bins, BINS - 1}, KX_MAX_SHORTLIST, best);
    for (int64_t r = 0; r < lesser(count, TILE_ROWS); r++)
        for (int rank = 0; rank < length; rank++)
            lists[r * length + rank] =
                ((const int32_t *)w->centers[index_at(best[rank], r, BINS - 1)])[r];
}

static kx_status survey_block(void *shared, void *worker, int64_t block)
{
    const survey_job *job = shared;
    const targets *t = &job->targets;
    const kx_survey *task = job->task;
    surveyor *w = worker;
    int64_t m = block * SURVEY_BLOCK, end = lesser(task->count, m + SURVEY_BLOCK);
    for (; t->records && m < end; m += TILE_ROWS)
        survey_tile(t, w, task->rows + m, end - m, (int)task->length,
                    task->lists + m * task->length);
    for (; m < end; m++) {
        score_sparse(t, read_sketched(&t->sketch, task->rows[m], w->buffer), w->sparse_scores);
        task->lists[m] = least_place(w->sparse_scores, t->width);
    }
    return KX_OK;
}

kx_status survey(const kx_rows *rows, const kx_partition *partition, const kx_survey *task)
{
    START_KERNEL(rows, arena);
    CHECK(task->length > 0 && task->length <= (rows->columns ? 1 : KX_MAX_SHORTLIST), task->length);
    CHECK_INDICES(task->rows, task->count, 0, rows->n);
    survey_job job = {.task = task};
    kx_status status = open_targets(&job.targets, rows, partition, NULL, &arena);
    if (status) return status;
    kx_shape shape = shape_of(rows, partition->k);
    shape.n = task->count;
    return kx_run((kx_loop){&job, ceil_div(task->count, SURVEY_BLOCK),
                            pass_cycles(shape, job.targets.sketch.layout.precision),
                            sizeof(surveyor), start_surveying, survey_block});
}
