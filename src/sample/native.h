// The programs and libraries that processes have mapped: their function names and unwind tables.
#ifndef WS_SAMPLE_NATIVE_H
#define WS_SAMPLE_NATIVE_H

#include "base/text.h"
#include "sample/process.h"
#include "sample/unwind_table.h"

typedef struct ws_native_file_t ws_native_file_t;

// Each file is read once, when it is first needed. Zeroed, it is empty.
typedef struct ws_native_files_t {
  bool without_names;  // Set it to read only the unwind tables.
  ws_key_set_t keys;
  WS_VECTOR(ws_native_file_t *) files;  // By the ids of `keys`.
  ws_strings_t names;
} ws_native_files_t;

// An address in a file.
typedef struct ws_native_place_t {
  ws_native_file_t *file;  // NULL in anonymous memory.
  uint64_t address;        // As the file's own tables have it.
} ws_native_place_t;

// Mappings of one file must share one pointer to its path. A file that cannot be read, or that has
// been replaced since it was mapped, has neither names nor tables.
WS_MUST_USE ws_status_t ws_native_place(ws_native_files_t *files, pid_t process,
                                        const ws_mapping_t *mapping, uint64_t address,
                                        ws_native_place_t *out_place);

ws_unwind_table_t *ws_native_unwind_table(ws_native_file_t *file);

// The function's name or, for want of a symbol, the file's in brackets. It lives as long as
// `files`.
WS_MUST_USE ws_status_t ws_native_name(ws_native_files_t *files, ws_native_place_t place,
                                       const char **out_name);

void ws_native_files_release(ws_native_files_t *files);

#endif
