# Tests of what the library does to a Linux process as a whole. Sanitizers and emulators would distort them.

function(varve_add_process_test name source)
    add_executable(varve_process_${name} ${source})
    target_include_directories(varve_process_${name} PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
    target_link_libraries(varve_process_${name} PRIVATE ${ARGN} Threads::Threads)
    target_compile_options(varve_process_${name} PRIVATE -UNDEBUG)
    varve_enable_warnings(varve_process_${name} RELAXED)
endfunction()

varve_add_process_test(resident resident.c varve::varve)
varve_add_process_test(resident_mapped "resident.c;newer_mimalloc.c" varve::varve)
add_test(NAME process/resident_mapped/unmap COMMAND varve_process_resident_mapped unmap)
set(programs resident resident_mapped)

if(BUILD_SHARED_LIBS)
    varve_add_process_test(unload unload.c ${CMAKE_DL_LIBS})
    add_dependencies(varve_process_unload varve)
    add_test(NAME process/unload COMMAND varve_process_unload $<TARGET_FILE:varve>)
endif()

# A host whose malloc is mimalloc has its faults too, though the library was built without it.
find_package(mimalloc CONFIG QUIET)
if(TARGET mimalloc AND NOT VARVE_USE_MIMALLOC)
    varve_add_process_test(alignment_on_mimalloc ../plain/alignment.c varve::varve)
    varve_add_process_test(resident_on_mimalloc resident.c varve::varve)
    varve_use_process_allocator(varve_process_alignment_on_mimalloc)
    varve_use_process_allocator(varve_process_resident_on_mimalloc)
    add_test(NAME process/alignment_on_mimalloc COMMAND varve_process_alignment_on_mimalloc)
    list(APPEND programs resident_on_mimalloc)
endif()

foreach(program IN LISTS programs)
    foreach(case IN ITEMS huge_pages no_huge_pages compact_slabs compact_small_pages compact_wide_chunks)
        add_test(NAME process/${program}/${case} COMMAND varve_process_${program} ${case})
        set_tests_properties(process/${program}/${case} PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77)
    endforeach()
endforeach()
