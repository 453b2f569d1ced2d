// What is particular to each engine: how to make it list its code, and how it names that.
#ifndef WS_HOST_PERF_FILES_ENGINES_H
#define WS_HOST_PERF_FILES_ENGINES_H

#include "base/bytes.h"

// Where all of them write by default. A folder of ours could be gone while they still need it, and
// they would crash.
#define WS_PERF_FOLDER "/tmp"
#define WS_JITDUMP_FOLDER_VARIABLE "BUN_JSC_jitDumpDirectory"

typedef enum ws_listed_kind_t {
  WS_LISTED_WASM,
  WS_LISTED_SCRIPT,
  WS_LISTED_STUB,
} ws_listed_kind_t;

typedef struct ws_listed_name_t {
  ws_listed_kind_t kind;
  ws_bytes_t name;      // Empty for a wasm function without one.
  ws_bytes_t identity;  // What tells wasm functions of one name apart. May be empty.
} ws_listed_name_t;

typedef struct ws_perf_engine_t {
  const char *program;  // Its file's name starts with this.
  bool writes_jitdump;  // Rather than a perf map.
  bool lists_late;      // Code may run before it is listed.
  // Sets the environment, if that is safe. Gives whether the files are wasmscope's to remove.
  bool (*enable)(char *const *argv);
  ws_listed_name_t (*parse)(ws_bytes_t name);
  const char *if_unlisted;  // What to say if it ran without writing its file.
  const char *note;         // On what its profiles lack.
} ws_perf_engine_t;

enum { WS_PERF_ENGINE_COUNT = 3 };

extern const ws_perf_engine_t ws_perf_engines[WS_PERF_ENGINE_COUNT];

#endif
