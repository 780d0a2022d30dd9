file(GLOB demo_sources CONFIGURE_DEPENDS demo/*.c)
add_executable(varve_demo ${demo_sources})
target_include_directories(varve_demo PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(varve_demo PRIVATE varve::varve)
varve_enable_warnings(varve_demo)
varve_use_process_allocator(varve_demo)

if(NOT VARVE_BUILD_JSON)
    message(STATUS "The varve command needs varve::json, and is left out")
    return()
endif()

file(GLOB command_sources CONFIGURE_DEPENDS varve/*.c varve/merge/*.c)
add_executable(varve_command ${command_sources})
varve_embed_page(varve_command)
set_target_properties(varve_command PROPERTIES OUTPUT_NAME varve PDB_NAME varve_command)
target_compile_definitions(varve_command PRIVATE VARVE_COMMAND_VERSION="${PROJECT_VERSION}")
target_include_directories(varve_command PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(varve_command PRIVATE varve::json ${VARVE_LIBM})
varve_enable_warnings(varve_command)
varve_use_process_allocator(varve_command)
if(VARVE_BUILD_NET)
    target_link_libraries(varve_command PRIVATE varve::net)
    target_compile_definitions(varve_command PRIVATE VARVE_COMMAND_REPLAYS)
endif()
if(VARVE_BUILD_INSPECTOR)
    target_link_libraries(varve_command PRIVATE varve::inspector)
    target_compile_definitions(varve_command PRIVATE VARVE_COMMAND_INSPECTS)
endif()
if(BUILD_SHARED_LIBS) # the library does not export the syntax of queries, or its helpers for text
    target_sources(varve_command PRIVATE
        "${PROJECT_SOURCE_DIR}/core/links/query_syntax.c" "${PROJECT_SOURCE_DIR}/storage/base/guess.c"
        "${PROJECT_SOURCE_DIR}/storage/base/utf8.c")
endif()
if(WIN32 AND BUILD_SHARED_LIBS) # the DLL does not export these functions
    target_sources(varve_command PRIVATE "${PROJECT_SOURCE_DIR}/storage/base/filesystem_windows.c")
endif()
if(MINGW)
    target_link_options(varve_command PRIVATE -municode) # start at wmain
endif()

if(VARVE_INSTALL AND BUILD_SHARED_LIBS)
    file(RELATIVE_PATH libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
    set(origin "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
    set_property(TARGET varve_command APPEND PROPERTY INSTALL_RPATH "${origin}/${libraries}")
endif()
if(VARVE_INSTALL)
    install(TARGETS varve_command)
endif()

# The tests are a Bash script, which runs a Windows build through Wine.
if(VARVE_BUILD_TESTS AND CMAKE_HOST_UNIX AND (NOT CMAKE_CROSSCOMPILING OR (WIN32 AND CMAKE_CROSSCOMPILING_EMULATOR)))
    add_subdirectory("${PROJECT_SOURCE_DIR}/tests/tools/varve" "${PROJECT_BINARY_DIR}/tests/tools/varve")
endif()
