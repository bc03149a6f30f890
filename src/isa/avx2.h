/* AVX2 with FMA.
 *
 * Byte products are summed in int16, which doubles their rate. The sums may wrap on the way:
 * the encoder limits the norm of the values that meet in one int16, so by Cauchy-Schwarz the
 * final sum fits, and is exact. It also keeps maddubs from saturating. */
#include "ymm.h"

enum { HAS_BYTE_DOT = 1, BYTE_BIAS = 128, BYTE_RUN = WRAPPING_RUN, BYTE_SUMS_WRAP = 1 };

INLINE vi dot_shorts(vi sum, vi a, vi b)
{
    return sum + (vi)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

INLINE vi dot_bytes(vi sum, vi row, vi center)
{
    return (vi)_mm256_add_epi16((__m256i)sum, _mm256_maddubs_epi16((__m256i)row, (__m256i)center));
}

INLINE vi widen_bytes(vi sum) { return (vi)_mm256_madd_epi16((__m256i)sum, _mm256_set1_epi16(1)); }
