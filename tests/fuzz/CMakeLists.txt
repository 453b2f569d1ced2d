# Each file of targets/ becomes a libFuzzer program, or else one that replays the files it is given.

option(WASMSCOPE_FUZZ "Link the fuzz targets with libFuzzer; scripts/fuzz sets this" OFF)

add_library(fuzz_support OBJECT support/inputs.c support/profiles.c)
if(WASMSCOPE_FUZZ)
  target_sources(fuzz_support PRIVATE support/libfuzzer.c)
  target_link_options(fuzz_support PUBLIC -fsanitize=fuzzer)
else()
  target_sources(fuzz_support PRIVATE support/replay.c)
endif()
target_include_directories(fuzz_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz_support PUBLIC ws_cli)
target_link_options(fuzz_support PUBLIC LINKER:--wrap=ws_roots_read,--wrap=ws_file_identity,--wrap=access)

file(GLOB sources CONFIGURE_DEPENDS targets/*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  set_target_properties(fuzz_${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()
