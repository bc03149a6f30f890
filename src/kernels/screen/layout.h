/* The screen: a low-precision copy of the rows, with a record for each.
 *
 * A record stands for a point near (x - origin) * scale. Its header holds that point's norm
 * (NORM), a bound on its distance from the true point (ERROR), and what its integers are multiplied
 * by (SCALE). A record of floats needs only the first. Words of packed values follow. A center's
 * integers are padded with zeros to whole vectors, and its bytes are followed by words that cancel
 * the bias of the rows' bytes: one for each sum that a dot product keeps in a run. */
#pragma once

#include "base/state.h"

/* The header of a screen's state. Sparse rows use only the scale. */
typedef struct {
    isa_name isa;
    kx_precision precision;
    bool has_frame;     /* an origin and a scale, which then never change */
    bool keeps_records; /* or else each block is encoded on the fly */
    bool encoded;       /* the first complete pass fills the records, which then never change */
    bool is_portable;   /* records and scores are the same on every CPU: see search/sketch.h */
    double scale;
    double budget;  /* cycles that may be wasted before a finer screen pays */
    double *origin; /* these two point into the state's memory, as of `open_screen` */
    int32_t *records;
} kx_screen;

INLINE kx_screen *screen_of(kx_state *state) { return HEADER_OF(kx_screen, state); }

/* Makes the screen what a pass wants, unless it is that already. */
kx_status open_screen(kx_state *state, const kx_rows *rows, kx_precision precision,
                      bool keeps_records) PER_ISA(open_screen);

/* A screen is never made coarser, nor given up. */
INLINE kx_precision usable_precision(const kx_screen *screen, kx_precision wanted)
{
    if (!screen->has_frame) return wanted;
    return wanted == KX_UNSCREENED || wanted < screen->precision ? screen->precision : wanted;
}

enum { NORM, ERROR, SCALE };
/* A center's header as it is scored: its discounted squared norm, and -2 times its scale. */
enum { CENTER_SQ_NORM = NORM, CENTER_FACTOR = SCALE };
/* A whole vector of words may be read from the last one of a record. */
enum { RECORD_OVERRUN = MAX_LANES };

INLINE int64_t header_words(kx_precision precision) { return precision == KX_FLOATS ? 1 : 3; }
INLINE int values_per_word(kx_precision precision)
{
    return precision == KX_BYTES ? 4 : precision == KX_SHORTS ? 2 : 1;
}

/* Records of integers that may be long are padded, so that all start alike within 32 bytes. */
INLINE int64_t record_words(kx_precision precision, int64_t d)
{
    int64_t words = header_words(precision) + ceil_div(d, values_per_word(precision));
    return words <= 48 || precision == KX_FLOATS ? words : round_up(words, 8);
}

/* From this many vectors on, a stored record is read as it lies, and not transposed. */
enum { MIN_LONG_VECTORS = 6 };

typedef struct {
    kx_precision precision;
    int64_t values_end, bias_start; /* where the values end, and a center's padding */
    int64_t words, center_words;    /* the lengths of a row's record, and of a center's */
    bool is_long, is_portable;
} record_layout;

/* How many words of one record a step of a dot product takes. */
INLINE int64_t step_words(record_layout layout) { return layout.is_long ? LANES : 1; }

INLINE record_layout layout_of(const kx_screen *screen, int64_t d)
{
    kx_precision precision = screen->precision;
    int64_t words = record_words(precision, d), header = header_words(precision);
    if (precision == KX_FLOATS)
        return (record_layout){precision, words, words, words, words, false, screen->is_portable};

    int64_t values = ceil_div(d, values_per_word(precision));
    int64_t end = header + round_up(values, LANES);
    bool is_long = screen->records && !screen->is_portable && values >= MIN_LONG_VECTORS * LANES;
    record_layout layout = {precision, header + values,    end, words, end,
                            is_long,   screen->is_portable};
    int64_t step = step_words(layout);
    if (precision == KX_BYTES) layout.center_words += ceil_div(values, BYTE_RUN * step) * step;
    layout.center_words = round_up(layout.center_words, step);
    return layout;
}

/* The first header ends the first vector, so that the values of long records start on one. */
INLINE int32_t *take_center_records(record_layout layout, int64_t count, kx_arena *arena)
{
    int32_t *memory = TAKE(arena, int32_t, LANES + (count * layout.center_words));
    return memory ? memory + LANES - header_words(layout.precision) : NULL;
}
