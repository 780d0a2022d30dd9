# The library: every C file under the layers' folders, so a new file needs no edit here.

file(GLOB_RECURSE VARVE_SOURCES CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
     storage/*.c query/*.c core/*.c serialize/*.c)
list(FILTER VARVE_SOURCES EXCLUDE REGEX "^serialize/(json|net)/front/")
if(NOT VARVE_BUILD_JSON)
    list(FILTER VARVE_SOURCES EXCLUDE REGEX "^serialize/json/")
endif()
if(NOT VARVE_BUILD_NET)
    list(FILTER VARVE_SOURCES EXCLUDE REGEX "^serialize/net/")
endif()
if(NOT VARVE_BUILD_INSPECTOR)
    list(FILTER VARVE_SOURCES EXCLUDE REGEX "^serialize/inspector/")
endif()

# What is needed to include the library's private headers, for the library and for its tests.
add_library(varve_private_headers INTERFACE)
target_include_directories(varve_private_headers INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(varve_private_headers INTERFACE xxHash::header)
if(VARVE_USE_MIMALLOC)
    target_compile_definitions(varve_private_headers INTERFACE VARVE_USE_MIMALLOC)
endif()

# One file may use AVX2, and is called only on processors that have it. The compiler is asked for its
# target because CMAKE_SYSTEM_PROCESSOR is wrong under -m32 and in universal builds.
include(CheckSymbolExists)
if(MSVC)
    set(avx2_option /arch:AVX2)
    string(COMPARE EQUAL "${CMAKE_C_COMPILER_ARCHITECTURE_ID}" x64 VARVE_TARGET_IS_X86_64)
else()
    set(avx2_option -mavx2)
    check_symbol_exists(__x86_64__ "" VARVE_TARGET_IS_X86_64)
endif()
if(VARVE_TARGET_IS_X86_64)
    set_source_files_properties(storage/base/hash_avx2.c PROPERTIES COMPILE_OPTIONS ${avx2_option})
    target_compile_definitions(varve_private_headers INTERFACE VARVE_HAS_AVX2_HASH)
endif()

# Nearly every program links these folders, so a Release build optimises each file for what it does. Those that loop
# over rows or make one entity's changes keep -O3, which elsewhere only adds a fifth to the size. Those that set a
# world up, or run once for a whole call, are made small.
if(NOT MSVC)
    set(VARVE_FAST_SOURCES
        "query/(iterator|selection|batch|among)" "storage/(rows|base/hash)"
        "core/world/(edit|destroy|access|apply|record|lifecycle|observers|notify|toggle)"
        "serialize/snapshot/(table_hashes|wide_rehash|chunk_walk|layer_save|read_run)")
    set(VARVE_SMALL_SOURCES
        "storage/(archetype|directory|range_log|registry|shortcuts|storage|table_list|validate)\\."
        "storage/base/(default_allocator|hash_table|memory|pool|utf8)" "storage/types/(shape|shape_check|type|type_values)\\."
        "query/(query|term)\\." "core/world/(commands|group|range_marks|removals|resources|setup|types|world)\\."
        "serialize/snapshot/(assembled|boxes_restore|effects|index_part|restore|restore_source|sparse_restore|view)\\.")
    list(JOIN VARVE_FAST_SOURCES "|" VARVE_FAST_SOURCES)
    list(JOIN VARVE_SMALL_SOURCES "|" VARVE_SMALL_SOURCES)
    foreach(source IN LISTS VARVE_SOURCES)
        if(source MATCHES "^(${VARVE_SMALL_SOURCES})")
            set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
        elseif(source MATCHES "^(storage|query|core/world|serialize/snapshot)/" AND
               NOT source MATCHES "^(${VARVE_FAST_SOURCES})")
            set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>
                $<$<AND:$<CONFIG:Release>,$<C_COMPILER_ID:GNU>>:-fno-align-functions>)
        endif()
    endforeach()
endif()

# The headers need C11 or C++17. CMake fails on a feature of a language that the host's directory lacks, so
# only those that it has are named. varve-config.cmake does the same for the installed package.
get_directory_property(VARVE_HOST_HAS_C DIRECTORY "${CMAKE_SOURCE_DIR}" DEFINITION CMAKE_C_COMPILER_LOADED)
get_directory_property(VARVE_HOST_HAS_CXX DIRECTORY "${CMAKE_SOURCE_DIR}" DEFINITION CMAKE_CXX_COMPILER_LOADED)

function(varve_add_library target)
    add_library(${target} ${ARGN} ${VARVE_SOURCES})
    set_target_properties(${target} PROPERTIES
        C_VISIBILITY_PRESET hidden
        POSITION_INDEPENDENT_CODE ON)
    if(VARVE_HOST_HAS_C)
        target_compile_features(${target} INTERFACE $<BUILD_INTERFACE:c_std_11>)
    endif()
    if(VARVE_HOST_HAS_CXX)
        target_compile_features(${target} INTERFACE $<BUILD_INTERFACE:cxx_std_17>)
    endif()
    target_compile_definitions(${target} PRIVATE VARVE_BUILDING)
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
    target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:varve_private_headers> ${VARVE_DEPENDENCIES})
    # Padding before every jump target takes 4% of the code, and only that before functions and loops helps.
    target_compile_options(${target} PRIVATE $<$<C_COMPILER_ID:GNU>:-fno-align-jumps>)
    varve_enable_warnings(${target})
endfunction()

varve_add_library(varve)
add_library(varve::varve ALIAS varve)

if(BUILD_SHARED_LIBS)
    # A release that changes a public struct, or anything under include/varve/detail, raises the minor number.
    set_target_properties(varve PROPERTIES
        VERSION ${PROJECT_VERSION}
        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    target_compile_definitions(varve PUBLIC VARVE_SHARED)
    if(LINUX)
        # Lets the library inline calls to its own exported functions.
        target_compile_options(varve PRIVATE -fno-semantic-interposition)
    endif()
endif()

# varve_internals is the library with its private headers and hidden functions in reach. When the library
# is shared, that takes an archive of the same objects.
add_library(varve_internals INTERFACE)
target_link_libraries(varve_internals INTERFACE varve_private_headers)
if(BUILD_SHARED_LIBS)
    add_library(varve_static STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:varve>)
    target_include_directories(varve_static PUBLIC "${PROJECT_SOURCE_DIR}/include")
    target_link_libraries(varve_static PRIVATE ${VARVE_DEPENDENCIES})
    target_link_libraries(varve_internals INTERFACE varve_static)
else()
    target_link_libraries(varve_internals INTERFACE varve)
endif()

option(VARVE_SHARE_OBJECTS "For varve's own test builds: make the examples' shared library from the static one's objects" OFF)
mark_as_advanced(VARVE_SHARE_OBJECTS)

# varve_for_modules is the library as a host and its modules share it, which takes a second, shared copy
# when the library is static.
if(BUILD_SHARED_LIBS)
    add_library(varve_for_modules ALIAS varve)
elseif(VARVE_BUILD_EXAMPLES AND LINUX AND VARVE_SHARE_OBJECTS)
    # The presets for tests compile the library once for both, so their static library has visible symbols.
    target_compile_definitions(varve PRIVATE VARVE_SHARED)
    add_library(varve_for_modules SHARED EXCLUDE_FROM_ALL $<TARGET_OBJECTS:varve>)
    set_target_properties(varve_for_modules PROPERTIES LINKER_LANGUAGE C)
    target_include_directories(varve_for_modules PUBLIC "${PROJECT_SOURCE_DIR}/include")
    target_link_libraries(varve_for_modules PRIVATE ${VARVE_DEPENDENCIES})
    target_compile_definitions(varve_for_modules PUBLIC VARVE_SHARED)
elseif(VARVE_BUILD_EXAMPLES AND UNIX AND NOT CMAKE_CROSSCOMPILING)
    varve_add_library(varve_for_modules SHARED EXCLUDE_FROM_ALL)
    target_compile_definitions(varve_for_modules PUBLIC VARVE_SHARED)
    set_target_properties(varve_for_modules PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
