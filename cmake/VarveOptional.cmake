# varve::json, varve::net and varve::inspector. Each is a front: the public calls, and all that touches its package.
# serialize/json/backend.h says why the rest is compiled into the main library.

# Adds the page of `varve view` and of the inspector to a target of the present directory.
function(varve_embed_page target)
    set(folder "${PROJECT_SOURCE_DIR}/tools/page")
    file(GLOB parts CONFIGURE_DEPENDS "${folder}/*")
    add_custom_command(OUTPUT ${target}_page.c
        COMMAND "${CMAKE_COMMAND}" -DOUTPUT=${target}_page.c -P "${folder}/embed.cmake"
        DEPENDS ${parts}
        VERBATIM)
    target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${target}_page.c")
endfunction()

function(varve_add_front_library target name dependency core)
    file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" serialize/${name}/front/*.c tools/${name}/*.c)
    add_library(${target} ${ARGN} ${sources})
    if(name STREQUAL "inspector")
        varve_embed_page(${target})
        target_link_libraries(${target} PRIVATE Threads::Threads $<$<PLATFORM_ID:Windows>:ws2_32>)
    endif()
    set_target_properties(${target} PROPERTIES
        C_VISIBILITY_PRESET hidden
        POSITION_INDEPENDENT_CODE ON)
    string(TOUPPER "VARVE_BUILDING_${name}" building)
    target_compile_definitions(${target} PRIVATE ${building})
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_link_libraries(${target} PUBLIC ${core} PRIVATE ${dependency})
    varve_enable_warnings(${target})
endfunction()

# varve_add_optional(<name> <the target that it links>)
function(varve_add_optional name dependency)
    set(target varve_${name})
    varve_add_front_library(${target} ${name} ${dependency} varve)
    add_library(varve::${name} ALIAS ${target})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME varve-${name} EXPORT_NAME ${name})
    if(NOT BUILD_SHARED_LIBS)
        target_link_libraries(varve_internals INTERFACE ${target})
        return()
    endif()

    get_target_property(soversion varve SOVERSION)
    set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${soversion})
    # A host that calls only this library may not name libvarve itself, so it must be found from here.
    if(APPLE)
        set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH @loader_path)
    else()
        set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
    endif()
    varve_add_front_library(${target}_static ${name} ${dependency} varve_static STATIC EXCLUDE_FROM_ALL)
    target_link_libraries(varve_internals INTERFACE ${target}_static)
endfunction()

if(VARVE_BUILD_JSON)
    varve_add_optional(json Jansson::library)
endif()
if(VARVE_BUILD_NET)
    varve_add_optional(net Zstd::library)
endif()
if(VARVE_BUILD_INSPECTOR)
    varve_add_optional(inspector Microhttpd::library)
endif()
