add_executable(varve_samples samples.c)
target_link_libraries(varve_samples PRIVATE varve::varve)
varve_enable_warnings(varve_samples RELAXED)

set(environment "CMAKE=${CMAKE_COMMAND}" "BUILD=${PROJECT_BINARY_DIR}" "VERSION=${PROJECT_VERSION}"
                "SOURCE=${PROJECT_SOURCE_DIR}/tests")
if(WIN32)
    list(APPEND environment "WINE=${CMAKE_CROSSCOMPILING_EMULATOR}")
else()
    list(APPEND environment "WINE=")
endif()
if(VARVE_BUILD_NET)
    add_executable(varve_recordings recordings.c ../../serialize/net/splice.c ../../serialize/net/forgery.c)
    target_include_directories(varve_recordings PRIVATE "${PROJECT_SOURCE_DIR}")
    target_link_libraries(varve_recordings PRIVATE varve::net xxHash::header)
    varve_enable_warnings(varve_recordings RELAXED)
    list(APPEND environment "RECORDINGS=$<TARGET_FILE:varve_recordings>")
endif()

# Each function test_NAME in the script is the test command/NAME.
set(script "${CMAKE_CURRENT_SOURCE_DIR}/command")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script}")
file(STRINGS "${script}" functions REGEX "^test_")
foreach(function IN LISTS functions)
    string(REGEX REPLACE "^test_([a-z_]+).*" "\\1" name "${function}")
    add_test(NAME command/${name}
             COMMAND "${script}" $<TARGET_FILE:varve_command> $<TARGET_FILE:varve_samples> ${name})
    set_tests_properties(command/${name} PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endforeach()

# Each trial starts two programs or more, so only an optimised build runs thousands.
if(NOT WIN32)
    file(GLOB trial_sources CONFIGURE_DEPENDS merge/*.c)
    add_executable(varve_merge_trials ${trial_sources})
    target_include_directories(varve_merge_trials PRIVATE "${PROJECT_SOURCE_DIR}")
    target_link_libraries(varve_merge_trials PRIVATE varve::json)
    target_compile_options(varve_merge_trials PRIVATE -UNDEBUG)
    varve_enable_warnings(varve_merge_trials RELAXED)
    add_test(NAME command/merge_trials
             COMMAND varve_merge_trials $<TARGET_FILE:varve_command> $<IF:$<CONFIG:Release>,2000,200>)
    set_tests_properties(command/merge_trials PROPERTIES TIMEOUT 300)
endif()
