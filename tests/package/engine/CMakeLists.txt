# A host with ways of its own: it has no C, and its flags and include folders reach every subdirectory.
cmake_minimum_required(VERSION 3.25)
project(engine LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 14)
set(CMAKE_C_STANDARD 99)
set(CMAKE_UNITY_BUILD ON)
add_compile_options(-O1 -ffast-math -Wswitch-enum -Werror)
include_directories(include)

add_subdirectory(third_party)
if(VARVE_SOURCE)
    add_subdirectory("${VARVE_SOURCE}" varve)
else()
    find_package(varve 0.1 REQUIRED)
endif()

add_executable(engine engine.cpp)
target_link_libraries(engine PRIVATE varve::varve)
