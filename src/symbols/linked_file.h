// Debug data that a module keeps in another file.
#ifndef WS_SYMBOLS_LINKED_FILE_H
#define WS_SYMBOLS_LINKED_FILE_H

#include "base/writer.h"
#include "wasm/module.h"

typedef struct ws_linked_file_t {
  ws_writer_t path;  // For a data: URL, the module's.
  ws_writer_t contents;
} ws_linked_file_t;

// As ws_file_read_regular, for a file that must lie within the roots of the module at
// `module_path`.
WS_MUST_USE ws_status_t ws_read_for_module(const char *module_path, const char *path,
                                           ws_writer_t *inout_contents);

// Reads what the URL in `link` names, which is a section of the module at `module_path`: its own
// data, or a local, regular file. For one that is on a server, gone or outside the roots it reads
// the file of that name beside the module, or else one nearby. Errors start with a path.
// The caller passes a zeroed file, and releases it also on failure.
WS_MUST_USE ws_status_t ws_linked_file_read(const ws_section_t *link, const char *module_path,
                                            ws_linked_file_t *inout_file);
void ws_linked_file_release(ws_linked_file_t *file);

// Fails if `debug` has another build ID than `module`, or other code.
WS_MUST_USE ws_status_t ws_check_same_build(const ws_module_t *module, const ws_module_t *debug);

#endif
