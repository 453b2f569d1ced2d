// Finds where other tools' text names a wasm function by its number, or a place by its offset.
#ifndef WS_INTEROP_TRACES_MENTION_H
#define WS_INTEROP_TRACES_MENTION_H

#include "base/bytes.h"

typedef struct ws_mention_t {
  size_t start;  // These two bound what a name replaces.
  size_t end;
  size_t end_with_offset;  // Past an offset that follows, which a source line replaces too.
  uint32_t number;         // WS_NONE if only the offset says which function it is.
  bool says_zero;      // Then the text may give the number 0, which is no evidence against others.
  bool skips_imports;  // The number counts defined functions only.
  uint32_t offset;     // In the module, or WS_NONE.
  ws_bytes_t label;    // What the text calls the module. May be empty.
  bool has_v8_hash;    // The label ends in one, so it says which file ran.
  uint32_t v8_hash;
  ws_bytes_t name;     // What the text calls the function, where that is what a line replaces.
  bool follows_label;  // It starts at the sign after the label, and has no place for a name.
  bool is_tentative;   // Any text can look so. It counts only if the label is surely a module's.
} ws_mention_t;

// The first one in `line` at or after `from`.
bool ws_find_mention(ws_bytes_t line, size_t from, ws_mention_t *out_mention);

// Whether the line is a numbered function of Wasmtime's perf map.
bool ws_read_wasmtime_map_line(ws_bytes_t line, ws_mention_t *out_mention);

#endif
