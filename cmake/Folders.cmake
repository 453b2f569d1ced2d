# How every C file of the project is compiled, and the rule that makes a library of a folder.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wvla -Wundef
                    -Wstrict-prototypes -Wmissing-prototypes)
include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
if(WASMSCOPE_WERROR)
  add_compile_options(-Werror)
endif()
if(WASMSCOPE_SANITIZE)
  add_compile_options(-fsanitize=${WASMSCOPE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WASMSCOPE_SANITIZE})
endif()

# Builds src/NAME as the static library ws_NAME, which links to the remaining arguments.
function(wasmscope_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.c)
  string(REPLACE / _ target ws_${name})
  add_library(${target} STATIC ${sources})
  target_link_libraries(${target} PUBLIC ${ARGN})
endfunction()
