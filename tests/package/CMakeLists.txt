# A host's project. It is no part of varve's build: ./run copies it away and builds it there.
cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES C)

find_package(varve REQUIRED COMPONENTS json)

add_executable(host host.c)
target_link_libraries(host PRIVATE varve::varve ${CMAKE_DL_LIBS})

add_executable(json_host json_host.c)
target_link_libraries(json_host PRIVATE varve::json)
