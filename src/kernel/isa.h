/* Instruction sets. Each .c file of this room but dispatch.c is built once for each, and exports
 * one table of functions under the name that PER_ISA() gives it. */
#pragma once
#include "base/status.h"

typedef enum Isa {
    ISA_BASELINE,
    ISA_AVX2,
    ISA_AVX512,
} Isa;

/* The best that the processor has, unless it has been lowered. */
Isa cpu_isa(void);
/* Lowers cpu_isa() for the whole process to "baseline", "avx2" or "avx512", never above what the
 * processor has; "auto" restores it. All give the same answers, so this is safe at any time. */
MUST_CHECK Status cpu_limit_isa(const char *name);

#define ISA_PASTE(name, isa) name##_##isa
#define ISA_EXPAND(name, isa) ISA_PASTE(name, isa)
#define PER_ISA(name) ISA_EXPAND(name, KERNEL_ISA)

/* Declares the builds of a table, and the function `name()` that picks one. */
#ifdef __x86_64__
#define DECLARE_KERNELS(Table, name)                                                           \
    extern const Table name##_baseline, name##_avx2, name##_avx512;                            \
    static inline const Table *name(void) {                                                    \
        static const Table *const builds[] = {&name##_baseline, &name##_avx2, &name##_avx512}; \
        return builds[cpu_isa()];                                                              \
    }
#else
#define DECLARE_KERNELS(Table, name)        \
    extern const Table name##_baseline;     \
    static inline const Table *name(void) { \
        return &name##_baseline;            \
    }
#endif
