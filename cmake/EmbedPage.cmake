# Run as a script: turns the bundles SCRIPT and STYLE and the markup in the folder WEB into the C
# file OUTPUT, as src/output/html/assets.h declares.

include(${CMAKE_CURRENT_LIST_DIR}/Embed.cmake)

file(READ ${SCRIPT} script)
file(READ ${STYLE} style)
file(READ ${WEB}/page.html body)

set(source "#include \"output/html/assets.h\"\n")
foreach(name script style body)
  # A browser hashes the text after it has dropped carriage returns.
  string(REPLACE "\r" "" ${name} "${${name}}")
  string(HEX "${${name}}" hex)
  add_bytes(${name} ${hex})
endforeach()
foreach(name script style)
  string(SHA256 hex "${${name}}")
  add_bytes(${name}_hash ${hex})
endforeach()
file(WRITE ${OUTPUT} "${source}")
