# A project of its own that takes only the agent library from wasmscope.
cmake_minimum_required(VERSION 3.20)
project(jit LANGUAGES C)

add_subdirectory(../.. wasmscope EXCLUDE_FROM_ALL)
add_executable(jit jit.c)
target_link_libraries(jit PRIVATE wasmscope::agent)
