# 32-bit WebAssembly with Emscripten, without threads. Programs run under Node.js and see the real files.
execute_process(COMMAND em-config EMSCRIPTEN_ROOT OUTPUT_VARIABLE emscripten_root
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# With `fetch` there, older Emscripten tries to load the .wasm file through it.
set(CMAKE_CROSSCOMPILING_EMULATOR node --no-experimental-fetch CACHE STRING "")
include("${emscripten_root}/cmake/Modules/Platform/Emscripten.cmake")
# Above -O1 the link minifies JavaScript, which is slow and needs modules that only Debian's own Node.js finds.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-O1 -sNODERAWFS -sALLOW_MEMORY_GROWTH -sEXIT_RUNTIME")
# The stack that Emscripten gives by default in later versions. Without the check, an overflow goes unnoticed.
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -sTOTAL_STACK=65536 -sSTACK_OVERFLOW_CHECK=2")
