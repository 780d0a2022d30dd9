# The installed package, for find_package and pkg-config. It holds no absolute path, so it can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_directory "${CMAKE_INSTALL_LIBDIR}/cmake/varve")

# Debug libraries go in a folder debug/, so that they can share a prefix with optimized ones. A host that has
# set CMAKE_DEBUG_POSTFIX has kept them apart by name.
set(debug_folder "")
if(NOT CMAKE_DEBUG_POSTFIX)
    set(debug_folder "$<$<CONFIG:Debug>:/debug>")
endif()

# varve_install_library(<target> <export set>)
function(varve_install_library target export)
    install(TARGETS ${target} EXPORT ${export}
        ARCHIVE DESTINATION "${CMAKE_INSTALL_LIBDIR}${debug_folder}"
        LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}${debug_folder}"
        RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}${debug_folder}"
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
endfunction()

if(debug_folder)
    configure_file(cmake/debug-copies.cmake.in debug-copies.cmake @ONLY)
    install(SCRIPT "${PROJECT_BINARY_DIR}/debug-copies.cmake" CODE "varve_debug_copies(REMOVE)")
endif()

varve_install_library(varve varve-targets)
install(DIRECTORY include/varve TYPE INCLUDE)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/varve")
install(EXPORT varve-targets NAMESPACE varve:: DESTINATION "${package_directory}")

configure_file(cmake/varve-config.cmake.in varve-config.cmake @ONLY)
# Source written for one release compiles with every later one.
write_basic_package_version_file(varve-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/varve-config.cmake" "${PROJECT_BINARY_DIR}/varve-config-version.cmake"
        DESTINATION "${package_directory}")

block()
    file(RELATIVE_PATH prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
    string(REGEX REPLACE "/$" "" prefix "${prefix}")
    file(RELATIVE_PATH libdir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
    file(RELATIVE_PATH includedir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")

    set(cflags [[-I${includedir}]])
    set(libs [[-L${libdir}]] -lvarve)
    if(BUILD_SHARED_LIBS)
        list(APPEND cflags -DVARVE_SHARED)
    else()
        # Not Libs.private: with only an archive installed, every link needs these.
        if(VARVE_USE_MIMALLOC)
            list(TRANSFORM CMAKE_DL_LIBS PREPEND -l)
            list(APPEND libs -lmimalloc ${CMAKE_DL_LIBS})
        endif()
        list(TRANSFORM VARVE_LIBM PREPEND -l)
        list(APPEND libs ${CMAKE_THREAD_LIBS_INIT} ${VARVE_LIBM})
    endif()
    list(JOIN cflags " " cflags)
    list(JOIN libs " " libs)
    configure_file(cmake/varve.pc.in varve.pc @ONLY)

    set(json_requires "")
    set(net_requires "")
    set(inspector_requires "")
    set(inspector_libs "")
    if(NOT BUILD_SHARED_LIBS)
        set(json_requires ", jansson")
        set(net_requires ", libzstd")
        set(inspector_requires ", libmicrohttpd")
        if(WIN32)
            set(inspector_libs " -lws2_32")
        endif()
    endif()
    configure_file(cmake/varve-json.pc.in varve-json.pc @ONLY)
    configure_file(cmake/varve-net.pc.in varve-net.pc @ONLY)
    configure_file(cmake/varve-inspector.pc.in varve-inspector.pc @ONLY)
endblock()
install(FILES "${PROJECT_BINARY_DIR}/varve.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

# varve_install_optional(<name> <the package that it links>)
function(varve_install_optional name package)
    varve_install_library(varve_${name} varve-${name}-targets)
    install(EXPORT varve-${name}-targets NAMESPACE varve:: DESTINATION "${package_directory}")
    install(FILES cmake/Find${package}.cmake DESTINATION "${package_directory}")
    install(FILES "${PROJECT_BINARY_DIR}/varve-${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

if(VARVE_BUILD_JSON)
    varve_install_optional(json Jansson)
endif()
if(VARVE_BUILD_NET)
    varve_install_optional(net Zstd)
endif()
if(VARVE_BUILD_INSPECTOR)
    varve_install_optional(inspector Microhttpd)
endif()

if(debug_folder)
    install(CODE "varve_debug_copies(ADD)")
endif()
