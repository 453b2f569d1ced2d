// What to run, and how it ended. Nothing here needs Wasmtime's headers.
#ifndef WS_HOST_WASMTIME_EMBEDDED_PROGRAM_H
#define WS_HOST_WASMTIME_EMBEDDED_PROGRAM_H

#include "host/wasmtime/embedded/settings.h"
#include "instrument/options.h"

typedef struct ws_program_module_t {
  ws_bytes_t link_name;  // Under which a preloaded module is imported.
  ws_binary_t *binary;
  ws_binary_t *unstripped;  // The binary itself, or its build with more debug data.
} ws_program_module_t;

typedef struct ws_directory_t {
  const char *host;
  const char *guest;
} ws_directory_t;

typedef struct ws_program_t {
  WS_VECTOR(ws_program_module_t) modules;  // The preloaded ones in order, then the main one.
  WS_VECTOR(const char *) arguments;       // From argv[0].
  WS_VECTOR(const char *) variable_names;
  WS_VECTOR(const char *) variable_values;
  WS_VECTOR(ws_directory_t) directories;
  const char *invoke;  // NULL for the default export.
  ws_settings_t settings;
  ws_count_kind_t count_kind;
  ws_heap_options_t heap;
  struct ws_guide_t *guide;  // Or NULL.
  ws_writer_t component;     // Its bytes, or empty. `modules` are then its core modules, in order.
} ws_program_t;

static inline const ws_program_module_t *ws_program_main(const ws_program_t *program) {
  return &program->modules.items[program->modules.count - 1];
}

static inline bool ws_program_is_component(const ws_program_t *program) {
  return program->component.size > 0;
}

// Of the main module or the component, without its folder.
static inline const char *ws_program_file_name(const ws_program_t *program) {
  const char *path = ws_program_main(program)->binary->path;
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

// Of linear memories.
typedef struct ws_memory_size_t {
  uint64_t bytes;
  size_t count;
} ws_memory_size_t;

enum { WS_EXIT_TRAP = 134, WS_BACKTRACE_LIMIT = 20 };

typedef struct ws_backtrace_frame_t {
  uint32_t function;
  uint32_t offset;  // In the file of the module or the component, or WS_NONE.
  uint32_t module;  // Its place in the program if only the engine could tell, or WS_NONE.
} ws_backtrace_frame_t;

typedef struct ws_outcome_t {
  int exit_code;              // As `wasmtime run` would give it.
  ws_status_t failure;        // The trap or error that ended the guest, if one did.
  bool stopped_in_block;      // Where no counter expects it: not at a throw or an exit.
  const ws_binary_t *module;  // The last that was run; NULL after a timeout.
  ws_backtrace_frame_t backtrace[WS_BACKTRACE_LIMIT];  // Innermost first.
  size_t backtrace_depth;
  ws_writer_t results;  // Of the invoked function, one on each line.
} ws_outcome_t;

#endif
