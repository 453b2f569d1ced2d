# Bundles the JavaScript that the command embeds.

set(esbuild ${ESBUILD})
if(NOT esbuild)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/fetch-esbuild
    OUTPUT_VARIABLE esbuild OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endif()

# Writes `entry` and all that it imports from `folder` to `output`. The remaining arguments are
# options of esbuild.
function(wasmscope_bundle folder entry output)
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.js
       ${PROJECT_SOURCE_DIR}/${folder}/*.css)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${esbuild} ${folder}/${entry} --bundle --charset=utf8 --log-level=warning
            --outfile=${output} ${ARGN}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS ${modules}
    COMMENT "Bundling ${folder}/"
    VERBATIM)
endfunction()
