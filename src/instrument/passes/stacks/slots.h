// Which function the module put in each slot of its table. Wasm cannot compare references to
// functions, so this is how an indirect call knows the callee to expect. A slot that was changed
// since then holds another function, which finds itself unexpected.
#ifndef WS_INSTRUMENT_PASSES_STACKS_SLOTS_H
#define WS_INSTRUMENT_PASSES_STACKS_SLOTS_H

#include "wasm/edit/editor.h"
#include "wasm/flow/flow.h"

// A call expects a function's index plus 1, or else 0. This bit says that it can leave the module.
enum { WS_MAY_LEAVE = INT32_MIN };

// Of the first table that is filled with an open function. Zeroed, it is empty.
typedef struct ws_slot_map_t {
  uint32_t table;  // WS_NONE if there is none.
  uint32_t base;   // As in ws_reference_t.
  bool is_64_bit;
  WS_VECTOR(uint32_t) functions;  // Each index plus 1, or 0.
} ws_slot_map_t;

// Release its `functions` also after a failure.
WS_MUST_USE ws_status_t ws_slot_map_find(const ws_boundary_t *boundary, ws_slot_map_t *out_map);

// The bytes of memory that the map takes.
uint32_t ws_slot_map_size(const ws_slot_map_t *map);

// Puts the map at `address`. Adds the function that takes an index of the table, sets `global` to
// what a call of that slot expects, and gives the index back. A call that must trap expects
// nothing.
uint32_t ws_slot_map_add(ws_editor_t *editor, const ws_slot_map_t *map, uint32_t memory,
                         uint32_t address, uint32_t global);

#endif
