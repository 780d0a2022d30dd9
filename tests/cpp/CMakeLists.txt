# The C++ tests in this build's configuration. The script `run` builds them in the others.
include(CheckLanguage)
check_language(CXX)
find_path(VARVE_GLM_INCLUDE_DIR glm/vec2.hpp)
if(NOT CMAKE_CXX_COMPILER OR NOT VARVE_GLM_INCLUDE_DIR OR NOT UNIX)
    message(STATUS "varve: the C++ tests need Unix, a C++ compiler and GLM, and are left out")
    return()
endif()

enable_language(CXX)
file(GLOB sources CONFIGURE_DEPENDS *.cpp *.c)
add_executable(varve_cpp_tests ${sources})
set_target_properties(varve_cpp_tests PROPERTIES CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF)
target_include_directories(varve_cpp_tests SYSTEM PRIVATE "${VARVE_GLM_INCLUDE_DIR}")
target_link_libraries(varve_cpp_tests PRIVATE varve::varve $<TARGET_NAME_IF_EXISTS:varve_json>
                      $<TARGET_NAME_IF_EXISTS:varve_net> Threads::Threads)
target_compile_definitions(varve_cpp_tests PRIVATE $<$<TARGET_EXISTS:varve_json>:VARVE_TEST_JSON>
                           $<$<TARGET_EXISTS:varve_net>:VARVE_TEST_NET>)
if(VARVE_BUILD_JSON AND VARVE_BUILD_TOOLS) # crossings.cpp runs `varve merge`
    target_compile_definitions(varve_cpp_tests PRIVATE VARVE_TEST_COMMAND="$<TARGET_FILE:varve_command>")
    add_dependencies(varve_cpp_tests varve_command)
endif()
target_compile_options(varve_cpp_tests PRIVATE -O0 -g1) # templates compile several times sooner like this
varve_enable_warnings(varve_cpp_tests)
add_test(NAME cpp/tests COMMAND varve_cpp_tests)
set_tests_properties(cpp/tests PROPERTIES TIMEOUT 300)
