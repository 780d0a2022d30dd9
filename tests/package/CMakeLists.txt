# A host's project. It is no part of varve's build: ./run copies it away and builds it there.
cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES C)

if(WITH_CPP)
    enable_language(CXX)
endif()

if(VARVE_URL)
    include(FetchContent)
    FetchContent_Declare(varve GIT_REPOSITORY "${VARVE_URL}" GIT_TAG main)
    FetchContent_MakeAvailable(varve)
else()
    find_package(varve 0.1 REQUIRED COMPONENTS ${COMPONENTS})
endif()

add_executable(host host.c)
target_link_libraries(host PRIVATE varve::varve ${CMAKE_DL_LIBS})

if(TARGET varve::json)
    add_executable(json_host json_host.c)
    target_link_libraries(json_host PRIVATE varve::json)
endif()

if(TARGET varve::net)
    add_executable(net_host net_host.c)
    target_link_libraries(net_host PRIVATE varve::net)
endif()

if(TARGET varve::inspector)
    add_executable(inspector_host inspector_host.c)
    target_link_libraries(inspector_host PRIVATE varve::inspector)
endif()

if(WITH_CPP)
    add_executable(cpp_host cpp_host.cpp)
    target_link_libraries(cpp_host PRIVATE varve::json)
endif()
