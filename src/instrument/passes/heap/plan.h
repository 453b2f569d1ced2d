// What the pass knows of a module when it writes the bodies.
#ifndef WS_INSTRUMENT_PASSES_HEAP_PLAN_H
#define WS_INSTRUMENT_PASSES_HEAP_PLAN_H

#include "instrument/passes/heap/allocator/allocator.h"
#include "instrument/passes/heap/runtime/runtime.h"
#include "symbols/go/table.h"

typedef struct ws_heap_plan_t {
  ws_call_graph_t graph;
  ws_allocator_t allocator;
  ws_node_set_t allocates;      // What can lead to an allocation.
  ws_node_set_t matters;        // What can lead to any probe, or out of the module and so back in.
  ws_node_set_t is_inside;      // What the entry points that give blocks can call.
  ws_node_set_t only_forwards;  // To an entry point, so that it needs no code.
  ws_slot_map_t slots;
  ws_go_table_t go;
  ws_heap_runtime_t runtime;
} ws_heap_plan_t;

// A ws_body_writer_t. Threads may call it at the same time.
WS_MUST_USE ws_status_t ws_write_heap_body(const ws_heap_plan_t *plan, uint32_t defined,
                                           ws_writer_t *code);

// The locals that an entry point's probes use. All but the first two are i64.
typedef struct ws_entry_locals_t {
  uint32_t top;
  uint32_t result;  // Of its own type.
  uint32_t size;
  uint32_t ptr;
  uint32_t out;
} ws_entry_locals_t;

// At the start of an entry point, and with its result on the operand stack.
void ws_emit_entry_start(const ws_heap_plan_t *plan, uint32_t function, ws_entry_locals_t locals,
                         ws_writer_t *code);
void ws_emit_entry_end(const ws_heap_plan_t *plan, uint32_t function, ws_entry_locals_t locals,
                       ws_writer_t *code);

// For a module with Go's table. The second puts what the first measures at `places`, and adds the
// function `counted_in_go`.
uint32_t ws_go_places_size(const ws_heap_plan_t *plan);
void ws_add_go_walk(ws_heap_plan_t *plan, uint32_t places);
// Where Go's allocator has made sure of its stack.
void ws_emit_go_allocation(const ws_heap_plan_t *plan, ws_entry_locals_t locals, ws_writer_t *code);

#endif
