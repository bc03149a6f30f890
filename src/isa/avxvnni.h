/* AVX2 with FMA and AVX-VNNI, as on Intel's laptops from Alder Lake on. */
#include "ymm.h"

enum { HAS_BYTE_DOT = 1, BYTE_BIAS = 128, BYTE_RUN = EXACT_RUN, BYTE_SUMS_WRAP = 0 };

INLINE vi dot_shorts(vi sum, vi a, vi b)
{
    return (vi)_mm256_dpwssd_avx_epi32((__m256i)sum, (__m256i)a, (__m256i)b);
}

INLINE vi dot_bytes(vi sum, vi row, vi center)
{
    return (vi)_mm256_dpbusd_avx_epi32((__m256i)sum, (__m256i)row, (__m256i)center);
}

INLINE vi widen_bytes(vi sum) { return sum; }
