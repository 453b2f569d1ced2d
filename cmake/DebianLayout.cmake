# Run by CPack before it packs: moves files to where Debian looks for them.

if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
if(EXISTS ${share}/man)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  execute_process(COMMAND gzip -9n ${share}/man/man1/wasmscope.1 COMMAND_ERROR_IS_FATAL ANY)
endif()
file(RENAME ${share}/doc/wasmscope/LICENSE ${share}/doc/wasmscope/copyright)
