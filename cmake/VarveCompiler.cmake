# How everything in this project is compiled. These settings have directory scope, so a host that
# adds varve as a subdirectory keeps its own.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_UNITY_BUILD OFF) # files reuse the names of static functions
set_property(DIRECTORY PROPERTY INCLUDE_DIRECTORIES "") # a host's may have a core/ or a storage/ too

# A host's fast math would remove the checks for NaN. A fused multiply-add rounds differently, and checksums
# must agree between processors.
if(NOT MSVC)
    add_compile_options(-fno-fast-math -ffp-contract=off)
elseif(CMAKE_C_COMPILER_ID STREQUAL "Clang")
    add_compile_options(/fp:precise /clang:-ffp-contract=off)
else()
    add_compile_options(/fp:precise)
endif()
if(WIN32)
    add_compile_definitions(_CRT_SECURE_NO_WARNINGS) # Microsoft's headers deprecate much of standard C
endif()

if(VARVE_SANITIZE)
    # Undefined behaviour is only printed unless recovery is off.
    add_compile_options(-fsanitize=${VARVE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${VARVE_SANITIZE})
endif()

set(VARVE_LIBM "")
if(UNIX AND NOT APPLE)
    set(VARVE_LIBM m)
endif()

# varve_enable_warnings(<target> [RELAXED])
# RELAXED is for tests and other code built on third-party macros: it leaves out the warnings about
# conversions and prototypes.
function(varve_enable_warnings target)
    cmake_parse_arguments(PARSE_ARGV 1 arg RELAXED "" "")
    set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${VARVE_WARNINGS_AS_ERRORS})
    if(NOT PROJECT_IS_TOP_LEVEL AND NOT VARVE_WARNINGS_AS_ERRORS)
        # The host's own choice of warnings is not one that this code was written to.
        target_compile_options(${target} PRIVATE $<IF:$<BOOL:${MSVC}>,/WX-,-Wno-error>)
    endif()
    if(MSVC)
        target_compile_options(${target} PRIVATE /W4)
        return()
    endif()
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wvla -Wundef)
    if(NOT arg_RELAXED)
        target_compile_options(${target} PRIVATE
            -Wconversion "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
        if(MINGW)
            target_compile_options(${target} PRIVATE -Wno-float-conversion) # its isnan sets that off
        endif()
    endif()
endfunction()

# varve_use_process_allocator(<executable>)
# Makes mimalloc the malloc of the whole process, if it is installed. Sanitizers need their own,
# and a cross build would find the wrong one.
function(varve_use_process_allocator target)
    if(VARVE_SANITIZE OR CMAKE_CROSSCOMPILING)
        return()
    endif()
    find_package(mimalloc CONFIG QUIET)
    if(NOT TARGET mimalloc)
        message(STATUS "varve: mimalloc was not found, so ${target} uses the system's malloc")
        return()
    endif()
    target_link_libraries(${target} PRIVATE mimalloc)
    if(LINUX)
        # Otherwise the linker drops it from a program that allocates only through other libraries.
        target_link_options(${target} PRIVATE LINKER:--no-as-needed)
    endif()
endfunction()
