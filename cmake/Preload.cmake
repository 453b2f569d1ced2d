# Embeds what `wasmscope record` has Node load in the command: js/, and the addon.

# Any Node may get it, and none may fail because of it.
set(preload_script ${PROJECT_BINARY_DIR}/preload.cjs)
wasmscope_bundle(js node/main.js ${preload_script} --platform=node --format=cjs --target=node12
                 "--banner:js=try { (function () {"
                 "--footer:js=})() } catch {} //# sourceURL=wasmscope:preload")

# It runs inside other programs, so it needs only libc and has no sanitizers.
file(GLOB addon_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/host/node/addon/*.c)
get_target_property(host_sources ws_host_node SOURCES)
list(REMOVE_ITEM host_sources ${addon_sources})
set_target_properties(ws_host_node PROPERTIES SOURCES "${host_sources}")
add_library(node_addon MODULE ${addon_sources})
target_compile_options(node_addon PRIVATE -fno-sanitize=all)
# A missing symbol must fail the loading, not the program. V8 calls it until the process ends.
target_link_options(node_addon PRIVATE -fno-sanitize=all -s LINKER:-z,now,-z,nodelete)
target_link_libraries(node_addon PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

set(preload ${PROJECT_BINARY_DIR}/preload.c)
add_custom_command(
  OUTPUT ${preload}
  COMMAND ${CMAKE_COMMAND} -DSCRIPT=${preload_script} -DADDON=$<TARGET_FILE:node_addon>
          -DOUTPUT=${preload} -P ${CMAKE_CURRENT_LIST_DIR}/EmbedPreload.cmake
  DEPENDS ${preload_script} node_addon ${CMAKE_CURRENT_LIST_DIR}/EmbedPreload.cmake
          ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
  COMMENT "Embedding js/ and the addon"
  VERBATIM)
target_sources(ws_host_node PRIVATE ${preload})
