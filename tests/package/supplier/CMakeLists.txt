# A host that supplies varve's dependencies from its own build, on a system that has none of them.
# SUPPLY is a list of: xxhash_source, xxhash_target, jansson, zstd.
cmake_minimum_required(VERSION 3.25)
project(supplier LANGUAGES C)
include(FetchContent)

find_file(real_xxhash xxhash.h REQUIRED)
find_file(real_jansson jansson.h REQUIRED)
find_library(real_jansson_library jansson REQUIRED)
find_file(real_zstd zstd.h REQUIRED)

set(CMAKE_FIND_ROOT_PATH "${PROJECT_BINARY_DIR}/nothing")
foreach(kind IN ITEMS INCLUDE LIBRARY PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

# The compiler still sees the system's headers, so each supplied one says when it is included.
function(supply_header real folder)
    cmake_path(GET real FILENAME name)
    file(WRITE "${folder}/${name}" "#pragma message \"supplied ${name}\"\n#include \"${real}\"\n")
endfunction()

if("xxhash_source" IN_LIST SUPPLY)
    # Like the root of xxHash's repository, which has no CMakeLists.txt.
    supply_header("${real_xxhash}" "${PROJECT_BINARY_DIR}/xxhash")
    FetchContent_Declare(xxHash SOURCE_DIR "${PROJECT_BINARY_DIR}/xxhash" OVERRIDE_FIND_PACKAGE)
elseif("xxhash_target" IN_LIST SUPPLY)
    FetchContent_Declare(xxHash SOURCE_DIR "${PROJECT_SOURCE_DIR}/xxhash_target" OVERRIDE_FIND_PACKAGE)
endif()
if("jansson" IN_LIST SUPPLY)
    FetchContent_Declare(jansson SOURCE_DIR "${PROJECT_SOURCE_DIR}/jansson" OVERRIDE_FIND_PACKAGE)
endif()
if("zstd" IN_LIST SUPPLY)
    file(COPY zstd/CMakeLists.txt DESTINATION "${PROJECT_BINARY_DIR}/zstd/build/cmake/lib")
    supply_header("${real_zstd}" "${PROJECT_BINARY_DIR}/zstd/lib")
    FetchContent_Declare(zstd SOURCE_DIR "${PROJECT_BINARY_DIR}/zstd" SOURCE_SUBDIR build/cmake/lib OVERRIDE_FIND_PACKAGE)
endif()

add_subdirectory("${VARVE_SOURCE}" varve)
