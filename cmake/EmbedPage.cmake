# Run as a script: turns the folder WEB into the C file OUTPUT, as src/view/html/assets.h declares.

# The modules are joined into one, so their top-level names must differ, and only main.js, which
# comes last, may use another module while it loads.
file(GLOB modules ${WEB}/*.js)
list(REMOVE_ITEM modules ${WEB}/main.js)
set(script "")
foreach(module ${modules} ${WEB}/main.js)
  file(READ ${module} text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(APPEND script "${text}")
endforeach()
file(READ ${WEB}/page.css style)
file(READ ${WEB}/page.html body)

set(source "#include \"view/html/assets.h\"\n")
function(add_bytes name hex)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND source "static const uint8_t ${name}[] = {${bytes}};\n"
         "const ws_bytes_t ws_asset_${name} = {${name}, sizeof ${name}};\n")
  set(source "${source}" PARENT_SCOPE)
endfunction()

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
