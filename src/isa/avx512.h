/* AVX-512 F, BW, DQ and VL, with VNNI. */
#define VECTOR_BYTES 64
#define REGISTERS 32
#include "types.h"

#ifdef KX_EMULATE /* for tests on other CPUs */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#else
#include <immintrin.h>
#endif

enum { HAS_BYTE_DOT = 1, BYTE_BIAS = 128, BYTE_RUN = EXACT_RUN, BYTE_SUMS_WRAP = 0 };

INLINE vf f_fma(vf a, vf b, vf c) { return _mm512_fmadd_ps(a, b, c); }
INLINE vd d_fma(vd a, vd b, vd c) { return _mm512_fmadd_pd(a, b, c); }
INLINE vf f_sqrt(vf a) { return _mm512_sqrt_ps(a); }
INLINE vd d_sqrt(vd a) { return _mm512_sqrt_pd(a); }
INLINE vf f_lower(vf a, vf b) { return _mm512_min_ps(a, b); }
INLINE vf f_higher(vf a, vf b) { return _mm512_max_ps(a, b); }
INLINE vd d_min(vd a, vd b) { return _mm512_min_pd(a, b); }
INLINE vd d_max(vd a, vd b) { return _mm512_max_pd(a, b); }
INLINE vi i_min(vi a, vi b) { return (vi)_mm512_min_epi32((__m512i)a, (__m512i)b); }
INLINE vi i_max(vi a, vi b) { return (vi)_mm512_max_epi32((__m512i)a, (__m512i)b); }
INLINE vd load_widened(const float *from) { return _mm512_cvtps_pd(_mm256_loadu_ps(from)); }
INLINE vi load_bytes(const int8_t *from)
{
    return (vi)_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)from));
}
INLINE vi load_shorts(const int16_t *from)
{
    return (vi)_mm512_cvtepi16_epi32(_mm256_loadu_si256((const __m256i *)from));
}
INLINE vf f_lookup(vf table, vi index) { return _mm512_permutexvar_ps((__m512i)index, table); }
INLINE unsigned lane_bits(vi mask) { return _mm512_movepi32_mask((__m512i)mask); }
INLINE vi zip_low(vi a, vi b) { return (vi)_mm512_unpacklo_epi32((__m512i)a, (__m512i)b); }
INLINE vi zip_high(vi a, vi b) { return (vi)_mm512_unpackhi_epi32((__m512i)a, (__m512i)b); }

INLINE vi load_quads(const int32_t *const *rows, int64_t word)
{
    __m512i all = _mm512_castsi128_si512(_mm_loadu_si128((const __m128i *)(rows[0] + word)));
    all = _mm512_inserti32x4(all, _mm_loadu_si128((const __m128i *)(rows[4] + word)), 1);
    all = _mm512_inserti32x4(all, _mm_loadu_si128((const __m128i *)(rows[8] + word)), 2);
    return (vi)_mm512_inserti32x4(all, _mm_loadu_si128((const __m128i *)(rows[12] + word)), 3);
}

INLINE vi dot_shorts(vi sum, vi a, vi b)
{
    return (vi)_mm512_dpwssd_epi32((__m512i)sum, (__m512i)a, (__m512i)b);
}

INLINE vi dot_bytes(vi sum, vi row, vi center)
{
    return (vi)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)row, (__m512i)center);
}

INLINE vi widen_bytes(vi sum) { return sum; }
