# Embeds what `wasmscope browse` has pages and workers run in the command: js/browser/.

set(injected_script ${PROJECT_BINARY_DIR}/injected.js)
wasmscope_bundle(js browser/main.js ${injected_script} --format=iife --target=chrome120)

set(injected ${PROJECT_BINARY_DIR}/injected.c)
add_custom_command(
  OUTPUT ${injected}
  COMMAND ${CMAKE_COMMAND} -DSCRIPT=${injected_script} -DOUTPUT=${injected}
          -P ${CMAKE_CURRENT_LIST_DIR}/EmbedInjected.cmake
  DEPENDS ${injected_script} ${CMAKE_CURRENT_LIST_DIR}/EmbedInjected.cmake
          ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
  COMMENT "Embedding js/browser/"
  VERBATIM)
target_sources(ws_host_browser PRIVATE ${injected})
