# Emscripten has pthread.h always, and threads only under -pthread.
set(has_pthreads ${CMAKE_USE_PTHREADS_INIT})
if(EMSCRIPTEN)
    check_symbol_exists(__EMSCRIPTEN_PTHREADS__ "" VARVE_EMSCRIPTEN_HAS_THREADS)
    set(has_pthreads ${VARVE_EMSCRIPTEN_HAS_THREADS})
endif()

# Each plain/NAME.c is a program of its own, for the places where Criterion does not run.
file(GLOB plain_sources CONFIGURE_DEPENDS plain/*.c)
foreach(source IN LISTS plain_sources)
    file(STRINGS "${source}" needs_pthreads REGEX "^#include <pthread.h>")
    if(needs_pthreads AND NOT has_pthreads)
        continue()
    endif()
    file(STRINGS "${source}" needs_net REGEX "^#include <varve/net.h>")
    if(needs_net AND NOT VARVE_BUILD_NET)
        continue()
    endif()
    if(source MATCHES "/inspector\\.c$" AND NOT VARVE_BUILD_INSPECTOR)
        continue()
    endif()
    cmake_path(GET source STEM name)
    add_executable(varve_plain_${name} "${source}")
    target_include_directories(varve_plain_${name} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_link_libraries(varve_plain_${name} PRIVATE varve::varve Threads::Threads ${VARVE_LIBM})
    if(needs_net)
        target_link_libraries(varve_plain_${name} PRIVATE varve::net)
    endif()
    target_compile_definitions(varve_plain_${name} PRIVATE VARVE_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
    target_compile_options(varve_plain_${name} PRIVATE -UNDEBUG)
    varve_enable_warnings(varve_plain_${name} RELAXED)
    add_test(NAME plain/${name} COMMAND varve_plain_${name})
    set_tests_properties(plain/${name} PROPERTIES TIMEOUT 300)
endforeach()
target_sources(varve_plain_golden PRIVATE serialize/content/village.c)
if(VARVE_BUILD_NET)
    target_sources(varve_plain_golden_delta PRIVATE serialize/net/zoo.c)
    target_sources(varve_plain_golden_desync PRIVATE serialize/net/zoo.c)
    target_sources(varve_plain_golden_replication PRIVATE
        serialize/net/zoo.c serialize/net/replication/likeness.c serialize/net/replication/safari.c)
    target_sources(varve_plain_golden_recording PRIVATE serialize/net/zoo.c)
endif()

add_subdirectory(fuzz EXCLUDE_FROM_ALL)
if(LINUX AND NOT VARVE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(process)
endif()

if(VARVE_SANITIZE MATCHES "thread|fuzzer" OR CMAKE_CROSSCOMPILING)
    return()
endif()

add_subdirectory(cpp)

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
    pkg_check_modules(Criterion QUIET IMPORTED_TARGET criterion>=2.4)
endif()
if(NOT TARGET PkgConfig::Criterion)
    # Not a mere status: ctest would pass with most of the tests missing.
    message(WARNING "Leaving out varve_tests, which needs pkg-config and Criterion 2.4. Install them "
                    "(libcriterion-dev on Debian and Ubuntu), or build without tests: -DVARVE_BUILD_TESTS=OFF")
    return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     storage/*.c query/*.c core/*.c serialize/*.c model/*.c support/*.c locale/*.c)
if(NOT VARVE_BUILD_JSON)
    list(FILTER sources EXCLUDE REGEX "/tests/serialize/json/")
    set_source_files_properties(model/operations/files.c PROPERTIES COMPILE_DEFINITIONS VARVE_TESTS_LACK_JSON)
elseif(VARVE_BUILD_TOOLS)
    set_source_files_properties(model/operations/merges.c
                                PROPERTIES COMPILE_DEFINITIONS VARVE_TEST_COMMAND="$<TARGET_FILE:varve_command>")
endif()
if(NOT VARVE_BUILD_NET)
    list(FILTER sources EXCLUDE REGEX "/tests/serialize/net/")
    set_source_files_properties(model/operations/deltas.c model/operations/replication.c
                                PROPERTIES COMPILE_DEFINITIONS VARVE_TESTS_LACK_NET)
endif()
if(VARVE_BUILD_INSPECTOR AND UNIX) # its client uses POSIX sockets
    file(GLOB inspector_sources CONFIGURE_DEPENDS tools/inspector/*.c)
    list(APPEND sources ${inspector_sources})
endif()

# A file that includes a private header may call what a shared library does not export.
set(private_sources "")
foreach(source IN LISTS sources)
    file(STRINGS "${source}" private_includes REGEX "^#include \"(storage|query|core|serialize)/")
    if(private_includes)
        list(APPEND private_sources "${source}")
    endif()
endforeach()
list(REMOVE_ITEM sources ${private_sources})

add_library(varve_public_tests OBJECT main.c ${sources})
add_library(varve_private_objects OBJECT ${private_sources})
add_executable(varve_tests $<TARGET_OBJECTS:varve_public_tests>)
foreach(target IN ITEMS varve_public_tests varve_private_objects)
    target_link_libraries(${target} PRIVATE PkgConfig::Criterion Threads::Threads ${VARVE_LIBM})
    target_compile_definitions(${target} PRIVATE VARVE_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
    # In a Release build it is the library that is tested. The tests themselves compile much sooner like this.
    target_compile_options(${target} PRIVATE $<$<AND:$<CONFIG:Release>,$<NOT:$<C_COMPILER_ID:MSVC>>>:-O1>)
    varve_enable_warnings(${target} RELAXED)
endforeach()
target_include_directories(varve_public_tests PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(varve_public_tests PRIVATE xxHash::header)
target_link_libraries(varve_private_objects PUBLIC varve_internals)
target_link_libraries(varve_tests PRIVATE varve_private_objects)
add_test(NAME varve_tests COMMAND varve_tests)
if(VARVE_BUILD_JSON AND VARVE_BUILD_TOOLS) # the model test runs `varve merge`
    add_dependencies(varve_tests varve_command)
endif()

# The public tests once more, against the shared library itself.
if(BUILD_SHARED_LIBS)
    add_executable(varve_shared_tests $<TARGET_OBJECTS:varve_public_tests>)
    target_link_libraries(varve_shared_tests PRIVATE
        varve::varve $<TARGET_NAME_IF_EXISTS:varve_json> $<TARGET_NAME_IF_EXISTS:varve_net>
        $<TARGET_NAME_IF_EXISTS:varve_inspector> PkgConfig::Criterion Threads::Threads ${VARVE_LIBM})
    add_test(NAME varve_shared_tests COMMAND varve_shared_tests)

    # The rest. From an archive, the linker takes only the helpers that they use.
    add_library(varve_test_helpers STATIC $<TARGET_OBJECTS:varve_public_tests>)
    target_link_libraries(varve_test_helpers PRIVATE varve_internals)
    add_executable(varve_private_tests $<TARGET_OBJECTS:varve_private_objects>)
    target_link_libraries(varve_private_tests PRIVATE varve_test_helpers PkgConfig::Criterion Threads::Threads ${VARVE_LIBM})
endif()

# glibc's localedef builds the locale of locale/decimal_comma.h. It exits with 1 because the locale defines only
# numbers, so its result is left for the tests to judge.
set(locales "${CMAKE_CURRENT_BINARY_DIR}/locales")
set(locale_source "${CMAKE_CURRENT_SOURCE_DIR}/locale/decimal_comma.locale")
set(charmap "${CMAKE_CURRENT_SOURCE_DIR}/locale/ascii.charmap")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${locale_source}" "${charmap}")
set_source_files_properties(locale/decimal_comma.c PROPERTIES COMPILE_DEFINITIONS VARVE_TEST_LOCALES="${locales}")
find_program(VARVE_LOCALEDEF localedef)
if(LINUX AND VARVE_LOCALEDEF)
    file(MAKE_DIRECTORY "${locales}")
    execute_process(
        COMMAND "${VARVE_LOCALEDEF}" --quiet -c -f "${charmap}" -i "${locale_source}" "${locales}/decimal_comma")
endif()
