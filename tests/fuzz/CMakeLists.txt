# The libFuzzer targets, as a build of their own: the project with clang, sanitizers and coverage.
# tests/fuzz/run configures, builds and runs them.
cmake_minimum_required(VERSION 3.20)
project(bnn_fuzz LANGUAGES C)

set(BNN_SANITIZE ON CACHE BOOL "" FORCE)
set(BUILD_TESTING OFF CACHE BOOL "" FORCE)
add_compile_options(-fsanitize=fuzzer-no-link -Wno-pass-failed) # coverage stops loops vectorising
add_subdirectory(../.. bnn EXCLUDE_FROM_ALL)

foreach(name table fit model)
  add_executable(fuzz_${name} fuzz_${name}.c)
  target_compile_definitions(fuzz_${name} PRIVATE _GNU_SOURCE)
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=address,undefined -g1)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer,address,undefined)
  target_link_libraries(fuzz_${name} bnn_compiler)
endforeach()
target_sources(fuzz_model PRIVATE ../support/columns.c)
target_include_directories(fuzz_model PRIVATE ..)
