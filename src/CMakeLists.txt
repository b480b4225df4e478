add_library(bnn_compiler INTERFACE)
target_include_directories(bnn_compiler INTERFACE .)
target_link_libraries(bnn_compiler INTERFACE bnn_runtime)
