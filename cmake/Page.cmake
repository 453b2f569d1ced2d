# Embeds web/, the HTML report's sources, in the views.

file(GLOB page_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*)
set(page_assets ${PROJECT_BINARY_DIR}/page_assets.c)
add_custom_command(
  OUTPUT ${page_assets}
  COMMAND ${CMAKE_COMMAND} -DWEB=${PROJECT_SOURCE_DIR}/web -DOUTPUT=${page_assets}
          -P ${CMAKE_CURRENT_LIST_DIR}/EmbedPage.cmake
  DEPENDS ${page_sources} ${CMAKE_CURRENT_LIST_DIR}/EmbedPage.cmake
          ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
  COMMENT "Embedding web/"
  VERBATIM)
target_sources(ws_view PRIVATE ${page_assets})
