# varve::json: the public calls of <varve/json.h>, and all that touches Jansson.
# serialize/json/backend.h says why the rest of JSON is compiled into the main library.

file(GLOB VARVE_JSON_SOURCES CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" serialize/json/front/*.c)

function(varve_add_json_library target core)
    add_library(${target} ${ARGN} ${VARVE_JSON_SOURCES})
    set_target_properties(${target} PROPERTIES
        C_VISIBILITY_PRESET hidden
        POSITION_INDEPENDENT_CODE ON)
    target_compile_definitions(${target} PRIVATE VARVE_BUILDING_JSON)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_link_libraries(${target} PUBLIC ${core} PRIVATE Jansson::library)
    varve_enable_warnings(${target})
endfunction()

varve_add_json_library(varve_json varve)
add_library(varve::json ALIAS varve_json)
set_target_properties(varve_json PROPERTIES OUTPUT_NAME varve-json EXPORT_NAME json)

if(BUILD_SHARED_LIBS)
    get_target_property(soversion varve SOVERSION)
    set_target_properties(varve_json PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${soversion})
    # A host that calls only this library may not name libvarve itself, so it must be found from here.
    if(APPLE)
        set_property(TARGET varve_json APPEND PROPERTY INSTALL_RPATH @loader_path)
    else()
        set_property(TARGET varve_json APPEND PROPERTY INSTALL_RPATH $ORIGIN)
    endif()
    varve_add_json_library(varve_json_static varve_static STATIC EXCLUDE_FROM_ALL)
    target_link_libraries(varve_internals INTERFACE varve_json_static)
else()
    target_link_libraries(varve_internals INTERFACE varve_json)
endif()
