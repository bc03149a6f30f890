/* The AVX-512 calls that src/isa/avx512.h makes, and SIMDe 0.7 lacks. */
#pragma once

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#ifndef _mm512_cvtps_pd
#define _mm512_cvtps_pd(floats) __builtin_convertvector(floats, simde__m512d)
#endif
