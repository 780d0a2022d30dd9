# Stands for build/cmake/lib in zstd 1.5.5, whose target names no folder of headers.
add_library(libzstd_static INTERFACE)
