# libbnn: everything that runs after compilation.
find_package(Threads REQUIRED)
foreach(name gsl openblas csv jansson utf8proc xxhash)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  list(APPEND libraries ${${name}_LIBRARY})
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(bnn_runtime STATIC ${sources})
set_target_properties(bnn_runtime PROPERTIES OUTPUT_NAME bnn)
target_include_directories(bnn_runtime PUBLIC . include)
target_link_libraries(bnn_runtime PUBLIC ${libraries} Threads::Threads m)
