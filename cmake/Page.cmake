# Embeds web/, the HTML report's sources, in the views.

set(page_script ${PROJECT_BINARY_DIR}/page.js)
wasmscope_bundle(web main.js ${page_script} --format=esm)
set(page_style ${PROJECT_BINARY_DIR}/page.css)
wasmscope_bundle(web page.css ${page_style})
set(page_assets ${PROJECT_BINARY_DIR}/page_assets.c)
add_custom_command(
  OUTPUT ${page_assets}
  COMMAND ${CMAKE_COMMAND} -DWEB=${PROJECT_SOURCE_DIR}/web -DSCRIPT=${page_script}
          -DSTYLE=${page_style} -DOUTPUT=${page_assets} -P ${CMAKE_CURRENT_LIST_DIR}/EmbedPage.cmake
  DEPENDS ${page_script} ${page_style} web/page.html ${CMAKE_CURRENT_LIST_DIR}/EmbedPage.cmake
          ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
  COMMENT "Embedding web/"
  VERBATIM)
target_sources(ws_output PRIVATE ${page_assets})
