# unit/ holds cmocka programs. drivers/ holds small commands through which the tests in e2e/
# compare the library with outside tools.

pkg_check_modules(Cmocka REQUIRED IMPORTED_TARGET cmocka)

foreach(kind unit drivers)
  file(GLOB sources CONFIGURE_DEPENDS ${kind}/*.c)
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
