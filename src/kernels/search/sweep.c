/* Sweeps of single-row moves between clusters (Hartigan 1975), on all threads.
 *
 * Each cluster's rows are cut into pieces, and the pieces are dealt into batches. The rows of a
 * batch propose moves at once, against centers that stand still. Those are then accepted in
 * order, and each center follows its own, in that order. So threads change nothing. */
#include "plan/cost.h"
#include "search/proposals.h"

/* Pieces are whole tiles on every instruction set. */
enum { PIECE_MULTIPLE = TILE_VECTORS * MAX_LANES, MIN_PIECE = 128, MAX_PIECE = 512 };
/* A cluster of this size gets half the momentum. In smaller ones, the steps are mostly noise. */
enum { HALF_MOMENTUM_SIZE = 100 };
/* The steps of the last sweeps add none, so that the rows settle. */
enum { SETTLING_SWEEPS = 2 };

typedef struct {
    batch batch;
    piece *pieces; /* of the batch */
    int64_t n_pieces, n_rows;
    int64_t *sizes;      /* [k] rows */
    double *old_weights; /* [k] as the means have them */
    /* Move m takes its row out of a cluster in change 2 m, and into one in the next. */
    int32_t *moved_rows, *changed_clusters;
    int64_t n_changes;
    member_lists changes;
    float *earlier_means; /* [k][d] before the sweep */
    double momentum;
} sweep_job;

typedef struct {
    target_writer writer;
    double *sum;
    float *buffer;
} follower;

/* A large cluster has pieces in all batches. Small ones take turns, as the seed decides. */
static void deal_pieces(sweep_job *job, uint64_t seed, int64_t number)
{
    member_lists members = job->batch.members;
    uint32_t n_batches = (uint32_t)job->batch.task->n_batches;
    job->n_pieces = job->n_rows = 0;
    for (int32_t c = 0; c < job->batch.targets.partition->k; c++) {
        int64_t size = size_of(members, c);
        int64_t length = round_up(ceil_div(size, n_batches), PIECE_MULTIPLE);
        length = lesser(MAX_PIECE, greater(MIN_PIECE, length));
        uint32_t turn = (uint32_t)(scrambled(c + seed) >> 48);
        for (int64_t at = (turn + number) % n_batches * length; at < size;
             at += n_batches * length) {
            piece piece = {c, (int32_t)lesser(length, size - at), members.starts[c] + at};
            job->pieces[job->n_pieces++] = piece;
            job->n_rows += piece.count;
        }
    }
}

static kx_status propose_piece(void *shared, void *proposer, int64_t index)
{
    sweep_job *job = shared;
    piece piece = job->pieces[index];
    if (job->batch.targets.records)
        propose_dense(&job->batch, proposer, &piece,
                      job->pieces[lesser(index + 1, job->n_pieces - 1)].start);
    else
        propose_sparse(&job->batch, proposer, &piece);
    job->pieces[index].found = piece.found;
    return KX_OK;
}

static kx_status propose_batch(sweep_job *job)
{
    const batch *batch = &job->batch;
    const targets *t = &batch->targets;
    for (int64_t c = 0; c < t->partition->k; c++) {
        double inverse = 1 / t->masses[c];
        batch->inverse_masses[c] = inverse < 0x1p100 ? (float)inverse : 0x1p100f;
    }
    for (int64_t c = 0; c < t->width; c += LANES)
        f_store(batch->factors + c,
                joining_factors(batch->prices, f_load(batch->inverse_masses + c)));
    kx_shape shape = shape_of(&t->sketch.rows, t->records ? batch->task->n_neighbors : t->width);
    shape.n = job->n_rows;
    return kx_run((kx_loop){job, job->n_pieces, pass_cycles(shape, t->sketch.layout.precision),
                            sizeof(proposer), open_proposer, propose_piece});
}

INLINE void note_change(sweep_job *job, int32_t c, double w, double sq)
{
    const targets *t = &job->batch.targets;
    double mass = t->masses[c] + (t->partition->spherical ? w * (1 - sq / 2) : w);
    t->masses[c] = mass > 0 ? mass : 0;
    t->partition->weights[c] += w;
    job->sizes[c] += w > 0 ? 1 : -1;
    job->changed_clusters[job->n_changes++] = c;
}

/* A move must still pay after those before it, or rows would flood into a small cluster. */
static void accept_proposals(sweep_job *job)
{
    const batch *batch = &job->batch;
    const kx_partition *p = batch->targets.partition;
    price_list prices = batch->prices;
    memcpy(job->old_weights, p->weights, p->k * sizeof *p->weights);
    job->n_changes = 0;
    for (const piece *piece = job->pieces; piece < job->pieces + job->n_pieces; piece++) {
        int32_t from = piece->cluster;
        batch->task->scatters[from] += piece->found.scatter;
        batch->task->losses[from] += piece->found.loss;
        batch->task->runners_up[from] = piece->found.runner_up;
        for (int64_t o = 0; o < piece->found.n_proposals && job->sizes[from] > 1; o++) {
            proposal proposal = batch->proposals[piece->start + o];
            double w = row_weight(&batch->targets.sketch.rows, proposal.row);
            if (!(w > 0 && w < p->weights[from] * (1 - MIN_REST) &&
                  joining_cost(prices, proposal.to, w, proposal.to_sq) <
                      leaving_saving(prices, from, w, proposal.own_sq)))
                continue;
            job->moved_rows[job->n_changes / 2] = proposal.row;
            note_change(job, from, -w, proposal.own_sq);
            note_change(job, proposal.to, w, proposal.to_sq);
            p->labels[proposal.row] = proposal.to;
        }
    }
}

static void start_following(void *shared, void *worker, kx_arena *arena)
{
    follower *f = worker;
    int64_t d = padded_columns(&((targets *)shared)->sketch.rows);
    open_writer(shared, &f->writer, arena);
    f->sum = TAKE_ZEROS(arena, double, d);
    f->buffer = TAKE(arena, float, d);
}

INLINE int64_t changed_row(const sweep_job *job, int64_t at)
{
    return job->moved_rows[job->changes.rows[at] / 2];
}

INLINE double added_weight(const sweep_job *job, int64_t at)
{
    double w = row_weight(&job->batch.targets.sketch.rows, changed_row(job, at));
    return w * (job->changes.rows[at] % 2 * 2 - 1);
}

static void follow_dense(const sweep_job *job, const follower *f, int64_t c)
{
    const sketch_view sketch = job->batch.targets.sketch;
    const kx_partition *p = job->batch.targets.partition;
    int64_t d = sketch.rows.d;
    double *restrict sum = f->sum, weight = job->old_weights[c];
    for (int64_t j = 0; j < d; j++) sum[j] = p->means[c * d + j] * weight;
    for (int64_t at = job->changes.starts[c]; at < job->changes.starts[c + 1]; at++) {
        prefetch_record(&sketch, changed_row(job, at + MEMBERS_AHEAD));
        add_to_doubles(sum, read_sketched(&sketch, changed_row(job, at), f->buffer),
                       added_weight(job, at));
    }
    set_mean(p, c, sum, d);
}

static void follow_sparse(const sweep_job *job, const follower *f, int64_t c)
{
    const targets *t = &job->batch.targets;
    for (int64_t at = job->changes.starts[c]; at < job->changes.starts[c + 1]; at++) {
        sketched_row row = read_sketched(&t->sketch, changed_row(job, at), f->buffer);
        double w = added_weight(job, at), growth = 0;
        for (int64_t j = 0; j < row.count; j++) {
            double *sum = &t->sums[row.columns[j] * t->width + c], step = w * row.values[j];
            growth += step * (2 * *sum + step);
            *sum += step;
        }
        t->sq_sums[c] += growth;
    }
    renew_sparse(t, c);
}

static kx_status follow_block(void *shared, void *worker, int64_t block)
{
    const sweep_job *job = shared;
    const targets *t = &job->batch.targets;
    const follower *f = worker;
    int64_t first = block * CLUSTER_BLOCK, end = lesser(first + CLUSTER_BLOCK, t->partition->k);
    bool has_changed = false;
    for (int64_t c = first; c < end; c++) {
        if (!size_of(job->changes, c)) continue;
        (t->records ? follow_dense : follow_sparse)(job, f, c);
        has_changed = true;
    }
    if (has_changed && t->records) renew_dense(t, &f->writer, first, end - first);
    return KX_OK;
}

/* Puts each center ahead of its mean, by a share of the step that the sweep made. */
static kx_status look_ahead_block(void *shared, void *writer, int64_t block)
{
    const sweep_job *job = shared;
    const targets *t = &job->batch.targets;
    int64_t first = block * CLUSTER_BLOCK, end = lesser(first + CLUSTER_BLOCK, t->partition->k);
    float *restrict lookahead = t->lookahead, *restrict earlier = job->earlier_means;
    const float *means = t->partition->means;
    for (int64_t c = first, d = t->sketch.rows.d; c < end; c++) {
        float share = (float)(job->momentum * job->sizes[c] / (job->sizes[c] + HALF_MOMENTUM_SIZE));
        for (int64_t j = c * d; j < (c + 1) * d; j++) {
            lookahead[j] = (means[j] - earlier[j]) * share;
            earlier[j] = means[j];
        }
    }
    renew_dense(t, writer, first, end - first);
    return KX_OK;
}

static kx_status sweep_once(sweep_job *job, uint64_t seed)
{
    const batch *batch = &job->batch;
    const kx_rows *rows = &batch->targets.sketch.rows;
    int64_t k = batch->targets.partition->k;
    kx_status status =
        list_members(batch->members, batch->targets.partition->labels, batch->targets.partition->n);
    if (status) return status;
    for (int64_t c = 0; c < k; c++) {
        job->sizes[c] = size_of(batch->members, c);
        batch->task->scatters[c] = batch->task->losses[c] = 0;
    }
    for (int64_t number = 0; !status && number < batch->task->n_batches; number++) {
        deal_pieces(job, seed, number);
        if ((status = propose_batch(job))) break;
        accept_proposals(job);
        if ((status = list_members(job->changes, job->changed_clusters, job->n_changes))) break;
        double cycles =
            (job->n_changes + 2.0 * lesser(job->n_changes, k)) * (40 + mean_row_length(rows));
        status = kx_run((kx_loop){job, ceil_div(k, CLUSTER_BLOCK), cycles, sizeof(follower),
                                  start_following, follow_block});
    }
    return status;
}

kx_status sweep(const kx_rows *rows, const kx_partition *partition, const kx_sweeps *task)
{
    START_KERNEL(rows, arena);
    int64_t n = partition->n, k = partition->k;
    CHECK(k > 1 && (rows->columns || (task->n_neighbors > 1 && task->n_neighbors <= k)), k);
    CHECK_INDICES(task->neighbors, k * task->n_neighbors, 0, k);
    CHECK_INDICES(task->shortlists, n * task->shortlist_length, 0, k);
    sweep_job job = {{.task = task,
                      .members = open_members(n, k, &arena),
                      .factors = TAKE(&arena, float, round_up(k, CLUSTER_BLOCK)),
                      .inverse_masses = TAKE_ZEROS(&arena, float, round_up(k, CLUSTER_BLOCK)),
                      .proposals = TAKE(&arena, proposal, n)},
                     .pieces = TAKE(&arena, piece, k + n / MIN_PIECE),
                     .sizes = TAKE(&arena, int64_t, k),
                     .old_weights = TAKE(&arena, double, k),
                     .moved_rows = TAKE(&arena, int32_t, n),
                     .changed_clusters = TAKE(&arena, int32_t, 2 * n),
                     .changes = open_members(2 * n, k, &arena)};
    int64_t values = rows->columns || task->momentum == 0 ? 0 : k * rows->d;
    float *lookahead = values ? TAKE_ZEROS(&arena, float, values) : NULL;
    job.earlier_means = TAKE(&arena, float, values);
    kx_status status = open_targets(&job.batch.targets, rows, partition, lookahead, &arena);
    if (!status) memcpy(job.earlier_means, partition->means, values * sizeof(float));
    for (int64_t s = 0; !status && s < task->count; s++) {
        job.batch.prices =
            (price_list){job.batch.targets.masses, partition->spherical, (float)task->boldness[s]};
        job.batch.keeps_figures = s == task->count - 1;
        status = sweep_once(&job, task->seed + s * k);
        job.momentum = s + SETTLING_SWEEPS < task->count ? task->momentum : 0;
        if (!status && lookahead && s + 1 < task->count)
            status = kx_run((kx_loop){&job, ceil_div(k, CLUSTER_BLOCK), 3.0 * values,
                                      sizeof(target_writer), open_writer, look_ahead_block});
    }
    return status || !rows->columns ? status : recenter(rows, partition);
}
