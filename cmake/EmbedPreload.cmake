# Run as a script: turns SCRIPT and ADDON into the C file OUTPUT, as src/host/node/assets.h declares.

include(${CMAKE_CURRENT_LIST_DIR}/Embed.cmake)

set(source "#include \"host/node/assets.h\"\n")
file(READ ${SCRIPT} hex HEX)
add_bytes(preload ${hex})
file(READ ${ADDON} hex HEX)
add_bytes(addon ${hex})
file(WRITE ${OUTPUT} "${source}")
