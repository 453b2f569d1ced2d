// A module file in memory, with its identity and symbols. Errors start with the path.
#ifndef WS_SYMBOLS_BINARY_H
#define WS_SYMBOLS_BINARY_H

#include "base/writer.h"
#include "symbols/symbols.h"

typedef struct ws_binary_t {
  char *path;           // As given.
  const char *name;     // Its last component, or `core_name`.
  ws_writer_t file;     // Owns the bytes.
  ws_writer_t text;     // What they were assembled from, or empty.
  uint64_t hash;        // ws_hash of the file.
  uint64_t code_hash;   // See ws_module_code_hash.
  uint64_t split_hash;  // See ws_binary_split_hash.
  ws_module_t module;
  ws_symbols_t *symbols;
  // Only for a core module of a component. `file` and all offsets are the module's alone.
  uint32_t component_offset;
  ws_writer_t core_name;
} ws_binary_t;

// Takes the bytes, also on failure, and leaves `inout_file` empty.
WS_MUST_USE ws_status_t ws_binary_create(const char *path, ws_writer_t *inout_file,
                                         ws_notices_t notices, ws_binary_t **out_binary);
void ws_binary_destroy(ws_binary_t *binary);

// The file's own bytes, which for the text format are not the module's.
static inline ws_bytes_t ws_binary_as_saved(const ws_binary_t *binary) {
  return ws_writer_bytes(binary->text.size ? &binary->text : &binary->file);
}

// The file's hash as wasm-split takes it. That is slow, so the first call keeps it.
uint64_t ws_binary_split_hash(ws_binary_t *binary);

// Borrowed.
typedef struct ws_binaries_t {
  ws_binary_t *const *items;
  size_t count;
} ws_binaries_t;

#endif
