// The code that records which functions ran, and the function that writes the profile.
#ifndef WS_INTEROP_WASM_SPLIT_PROBES_H
#define WS_INTEROP_WASM_SPLIT_PROBES_H

#include "wasm/edit/editor.h"

typedef struct ws_split_memory_t {
  uint32_t index;  // In the new module.
  bool is_64_bit;
} ws_split_memory_t;

typedef struct ws_split_layout_t {
  uint64_t hash;
  uint32_t function_count;
  ws_split_memory_t main;  // Where the profile is written.
  // The global that counts first calls, which one for each function follows. With WS_NONE, each
  // function has a byte of `flags` instead, from `flags_address` on.
  uint32_t counter;
  ws_split_memory_t flags;
  uint64_t flags_address;
} ws_split_layout_t;

uint32_t ws_split_profile_size(const ws_split_layout_t *layout);

void ws_split_emit_entry(const ws_split_layout_t *layout, uint32_t defined, ws_writer_t *code);

// Adds __write_profile as the last function, and gives its index.
uint32_t ws_split_add_writer(const ws_split_layout_t *layout, ws_editor_t *editor);

#endif
