// The part of WASI 0.2 that writing a file takes, and preview 1's functions in terms of it.
#ifndef WS_INSTRUMENT_COMPONENT_PREVIEW2_H
#define WS_INSTRUMENT_COMPONENT_PREVIEW2_H

#include "instrument/dump/wasi.h"
#include "wasm/edit/component_append.h"

enum {
  WS_PREVIEW2_GET_STDERR,
  WS_PREVIEW2_WRITE_STREAM,
  WS_PREVIEW2_GET_DIRECTORIES,
  WS_PREVIEW2_OPEN,
  WS_PREVIEW2_WRITE,
  WS_PREVIEW2_STAT,
  WS_PREVIEW2_RENAME,
  WS_PREVIEW2_UNLINK,
  WS_PREVIEW2_DROP,
  WS_PREVIEW2_FUNCTION_COUNT,
};

// With the types of its core function.
typedef struct ws_preview2_function_t {
  const char *name;
  const char *parameters;
  const char *results;
} ws_preview2_function_t;

extern const ws_preview2_function_t ws_preview2_functions[WS_PREVIEW2_FUNCTION_COUNT];

typedef struct ws_preview2_error_t {
  const char *name;
  const char *errno_name;  // As in ws_wasi_errno_names.
} ws_preview2_error_t;

enum { WS_PREVIEW2_ERROR_COUNT = 37 };
extern const ws_preview2_error_t ws_preview2_errors[WS_PREVIEW2_ERROR_COUNT];

// Bit N is set if a component imports from WASI 0.2.N. A name can be imported only once, and hosts
// take any of these versions for any other, so added imports use one that is free.
typedef uint64_t ws_preview2_versions_t;
void ws_preview2_note_import(ws_preview2_versions_t *inout_versions, ws_bytes_t name);

// Imports the functions, and gives a core instance that exports them.
WS_MUST_USE ws_status_t ws_preview2_append(ws_appender_t *appender, ws_preview2_versions_t versions,
                                           uint32_t memory, uint32_t realloc_function,
                                           uint32_t *out_instance);

// Adds as much of preview 1 as dump/ uses, to a module that has the memory of layout.h and imports
// those functions from `first_import` on.
void ws_preview1_add(ws_editor_t *editor, uint32_t first_import,
                     uint32_t out_functions[WS_WASI_FUNCTION_COUNT]);

#endif
