// Finds a module's allocator, and makes sure that no block can change where it would not be seen.
#ifndef WS_INSTRUMENT_PASSES_HEAP_ALLOCATOR_ALLOCATOR_H
#define WS_INSTRUMENT_PASSES_HEAP_ALLOCATOR_ALLOCATOR_H

#include "instrument/options.h"
#include "instrument/passes/heap/allocator/call_graph.h"
#include "instrument/passes/heap/allocator/known.h"

typedef struct ws_heap_function_t {
  const char *name;  // NULL if it has none.
  bool is_named_by_export;
  ws_family_t family;
  ws_entry_t entry;
} ws_heap_function_t;

typedef struct ws_allocator_t {
  const ws_call_graph_t *graph;
  WS_VECTOR(ws_heap_function_t) functions;  // By index. Imports have no role.
  uint32_t traits;                          // Of its heap. 0 if the module has none.
  ws_strings_t names;
} ws_allocator_t;

// Release it also after a failure. Errors say what to change, and name no file.
WS_MUST_USE ws_status_t ws_allocator_find(const ws_call_graph_t *graph,
                                          const ws_heap_options_t *options,
                                          ws_allocator_t *out_allocator);
void ws_allocator_release(ws_allocator_t *allocator);

// A step of that: gives a function outside the allocator that holds or calls an inner part of it,
// as inlining brings about, or WS_NONE.
WS_MUST_USE ws_status_t ws_find_stray_part(const ws_allocator_t *allocator, uint32_t *out_function);

#endif
