/* What an instruction set's header supplies, after it defines VECTOR_BYTES and REGISTERS:
 *
 *   f_fma, d_fma      a * b + c, fused or not
 *   f_sqrt, d_sqrt, d_min, d_max, i_min, i_max
 *   f_lower, f_higher the minimum and maximum of floats of any sign
 *   load_widened      doubles, from floats in memory
 *   load_bytes, load_shorts  int32, from signed integers in memory
 *   f_lookup          the lanes of a table that the lowest bits of each index name
 *   lane_bits         one bit for each lane of a comparison
 *   zip_low, zip_high interleave two vectors, within each 128 bits
 *   load_quads        128 bits from rows[0], rows[4], rows[8], ..., each at a word offset
 *   dot_shorts        adds to each lane the dot product of its two int16
 *   dot_bytes         likewise for four bytes: a row's, plus BYTE_BIAS, and a center's
 *   widen_bytes       turns at most BYTE_RUN steps of dot_bytes into int32 sums
 *   HAS_BYTE_DOT      whether bytes are faster than shorts
 *   BYTE_SUMS_WRAP    whether dot_bytes adds in int16; see avx2.h
 */
#pragma once

#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

/* Stops the compiler from regrouping or copying the sums of an unrolled loop, which spills. */
#if defined(KX_EMULATE)
#define KEEP_IN_REGISTER(vector)
#elif defined(__x86_64__)
#define KEEP_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#else
#define KEEP_IN_REGISTER(vector) __asm__("" : "+w"(vector))
#endif

/* Stops it from holding an array in registers, at the cost of the sums. */
#define KEEP_IN_MEMORY(array) __asm__("" : "+m"(array))

typedef float vf __attribute__((vector_size(VECTOR_BYTES)));
typedef double vd __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vi __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vu __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t vl __attribute__((vector_size(VECTOR_BYTES)));

enum { WRAPPING_RUN = 16 }; /* the BYTE_RUN where sums wrap */
enum { EXACT_RUN = 16384 }; /* biased sums of this many words stay below 2^31 */
enum { MAX_LANES = 16, LANES = VECTOR_BYTES / 4, DOUBLE_LANES = VECTOR_BYTES / 8 };
