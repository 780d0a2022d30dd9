# Finds Jansson and its version, and defines Jansson::library. Distributions ship no CMake package for it.
# This file is installed too, for hosts of the static varve::json.

find_path(Jansson_INCLUDE_DIR jansson.h)
find_library(Jansson_LIBRARY jansson)
mark_as_advanced(Jansson_INCLUDE_DIR Jansson_LIBRARY)

if(EXISTS "${Jansson_INCLUDE_DIR}/jansson.h")
    file(STRINGS "${Jansson_INCLUDE_DIR}/jansson.h" Jansson_VERSION REGEX "^#define JANSSON_VERSION +\"")
    string(REGEX MATCH "[0-9.]+" Jansson_VERSION "${Jansson_VERSION}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Jansson
    REQUIRED_VARS Jansson_LIBRARY Jansson_INCLUDE_DIR
    VERSION_VAR Jansson_VERSION)

if(Jansson_FOUND AND NOT TARGET Jansson::library)
    add_library(Jansson::library INTERFACE IMPORTED)
    target_include_directories(Jansson::library INTERFACE "${Jansson_INCLUDE_DIR}")
    target_link_libraries(Jansson::library INTERFACE "${Jansson_LIBRARY}")
endif()
