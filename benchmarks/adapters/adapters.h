/* One adapter per library, each in translation units of its own. The peers' are built only where
 * the peer is installed. */
#ifndef VARVE_BENCHMARKS_ADAPTERS_H
#define VARVE_BENCHMARKS_ADAPTERS_H

#include "benchmarks/harness/trial.h"

#ifdef __cplusplus
extern "C" {
#endif

/* "1.2.3" from three macros. */
#define BENCH_VERSION_OF(major, minor, patch) BENCH_QUOTE(major) "." BENCH_QUOTE(minor) "." BENCH_QUOTE(patch)
#define BENCH_QUOTE(text) #text

extern const bench_adapter adapter_varve;
extern const bench_adapter adapter_flecs;
extern const bench_adapter adapter_entt;
extern const bench_adapter adapter_entt_wide;
extern const bench_adapter adapter_floor;

#ifdef __cplusplus
}
#endif

#endif
