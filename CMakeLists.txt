cmake_minimum_required(VERSION 3.25)

file(STRINGS include/varve/version.h version REGEX "^#define VARVE_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM version REPLACE "^[^0-9]+" "")
list(JOIN version "." version)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/varve/version.h)

project(varve VERSION ${version} LANGUAGES C
        DESCRIPTION "An entity component system whose snapshots cost what changed")

# First, since a host that adds varve as a subdirectory may have find modules of the same names.
list(PREPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(PROJECT_IS_TOP_LEVEL AND NOT multi_config AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
endif()

option(VARVE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(VARVE_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(VARVE_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(VARVE_BUILD_TOOLS "Build the tools and the demo" ${PROJECT_IS_TOP_LEVEL})
option(VARVE_INSTALL "Add the rules for installing varve" ${PROJECT_IS_TOP_LEVEL})
option(VARVE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(VARVE_SANITIZE "" CACHE STRING "Sanitizers as -fsanitize= takes them, such as address,undefined")
set(VARVE_USE_MIMALLOC AUTO CACHE STRING
    "Make mimalloc the default allocator: ON, OFF, or AUTO for if it is found and the library is shared")
set(VARVE_BUILD_JSON AUTO CACHE STRING "Build varve::json: ON, OFF, or AUTO for if Jansson is found")
set(VARVE_BUILD_NET AUTO CACHE STRING "Build varve::net: ON, OFF, or AUTO for if zstd is found")

include(VarveCompiler)
include(VarveDependencies)
include(VarveLibrary)
include(VarveOptional)
if(VARVE_INSTALL)
    include(VarveInstall)
endif()
if(VARVE_INSTALL AND PROJECT_IS_TOP_LEVEL)
    include(VarveArchive)
endif()

if(VARVE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(VARVE_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
if(VARVE_BUILD_TOOLS)
    add_subdirectory(tools)
endif()
if(VARVE_BUILD_BENCHMARKS)
    add_subdirectory(benchmarks)
endif()
