# Each NAME.c, and each folder NAME of C files, is one program, which CTest runs with no arguments.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c)
foreach(source IN LISTS sources)
    string(REGEX REPLACE "/.*|\\.c$" "" name "${source}")
    set(target varve_example_${name})
    if(NOT TARGET ${target})
        add_executable(${target})
        target_link_libraries(${target} PRIVATE varve::varve ${VARVE_LIBM})
        varve_enable_warnings(${target})
        add_test(NAME example/${name} COMMAND ${target})
        set_tests_properties(example/${name} PROPERTIES TIMEOUT 300)
    endif()
    target_sources(${target} PRIVATE "${source}")
endforeach()

add_test(NAME example/rollback-desync COMMAND varve_example_rollback --desync)
set_tests_properties(example/rollback-desync PROPERTIES
    TIMEOUT 300
    PASS_REGULAR_EXPRESSION "at frame 4321\n.*Health[ 0-9a-f]*differs\n.*\"blue\" Health\\.current [0-9]+ -> [0-9]+\n$")

set_tests_properties(example/inventory PROPERTIES PASS_REGULAR_EXPRESSION "\nscene restored exactly\n$")
