# varve_bench. The peers are optional, and are found through CMAKE_PREFIX_PATH.

find_library(VARVE_BENCH_XXHASH xxhash)
find_package(mimalloc CONFIG QUIET)
if(NOT LINUX OR NOT VARVE_BUILD_JSON OR NOT VARVE_BUILD_NET OR NOT VARVE_BENCH_XXHASH OR NOT TARGET mimalloc)
    message(STATUS "varve: the benchmarks need Linux, varve::json, varve::net, libxxhash and mimalloc, and are left out")
    return()
endif()

find_library(VARVE_BENCH_JANSSON jansson REQUIRED)
find_package(flecs CONFIG QUIET)
find_package(EnTT 3.16 CONFIG QUIET)

# What every library's adapter is compiled with.
add_library(varve_bench_settings INTERFACE)
target_include_directories(varve_bench_settings INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(varve_bench_settings INTERFACE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
target_link_libraries(varve_bench_settings INTERFACE xxHash::header)

include(CheckSymbolExists)
block(PROPAGATE VARVE_BENCH_XXH_DISPATCH)
    set(CMAKE_REQUIRED_INCLUDES "${xxHash_INCLUDE_DIR}")
    set(CMAKE_REQUIRED_LIBRARIES "${VARVE_BENCH_XXHASH}")
    check_symbol_exists(XXH3_64bits_dispatch xxh_x86dispatch.h VARVE_BENCH_XXH_DISPATCH)
endblock()
if(VARVE_BENCH_XXH_DISPATCH)
    target_compile_definitions(varve_bench_settings INTERFACE BENCH_HAS_XXH_DISPATCH)
endif()

# The workloads, with every library's adapter. Three programs run them.
file(GLOB sources CONFIGURE_DEPENDS scenes/*.c adapters/floor*.c adapters/varve*.c)
add_library(varve_bench_workloads STATIC workloads.c harness/measure.c ${sources})
target_link_libraries(varve_bench_workloads PUBLIC
    varve::json varve::net Zstd::library varve_bench_settings "${VARVE_BENCH_XXHASH}" m)
target_compile_definitions(varve_bench_workloads PRIVATE BENCH_VARVE_VERSION="${PROJECT_VERSION}")

file(GLOB report_sources CONFIGURE_DEPENDS report/*.c)
add_executable(varve_bench main.c harness/trial.c harness/heap_mimalloc.c ${report_sources})
target_link_libraries(varve_bench PRIVATE mimalloc "${VARVE_BENCH_JANSSON}")
varve_use_process_allocator(varve_bench)

add_executable(varve_trial single_trial.c harness/trial.c harness/heap_libc.c)
add_dependencies(varve_bench varve_trial)

add_executable(varve_counted_trial EXCLUDE_FROM_ALL single_trial.c harness/trial.c harness/heap_libc.c)
target_compile_definitions(varve_counted_trial PRIVATE BENCH_COUNTS_INSTRUCTIONS)
set_target_properties(varve_counted_trial PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # it needs Valgrind's headers

varve_enable_warnings(varve_bench_workloads)
foreach(target IN ITEMS varve_bench varve_trial varve_counted_trial)
    target_link_libraries(${target} PRIVATE varve_bench_workloads)
    varve_enable_warnings(${target})
endforeach()
# The rows of the workload table name only the members that they use.
set_source_files_properties(workloads.c PROPERTIES COMPILE_OPTIONS -Wno-missing-field-initializers)
if(VARVE_TARGET_IS_X86_64)
    set_source_files_properties(adapters/floor_avx2.c PROPERTIES COMPILE_OPTIONS -mavx2)
    target_compile_definitions(varve_bench_workloads PRIVATE BENCH_HAS_AVX2_HASH)
endif()

string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
string(STRIP "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}}" flags)
target_compile_definitions(varve_bench PRIVATE
    BENCH_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}"
    BENCH_FLAGS="${flags}"
    BENCH_TRIAL_PROGRAM="$<TARGET_FILE:varve_trial>"
    BENCH_CHART="${PROJECT_BINARY_DIR}/benchmarks.svg")

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
    target_sources(varve_bench_workloads PRIVATE adapters/varve_cpp.cpp)
    target_compile_features(varve_bench_workloads PRIVATE cxx_std_17)
    target_compile_definitions(varve_bench_workloads PRIVATE BENCH_HAS_CPP)
endif()

add_subdirectory(endurance)

function(varve_bench_add_peer target peer)
    add_library(${target} OBJECT ${ARGN})
    target_link_libraries(${target} PRIVATE varve_bench_settings ${peer})
    varve_enable_warnings(${target} RELAXED)
    target_link_libraries(varve_bench_workloads PRIVATE ${target})
endfunction()

if(TARGET flecs::flecs_static)
    varve_bench_add_peer(varve_bench_flecs flecs::flecs_static
        adapters/flecs_adapter.c adapters/flecs_frame.c adapters/flecs_joins.c adapters/flecs_json.c
        adapters/flecs_references.c adapters/flecs_sorted.c adapters/flecs_suite.c)
    target_compile_definitions(varve_bench_workloads PRIVATE BENCH_HAS_FLECS)
else()
    message(STATUS "varve: no static flecs was found, so it will not be measured")
endif()

if(EnTT_FOUND)
    enable_language(CXX)
    # EnTT's own handles number about a million. A second build, with 64-bit ones, takes over there.
    foreach(target varve_bench_entt varve_bench_entt_wide)
        varve_bench_add_peer(${target} EnTT::EnTT
            adapters/entt_adapter.cpp adapters/entt_frame.cpp adapters/entt_joins.cpp adapters/entt_sorted.cpp)
        target_compile_features(${target} PRIVATE cxx_std_20)
        if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
            # At its default limits, GCC gives up inlining EnTT's layers of templates.
            target_compile_options(${target} PRIVATE
                -finline-limit=1000 --param=inline-unit-growth=400 --param=large-function-growth=1000)
        endif()
    endforeach()
    target_sources(varve_bench_entt PRIVATE adapters/entt_suite.cpp)
    target_compile_definitions(varve_bench_entt_wide PRIVATE BENCH_ENTT_WIDE)
    target_compile_definitions(varve_bench_workloads PRIVATE BENCH_HAS_ENTT)
else()
    message(STATUS "varve: EnTT was not found, so it will not be measured")
endif()
