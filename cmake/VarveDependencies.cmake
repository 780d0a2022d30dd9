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

# ---- Jansson::library ----

if(VARVE_BUILD_JSON)
    find_package(Jansson 2.11 MODULE) # the first to give its errors codes
    if(NOT TARGET Jansson::library AND TARGET jansson)
        add_library(Jansson::library INTERFACE IMPORTED)
        target_link_libraries(Jansson::library INTERFACE jansson)
        # Its target has long named no folder of headers. They are among what it generates.
        get_target_property(varve_jansson_folder jansson BINARY_DIR)
        if(EXISTS "${varve_jansson_folder}/include/jansson.h")
            target_include_directories(Jansson::library INTERFACE "${varve_jansson_folder}/include")
        endif()
    endif()
    if(TARGET Jansson::library)
        set(VARVE_BUILD_JSON ON)
    elseif(VARVE_BUILD_JSON STREQUAL "AUTO")
        set(VARVE_BUILD_JSON OFF)
    else()
        message(FATAL_ERROR
            "varve::json needs Jansson 2.11 or later, and found no such version. Install it (libjansson-dev on "
            "Debian and Ubuntu), or build without JSON: -DVARVE_BUILD_JSON=OFF")
    endif()
endif()

# ---- Zstd::library ----

if(VARVE_BUILD_NET)
    find_package(Zstd 1.4.0 MODULE QUIET)
    if(NOT TARGET Zstd::library AND (TARGET libzstd_static OR TARGET libzstd_shared))
        include(FindZstd) # FetchContent answered in its place
    endif()
    if(TARGET Zstd::library)
        set(VARVE_BUILD_NET ON)
    else()
        set(varve_no_zstd "varve::net needs zstd 1.4.0 or later, and found no such version. Install it "
                          "(libzstd-dev on Debian and Ubuntu), or build without it: -DVARVE_BUILD_NET=OFF")
        if(NOT VARVE_BUILD_NET STREQUAL "AUTO")
            message(FATAL_ERROR ${varve_no_zstd})
        endif()
        message(STATUS "Leaving out varve::net. " ${varve_no_zstd})
        set(VARVE_BUILD_NET OFF)
    endif()
endif()

# ---- Microhttpd::library ----

if(VARVE_BUILD_INSPECTOR)
    find_package(Microhttpd 0.9.73 MODULE QUIET) # the first with MHD_run_wait
    if(TARGET Microhttpd::library)
        set(VARVE_BUILD_INSPECTOR ON)
    else()
        set(varve_no_http "varve::inspector needs libmicrohttpd 0.9.73 or later, and found no such version. Install it "
                          "(libmicrohttpd-dev on Debian and Ubuntu), or build without it: -DVARVE_BUILD_INSPECTOR=OFF")
        if(NOT VARVE_BUILD_INSPECTOR STREQUAL "AUTO")
            message(FATAL_ERROR ${varve_no_http})
        endif()
        message(STATUS "Leaving out varve::inspector. " ${varve_no_http})
        set(VARVE_BUILD_INSPECTOR OFF)
    endif()
endif()
