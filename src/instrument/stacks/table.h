// The table of calling contexts that a module gains, and the code that keeps it.
//
// Each call has its context in a local. Two globals hand contexts on: `outer` is that of the
// innermost call that is waiting for code outside the module, and `parent` is the one that the next
// function to be entered goes under. They are equal except between a call and its callee's entry,
// so a return needs no code, and an entry from the host finds the right parent.
#ifndef WS_INSTRUMENT_STACKS_TABLE_H
#define WS_INSTRUMENT_STACKS_TABLE_H

#include "instrument/editor/emit.h"
#include "instrument/layout.h"

// A running module knows a context by its handle: its number, as in ws_context_t, times the size
// of a record.
enum { WS_HANDLE_SHIFT = 5, WS_HANDLE_SIZE_LOG2 = 2, WS_HANDLE_SIZE = 1 << WS_HANDLE_SIZE_LOG2 };
_Static_assert(1 << WS_HANDLE_SHIFT == WS_RECORD_SIZE, "a handle is an offset");

// The memory starts with the collected data, but for its tail. The rest are addresses in it.
typedef struct ws_context_table_t {
  uint32_t memory;
  uint32_t size;
  uint32_t parent_global;
  uint32_t outer_global;
  uint32_t lookup_function;
  uint32_t ranks;
  uint32_t records;  // Where the record of handle 0 would be.
  uint32_t clock;    // Counts first calls.
  uint32_t buckets;  // Handles, by the hash of parent and function.
  uint32_t bucket_count_log2;
  // Pairs of a parent and the context that it led to, at the parent's handle plus the function's
  // displacement. Displacements differ, so a pair's place and parent give its function.
  uint32_t cache;
  uint32_t displacement_mask;
} ws_context_table_t;

ws_context_table_t ws_context_table_add(ws_editor_t *editor, const ws_envelope_t *envelope);
void ws_context_table_announce(const ws_context_table_t *table, ws_notices_t notices);

// Adds the function (defined, displacement, entry_cost) -> handle, which finds or makes the context
// of a call under the global `parent`, and puts it in the cache.
uint32_t ws_context_lookup_add(ws_editor_t *editor, const ws_context_table_t *table);

// Adds the function that serves the calling convention.
uint32_t ws_context_query_add(ws_editor_t *editor, const ws_context_table_t *table,
                              const ws_envelope_t *envelope);

// The locals of a call. WS_NONE is one that the function does without.
typedef struct ws_context_locals_t {
  uint32_t context;
  uint32_t parent;  // These two keep the globals as they were on entry.
  uint32_t outer;
} ws_context_locals_t;

// All of this code leaves the operand stack as it found it.

// Sets the locals and counts the call, which stands for `entry_cost` instructions.
void ws_emit_context_entry(const ws_context_table_t *table, ws_context_locals_t locals,
                           uint32_t defined, int32_t entry_cost, ws_writer_t *code);
void ws_emit_instructions(const ws_context_table_t *table, uint32_t context_local, int64_t amount,
                          ws_writer_t *code);
// Copies a local to the global `parent`, and with `is_outer` also to `outer`.
void ws_emit_hand_over(const ws_context_table_t *table, uint32_t local, bool is_outer,
                       ws_writer_t *code);

#endif
