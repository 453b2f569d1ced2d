# What the scripts that embed JavaScript in C share.

# Appends the definition of ws_asset_NAME to `source`.
function(add_bytes name hex)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND source "static const uint8_t ${name}[] = {${bytes}};\n"
         "const ws_bytes_t ws_asset_${name} = {${name}, sizeof ${name}};\n")
  set(source "${source}" PARENT_SCOPE)
endfunction()
