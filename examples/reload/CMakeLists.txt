# Built where there is dlopen. game.c is built twice, as if it had been edited in between.
if(NOT UNIX OR CMAKE_CROSSCOMPILING)
    return()
endif()

add_executable(varve_example_reload host.c)
target_link_libraries(varve_example_reload PRIVATE varve_for_modules ${CMAKE_DL_LIBS})
set_target_properties(varve_example_reload PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
varve_enable_warnings(varve_example_reload)

foreach(build IN ITEMS 1 2)
    set(module varve_example_reload_game_${build})
    add_library(${module} MODULE game.c)
    target_compile_definitions(${module} PRIVATE GAME_BUILD=${build})
    target_link_libraries(${module} PRIVATE varve_for_modules)
    varve_enable_warnings(${module})
    target_compile_definitions(varve_example_reload PRIVATE GAME_${build}="$<TARGET_FILE:${module}>")
    add_dependencies(varve_example_reload ${module})
endforeach()

add_test(NAME example/reload COMMAND varve_example_reload)
# A build that stayed mapped would hide any pointer into it.
set_tests_properties(example/reload PROPERTIES TIMEOUT 300 FAIL_REGULAR_EXPRESSION "still in memory")
