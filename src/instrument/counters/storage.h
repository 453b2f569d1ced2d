// Where a counting module keeps its counters, and the code that updates and reads them.
#ifndef WS_INSTRUMENT_COUNTERS_STORAGE_H
#define WS_INSTRUMENT_COUNTERS_STORAGE_H

#include "base/os/parallel.h"
#include "instrument/counters/data.h"
#include "instrument/options.h"
#include "wasm/edit/editor.h"
#include "wasm/edit/emit.h"

typedef enum ws_storage_kind_t {
  WS_IN_GLOBALS,
  WS_IN_VECTORS,  // Globals too, but the last of them are v128 and hold two slots each.
  WS_IN_MEMORY,   // An added memory, which starts with a counters file.
  WS_IN_HELPER,   // Such a memory, but behind the function of helper.h.
} ws_storage_kind_t;

typedef struct ws_storage_t {
  // Its owner sets these, and releases the envelope.
  const ws_module_t *module;
  const ws_rewrite_options_t *options;
  ws_editor_t *editor;
  ws_imported_t *imported;
  ws_aside_t hashing;  // It sets the next two, while the pass studies the module.
  uint64_t hash;
  uint64_t code_hash;
  // A pass that lays out a memory itself may set these first.
  uint32_t traits;  // Of a heap.
  bool can_grow;
  // Any pass may set these.
  ws_bytes_t choices;           // A guide's, for the head.
  uint32_t most_in_a_function;  // Of the block counters.

  ws_envelope_t envelope;
  ws_storage_kind_t kind;
  bool is_forced;         // By engines' limits, against the usual choice.
  uint32_t clock_global;  // Counts first calls. The slots' globals follow it.
  uint32_t single_count;  // Of the slots that have a global to themselves.
  uint32_t memory;
  uint32_t helper_type;
  uint32_t size;  // Of the part of the memory that is in use.
  uint32_t first_address;
  uint32_t clock_address;
  uint32_t record_size;  // Of those that follow the slots as the module runs, or 0.
} ws_storage_t;

// Adds the slots, as the options ask: each function's, and then `block_counter_count` more.
// `placement_version` is 0 for a pass that puts no probe on an edge.
WS_MUST_USE ws_status_t ws_storage_add(ws_storage_t *storage, uint32_t placement_version,
                                       uint32_t block_counter_count);

// Instead of that, for a pass that lays out a memory itself: the first makes the envelope, and the
// second adds a memory of `size` bytes that starts with its head.
WS_MUST_USE ws_status_t ws_storage_start(ws_storage_t *storage, uint32_t placement_version,
                                         uint32_t block_counter_count);
void ws_storage_add_memory(ws_storage_t *storage, uint32_t size, bool is_imported);

// Says what a limit or the counters' number forced, or advises, if anything.
void ws_storage_announce(const ws_storage_t *storage);

bool ws_shares_memory(const ws_module_t *module);

// Adds the function that query.h describes, and gives its index. The storage must stay as it is
// until the module has been written.
uint32_t ws_query_add(const ws_storage_t *storage);
// How many functions that adds if the slots are in globals.
uint32_t ws_query_function_count(const ws_envelope_t *envelope);

// The code below needs no local and cannot trap. `defined` counts from the first defined function.

// Pushes a slot's value, unless it is in a helper. The others leave the operand stack as they found
// it. Their amounts are 1 or -1.
void ws_emit_slot(const ws_storage_t *storage, uint32_t slot, ws_writer_t *code);
// Ranks a function's first call, in its rare `if`. The second also counts every call.
void ws_emit_rank(const ws_storage_t *storage, uint32_t defined, ws_writer_t *code);
void ws_emit_call_count(const ws_storage_t *storage, uint32_t defined, ws_writer_t *code);
// Adds to the calls alone.
void ws_emit_call_change(const ws_storage_t *storage, uint32_t defined, int64_t amount,
                         ws_writer_t *code);
void ws_emit_block_count(const ws_storage_t *storage, uint32_t counter, int64_t amount,
                         ws_writer_t *code);
void ws_emit_slot_change(const ws_storage_t *storage, uint32_t slot, int64_t amount,
                         ws_writer_t *code);
// Stores 1 in a slot that is never anything but 0 or 1.
void ws_emit_flag(const ws_storage_t *storage, uint32_t slot, ws_writer_t *code);

#endif
