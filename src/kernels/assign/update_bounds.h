/* Keeps a block's bounds true as the centers move, and finds the rows where they overlap. Each
 * bound moves by the drift, and by enough to cover its own rounding. */
#pragma once

#include "assign/candidates.h"
#include "screen/long_dots.h"

/* Forgets the bounds, lists all rows, and counts them. */
static int64_t clear_bounds(const row_block *b, int64_t n_groups, uint16_t *list)
{
    int64_t count = b->count, padded = round_up(count, LANES);
    for (int64_t r = 0; r < padded; r += LANES) f_store(b->upper + r, f_all(UNBOUNDED));
    for (int64_t g = 0; b->mode != ONE_PASS && g < n_groups; g++)
        memset(b->lower + g * b->lower_stride, 0, padded * sizeof *b->lower);
    for (int64_t r = 0; r < count; r++) list[r] = (uint16_t)r;
    return count;
}

static void raise_upper_bounds(const row_block *b, const float *steps)
{
    const int32_t *labels = b->labels;
    float *upper = b->upper;
    for (int64_t r = 0, count = b->count; r < count; r += LANES) {
        vf own = {0};
        FOR_UNROLLED (int lane = 0; lane < LANES; lane++) own[lane] = steps[labels[r + lane]];
        f_store(upper + r, f_fma(f_load(upper + r), f_all(1 + 0x1p-22f), own));
    }
}

/* Lowers each group's bounds, and finds each row's least. */
static void loosen_lower_bounds(const row_block *b, const center_group *groups, int64_t n_groups,
                                float *least)
{
    int64_t count = b->count, stride = b->lower_stride;
    epoch_bound *lower = b->lower;
    for (int64_t g = 0; g < n_groups; g++, lower += stride) {
        vf drifts = groups[g].drifts;
        for (int64_t r = 0; r < count; r += LANES) {
            __builtin_prefetch(lower + 2 * stride + r);
            vf bound = loosen_bounds(lower + r, drifts);
            f_store(least + r, g ? f_min(bound, f_load(least + r)) : bound);
        }
    }
}

/* Lists the rows whose lower bounds do not clear their upper bounds, and counts them. */
static int64_t list_overlaps(const row_block *b, const float *lower, uint16_t *list)
{
    const float *upper = b->upper;
    int64_t count = b->count;
    uint16_t *end = list;
    for (int64_t r = 0; r < count; r += LANES)
        end = append_lanes(end, lane_bits(f_load(lower + r) <= f_load(upper + r)), r);
    while (end > list && end[-1] >= count) end--;
    return end - list;
}

/* The same, given a list of rows that holds them all. */
static int64_t list_overlaps_among(const row_block *b, const epoch_bound *lower,
                                   const uint16_t *rows, int64_t count, uint16_t *list)
{
    if (count >= b->count / 4) return list_overlaps(b, &lower->value, list);
    const float *upper = b->upper;
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        uint16_t r = rows[i];
        list[kept] = r;
        kept += lower[r].value <= upper[r];
    }
    return kept;
}

INLINE void tighten_as(const packed_centers *packed, kx_precision precision, const int32_t *records,
                       const row_block *b, const uint16_t *list, int64_t count)
{
    const int32_t *labels = b->labels, *slot_of = packed->slot_of;
    const int32_t *center_records = packed->records;
    float *upper = b->upper, slack = packed->groups[0].panel.errors.slack;
    record_layout layout = packed->layout;
    layout.precision = precision;
    int64_t words = layout.words, lead = words > 64 ? LANES : TILE_ROWS;
    for (int64_t i = 0; i < lesser(count, lead); i++)
        prefetch(records + list[i] * words, 4 * lesser(words, 32));
    for (int64_t i = 0; i < count; i += LANES) {
        const int32_t *rows[LANES], *centers[LANES], *ahead[LANES];
        const uint16_t *next = i + lead < count ? list + i + lead : list + i;
        FOR_UNROLLED (int lane = 0; lane < LANES; lane++) {
            rows[lane] = records + list[i + lane] * words;
            ahead[lane] = records + next[lane] * words;
            centers[lane] = center_records + slot_of[labels[list[i + lane]]] * layout.center_words;
        }
        vi row[4], center[4];
        gather_words(rows, 4, row);
        gather_words(centers, 4, center);
        vf score =
            to_score(paired_dots(layout, rows, centers, ahead), discounted_sq_norm((vf)row[NORM]),
                     (vf)row[SCALE], (vf)center[CENTER_SQ_NORM], (vf)center[CENTER_FACTOR], false);
        error_model model = {header_of(layout.precision, row), {.slack = slack}};
        model.rows.error += (vf)center[ERROR];
        vf bound = upper_bound(&model, score);
        FOR_UNROLLED (int lane = 0; lane < LANES; lane++) {
            float *old = &upper[list[i + lane]];
            *old = bound[lane] < *old ? bound[lane] : *old;
        }
    }
}

/* Renews the upper bounds of rows that are about to be screened, with one score each. A bound
 * that drifted for a few passes would fail against many more groups. Leaves records of floats
 * alone. The listed rows must have labels. */
static void tighten(const packed_centers *packed, const int32_t *records, const row_block *b,
                    uint16_t *list, int64_t count)
{
    pad_list(list, count);
    if (packed->layout.precision == KX_BYTES) tighten_as(packed, KX_BYTES, records, b, list, count);
    if (packed->layout.precision == KX_SHORTS)
        tighten_as(packed, KX_SHORTS, records, b, list, count);
}
