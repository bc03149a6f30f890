/* Turns dense rows, or centers, into the screen's records. The work is done on LANES rows at once,
 * one in each lane, so that narrow rows fill the vectors too. */
#pragma once

#include "screen/layout.h"

/* Coordinates are clamped to this, which keeps squares finite and can only shorten a distance.
 * So lower bounds hold for clamped points, and upper bounds are dropped from half of it on. */
#define CLAMP 0x1p40f
/* Covers the rounding of a coordinate to float, and of the residual's own arithmetic. */
#define FLOAT_ERROR 0x1p-22f

typedef struct {
    record_layout layout;
    int64_t d, padded_d;
    int64_t bundle;        /* narrow rows are centered several at once, as one wide row */
    double scale, *origin; /* the origin repeats for each row of a bundle */
    float *float_origin;   /* times the scale; NULL unless floats can hold that exactly */
    double *buffer;
    float *centered; /* [LANES][d] */
    vf *columns;     /* [padded_d] */
    vi *words;       /* the records, one in each lane */
} encoder;

/* How many threads may each have an encoder, or only a tile of records; 0 for any number. Together
 * they take a part of what the records leave of the 4 * d + 48 bytes a row that a fit may use. */
INLINE int64_t max_scorers(const kx_rows *rows, const kx_screen *screen, bool encodes)
{
    if (rows->columns || screen->precision == KX_UNSCREENED) return 0;
    if (!encodes && layout_of(screen, rows->d).is_long) return 0;
    int64_t words = screen->keeps_records ? record_words(screen->precision, rows->d) : 0;
    int64_t room = (1 << 20) + rows->n * (8 + greater(0, rows->d - words));
    return greater(2, room / (rows->d * (encodes ? 20 + 20 * LANES : 8 * LANES)));
}

encoder open_encoder(const kx_screen *screen, int64_t d, kx_arena *arena) PER_ISA(open_encoder);

/* Encodes up to LANES rows into `words`, which has room for a record's and GATHER_OVERRUN. */
kx_status encode_lanes(const encoder *e, const kx_rows *rows, int64_t first, int64_t count,
                       bool is_center, vi *words) PER_ISA(encode_lanes);

kx_status encode_records(const encoder *e, const kx_rows *rows, int64_t first, int64_t count,
                         bool is_center, int32_t *records) PER_ISA(encode_records);
