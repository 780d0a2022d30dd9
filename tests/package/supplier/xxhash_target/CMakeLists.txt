# Stands for xxHash's own project.
supply_header("${real_xxhash}" "${CMAKE_CURRENT_BINARY_DIR}/headers")
add_library(xxhash INTERFACE)
add_library(xxHash::xxhash ALIAS xxhash)
target_include_directories(xxhash INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/headers>")
