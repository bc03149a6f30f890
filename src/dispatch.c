/* Which kernels this CPU can run. Built with baseline flags. */
#include "core.h"

#include <stddef.h>

extern const kx_kernels kx_baseline, kx_avx2, kx_avxvnni, kx_avx512, kx_neon;

/* The build says which it has. */
#define KERNELS_IF(name, runs) (KX_HAS_##name && (runs) ? &kx_##name : NULL)

enum { MAX_ISAS = 4 };
typedef struct {
    const kx_kernels *of[MAX_ISAS];
} isa_list;

#if defined(__x86_64__)

#include <cpuid.h>

static isa_list find_isas(void)
{
    /* These builtins also check that the operating system saves the wide registers. */
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
    /* Clang 14 has no such builtin for this one. */
    unsigned eax, other;
    bool avxvnni = __get_cpuid_count(7, 1, &eax, &other, &other, &other) && eax & 1 << 4;
#ifdef KX_EMULATE
    avx512 = avxvnni = true;
#endif
    return (isa_list){{KERNELS_IF(baseline, true), KERNELS_IF(avx2, avx2),
                       KERNELS_IF(avxvnni, avx2 && avxvnni), KERNELS_IF(avx512, avx2 && avx512)}};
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

static isa_list find_isas(void)
{
    return (isa_list){{KERNELS_IF(baseline, true), KERNELS_IF(neon, HAS_DOT_PRODUCT)}};
}

#endif

const kx_kernels *kx_supported_kernels(int index)
{
    isa_list isas = find_isas();
    for (int place = 0; place < MAX_ISAS; place++)
        if (isas.of[place] && !index--) return isas.of[place];
    return NULL;
}
