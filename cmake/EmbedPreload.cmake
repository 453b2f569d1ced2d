# Run as a script: turns the folder JS into the C file OUTPUT, as src/cli/node/preload.h declares.

include(${CMAKE_CURRENT_LIST_DIR}/Embed.cmake)

join_modules(${JS}/node ${JS}/wasmscope.js)
set(head "'use strict';")
foreach(statement ${imports})
  if(statement MATCHES "import ([a-z]+) from ('node:.*')")
    string(APPEND head "const ${CMAKE_MATCH_1} = require(${CMAKE_MATCH_2});\n")
  endif()
endforeach()

set(source "#include \"cli/node/preload.h\"\n")
string(HEX "${head}${script}//# sourceURL=wasmscope:preload\n" hex)
add_bytes(preload ${hex})
file(WRITE ${OUTPUT} "${source}")
