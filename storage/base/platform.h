/* What compilers spell differently: bit scans, prefetch, atomics and attributes. */
#ifndef VARVE_STORAGE_BASE_PLATFORM_H
#define VARVE_STORAGE_BASE_PLATFORM_H

#include <varve/detail/layout.h>

#include <assert.h>

#if defined(__GNUC__) || defined(__clang__) /* for the MSVC ABI, Clang has the builtins but not the macro */

#define VARVE_ALWAYS_INLINE static inline __attribute__((always_inline))
#define VARVE_NEVER_INLINE __attribute__((noinline))
#define VARVE_THREAD_LOCAL _Thread_local
#if defined(__MINGW32__) && !defined(__clang__) /* where `printf` means the one without %zu */
#define VARVE_PRINTF(format_index) __attribute__((format(gnu_printf, format_index, (format_index) + 1)))
#else
#define VARVE_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#endif

/* The index of the lowest set bit, and of the highest. There must be one. */
static inline uint32_t varve_lowest_bit(uint64_t bits) {
    assert(bits != 0);
    return (uint32_t)__builtin_ctzll(bits);
}

static inline uint32_t varve_highest_bit(uint64_t bits) {
    assert(bits != 0);
    return 63 - (uint32_t)__builtin_clzll(bits);
}

/* Always inline, since GCC finds that a function which only prefetches has no effect and drops the call. */
VARVE_ALWAYS_INLINE void varve_prefetch(const void *address) {
    __builtin_prefetch(address);
}

typedef struct varve_atomic {
    uint32_t value;
} varve_atomic;

static inline uint32_t varve_atomic_load(const varve_atomic *atomic) {
    return __atomic_load_n(&atomic->value, __ATOMIC_ACQUIRE);
}

static inline void varve_atomic_store(varve_atomic *atomic, uint32_t value) {
    __atomic_store_n(&atomic->value, value, __ATOMIC_RELEASE);
}

/* These two return the previous value. */
static inline uint32_t varve_atomic_add(varve_atomic *atomic, int32_t amount) {
    return __atomic_fetch_add(&atomic->value, (uint32_t)amount, __ATOMIC_ACQ_REL);
}

static inline uint32_t varve_atomic_exchange(varve_atomic *atomic, uint32_t value) {
    return __atomic_exchange_n(&atomic->value, value, __ATOMIC_ACQ_REL);
}

/* Sets bits that other threads may be setting too. It orders nothing, and is a plain load if they are set. */
static inline void varve_atomic_set_bits(uint64_t *word, uint64_t bits) {
    if ((__atomic_load_n(word, __ATOMIC_RELAXED) & bits) != bits) {
        __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
    }
}

/* These two order nothing either. */
static inline void varve_atomic_flip_bits(uint64_t *word, uint64_t bits) {
    __atomic_fetch_xor(word, bits, __ATOMIC_RELAXED);
}

static inline void varve_atomic_add_size(size_t *size, int32_t amount) {
    __atomic_fetch_add(size, (size_t)amount, __ATOMIC_RELAXED);
}

static inline uint64_t varve_atomic_load_wide(const uint64_t *word) {
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static inline void varve_atomic_store_wide(uint64_t *word, uint64_t value) {
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

static inline void *varve_atomic_load_pointer(void *const *shared) {
    return __atomic_load_n(shared, __ATOMIC_ACQUIRE);
}

static inline void varve_atomic_store_pointer(void **shared, void *pointer) {
    __atomic_store_n(shared, pointer, __ATOMIC_RELEASE);
}

static inline void *varve_atomic_exchange_pointer(void **shared, void *pointer) {
    return __atomic_exchange_n(shared, pointer, __ATOMIC_ACQ_REL);
}

/* Stores a pointer unless another thread has stored one first. Returns whichever is there now. */
static inline void *varve_atomic_offer_pointer(void **shared, void *pointer) {
    void *first = NULL;
    return __atomic_compare_exchange_n(shared, &first, pointer, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)
               ? pointer
               : first;
}

#else /* MSVC */

#include <intrin.h>

#define VARVE_ALWAYS_INLINE static __forceinline
#define VARVE_NEVER_INLINE __declspec(noinline)
#define VARVE_THREAD_LOCAL __declspec(thread)
#define VARVE_PRINTF(format_index)

static inline uint32_t varve_lowest_bit(uint64_t bits) {
    unsigned long index;
#if defined(_WIN64)
    _BitScanForward64(&index, bits);
#else
    if (!_BitScanForward(&index, (uint32_t)bits)) {
        _BitScanForward(&index, (uint32_t)(bits >> 32));
        index += 32;
    }
#endif
    return index;
}

static inline uint32_t varve_highest_bit(uint64_t bits) {
    unsigned long index;
#if defined(_WIN64)
    _BitScanReverse64(&index, bits);
#else
    if (_BitScanReverse(&index, (uint32_t)(bits >> 32))) {
        return index + 32;
    }
    _BitScanReverse(&index, (uint32_t)bits);
#endif
    return index;
}

VARVE_ALWAYS_INLINE void varve_prefetch(const void *address) {
#if defined(_M_X64) || defined(_M_IX86)
    _mm_prefetch((const char *)address, _MM_HINT_T0);
#else
    __prefetch(address);
#endif
}

typedef struct varve_atomic {
    volatile long value;
} varve_atomic;

/* On x86 every load acquires, and only the compiler must be held back. */
static inline uint32_t varve_atomic_load(const varve_atomic *atomic) {
    const uint32_t value = (uint32_t)atomic->value;
#if defined(_M_ARM64) || defined(_M_ARM64EC)
    __dmb(_ARM64_BARRIER_ISH);
#else
    _ReadWriteBarrier();
#endif
    return value;
}

static inline uint32_t varve_atomic_add(varve_atomic *atomic, int32_t amount) {
    return (uint32_t)_InterlockedExchangeAdd(&atomic->value, amount);
}

static inline uint32_t varve_atomic_exchange(varve_atomic *atomic, uint32_t value) {
    return (uint32_t)_InterlockedExchange(&atomic->value, (long)value);
}

static inline void varve_atomic_store(varve_atomic *atomic, uint32_t value) {
    varve_atomic_exchange(atomic, value);
}

/* A compare-and-exchange is the one operation of 64 bits that every target has. */
static inline uint64_t varve_atomic_load_wide(const uint64_t *word) {
    return (uint64_t)_InterlockedCompareExchange64((volatile __int64 *)word, 0, 0);
}

static inline bool varve_atomic_replace_wide(uint64_t *word, uint64_t old, uint64_t value) {
    return _InterlockedCompareExchange64((volatile __int64 *)word, (__int64)value, (__int64)old) ==
           (__int64)old;
}

static inline void varve_atomic_store_wide(uint64_t *word, uint64_t value) {
    while (!varve_atomic_replace_wide(word, varve_detail_peek(word), value)) {
    }
}

static inline void varve_atomic_set_bits(uint64_t *word, uint64_t bits) {
    for (uint64_t old; ((old = varve_detail_peek(word)) & bits) != bits &&
                       !varve_atomic_replace_wide(word, old, old | bits);) {
    }
}

static inline void varve_atomic_flip_bits(uint64_t *word, uint64_t bits) {
    uint64_t old;
    do {
        old = varve_detail_peek(word);
    } while (!varve_atomic_replace_wide(word, old, old ^ bits));
}

static inline void varve_atomic_add_size(size_t *size, int32_t amount) {
#if defined(_WIN64)
    _InterlockedExchangeAdd64((volatile __int64 *)size, amount);
#else
    _InterlockedExchangeAdd((volatile long *)size, amount);
#endif
}

static inline void *varve_atomic_load_pointer(void *const *shared) {
    return _InterlockedCompareExchangePointer((void *volatile *)shared, NULL, NULL);
}

static inline void varve_atomic_store_pointer(void **shared, void *pointer) {
    _InterlockedExchangePointer(shared, pointer);
}

static inline void *varve_atomic_exchange_pointer(void **shared, void *pointer) {
    return _InterlockedExchangePointer((void *volatile *)shared, pointer);
}

static inline void *varve_atomic_offer_pointer(void **shared, void *pointer) {
    void *first = _InterlockedCompareExchangePointer(shared, pointer, NULL);
    return first ? first : pointer;
}

#endif

enum {
    VARVE_CACHE_LINE = 64
};

/* The range may extend past the end of an allocation. */
VARVE_ALWAYS_INLINE void varve_prefetch_bytes(const void *address, size_t size) {
    for (size_t offset = 0; offset < size; offset += VARVE_CACHE_LINE) {
        varve_prefetch((const void *)((uintptr_t)address + offset));
    }
}

static inline uint32_t varve_count_bits(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555U;
    bits = (bits & 0x3333333333333333U) + (bits >> 2 & 0x3333333333333333U);
    return (uint32_t)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U >> 56);
}

/* The lowest `count` bits, of up to 64. */
static inline uint64_t varve_low_bits(uint32_t count) {
    return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

/* Takes the lowest run of consecutive set bits out of a mask, as [*first, *end). False if it is empty. */
static inline bool varve_take_bit_run(uint64_t *bits, uint32_t *first, uint32_t *end) {
    if (*bits == 0) {
        return false;
    }
    *first = varve_lowest_bit(*bits);
    const uint64_t carried = *bits + ((uint64_t)1 << *first);
    *end = carried ? varve_lowest_bit(carried) : 64;
    *bits &= carried;
    return true;
}

static inline bool varve_is_power_of_two(size_t value) {
    return value > 0 && (value & (value - 1)) == 0;
}

static inline size_t varve_align_up(size_t size, size_t align) {
    assert(varve_is_power_of_two(align));
    return (size + align - 1) & ~(align - 1);
}

#define VARVE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define VARVE_MAX(a, b) ((a) > (b) ? (a) : (b))
#define VARVE_EXCHANGE(type, a, b) \
    do {                           \
        type held = (a);           \
        (a) = (b);                 \
        (b) = held;                \
    } while (0)

#endif
