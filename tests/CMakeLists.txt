# A file named NAME_test.c is a cmocka program. drivers/ holds small commands through which the
# other tests compare the library with outside tools.

pkg_check_modules(Cmocka REQUIRED IMPORTED_TARGET cmocka)

set(unit_pattern */*_test.c)
set(drivers_pattern drivers/*.c)
foreach(kind unit drivers)
  file(GLOB sources CONFIGURE_DEPENDS ${${kind}_pattern})
  if(NOT WASMSCOPE_ENGINE)
    list(FILTER sources EXCLUDE REGEX "/engine_[^/]*$")
  endif()
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${kind}_${name} ${source})
    target_include_directories(${kind}_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    if(name STREQUAL public_instrument)
      target_link_libraries(${kind}_${name} PRIVATE wasmscope::instrument)
    else()
      target_link_libraries(${kind}_${name} PRIVATE ws_cli ws_agent PkgConfig::Cmocka)
    endif()
    set_target_properties(${kind}_${name} PROPERTIES
      OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${kind})
  endforeach()
endforeach()

add_subdirectory(fuzz)
