// What another tool's format supplies for its row in the table of open.c.
#ifndef WS_INTEROP_FORMAT_H
#define WS_INTEROP_FORMAT_H

#include "recording/recording.h"

// A format is recognised by at most this many bytes from the start.
enum { WS_RECOGNISED_SIZE = 4096 };

// Borrowed.
typedef struct ws_foreign_file_t {
  const char *path;
  ws_bytes_t bytes;
  ws_binaries_t modules;  // From --module.
} ws_foreign_file_t;

typedef bool ws_recogniser_t(const ws_foreign_file_t *start);
// Adds the file, which with --from may hold anything. Errors leave out its path.
typedef ws_status_t ws_importer_t(const ws_foreign_file_t *file, ws_recording_t *recording);
// Instead of that, for a file too long to hold. It may be empty. Errors start with its path.
typedef ws_status_t ws_stream_importer_t(const ws_foreign_file_t *start, ws_stream_t *stream,
                                         ws_recording_t *recording);

typedef struct ws_format_t {
  const char *name;  // For --from.
  ws_recogniser_t *recognises;
  ws_importer_t *import;
  ws_stream_importer_t *import_stream;
} ws_format_t;

// V8's .cpuprofile, and the traces in which Chrome saves it.
ws_recogniser_t ws_recognise_cpuprofile;
ws_importer_t ws_import_cpuprofile;

// The instrument files of IREE's dispatches. The last makes metrics and details of a recording's
// dispatches, if it has any.
ws_recogniser_t ws_recognise_iree;
ws_importer_t ws_import_iree;
WS_MUST_USE ws_status_t ws_place_dispatches(ws_recording_t *recording);

// The profiles of Pulley, Wasmtime's interpreter. They have no magic number, so they are known by
// the name that Wasmtime gives them. Memory grows with the code, and not with the samples.
ws_recogniser_t ws_recognise_pulley;
ws_stream_importer_t ws_import_pulley;

// Binaryen's wasm-split, as first-call order. Its files have no mark, so try all others first.
ws_recogniser_t ws_recognise_wasm_split;
ws_importer_t ws_import_wasm_split;

#endif
