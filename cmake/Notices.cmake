# Installs packaging/notices.md, and the notices of the very code that this build takes in.

set(notices_folder ${CMAKE_INSTALL_DOCDIR}/notices)
install(FILES packaging/notices.md DESTINATION ${notices_folder} RENAME README.md)

# The notice is the header's first comment.
function(wasmscope_install_notice name header)
  file(READ ${header} text)
  string(FIND "${text}" "*/" end)
  string(SUBSTRING "${text}" 0 ${end} comment)
  file(WRITE ${PROJECT_BINARY_DIR}/notices/${name}.txt "${comment}*/\n")
  install(FILES ${PROJECT_BINARY_DIR}/notices/${name}.txt DESTINATION ${notices_folder})
endfunction()

find_file(xxhash_header xxhash.h REQUIRED)
wasmscope_install_notice(xxhash ${xxhash_header})
wasmscope_install_notice(libiberty ${Iberty_INCLUDE_DIR}/libiberty/demangle.h)

set(WASMSCOPE_LGPL_TEXT /usr/share/common-licenses/LGPL-2.1 CACHE FILEPATH "For the notices")
if(EXISTS ${WASMSCOPE_LGPL_TEXT})
  install(FILES ${WASMSCOPE_LGPL_TEXT} DESTINATION ${notices_folder} RENAME LGPL-2.1)
else()
  message(NOTICE "The notices lack the LGPL 2.1: set WASMSCOPE_LGPL_TEXT before you ship this build")
endif()
