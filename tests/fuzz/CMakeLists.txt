# Each folder corpus/NAME has a libFuzzer target in NAME.c, which links only in the fuzz preset.
file(GLOB names CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/corpus" corpus/*)
foreach(name IN LISTS names)
    add_executable(varve_fuzz_${name} ${name}.c exercise.c ../serialize/content/village.c)
    target_link_libraries(varve_fuzz_${name} PRIVATE varve_internals ${VARVE_LIBM})
    target_link_options(varve_fuzz_${name} PRIVATE -fsanitize=fuzzer)
    varve_enable_warnings(varve_fuzz_${name} RELAXED)
endforeach()
target_sources(varve_fuzz_binary PRIVATE ../serialize/binary/forgery.c)
