/* Includes KERNEL_TEMPLATE once for each integer of at most 64 bits, with its VALUE and TYPED(). */
#define VALUE int8_t
#define TYPED(name) name##_8
#include KERNEL_TEMPLATE
#undef VALUE
#undef TYPED
#define VALUE int16_t
#define TYPED(name) name##_16
#include KERNEL_TEMPLATE
#undef VALUE
#undef TYPED
#define VALUE int32_t
#define TYPED(name) name##_32
#include KERNEL_TEMPLATE
#undef VALUE
#undef TYPED
#define VALUE int64_t
#define TYPED(name) name##_64
#include KERNEL_TEMPLATE
#undef VALUE
#undef TYPED
