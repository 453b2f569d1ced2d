cmake_minimum_required(VERSION 3.20)
project(wasmscope VERSION 0.1.0 LANGUAGES C DESCRIPTION "A profiler for WebAssembly")

option(WASMSCOPE_ENGINE "Build the run command, which embeds Wasmtime" ON)
option(WASMSCOPE_TESTS "Build the test programs" OFF)
option(WASMSCOPE_WERROR "Treat warnings as errors" OFF)
set(WASMSCOPE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
set(WASMTIME_ROOT "" CACHE PATH "An installed Wasmtime C API, instead of the pinned download")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Folders.cmake)
include(cmake/Dependencies.cmake)

# Each folder may use only those that it names here.
wasmscope_folder(base Unistring)
wasmscope_folder(wasm ws_base)
wasmscope_folder(symbols ws_wasm PkgConfig::Dw Iberty PkgConfig::Jansson)
wasmscope_folder(disasm ws_wasm Zydis Zycore)
wasmscope_folder(profile ws_symbols Threads::Threads ZLIB::ZLIB)
wasmscope_folder(view ws_profile ws_disasm PkgConfig::Jansson m)
set(command_folders ws_view)
if(WASMSCOPE_ENGINE)
  include(cmake/Wasmtime.cmake)
  wasmscope_folder(engine ws_profile Wasmtime Zydis PkgConfig::Dw Threads::Threads ${CMAKE_DL_LIBS})
  list(APPEND command_folders ws_engine)
endif()

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
if(WASMSCOPE_ENGINE)
  file(GLOB run_sources CONFIGURE_DEPENDS src/cli/run/*.c)
endif()
add_executable(wasmscope ${command_sources} ${run_sources})
target_link_libraries(wasmscope PRIVATE ${command_folders})
target_compile_definitions(wasmscope PRIVATE
  WS_VERSION="${PROJECT_VERSION}" WS_HAS_ENGINE=$<BOOL:${WASMSCOPE_ENGINE}>)

if(WASMSCOPE_TESTS)
  add_subdirectory(tests)
endif()
