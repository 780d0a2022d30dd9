# varve_scale and varve_soak, which measure varve alone.

add_executable(varve_scale scale.c operations.c archetypes.c counts.c cases.c stalls.c
    ../adapters/varve_crowd.c ../adapters/varve_scene.c ../harness/trial.c ../harness/heap_mimalloc.c
    ../report/format.c ../report/machine.c ../scenes/crowd.c ../scenes/movers.c ../scenes/netcode.c)
target_link_libraries(varve_scale PRIVATE varve::net varve_bench_settings mimalloc "${VARVE_BENCH_XXHASH}" m)
varve_enable_warnings(varve_scale)

# On the library's own default allocator, as a host would have it.
add_executable(varve_soak soak.c colony.c)
target_link_libraries(varve_soak PRIVATE varve::net varve_bench_settings)
varve_enable_warnings(varve_soak)
