# Embeds js/, which `wasmscope node` has Node preload, in the command.

set(preload_script ${PROJECT_BINARY_DIR}/preload.cjs)
wasmscope_bundle(js node/main.js ${preload_script} --platform=node --format=cjs
                 "--footer:js=//# sourceURL=wasmscope:preload")
set(preload ${PROJECT_BINARY_DIR}/preload.c)
add_custom_command(
  OUTPUT ${preload}
  COMMAND ${CMAKE_COMMAND} -DSCRIPT=${preload_script} -DOUTPUT=${preload}
          -P ${CMAKE_CURRENT_LIST_DIR}/EmbedPreload.cmake
  DEPENDS ${preload_script} ${CMAKE_CURRENT_LIST_DIR}/EmbedPreload.cmake
          ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
  COMMENT "Embedding js/"
  VERBATIM)
target_sources(ws_host_node PRIVATE ${preload})
