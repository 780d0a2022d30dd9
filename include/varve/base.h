/* Handles, linkage, and the conventions that every other header follows.
 *
 * - Zero is null for every id, and the default for every member of a desc (a struct of options). A NULL desc
 *   has all the defaults. Descs may gain members at the end, so name those that you set.
 * - A call that makes something returns it, or 0 or NULL if it fails. Any other call that can fail returns a
 *   status. Either way the reason goes to varve_last_error and on_error, and a call that fails has changed
 *   nothing. The one exception is VARVE_ERR_PARTIAL: see varve_took_effect.
 * - A call that has no world to report to takes a `varve_error *` as its last argument, which may be NULL.
 * - A call that returns an iterator puts a failure in the iterator's `status`, and the loop then visits
 *   nothing. A failure during a loop ends it and sets `status` too, so check that after the loop.
 * - Calls that take a const world accept any handle, record no error and may run on many threads at once. All
 *   other calls are for the one thread that changes the world, unless they say otherwise.
 * - A structural call is one that may create, destroy or move entities. From inside an observer, a hook,
 *   on_error or a parallel system it fails with VARVE_ERR_BUSY: use a command buffer there.
 * - A pointer to a value is valid until the next structural change. Write through a mutable pointer only
 *   until the next structural change, mark, snapshot or checksum: dirty tracking misses later writes.
 *   Adding or removing a sparse or local component ends only the pointers to values of that type.
 * - A value passed in is copied, through the type's copy hook if it has one. A type with a destroy hook
 *   and no copy hook is move-only: if the call takes effect, the world owns the value, and the caller's
 *   memory is uninitialised. moved.h does that for other types. Passing NULL for a value means the
 *   component's initial value. A value that is passed out goes to uninitialised memory.
 * - A call that fills an array takes its capacity and gives the number of items that there are, which may be
 *   more. Pass NULL and 0 to learn that number. If the call can run out of memory, it returns a status and
 *   sets `*count`, to 0 on failure. Otherwise it returns the number, or 0 if the call is refused, as for a
 *   bad argument. To tell that from an empty answer, call varve_clear_last_error first.
 * - A call refuses flags that are not its own.
 * - A handle does not say which world it belongs to, so copies of a world can share handles.
 */
#ifndef VARVE_BASE_H
#define VARVE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(VARVE_SHARED) && defined(VARVE_BUILDING)
#define VARVE_API __declspec(dllexport)
#elif defined(_WIN32) && defined(VARVE_SHARED)
#define VARVE_API __declspec(dllimport)
#elif defined(__GNUC__) && defined(VARVE_SHARED)
#define VARVE_API __attribute__((visibility("default")))
#else
#define VARVE_API
#endif

/* Inline for C and C++. The library also exports these functions, for other languages. */
#ifndef VARVE_INLINE
#define VARVE_INLINE static inline
#endif

/* clang-format off */
#if defined(__cplusplus) && defined(__GNUC__)
/* The inline functions are C, whatever the host thinks of C's casts and NULL. */
#define VARVE_BEGIN_DECLARATIONS                                          \
    _Pragma("GCC diagnostic push")                                        \
    _Pragma("GCC diagnostic ignored \"-Wold-style-cast\"")                \
    _Pragma("GCC diagnostic ignored \"-Wzero-as-null-pointer-constant\"") \
    extern "C" {
#define VARVE_END_DECLARATIONS } _Pragma("GCC diagnostic pop")
#elif defined(__cplusplus)
#define VARVE_BEGIN_DECLARATIONS extern "C" {
#define VARVE_END_DECLARATIONS }
#else
#define VARVE_BEGIN_DECLARATIONS
#define VARVE_END_DECLARATIONS
#endif

/* Macros expand in the host's code, so they are written in its language. */
#ifdef __cplusplus
#define VARVE_LITERAL(type, ...) (type{__VA_ARGS__})
#define VARVE_ALIGNOF(type) alignof(type)
#define VARVE_DETAIL_CAST(type, value) (static_cast<type>(value))
#define VARVE_DETAIL_NULL nullptr
/* C++17 has no designated initializers. This lets braces leave a member out without a warning. */
#define VARVE_DETAIL_OPTIONAL = {}
#else
#define VARVE_LITERAL(type, ...) ((type){__VA_ARGS__})
#define VARVE_ALIGNOF(type) _Alignof(type)
#define VARVE_DETAIL_CAST(type, value) ((type)(value))
#define VARVE_DETAIL_NULL NULL
#define VARVE_DETAIL_OPTIONAL
#endif
/* clang-format on */

typedef struct varve_world varve_world;       /**< see world.h */
typedef struct varve_query varve_query;       /**< see query.h */
typedef struct varve_commands varve_commands; /**< see commands.h */
typedef struct varve_snapshot varve_snapshot; /**< see snapshot.h */

/** An entity's handle: a slot in the low 32 bits and a generation in the high 32. */
typedef uint64_t varve_entity;

/** A component type of one world, and of worlds made `like` it. */
typedef struct varve_component {
    uint32_t id;
} varve_component;

/** A value of one world's change counter, to compare writes with. See varve_mark. */
typedef uint64_t varve_tick;

#endif
