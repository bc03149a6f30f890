/* Vector operations that are the same on every instruction set. */
#pragma once

#include KX_ISA_HEADER
#include "system.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#ifdef __clang__ /* given a count, it leaves loops whose length only inlining fixes */
#define FOR_UNROLLED(...) _Pragma("clang loop unroll(full)") for (__VA_ARGS__)
#else
#define FOR_UNROLLED(...) _Pragma("GCC unroll 16") for (__VA_ARGS__)
#endif

/* How many items past the end of its data an array needs room for. */
enum {
    GATHER_OVERRUN = 3, /* `gather_words` reads and writes words in fours */
    APPEND_OVERRUN = 8, /* `append_lanes` writes eight rows at once */
    FILTER_OVERRUN = 1, /* a filter without branches writes each item before it counts it */
};

INLINE int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }
INLINE int64_t greater(int64_t a, int64_t b) { return a > b ? a : b; }
INLINE int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
INLINE int64_t round_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }

/* The high bits depend on all of the number's. */
INLINE uint64_t scrambled(uint64_t number)
{
    uint64_t mixed = number * 0x9e3779b97f4a7c15u;
    return (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15u;
}

/* Subtracting zero, unlike adding it, changes no value, and so compiles to a broadcast. */
INLINE vf f_all(float value) { return value - (vf){0}; }
INLINE vd d_all(double value) { return value - (vd){0}; }
INLINE vi i_all(int32_t value) { return value - (vi){0}; }

typedef vf unaligned_vf __attribute__((aligned(1), may_alias));
typedef vd unaligned_vd __attribute__((aligned(1), may_alias));
typedef vi unaligned_vi __attribute__((aligned(1), may_alias));

INLINE vf f_load(const float *from) { return *(const unaligned_vf *)from; }
INLINE vd d_load(const double *from) { return *(const unaligned_vd *)from; }
INLINE vi i_load(const int32_t *from) { return *(const unaligned_vi *)from; }
INLINE void f_store(float *to, vf value) { *(unaligned_vf *)to = value; }
INLINE void d_store(double *to, vd value) { *(unaligned_vd *)to = value; }
INLINE void i_store(int32_t *to, vi value) { *(unaligned_vi *)to = value; }

/* a * b + c. If it must be portable, it is not fused, as some CPUs cannot do that. */
INLINE vf f_muladd(vf a, vf b, vf c, bool is_portable)
{
    return is_portable ? a * b + c : f_fma(a, b, c);
}

/* a * b + c, with one rounding on every CPU. */
INLINE double fused(double a, double b, double c)
{
#if defined(__FMA__) || defined(__aarch64__)
    return __builtin_fma(a, b, c);
#else
    return kx_fma(a, b, c);
#endif
}

/* Floats order as their bits do, unless both are negative. */
INLINE vf f_min(vf a, vf b) { return (vf)i_min((vi)a, (vi)b); }
INLINE vf f_max(vf a, vf b) { return (vf)i_max((vi)a, (vi)b); }
INLINE vf f_abs(vf a) { return (vf)((vi)a & INT32_MAX); }
INLINE vd d_abs(vd a) { return (vd)((vl)a & INT64_MAX); }
INLINE vi i_select(vi mask, vi yes, vi no) { return (mask & yes) | (~mask & no); }
INLINE vf f_select(vi mask, vf yes, vf no) { return (vf)i_select(mask, (vi)yes, (vi)no); }
INLINE vf to_floats(vi a) { return __builtin_convertvector(a, vf); }

typedef union {
    float value;
    int32_t bits;
} float_bits;

INLINE float float_from_bits(int32_t bits) { return (float_bits){.bits = bits}.value; }
INLINE int32_t bits_of(float value) { return (float_bits){value}.bits; }

INLINE double f_total(vf a)
{
    double total = 0;
    for (int lane = 0; lane < LANES; lane++) total += a[lane];
    return total;
}

INLINE vi lane_numbers(void)
{
    vi numbers;
    FOR_UNROLLED (int lane = 0; lane < LANES; lane++) numbers[lane] = lane;
    return numbers;
}

/* The bits of the first `count` lanes. */
INLINE unsigned first_lanes(int64_t count)
{
    return count <= 0 ? 0 : (1u << lesser(count, LANES)) - 1;
}

#define FOR_EACH_LANE(lane, bits)                                                                  \
    for (unsigned rest_ = (bits), lane; rest_ && (lane = __builtin_ctz(rest_), 1);                 \
         rest_ &= rest_ - 1)

/* Transposes the 4 x 4 words in each 128 bits of four vectors. */
INLINE void transpose_quads(vi a, vi b, vi c, vi d, vi *out)
{
    vi ac_low = zip_low(a, c), ac_high = zip_high(a, c);
    vi bd_low = zip_low(b, d), bd_high = zip_high(b, d);
    out[0] = zip_low(ac_low, bd_low);
    out[1] = zip_high(ac_low, bd_low);
    out[2] = zip_low(ac_high, bd_high);
    out[3] = zip_high(ac_high, bd_high);
}

/* Four words of each of LANES rows, from word w on. */
INLINE void gather_quad(const int32_t *const *rows, int64_t w, vi *out)
{
    transpose_quads(load_quads(rows, w), load_quads(rows + 1, w), load_quads(rows + 2, w),
                    load_quads(rows + 3, w), out);
}

/* out[w] gets word w of each of LANES rows. Both need room for GATHER_OVERRUN. */
INLINE void gather_words(const int32_t *const *rows, int64_t words, vi *out)
{
    for (int64_t w = 0; w < words; w += 4) gather_quad(rows, w, out + w);
}

/* The reverse, for `count` rows that start `stride` words apart. Writes nothing else. */
INLINE void scatter_words(const vi *in, int64_t words, int64_t count, int32_t *rows, int64_t stride)
{
    int64_t w = 0;
    for (; count == LANES && w + 4 <= words; w += 4) {
        vi quads[4];
        transpose_quads(in[w], in[w + 1], in[w + 2], in[w + 3], quads);
        FOR_UNROLLED (int lane = 0; lane < LANES; lane++)
            memcpy(rows + lane * stride + w, (int32_t *)&quads[lane % 4] + lane / 4 * 4, 16);
    }
    for (; w < words; w++)
        for (int lane = 0; lane < count; lane++) rows[lane * stride + w] = in[w][lane];
}

/* For each byte, the places of its set bits, and their number. */
/* clang-format off */
#define PLACE(byte, bit)                                                                           \
    (uint64_t)((byte) >> bit & 1) * bit << 8 * __builtin_popcount((byte) % (1 << bit))
#define PLACE_THREE(b, bit) PLACE(b, bit) | PLACE(b, (bit + 1)) | PLACE(b, (bit + 2))
#define PLACES(b) {PLACE_THREE(b, 1) | PLACE_THREE(b, 4) | PLACE(b, 7), __builtin_popcount(b)}
#define PLACES_4(b) PLACES(b), PLACES(b + 1), PLACES(b + 2), PLACES(b + 3)
#define PLACES_16(b) PLACES_4(b), PLACES_4(b + 4), PLACES_4(b + 8), PLACES_4(b + 12)
#define PLACES_64(b) PLACES_16(b), PLACES_16(b + 16), PLACES_16(b + 32), PLACES_16(b + 48)
/* clang-format on */
static const struct {
    uint64_t places, count;
} set_bits[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128), PLACES_64(192)};

/* Appends first + lane for each set bit, and returns the new end. See APPEND_OVERRUN. */
INLINE uint16_t *append_lanes(uint16_t *end, unsigned bits, int64_t first)
{
    typedef uint8_t bytes __attribute__((vector_size(8)));
    typedef uint16_t shorts __attribute__((vector_size(16)));
    FOR_UNROLLED (int lane = 0; lane < LANES; lane += 8, bits >>= 8) {
        shorts eight = __builtin_convertvector((bytes)set_bits[bits & 255].places, shorts);
        eight += (uint16_t)(first + lane);
        memcpy(end, &eight, sizeof eight);
        end += set_bits[bits & 255].count;
    }
    return end;
}

/* Appends the words whose bits are set, and returns the new end. It may write a whole vector. */
INLINE int32_t *append_words(int32_t *end, vi words, unsigned bits)
{
    FOR_UNROLLED (int lane = 0; lane < LANES; lane += 8, bits >>= 8) {
        int8_t places[MAX_LANES] = {0};
        memcpy(places, &set_bits[bits & 255].places, 8);
        vf packed = f_lookup((vf)words, load_bytes(places) + lane);
        memcpy(end, &packed, lesser(8, LANES) * sizeof *end);
        end += set_bits[bits & 255].count;
    }
    return end;
}
