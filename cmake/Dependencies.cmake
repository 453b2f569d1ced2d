# Libraries from the system's packages. scripts/setup installs them.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(Capstone REQUIRED IMPORTED_TARGET capstone)
pkg_check_modules(Dw REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(Event REQUIRED IMPORTED_TARGET libevent)
pkg_check_modules(Jansson REQUIRED IMPORTED_TARGET jansson)

# For a library that ships no pkg-config file.
function(wasmscope_find_plain target library header)
  find_library(${target}_LIBRARY ${library} REQUIRED)
  find_path(${target}_INCLUDE_DIR ${header} REQUIRED)
  add_library(${target} UNKNOWN IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION ${${target}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${target}_INCLUDE_DIR})
endfunction()

wasmscope_find_plain(Iberty iberty libiberty/demangle.h)
wasmscope_find_plain(Unistring unistring unistr.h)
wasmscope_find_plain(Zycore Zycore Zycore/String.h)
wasmscope_find_plain(Zydis Zydis Zydis/Zydis.h)
