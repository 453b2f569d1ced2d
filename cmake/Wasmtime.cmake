# The target Wasmtime: the makers' prebuilt C library and its headers.

set(wasmtime_root ${WASMTIME_ROOT})
if(NOT wasmtime_root)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/fetch-wasmtime ${CMAKE_SYSTEM_PROCESSOR}
    OUTPUT_VARIABLE wasmtime_root OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endif()
foreach(file lib/libwasmtime.so include/wasmtime.h)
  if(NOT EXISTS ${wasmtime_root}/${file})
    message(FATAL_ERROR "${wasmtime_root} is not a Wasmtime C API: it has no ${file}")
  endif()
endforeach()

add_library(Wasmtime SHARED IMPORTED)
# Without a SONAME, linking by path would record that path in the command.
set_target_properties(Wasmtime PROPERTIES
  IMPORTED_LOCATION ${wasmtime_root}/lib/libwasmtime.so
  IMPORTED_NO_SONAME ON
  INTERFACE_INCLUDE_DIRECTORIES ${wasmtime_root}/include)
