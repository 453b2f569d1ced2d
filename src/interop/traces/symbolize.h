// Puts names and source lines into other tools' text, and leaves all other bytes as they are.
#ifndef WS_INTEROP_TRACES_SYMBOLIZE_H
#define WS_INTEROP_TRACES_SYMBOLIZE_H

#include "symbols/binary.h"
#include "symbols/locator.h"
#include "symbols/v8_hash.h"

typedef struct ws_given_file_t {
  ws_binary_t *binary;
  ws_v8_hashes_t v8_hashes;
  size_t module;  // Files with the same code share one.
} ws_given_file_t;

typedef struct ws_labelled_module_t {
  ws_binary_t *binary;  // Whose offsets the text has.
  ws_binary_t *described_by;
  // Two bits for each offset, known once its function was asked for: whether an instruction starts
  // there, and whether a frame can stand at it.
  WS_VECTOR(uint8_t) places;
  bool is_contradicted;  // An offset that the text gives to its name is none of its own.
  ws_bytes_t label;      // What the text calls it. If empty, its own names are tried.
} ws_labelled_module_t;

// Wasmtime calls every module wasm[0], but its perf map lists one module's functions together and
// in order. Such lines are held back until their end shows which module they are of.
// So are the lines of a trace that has only offsets, and for those `function_count` is 0.
typedef struct ws_map_block_t {
  ws_writer_t lines;
  uint32_t first_function;
  uint32_t function_count;
} ws_map_block_t;

// Set `notices` and leave the rest zero.
typedef struct ws_symbolizer_t {
  WS_VECTOR(ws_labelled_module_t) modules;
  WS_VECTOR(ws_given_file_t) files;
  ws_notices_t notices;
  ws_locator_t *locator;
  ws_writer_t foreign_label;  // The first that no module has.
  ws_map_block_t block;
  uint64_t named;
  uint64_t nameless;
  uint64_t ambiguous;
  uint64_t foreign;
  uint64_t foreign_in_map;
} ws_symbolizer_t;

// Takes the binary, also on failure. Of two files with the same code, the smaller is taken for the
// one that ran, unless V8's hash says otherwise.
WS_MUST_USE ws_status_t ws_symbolizer_add(ws_symbolizer_t *symbolizer, ws_binary_t *binary,
                                          ws_bytes_t label);

// Appends `line`, whose end it keeps, with the replacements. It may be held back for a while.
WS_MUST_USE ws_status_t ws_symbolize_line(ws_symbolizer_t *symbolizer, ws_bytes_t line,
                                          ws_writer_t *output);

// Appends the lines that were held back. Call it at the end of the text.
WS_MUST_USE ws_status_t ws_symbolizer_flush(ws_symbolizer_t *symbolizer, ws_writer_t *output);

// Gives notices of what was left as it was, and why.
void ws_symbolizer_conclude(const ws_symbolizer_t *symbolizer);

void ws_symbolizer_release(ws_symbolizer_t *symbolizer);

#endif
