# Finds xxhash.h and its version, and defines xxHash::header. varve inlines all of xxHash, so there
# is no library to find, and a cross build only has to set xxHash_INCLUDE_DIR.

find_path(xxHash_INCLUDE_DIR xxhash.h)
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
    target_include_directories(xxHash::header INTERFACE "${xxHash_INCLUDE_DIR}")
endif()
