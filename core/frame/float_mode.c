/* <fenv.h> has no name for flush-to-zero, and saving a whole environment takes as long as a small job. So the
 * control registers are used directly where they are known. */
#include "core/frame/float_mode.h"

#if defined(__GNUC__) && (defined(__x86_64__) || (defined(__i386__) && defined(__SSE__)))

/* The high half is for SSE's register. The low half is for the x87's, which `long double` uses. */
enum {
    SSE_MODE = 0xe040, /* flush-to-zero, rounding, denormals-are-zero */
    X87_MODE = 0x0f00  /* rounding, precision */
};

static uint16_t x87_control(void) {
    uint16_t control;
    __asm__ volatile("fnstcw %0" : "=m"(control));
    return control;
}

static uint32_t read_mode(void) {
    return (__builtin_ia32_stmxcsr() & SSE_MODE) << 16 | (x87_control() & X87_MODE);
}

static void write_mode(uint32_t bits) {
    const uint16_t control = (uint16_t)((x87_control() & ~(uint32_t)X87_MODE) | (bits & X87_MODE));
    __asm__ volatile("fldcw %0" : : "m"(control));
    __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~(uint32_t)SSE_MODE) | bits >> 16);
}

#elif defined(__GNUC__) && (defined(__aarch64__) || (defined(__arm__) && defined(__ARM_FP)))

#if defined(__aarch64__)
#define READ_CONTROL "mrs %0, fpcr"
#define WRITE_CONTROL "msr fpcr, %0"
#else
#define READ_CONTROL "vmrs %0, fpscr"
#define WRITE_CONTROL "vmsr fpscr, %0"
#endif

enum {
    ARM_MODE = 0x07c80000 /* half-precision format, default NaN, flush-to-zero, rounding */
};

static uintptr_t arm_control(void) {
    uintptr_t control;
    __asm__ volatile(READ_CONTROL : "=r"(control));
    return control;
}

static uint32_t read_mode(void) {
    return (uint32_t)(arm_control() & ARM_MODE);
}

static void write_mode(uint32_t bits) {
    __asm__ volatile(WRITE_CONTROL : : "r"((arm_control() & ~(uintptr_t)ARM_MODE) | bits));
}

#elif defined(_MSC_VER)

#include <float.h>

static uint32_t read_mode(void) {
    unsigned control;
    _controlfp_s(&control, 0, 0);
    return control & (_MCW_DN | _MCW_RC);
}

static void write_mode(uint32_t bits) {
    unsigned control;
    _controlfp_s(&control, bits, _MCW_DN | _MCW_RC);
}

#else /* rounding is all that standard C can name, and WebAssembly has only one mode */

#include <fenv.h>

static uint32_t read_mode(void) {
    return (uint32_t)fegetround();
}

static void write_mode(uint32_t bits) {
    fesetround((int)bits);
}

#endif

varve_float_mode varve_float_mode_get(void) {
    return (varve_float_mode){read_mode()};
}

varve_float_mode varve_float_mode_exchange(varve_float_mode mode) {
    const varve_float_mode before = {read_mode()};
    if (before.bits != mode.bits) {
        write_mode(mode.bits);
    }
    return before;
}
