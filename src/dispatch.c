/* Which kernels this CPU can run. Built with baseline flags. */
#include "core.h"
#include "system.h"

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

static bool has_all(uint64_t bits, uint64_t wanted) { return (bits & wanted) == wanted; }

/* The compilers' builtins for this need a runtime library, which not every toolchain has. */
static isa_list find_isas(void)
{
    unsigned basic = 0, extended = 0, more = 0, latest = 0, saved = 0, other;
    __get_cpuid(1, &other, &other, &basic, &other);
    __get_cpuid_count(7, 0, &other, &extended, &more, &other);
    __get_cpuid_count(7, 1, &latest, &other, &other, &other);
    /* The operating system must save the wide registers: XMM and YMM, and three more parts. */
    if (basic & bit_OSXSAVE) __asm__ volatile("xgetbv" : "=a"(saved), "=d"(other) : "c"(0));
    bool avx2 = has_all(saved, 0x6) && has_all(basic, bit_AVX | bit_FMA) && extended & bit_AVX2;
    bool avx512 = has_all(saved, 0xe6) && more & bit_AVX512VNNI &&
                  has_all(extended, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | 1u << 31 /* VL */);
    bool avxvnni = latest & 1 << 4;
#ifdef KX_EMULATE
    avx512 = avxvnni = true;
#endif
    return (isa_list){{KERNELS_IF(baseline, true), KERNELS_IF(avx2, avx2),
                       KERNELS_IF(avxvnni, avx2 && avxvnni), KERNELS_IF(avx512, avx2 && avx512)}};
}

#else

static isa_list find_isas(void)
{
    return (isa_list){{KERNELS_IF(baseline, true), KERNELS_IF(neon, kx_has_dot_product())}};
}

#endif

const kx_kernels *kx_supported_kernels(int index)
{
    isa_list isas = find_isas();
    for (int place = 0; place < MAX_ISAS; place++)
        if (isas.of[place] && !index--) return isas.of[place];
    return NULL;
}
