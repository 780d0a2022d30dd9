# Each NAME.c, and each folder NAME of C files, is one program, which CTest runs with no arguments.
# A folder with a CMakeLists.txt builds itself.
function(varve_add_example name)
    add_executable(varve_example_${name} ${ARGN})
    target_link_libraries(varve_example_${name} PRIVATE varve::varve ${VARVE_LIBM})
    set_target_properties(varve_example_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
    varve_enable_warnings(varve_example_${name})
endfunction()

file(GLOB entries CONFIGURE_DEPENDS *)
foreach(entry IN LISTS entries)
    cmake_path(GET entry STEM name)
    file(GLOB sources CONFIGURE_DEPENDS "${name}.c" "${name}/*.c")
    set(needs_net "")
    set(needs_json "")
    if(entry MATCHES "\\.c$")
        file(STRINGS "${entry}" needs_net REGEX "^#include <varve/net.h>")
        file(STRINGS "${entry}" needs_json REGEX "^#include <varve/json.h>")
    endif()
    if(EXISTS "${entry}/CMakeLists.txt")
        add_subdirectory(${name})
    elseif(sources AND (VARVE_BUILD_NET OR NOT needs_net) AND (VARVE_BUILD_JSON OR NOT needs_json))
        varve_add_example(${name} ${sources})
        if(needs_net)
            target_link_libraries(varve_example_${name} PRIVATE varve::net)
        endif()
        if(needs_json)
            target_link_libraries(varve_example_${name} PRIVATE varve::json)
        endif()
        add_test(NAME example/${name} COMMAND varve_example_${name})
        set_tests_properties(example/${name} PROPERTIES TIMEOUT 300)
    endif()
endforeach()

add_test(NAME example/rollback-desync COMMAND varve_example_rollback --desync)
set_tests_properties(example/rollback-desync PROPERTIES
    TIMEOUT 300
    PASS_REGULAR_EXPRESSION "at frame 4321\n.*Health[ 0-9a-f]*differs\n.*\"blue\" Health\\.current [0-9]+ -> [0-9]+\n$")

set_tests_properties(example/inventory PROPERTIES PASS_REGULAR_EXPRESSION "\nscene restored exactly\n$")

# It has a folder of its own, since example/editor writes the same files.
if(VARVE_BUILD_TOOLS AND TARGET varve_example_editor AND NOT CMAKE_CROSSCOMPILING AND NOT WIN32)
    file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/editor-merge")
    add_test(NAME example/editor-merge COMMAND varve_example_editor $<TARGET_FILE:varve_command>
             WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/editor-merge")
    set_tests_properties(example/editor-merge PROPERTIES
        TIMEOUT 300
        PASS_REGULAR_EXPRESSION "\nmerge +north 15[*]/5[*] .*(east .* west|west .* east)")
endif()
