# Each plain/NAME.c is a program of its own, for the places where Criterion does not run.
file(GLOB plain_sources CONFIGURE_DEPENDS plain/*.c)
foreach(source IN LISTS plain_sources)
    cmake_path(GET source STEM name)
    add_executable(varve_plain_${name} "${source}")
    target_include_directories(varve_plain_${name} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_link_libraries(varve_plain_${name} PRIVATE varve::varve Threads::Threads ${VARVE_LIBM})
    target_compile_options(varve_plain_${name} PRIVATE -UNDEBUG)
    varve_enable_warnings(varve_plain_${name} RELAXED)
    add_test(NAME plain/${name} COMMAND varve_plain_${name})
    set_tests_properties(plain/${name} PROPERTIES TIMEOUT 300)
endforeach()

add_subdirectory(fuzz EXCLUDE_FROM_ALL)

if(VARVE_SANITIZE MATCHES "thread|fuzzer" OR CMAKE_CROSSCOMPILING)
    return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(Criterion REQUIRED IMPORTED_TARGET criterion>=2.4)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     storage/*.c query/*.c core/*.c serialize/*.c model/*.c support/*.c)
if(NOT VARVE_BUILD_JSON)
    list(FILTER sources EXCLUDE REGEX "/tests/serialize/json/")
endif()
add_executable(varve_tests main.c ${sources})
target_link_libraries(varve_tests PRIVATE varve_internals PkgConfig::Criterion Threads::Threads ${VARVE_LIBM})
target_compile_definitions(varve_tests PRIVATE VARVE_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
varve_enable_warnings(varve_tests RELAXED)
add_test(NAME varve_tests COMMAND varve_tests)
