# Stands for the project of Jansson 2.14, whose target names no folder of headers.
supply_header("${real_jansson}" "${CMAKE_CURRENT_BINARY_DIR}/include")
add_library(jansson INTERFACE)
target_link_libraries(jansson INTERFACE "${real_jansson_library}")
