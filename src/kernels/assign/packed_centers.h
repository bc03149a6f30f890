/* The centers as one pass needs them: in groups, with their records and their drifts. A center's
 * slot is its place in the order of the groups. */
#pragma once

#include "assign/drift_history.h"
#include "assign/groups.h"
#include "screen/sparse.h"
#include "screen/tile.h"

typedef struct {
    int64_t first_slot;
    const int32_t *centers; /* the center in each of its slots */
    center_panel panel;     /* for sparse rows, only its count */
    vf drifts;              /* for each epoch */
} center_group;

typedef struct {
    const assign_pass *pass;
    int64_t group_size, n_groups; /* the last group may be smaller */
    int32_t *order;               /* the center in each slot */
    drift_history history;

    center_group *groups;
    int32_t *slot_of, *group_of; /* label -1 has slot -1 */
    int64_t *picks;              /* the order again, as the encoder takes it */
    displacement *moved;
    float *steps; /* of each displacement, close together */
    record_layout layout;
    int32_t *records; /* in slot order */
    sparse_screen sparse;
} packed_centers;

static kx_status measure_drift(void *shared, void *worker, int64_t c)
{
    const packed_centers *p = shared;
    p->moved[c] = follow_center(p->pass, p->history, c);
    p->steps[c] = p->moved[c].step;
    return KX_OK;
}

static void start_encoding(void *shared, void *worker, kx_arena *arena)
{
    const packed_centers *p = shared;
    if (p->records) *(encoder *)worker = open_encoder(p->pass->screen, p->pass->rows->d, arena);
}

static kx_status pack_group(void *shared, void *encoder, int64_t index)
{
    const packed_centers *p = shared;
    const center_set *centers = &p->pass->centers;
    int64_t first = index * p->group_size, count = lesser(p->group_size, centers->k - first);
    center_group *g = &p->groups[index];
    *g = (center_group){.first_slot = first, .centers = p->order + first, .panel.count = count};

    for (int64_t slot = first; slot < first + count; slot++) {
        p->picks[slot] = p->order[slot];
        p->slot_of[p->order[slot]] = (int32_t)slot;
        p->group_of[p->order[slot]] = (int32_t)index;
    }
    if (p->pass->mode == LATER_PASS) g->drifts = group_drifts(p->moved, g->centers, count);
    const kx_rows slots = {count, centers->d, KX_FLOAT64, centers->values,
                           .picks = p->picks + first};
    if (p->records)
        g->panel = encode_panel(encoder, &slots, true, p->records + first * p->layout.center_words);
    return KX_OK;
}

/* Fills in the fields from `groups` on. */
static kx_status pack_centers(packed_centers *p, kx_arena *arena)
{
    const assign_pass *pass = p->pass;
    int64_t k = pass->centers.k, d = pass->centers.d;
    int32_t *slots = TAKE(arena, int32_t, 1 + k);
    p->groups = TAKE(arena, center_group, p->n_groups);
    p->group_of = TAKE(arena, int32_t, k);
    p->picks = TAKE(arena, int64_t, k);
    p->moved = TAKE(arena, displacement, k);
    p->steps = TAKE(arena, float, k);
    if (pass->rows->columns) {
        p->sparse =
            open_sparse_screen(pass->rows, &pass->centers, pass->screen->scale, false, arena);
    } else {
        p->layout = layout_of(pass->screen, d);
        p->records = take_center_records(p->layout, k, arena);
    }
    if (arena->failed) return KX_NO_MEMORY;
    slots[0] = -1;
    p->slot_of = slots + 1;

    kx_status status = pass->rows->columns ? fill_sparse_screen(&p->sparse) : KX_OK;
    if (!status && pass->mode == LATER_PASS)
        status =
            kx_run((kx_loop){p, k, (double)k * (d + 50) * p->history.length, .run = measure_drift});
    if (status) return status;
    return kx_run((kx_loop){p, p->n_groups, (double)k * (2 * d + 50), sizeof(encoder),
                            start_encoding, .run = pack_group,
                            .max_threads = max_scorers(pass->rows, pass->screen, true)});
}
