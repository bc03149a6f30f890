/* The calls that src/isa/avx512.h and avxvnni.h make, and SIMDe 0.7 lacks. */
#pragma once

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#ifndef _mm512_cvtps_pd
#define _mm512_cvtps_pd(floats) __builtin_convertvector(floats, simde__m512d)
#endif

typedef int8_t gap_bytes __attribute__((vector_size(16)));
typedef int16_t gap_shorts __attribute__((vector_size(32)));
typedef int32_t gap_words __attribute__((vector_size(64)));

#ifndef _mm512_cvtepi8_epi32
#define _mm512_cvtepi8_epi32(bytes) __builtin_convertvector((gap_bytes)(bytes), gap_words)
#endif

#ifndef _mm512_cvtepi16_epi32
#define _mm512_cvtepi16_epi32(shorts) __builtin_convertvector((gap_shorts)(shorts), gap_words)
#endif

/* The same operations as AVX-512's on 256 bits, in another encoding. */
#undef _mm256_dpbusd_avx_epi32
#undef _mm256_dpwssd_avx_epi32
#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32
#define _mm256_dpwssd_avx_epi32 simde_mm256_dpwssd_epi32
