# Finds zstd and its version, and defines Zstd::library. It takes the first of: a target in the host's own build,
# zstd's CMake package, and its header and library. This file is installed too, for hosts of the static varve::net.

include(FindPackageHandleStandardArgs)

if(NOT Zstd_LIBRARY AND NOT TARGET libzstd_static AND NOT TARGET libzstd_shared AND
   NOT TARGET zstd::libzstd_shared AND NOT TARGET zstd::libzstd_static)
    find_package(zstd ${Zstd_FIND_VERSION} CONFIG QUIET)
endif()
set(Zstd_TARGET "")
foreach(Zstd_candidate zstd::libzstd_static zstd::libzstd_shared libzstd_shared libzstd_static)
    if(NOT Zstd_LIBRARY AND TARGET ${Zstd_candidate})
        set(Zstd_TARGET ${Zstd_candidate})
    endif()
endforeach()

if(Zstd_TARGET)
    set(Zstd_FOUND TRUE)
    set(Zstd_link ${Zstd_TARGET})
    # Before 1.5.6, the targets of zstd's own build name no folder of headers.
    get_target_property(Zstd_folder ${Zstd_TARGET} SOURCE_DIR)
    set(Zstd_folder "${Zstd_folder}/../../../lib")
else()
    find_path(Zstd_INCLUDE_DIR zstd.h)
    find_library(Zstd_LIBRARY NAMES zstd zstd_static)
    mark_as_advanced(Zstd_INCLUDE_DIR Zstd_LIBRARY)
    if(EXISTS "${Zstd_INCLUDE_DIR}/zstd.h")
        file(STRINGS "${Zstd_INCLUDE_DIR}/zstd.h" Zstd_VERSION REGEX "^#define ZSTD_VERSION_(MAJOR|MINOR|RELEASE) ")
        list(TRANSFORM Zstd_VERSION REPLACE "^[^0-9]+([0-9]+).*" "\\1")
        list(JOIN Zstd_VERSION "." Zstd_VERSION)
    endif()
    find_package_handle_standard_args(Zstd REQUIRED_VARS Zstd_LIBRARY Zstd_INCLUDE_DIR VERSION_VAR Zstd_VERSION)
    set(Zstd_link "${Zstd_LIBRARY}")
    set(Zstd_folder "${Zstd_INCLUDE_DIR}")
endif()

if(Zstd_FOUND AND NOT TARGET Zstd::library)
    add_library(Zstd::library INTERFACE IMPORTED)
    target_link_libraries(Zstd::library INTERFACE "${Zstd_link}")
    if(EXISTS "${Zstd_folder}/zstd.h")
        target_include_directories(Zstd::library INTERFACE "${Zstd_folder}")
    endif()
endif()
