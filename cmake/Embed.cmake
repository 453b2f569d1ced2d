# What the scripts that embed JavaScript in C share.

# Joins the ES modules in the remaining arguments, and then those of `folder`, into `script`. Their
# top-level names must differ, and only main.js, which comes last, may use another module while it
# loads. `imports` lists their import statements.
function(join_modules folder)
  file(GLOB modules ${folder}/*.js)
  list(REMOVE_ITEM modules ${folder}/main.js)
  set(script "")
  foreach(module ${ARGN} ${modules} ${folder}/main.js)
    file(READ ${module} text)
    string(REGEX MATCHALL "\nimport [^;]*" statements "\n${text}")
    list(APPEND imports ${statements})
    string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
    string(REPLACE "\nexport " "\n" text "${text}")
    string(APPEND script "${text}")
  endforeach()
  list(REMOVE_DUPLICATES imports)
  set(script "${script}" PARENT_SCOPE)
  set(imports "${imports}" PARENT_SCOPE)
endfunction()

# Appends the definition of ws_asset_NAME to `source`.
function(add_bytes name hex)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND source "static const uint8_t ${name}[] = {${bytes}};\n"
         "const ws_bytes_t ws_asset_${name} = {${name}, sizeof ${name}};\n")
  set(source "${source}" PARENT_SCOPE)
endfunction()
