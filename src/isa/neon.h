/* AArch64: the baseline, and with the dot product extension. */
#define VECTOR_BYTES 16
#define REGISTERS 32
#include "types.h"

#include <arm_neon.h>

enum { BYTE_BIAS = 0, BYTE_RUN = 16384, BYTE_SUMS_WRAP = 0 };

INLINE vf f_fma(vf a, vf b, vf c) { return vfmaq_f32(c, a, b); }
INLINE vd d_fma(vd a, vd b, vd c) { return vfmaq_f64(c, a, b); }
INLINE vf f_sqrt(vf a) { return vsqrtq_f32(a); }
INLINE vd d_sqrt(vd a) { return vsqrtq_f64(a); }
INLINE vf f_lower(vf a, vf b) { return vminq_f32(a, b); }
INLINE vf f_higher(vf a, vf b) { return vmaxq_f32(a, b); }
INLINE vd d_min(vd a, vd b) { return vminq_f64(a, b); }
INLINE vd d_max(vd a, vd b) { return vmaxq_f64(a, b); }
INLINE vi i_min(vi a, vi b) { return vminq_s32(a, b); }
INLINE vi i_max(vi a, vi b) { return vmaxq_s32(a, b); }
INLINE vd load_widened(const float *from) { return vcvt_f64_f32(vld1_f32(from)); }
INLINE vi load_bytes(const int8_t *from) { return (vi){from[0], from[1], from[2], from[3]}; }
INLINE vi load_shorts(const int16_t *from) { return (vi){from[0], from[1], from[2], from[3]}; }
INLINE unsigned lane_bits(vi mask) { return vaddvq_s32(mask & (vi){1, 2, 4, 8}); }
INLINE vi zip_low(vi a, vi b) { return vzip1q_s32(a, b); }
INLINE vi zip_high(vi a, vi b) { return vzip2q_s32(a, b); }
INLINE vi load_quads(const int32_t *const *rows, int64_t word) { return vld1q_s32(rows[0] + word); }

INLINE vf f_lookup(vf table, vi index)
{
    return (vf)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)((index & 3) * 0x04040404 + 0x03020100));
}

INLINE vi dot_shorts(vi sum, vi a, vi b)
{
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return sum + vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

#ifdef __ARM_FEATURE_DOTPROD
enum { HAS_BYTE_DOT = 1 };

INLINE vi dot_bytes(vi sum, vi row, vi center)
{
    return vdotq_s32(sum, (int8x16_t)row, (int8x16_t)center);
}
#else
enum { HAS_BYTE_DOT = 0 };

INLINE vi dot_bytes(vi sum, vi row, vi center)
{
    int8x16_t x = (int8x16_t)row, y = (int8x16_t)center;
    return vpadalq_s16(sum,
                       vpaddq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(y)), vmull_high_s8(x, y)));
}
#endif

INLINE vi widen_bytes(vi sum) { return sum; }
