# Finds xxhash.h and its version, and defines xxHash::header. varve inlines all of xxHash, so there
# is no library to find, and a cross build may use the header of the machine that builds.

find_path(xxHash_INCLUDE_DIR xxhash.h)
if(CMAKE_CROSSCOMPILING)
    find_path(xxHash_INCLUDE_DIR xxhash.h PATHS /usr/include /usr/local/include /opt/homebrew/include
              NO_CMAKE_FIND_ROOT_PATH)
endif()
mark_as_advanced(xxHash_INCLUDE_DIR)

if(EXISTS "${xxHash_INCLUDE_DIR}/xxhash.h")
    file(STRINGS "${xxHash_INCLUDE_DIR}/xxhash.h" xxHash_VERSION
         REGEX "^#define XXH_VERSION_(MAJOR|MINOR|RELEASE) +[0-9]+")
    list(TRANSFORM xxHash_VERSION REPLACE "^[^0-9]+([0-9]+).*" "\\1")
    list(JOIN xxHash_VERSION "." xxHash_VERSION)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(xxHash
    REQUIRED_VARS xxHash_INCLUDE_DIR xxHash_VERSION
    VERSION_VAR xxHash_VERSION)

if(xxHash_FOUND AND NOT TARGET xxHash::header)
    add_library(xxHash::header INTERFACE IMPORTED)
    if(CMAKE_CROSSCOMPILING)
        # A copy, since the header may lie among those of another system's C library.
        configure_file("${xxHash_INCLUDE_DIR}/xxhash.h" xxhash/xxhash.h COPYONLY)
        target_include_directories(xxHash::header INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/xxhash")
    else()
        target_include_directories(xxHash::header INTERFACE "${xxHash_INCLUDE_DIR}")
    endif()
endif()
