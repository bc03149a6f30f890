/* The x86-64 baseline. */
#define VECTOR_BYTES 16
#define REGISTERS 16
#include "types.h"

#include <emmintrin.h>

enum { HAS_BYTE_DOT = 0, BYTE_BIAS = 0, BYTE_RUN = 1, BYTE_SUMS_WRAP = 0 };

INLINE vf f_fma(vf a, vf b, vf c) { return a * b + c; }
INLINE vd d_fma(vd a, vd b, vd c) { return a * b + c; }
INLINE vf f_sqrt(vf a) { return _mm_sqrt_ps(a); }
INLINE vd d_sqrt(vd a) { return _mm_sqrt_pd(a); }
INLINE vf f_lower(vf a, vf b) { return _mm_min_ps(a, b); }
INLINE vf f_higher(vf a, vf b) { return _mm_max_ps(a, b); }
INLINE vd d_min(vd a, vd b) { return _mm_min_pd(a, b); }
INLINE vd d_max(vd a, vd b) { return _mm_max_pd(a, b); }
INLINE vi i_min(vi a, vi b) { return b ^ ((a ^ b) & (a < b)); }
INLINE vi i_max(vi a, vi b) { return a ^ ((a ^ b) & (a < b)); }
INLINE vi load_bytes(const int8_t *from) { return (vi){from[0], from[1], from[2], from[3]}; }
INLINE vi load_shorts(const int16_t *from) { return (vi){from[0], from[1], from[2], from[3]}; }
INLINE unsigned lane_bits(vi mask) { return _mm_movemask_ps((vf)mask); }
INLINE vi zip_low(vi a, vi b) { return (vi)_mm_unpacklo_epi32((__m128i)a, (__m128i)b); }
INLINE vi zip_high(vi a, vi b) { return (vi)_mm_unpackhi_epi32((__m128i)a, (__m128i)b); }

INLINE vd load_widened(const float *from)
{
    return _mm_cvtps_pd((vf)_mm_loadl_epi64((const __m128i *)from));
}

INLINE vi load_quads(const int32_t *const *rows, int64_t word)
{
    return (vi)_mm_loadu_si128((const __m128i *)(rows[0] + word));
}

INLINE vf f_lookup(vf table, vi index)
{
    return (vf){table[index[0] & 3], table[index[1] & 3], table[index[2] & 3], table[index[3] & 3]};
}

INLINE vi dot_shorts(vi sum, vi a, vi b)
{
    return sum + (vi)_mm_madd_epi16((__m128i)a, (__m128i)b);
}

INLINE vi dot_bytes(vi sum, vi row, vi center)
{
    __m128i a = (__m128i)row, b = (__m128i)center;
    sum = dot_shorts(sum, (vi)_mm_srai_epi16(a, 8), (vi)_mm_srai_epi16(b, 8));
    a = _mm_slli_epi16(a, 8);
    b = _mm_slli_epi16(b, 8);
    return dot_shorts(sum, (vi)_mm_srai_epi16(a, 8), (vi)_mm_srai_epi16(b, 8));
}

INLINE vi widen_bytes(vi sum) { return sum; }
