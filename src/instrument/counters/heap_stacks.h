// Reads the records of one heap's counters as stacks.
#ifndef WS_INSTRUMENT_COUNTERS_HEAP_STACKS_H
#define WS_INSTRUMENT_COUNTERS_HEAP_STACKS_H

#include "instrument/counters/data.h"
#include "instrument/counters/heap_file.h"
#include "symbols/go/table.h"

// What a host's numbers for its own frames stand for. Zeroed, it is empty.
typedef struct ws_host_frames_t {
  ws_key_set_t numbers;
  WS_VECTOR(ws_bytes_t) texts;  // A line for each frame, outermost first. Empty if unknown.
} ws_host_frames_t;

// What sites lead to. Set the first three, of which `host` may be NULL, and leave the rest zero.
typedef struct ws_heap_places_t {
  const ws_module_t *module;
  const ws_host_frames_t *host;
  bool was_stopped;  // From outside, and so perhaps in the middle of a return.
  WS_VECTOR(ws_bytes_t) type_names;
  ws_strings_t names;
  ws_go_table_t go;
  bool has_read_go;
  ws_key_set_t go_returns;       // A function and a pc. With WS_NONE: all its calls are there.
  WS_VECTOR(uint32_t) go_calls;  // The offset of each.
} ws_heap_places_t;

void ws_heap_places_release(ws_heap_places_t *places);

// Zeroed, it is empty.
typedef struct ws_heap_stacks_t {
  ws_heap_t heap;
  // For each record, from that at WS_AT_OVERFLOW on: the stack that has its counts, or WS_NONE.
  WS_VECTOR(uint32_t) owners;
  WS_VECTOR(uint32_t) callers;  // The same, for the stack that its callees go under.
} ws_heap_stacks_t;

// Names live as long as `places`. Release the stacks also after a failure.
WS_MUST_USE ws_status_t ws_heap_stacks_read(ws_heap_places_t *places, const ws_counters_t *counters,
                                            ws_heap_stacks_t *out_stacks);
void ws_heap_stacks_release(ws_heap_stacks_t *stacks);

// The stack that has the counts of the record at this offset of the file, or WS_NONE.
uint32_t ws_heap_owner_at(const ws_heap_stacks_t *stacks, uint64_t offset);

// So many bytes at this offset of the file, or 0 past its end.
static inline uint64_t ws_heap_number_at(const ws_counters_t *counters, size_t offset,
                                         size_t size) {
  ws_reader_t reader = ws_reader_at(counters->heap, offset - WS_AT_LIVE);
  return ws_read_fixed(&reader, size);
}

#endif
