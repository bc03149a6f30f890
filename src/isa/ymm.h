/* All but the dot products, for 256-bit vectors on x86-64. */
#define VECTOR_BYTES 32
#define REGISTERS 16
#include "types.h"

#include <immintrin.h>

INLINE vf f_fma(vf a, vf b, vf c) { return _mm256_fmadd_ps(a, b, c); }
INLINE vd d_fma(vd a, vd b, vd c) { return _mm256_fmadd_pd(a, b, c); }
INLINE vf f_sqrt(vf a) { return _mm256_sqrt_ps(a); }
INLINE vd d_sqrt(vd a) { return _mm256_sqrt_pd(a); }
INLINE vf f_lower(vf a, vf b) { return _mm256_min_ps(a, b); }
INLINE vf f_higher(vf a, vf b) { return _mm256_max_ps(a, b); }
INLINE vd d_min(vd a, vd b) { return _mm256_min_pd(a, b); }
INLINE vd d_max(vd a, vd b) { return _mm256_max_pd(a, b); }
INLINE vi i_min(vi a, vi b) { return (vi)_mm256_min_epi32((__m256i)a, (__m256i)b); }
INLINE vi i_max(vi a, vi b) { return (vi)_mm256_max_epi32((__m256i)a, (__m256i)b); }
INLINE vd load_widened(const float *from) { return _mm256_cvtps_pd(_mm_loadu_ps(from)); }
INLINE vi load_bytes(const int8_t *from)
{
    return (vi)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)from));
}
INLINE vi load_shorts(const int16_t *from)
{
    return (vi)_mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i *)from));
}
INLINE vf f_lookup(vf table, vi index) { return _mm256_permutevar8x32_ps(table, (__m256i)index); }
INLINE unsigned lane_bits(vi mask) { return _mm256_movemask_ps((vf)mask); }
INLINE vi zip_low(vi a, vi b) { return (vi)_mm256_unpacklo_epi32((__m256i)a, (__m256i)b); }
INLINE vi zip_high(vi a, vi b) { return (vi)_mm256_unpackhi_epi32((__m256i)a, (__m256i)b); }

INLINE vi load_quads(const int32_t *const *rows, int64_t word)
{
    __m128i low = _mm_loadu_si128((const __m128i *)(rows[0] + word));
    __m128i high = _mm_loadu_si128((const __m128i *)(rows[4] + word));
    return (vi)_mm256_inserti128_si256(_mm256_castsi128_si256(low), high, 1);
}
