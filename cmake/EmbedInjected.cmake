# Run as a script: turns SCRIPT into the C file OUTPUT, as src/host/browser/assets.h declares.

include(${CMAKE_CURRENT_LIST_DIR}/Embed.cmake)

set(source "#include \"host/browser/assets.h\"\n")
file(READ ${SCRIPT} hex HEX)
add_bytes(injected ${hex})
file(WRITE ${OUTPUT} "${source}")
