# Built only when asked for by name, so nothing else needs SDL2.
find_package(SDL2 2.0.12 CONFIG QUIET)
if(SDL2_FOUND)
    file(GLOB sources CONFIGURE_DEPENDS *.c)
    varve_add_example(playground ${sources})
    set_target_properties(varve_example_playground PROPERTIES EXCLUDE_FROM_ALL TRUE)
    target_compile_definitions(varve_example_playground PRIVATE SDL_MAIN_HANDLED)
    target_link_libraries(varve_example_playground PRIVATE SDL2::SDL2)
endif()
