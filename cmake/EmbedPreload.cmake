# Run as a script: turns the bundle SCRIPT into the C file OUTPUT, as src/host/node/preload.h declares.

include(${CMAKE_CURRENT_LIST_DIR}/Embed.cmake)

set(source "#include \"host/node/preload.h\"\n")
file(READ ${SCRIPT} hex HEX)
add_bytes(preload ${hex})
file(WRITE ${OUTPUT} "${source}")
