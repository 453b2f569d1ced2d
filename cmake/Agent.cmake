# The agent library, which needs only libc: wasmscope::agent and wasmscope::agent_shared.

file(GLOB agent_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/agent/*.c)
add_library(wasmscope_agent_objects OBJECT ${agent_sources}
  src/base/os/memory.c src/base/printable.c src/base/status.c src/base/vector.c src/base/writer.c)
# Installing cannot strip a static library, so its debug data must not name the checkout.
if(WASMSCOPE_INSTALL)
  target_compile_options(wasmscope_agent_objects PRIVATE
    -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -ffile-prefix-map=${PROJECT_BINARY_DIR}=.)
endif()

# Hidden names still clash in a static link, so the archive is one object in which they are local.
set(joined ${PROJECT_BINARY_DIR}/agent$<CONFIG>.o)
target_compile_options(wasmscope_agent_objects PRIVATE -fno-lto)
add_custom_command(
  OUTPUT ${joined}
  COMMAND ${CMAKE_LINKER} -r $<TARGET_OBJECTS:wasmscope_agent_objects> -o ${joined}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --localize-symbol=ws_* ${joined}
  DEPENDS wasmscope_agent_objects $<TARGET_OBJECTS:wasmscope_agent_objects>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(wasmscope_agent STATIC ${joined})
set_target_properties(wasmscope_agent PROPERTIES LINKER_LANGUAGE C)
add_library(wasmscope_agent_shared SHARED $<TARGET_OBJECTS:wasmscope_agent_objects>)
foreach(name agent agent_shared)
  wasmscope_public_library(${name} agent)
  # Before glibc 2.34 these parts of libc were files of their own.
  target_link_libraries(wasmscope_${name} PRIVATE -pthread ${CMAKE_DL_LIBS})
endforeach()
