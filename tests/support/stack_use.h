/* Measures how much of the call stack a function needs. */
#ifndef VARVE_TESTS_STACK_USE_H
#define VARVE_TESTS_STACK_USE_H

#include <stdlib.h>
#include <string.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define HAS_PADDED_FRAMES
#endif
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define HAS_PADDED_FRAMES
#endif

/** Calls `work`, and returns the bytes of stack that it used. That is 0 without glibc, and under sanitizers.
 */
static inline size_t stack_use_of(void (*work)(void));

#if defined(__GLIBC__) && !defined(HAS_PADDED_FRAMES)

#include <ucontext.h>

/* Paints a stack, which grows downwards, and sees how much of the paint is left. */
static inline size_t stack_use_of(void (*work)(void)) {
    static unsigned char stack[1 << 20];
    static ucontext_t here, there;
    memset(stack, 0xa5, sizeof stack);
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &here;
    makecontext(&there, work, 0);
    if (swapcontext(&here, &there) != 0) {
        abort();
    }
    size_t untouched = 0;
    while (stack[untouched] == 0xa5) {
        untouched++;
    }
    return sizeof stack - untouched;
}

#else

static inline size_t stack_use_of(void (*work)(void)) {
    work();
    return 0;
}

#endif

#endif
