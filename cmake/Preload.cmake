# Embeds js/, which `wasmscope node` has Node preload, in the command.

file(GLOB preload_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/js/*.js
     ${PROJECT_SOURCE_DIR}/js/node/*.js)
set(preload ${PROJECT_BINARY_DIR}/preload.c)
add_custom_command(
  OUTPUT ${preload}
  COMMAND ${CMAKE_COMMAND} -DJS=${PROJECT_SOURCE_DIR}/js -DOUTPUT=${preload}
          -P ${CMAKE_CURRENT_LIST_DIR}/EmbedPreload.cmake
  DEPENDS ${preload_sources} ${CMAKE_CURRENT_LIST_DIR}/EmbedPreload.cmake
          ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
  COMMENT "Embedding js/"
  VERBATIM)
target_sources(ws_cli PRIVATE ${preload})
