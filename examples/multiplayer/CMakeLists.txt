# Built only when asked for by name, so nothing else needs ENet. It starts its processes with fork.
if(NOT VARVE_BUILD_NET OR NOT UNIX OR CMAKE_CROSSCOMPILING)
    return()
endif()

find_path(ENet_INCLUDE_DIR enet/enet.h)
find_library(ENet_LIBRARY enet)
mark_as_advanced(ENet_INCLUDE_DIR ENet_LIBRARY)
if(ENet_INCLUDE_DIR AND ENet_LIBRARY)
    varve_add_example(multiplayer main.c game.c link.c server.c client.c)
    set_target_properties(varve_example_multiplayer PROPERTIES EXCLUDE_FROM_ALL TRUE)
    target_include_directories(varve_example_multiplayer SYSTEM PRIVATE "${ENet_INCLUDE_DIR}")
    target_link_libraries(varve_example_multiplayer PRIVATE varve::net "${ENet_LIBRARY}")
endif()
