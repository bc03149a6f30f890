/* Which kernels this CPU can run. Built with baseline flags. */
#include "core.h"

#include <stddef.h>

extern const kx_kernels kx_baseline, kx_avx2, kx_avx512, kx_neon;

#if defined(__x86_64__)

const kx_kernels *kx_supported_kernels(int index)
{
    /* These builtins also check that the operating system saves the wide registers. */
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
#ifdef KX_EMULATE_AVX512
    avx512 = true;
#endif
    if (index == 0) return &kx_baseline;
    if (index == 1 && avx2) return &kx_avx2;
    if (index == 2 && avx2 && avx512) return &kx_avx512;
    return NULL;
}

#else

#ifdef __linux__
#include <sys/auxv.h>
#define HAS_DOT_PRODUCT (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
#elif defined(__ARM_FEATURE_DOTPROD)
#define HAS_DOT_PRODUCT true
#else
#define HAS_DOT_PRODUCT false
#endif

const kx_kernels *kx_supported_kernels(int index)
{
    if (index == 0) return &kx_baseline;
    if (index == 1 && HAS_DOT_PRODUCT) return &kx_neon;
    return NULL;
}

#endif
