# The agent library, which needs only libc: wasmscope::agent and wasmscope::agent_shared.

file(GLOB agent_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/agent/*.c)
add_library(wasmscope_agent_objects OBJECT ${agent_sources}
  src/base/status.c src/base/vector.c src/base/writer.c)

add_library(wasmscope_agent STATIC $<TARGET_OBJECTS:wasmscope_agent_objects>)
add_library(wasmscope_agent_shared SHARED $<TARGET_OBJECTS:wasmscope_agent_objects>)
foreach(name agent agent_shared)
  add_library(wasmscope::${name} ALIAS wasmscope_${name})
  set_target_properties(wasmscope_${name} PROPERTIES OUTPUT_NAME wasmscope-agent)
  target_include_directories(wasmscope_${name} INTERFACE ${PROJECT_SOURCE_DIR}/include)
  # Before glibc 2.34 these parts of libc were files of their own.
  target_link_libraries(wasmscope_${name} PRIVATE -pthread ${CMAKE_DL_LIBS})
endforeach()

set(agent_exports ${PROJECT_SOURCE_DIR}/src/agent/exports.map)
set_target_properties(wasmscope_agent_shared PROPERTIES SOVERSION 1 LINK_DEPENDS ${agent_exports})
target_link_options(wasmscope_agent_shared PRIVATE LINKER:--version-script=${agent_exports})
