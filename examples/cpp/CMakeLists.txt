# Built where there is a C++ compiler, which the library itself does not need.
include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER OR CMAKE_CROSSCOMPILING)
    return()
endif()

enable_language(CXX)
varve_add_example(cpp main.cpp)
set_target_properties(varve_example_cpp PROPERTIES CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF)
if(NOT MSVC)
    target_compile_options(varve_example_cpp PRIVATE -Wold-style-cast -Wzero-as-null-pointer-constant)
endif()
add_test(NAME example/cpp COMMAND varve_example_cpp)
