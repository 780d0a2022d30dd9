# Finds GNU libmicrohttpd and its version, and defines Microhttpd::library. It has no CMake package of its own. A host
# may define that target itself. This file is installed too, for hosts of the static varve::inspector.

if(TARGET Microhttpd::library)
    set(Microhttpd_FOUND TRUE)
    return()
endif()

find_path(Microhttpd_INCLUDE_DIR microhttpd.h)
find_library(Microhttpd_LIBRARY NAMES microhttpd libmicrohttpd libmicrohttpd-dll)
mark_as_advanced(Microhttpd_INCLUDE_DIR Microhttpd_LIBRARY)

if(EXISTS "${Microhttpd_INCLUDE_DIR}/microhttpd.h")
    # 0x00097500 is 0.9.75.
    file(STRINGS "${Microhttpd_INCLUDE_DIR}/microhttpd.h" Microhttpd_VERSION REGEX "^#define MHD_VERSION +0x")
    string(REGEX REPLACE ".*0x(..)(..)(..).*" "\\1.\\2.\\3" Microhttpd_VERSION "${Microhttpd_VERSION}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Microhttpd
    REQUIRED_VARS Microhttpd_LIBRARY Microhttpd_INCLUDE_DIR
    VERSION_VAR Microhttpd_VERSION)

if(Microhttpd_FOUND)
    add_library(Microhttpd::library INTERFACE IMPORTED)
    target_include_directories(Microhttpd::library INTERFACE "${Microhttpd_INCLUDE_DIR}")
    target_link_libraries(Microhttpd::library INTERFACE "${Microhttpd_LIBRARY}")
endif()
