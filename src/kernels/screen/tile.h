/* The screen's inner loop: a tile of rows, one in each lane, against a run of centers.
 * Short records are transposed for it. A score is close to the squared distance between two
 * records; bounds.h says how close. What is collected from the scores is up to the caller. */
#pragma once

#include "base/exact.h"
#include "screen/bounds.h"
#include "screen/short_dots.h"

/* One center's scores. */
typedef struct {
    vf of[TILE_VECTORS];
} tile_scores;

/* A run of centers, ready to be scored. */
typedef struct {
    const int32_t *records;
    int64_t count;
    int32_t index_mask; /* low bits of a score that the errors leave free for an index */
    center_errors errors;
} center_panel;

/* One thread's means to score dense rows, a block and a tile at a time. */
typedef struct {
    const kx_rows *rows;
    const kx_screen *screen;
    record_layout layout;
    encoder encoder;
    int64_t first;    /* the block's first row */
    int32_t *records; /* the block's; NULL if the screen keeps none */

    vi *vectors[TILE_VECTORS]; /* word w of each record, or of a long one's header, is in [v][w] */
    const uint16_t *list, *next_list; /* the rows of this tile, and of the next */
    int64_t count;                    /* of the rows that are not padding */
    const char *ahead[2]; /* without records: the next rows, and their second half if doubles */
} scorer;

/* The room that a list of rows needs for `pad_list`. */
enum { LIST_OVERRUN = TILE_ROWS };
_Static_assert(LIST_OVERRUN - APPEND_OVERRUN >= 0, "lists are also filled by `append_lanes`");

/* Repeats the last row of a list, so that it ends on a whole tile. */
INLINE void pad_list(uint16_t *list, int64_t count)
{
    for (int r = 0; count && r < LIST_OVERRUN; r++) list[count + r] = list[count - 1];
}

center_panel encode_panel(const encoder *e, const kx_rows *centers, bool is_indexed,
                          int32_t *records) PER_ISA(encode_panel);

/* All centers as one panel, without indices, on all threads. */
kx_status encode_centers(const kx_screen *screen, const center_set *centers, int32_t *records,
                         center_panel *panel) PER_ISA(encode_centers);

scorer open_scorer(const kx_rows *rows, const kx_screen *screen, kx_arena *arena)
    PER_ISA(open_scorer);

/* Turns to a block, and encodes its records if the screen still lacks them. */
kx_status start_block(scorer *s, int64_t first, int64_t count) PER_ISA(start_block);

/* Scores the first tile of a padded list of `count` rows against each center. If the screen keeps
 * no records, the rows must be consecutive. */
kx_status score_rows(scorer *s, const uint16_t *list, int64_t count, const center_panel *panel,
                     tile_scores *scores) PER_ISA(score_rows);

/* Or in two steps, for several panels and short records. This one is for consecutive rows of a
 * screen that keeps no records. */
kx_status encode_tile(scorer *s, int64_t first, int64_t count) PER_ISA(encode_tile);
void score_tile(const scorer *s, const center_panel *panel, tile_scores *scores)
    PER_ISA(score_tile);

/* The bits of a tile's first `count` rows. */
INLINE unsigned tile_bits(int64_t count) { return (unsigned)(((uint64_t)1 << count) - 1); }

/* For vector v of the rows that were last scored. */
INLINE row_header tile_header(const scorer *s, int v)
{
    return header_of(s->layout.precision, s->vectors[v]);
}
