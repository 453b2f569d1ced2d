# What the public libraries share: their names, their exports, and how other projects find them.

if(WASMSCOPE_INSTALL)
  include(GNUInstallDirs)
  include(CMakePackageConfigHelpers)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/wasmscope)
  write_basic_package_version_file(wasmscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES ${PROJECT_BINARY_DIR}/wasmscope-config-version.cmake DESTINATION ${package_folder})
  install(EXPORT wasmscope NAMESPACE wasmscope:: FILE wasmscope-config.cmake
          DESTINATION ${package_folder})
  install(FILES include/wasmscope/status.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/wasmscope)
  install(FILES LICENSE TYPE DOC)
endif()

# Paths are relative to the file, so that the prefix can be moved.
function(wasmscope_install_pkg_config library)
  set(folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  file(RELATIVE_PATH headers ${folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(packaging/library.pc.in wasmscope-${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/wasmscope-${library}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# Makes the target wasmscope_NAME public as wasmscope::NAME. Its file is libwasmscope-LIBRARY, its
# header wasmscope/LIBRARY.h, and a shared one exports what src/LIBRARY/exports.map lists.
function(wasmscope_public_library name library)
  set(target wasmscope_${name})
  add_library(wasmscope::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME wasmscope-${library} EXPORT_NAME ${name})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  if(WASMSCOPE_INSTALL)
    install(TARGETS ${target} EXPORT wasmscope INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()

  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL SHARED_LIBRARY)
    return()
  endif()
  set(exports ${PROJECT_SOURCE_DIR}/src/${library}/exports.map)
  set_target_properties(${target} PROPERTIES SOVERSION 1 LINK_DEPENDS ${exports})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  if(WASMSCOPE_INSTALL)
    install(FILES include/wasmscope/${library}.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/wasmscope)
    wasmscope_install_pkg_config(${library})
  endif()
endfunction()
