# Finds what the library is built with, and resolves the options that depend on that. A host may also supply
# xxHash, Jansson or zstd from its own build, through add_subdirectory or FetchContent's OVERRIDE_FIND_PACKAGE.

# ---- xxHash::header ----

# XXH3's output is stable from 0.8.0 on. hash.c checks the version of a copy that the host supplies.
if(NOT TARGET xxHash::header AND (xxHash_INCLUDE_DIR OR NOT TARGET xxHash::xxhash))
    find_package(xxHash 0.8.0 MODULE QUIET)
    if(NOT xxHash_FOUND AND NOT TARGET xxHash::xxhash)
        find_package(xxHash 0.8.0 CONFIG QUIET)
    endif()
endif()
if(NOT TARGET xxHash::header)
    set(varve_xxhash_folder "")
    if(COMMAND FetchContent_GetProperties)
        FetchContent_GetProperties(xxHash SOURCE_DIR varve_xxhash_folder) # its root has no CMakeLists.txt
    endif()
    if(TARGET xxHash::xxhash)
        # Only its header: varve inlines all of xxHash, and must not hand a library to the host's link.
        set(varve_xxhash_folder "$<TARGET_PROPERTY:xxHash::xxhash,INTERFACE_INCLUDE_DIRECTORIES>")
    elseif(NOT varve_xxhash_folder OR NOT EXISTS "${varve_xxhash_folder}/xxhash.h")
        message(FATAL_ERROR
            "varve needs the header xxhash.h, of xxHash 0.8.0 or later, and found no such version. Do one of these:\n"
            "  - Install it: libxxhash-dev on Debian and Ubuntu, xxhash-devel on Fedora, xxhash elsewhere.\n"
            "  - Name the folder that holds it: -DxxHash_INCLUDE_DIR=/path/to/folder\n"
            "  - Before adding varve, let your build fetch it:\n"
            "      FetchContent_Declare(xxHash GIT_REPOSITORY https://github.com/Cyan4973/xxHash\n"
            "                           GIT_TAG v0.8.2 OVERRIDE_FIND_PACKAGE)")
    endif()
    add_library(xxHash::header INTERFACE IMPORTED)
    target_include_directories(xxHash::header INTERFACE "${varve_xxhash_folder}")
endif()

# ---- VARVE_DEPENDENCIES: what the library links ----

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
set(VARVE_DEPENDENCIES Threads::Threads ${VARVE_LIBM})

# A static library hands its dependencies to the host's link, where mimalloc would replace the
# host's malloc. A shared library keeps them to itself. AUTO is resolved on every run, so that a build
# directory which was once shared does not keep mimalloc when it turns static.
if(VARVE_SANITIZE)
    set(VARVE_USE_MIMALLOC OFF) # sanitizers cannot see inside its blocks
elseif(VARVE_USE_MIMALLOC STREQUAL "AUTO")
    set(VARVE_USE_MIMALLOC OFF)
    if(BUILD_SHARED_LIBS)
        find_package(mimalloc CONFIG QUIET)
        if(TARGET mimalloc) # a package may have only mimalloc-static
            set(VARVE_USE_MIMALLOC ON)
        endif()
    endif()
endif()
if(VARVE_USE_MIMALLOC)
    find_package(mimalloc CONFIG REQUIRED)
    list(APPEND VARVE_DEPENDENCIES mimalloc ${CMAKE_DL_LIBS})
endif()

# ---- What the optional targets link ----

# varve_resolve_optional(<name> <the target that it links> <what provides that> <its Debian package>)
# Makes VARVE_BUILD_<NAME> ON or OFF. Without the dependency, AUTO leaves the target out, and ON is an error.
function(varve_resolve_optional name dependency needs debian_package)
    string(TOUPPER "VARVE_BUILD_${name}" option)
    if(TARGET ${dependency})
        set(${option} ON PARENT_SCOPE)
        return()
    endif()
    string(CONCAT reason "varve::${name} needs ${needs} or later, and found no such version. Install it "
                         "(${debian_package} on Debian and Ubuntu), or build without it: -D${option}=OFF")
    if(NOT ${option} STREQUAL "AUTO")
        message(FATAL_ERROR "${reason}")
    endif()
    message(STATUS "Leaving out varve::${name}. ${reason}")
    set(${option} OFF PARENT_SCOPE)
endfunction()

if(VARVE_BUILD_JSON)
    find_package(Jansson 2.11 MODULE QUIET) # the first to give its errors codes
    if(NOT TARGET Jansson::library AND TARGET jansson)
        add_library(Jansson::library INTERFACE IMPORTED)
        target_link_libraries(Jansson::library INTERFACE jansson)
        # Its target has long named no folder of headers. They are among what it generates.
        get_target_property(varve_jansson_folder jansson BINARY_DIR)
        if(EXISTS "${varve_jansson_folder}/include/jansson.h")
            target_include_directories(Jansson::library INTERFACE "${varve_jansson_folder}/include")
        endif()
    endif()
    varve_resolve_optional(json Jansson::library "Jansson 2.11" libjansson-dev)
endif()

if(VARVE_BUILD_NET)
    find_package(Zstd 1.4.0 MODULE QUIET)
    if(NOT TARGET Zstd::library AND (TARGET libzstd_static OR TARGET libzstd_shared))
        include(FindZstd) # FetchContent answered in its place
    endif()
    varve_resolve_optional(net Zstd::library "zstd 1.4.0" libzstd-dev)
endif()

if(VARVE_BUILD_INSPECTOR)
    find_package(Microhttpd 0.9.73 MODULE QUIET) # the first with MHD_run_wait
    varve_resolve_optional(inspector Microhttpd::library "libmicrohttpd 0.9.73" libmicrohttpd-dev)
endif()
