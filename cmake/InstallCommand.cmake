# Installs the command and what goes with it. Libraries.cmake installs the libraries.

# Linked a second time. To change a search path as it installs, CMake pads it with an empty entry,
# and build/wasmscope would then load libraries from the current folder.
add_executable(installed_command src/cli/main.c)
target_link_libraries(installed_command PRIVATE ws_cli)
set_target_properties(installed_command PROPERTIES
  OUTPUT_NAME wasmscope RUNTIME_OUTPUT_DIRECTORY for-install BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS installed_command)

install(FILES include/wasmscope/guest.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/wasmscope)
install(FILES js/wasmscope.js js/package.json DESTINATION ${CMAKE_INSTALL_DATADIR}/wasmscope/js)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
include(${CMAKE_CURRENT_LIST_DIR}/Notices.cmake)

if(WASMSCOPE_ENGINE AND WASMTIME_ROOT)
  set_property(TARGET installed_command APPEND PROPERTY INSTALL_RPATH ${WASMTIME_ROOT}/lib)
elseif(WASMSCOPE_ENGINE)
  # In a folder of its own, where it cannot stand in for another program's Wasmtime.
  install(FILES ${wasmtime_root}/lib/libwasmtime.so DESTINATION ${CMAKE_INSTALL_LIBDIR}/wasmscope)
  install(FILES ${wasmtime_root}/notices.txt DESTINATION ${notices_folder} RENAME wasmtime.txt)
  file(RELATIVE_PATH way ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/wasmscope)
  set_property(TARGET installed_command APPEND PROPERTY INSTALL_RPATH $ORIGIN/${way})
endif()

# A program of this build writes the man page and the completions.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(NOTICE "No man page or completions: set CMAKE_CROSSCOMPILING_EMULATOR to get them")
  return()
endif()
file(GLOB manual_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cli/manual/*.c)
add_executable(write_manual ${manual_sources})
target_link_libraries(write_manual PRIVATE ws_cli)

function(wasmscope_install_manual kind name destination)
  set(file ${PROJECT_BINARY_DIR}/manual.${kind})
  add_custom_command(OUTPUT ${file} COMMAND write_manual ${kind} ${file} DEPENDS write_manual
                     VERBATIM)
  add_custom_target(manual_${kind} ALL DEPENDS ${file})
  install(FILES ${file} DESTINATION ${destination} RENAME ${name})
endfunction()

wasmscope_install_manual(man wasmscope.1 ${CMAKE_INSTALL_MANDIR}/man1)
wasmscope_install_manual(bash wasmscope ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
wasmscope_install_manual(zsh _wasmscope ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
wasmscope_install_manual(fish wasmscope.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
