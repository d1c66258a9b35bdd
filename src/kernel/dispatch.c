#include "base/status.h"
#include "kernel/isa.h"

#include <stdatomic.h>
#include <strings.h>

static Isa detected_isa;
static _Atomic Isa current_isa;

__attribute__((constructor)) static void detect_isa(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
        __builtin_cpu_supports("fma")) {
        detected_isa = ISA_AVX2;
    }
    if (detected_isa == ISA_AVX2 && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl")) {
        detected_isa = ISA_AVX512;
    }
#endif
    atomic_store(&current_isa, detected_isa);
}

Isa cpu_isa(void) {
    return atomic_load_explicit(&current_isa, memory_order_relaxed);
}

Status cpu_limit_isa(const char *name) {
    static const char *const names[] = {"baseline", "avx2", "avx512", "auto"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (strcasecmp(name, names[index]) == 0) {
            atomic_store(&current_isa, LESSER((Isa)index, detected_isa));
            return OK;
        }
    }
    return fail(ER_WRONG_VALUE_FOR_VAR,
                "Unknown instruction set '%s': use baseline, avx2, avx512 or auto", name);
}
