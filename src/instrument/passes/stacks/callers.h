// How a function learns the context that called it, through globals that the module gains.
//
// Each call puts its context and its site in the table's `key`, which is all that a closed
// function needs (see wasm/flow/boundary.h). An open one may also have been called from outside, so
// it believes the key only if `expected` names it. Otherwise its parent is outside, unless a
// call that can leave the module is under way. That call may be calling back, may have failed or
// may be suspended, and only the host can tell which, through WS_CALLERS_EXPORT. If it does not,
// the caller is unknown.
//
// A stack overflow at the very entry of a function leaves the globals as a call that starts does.
// If the host catches it and calls that function next, the call goes under the failed one's caller.
// That shows only afterwards: an open function counts its return in its caller's record, the caller
// takes that back when it goes on, and a reader distrusts a record where something is left.
#ifndef WS_INSTRUMENT_PASSES_STACKS_CALLERS_H
#define WS_INSTRUMENT_PASSES_STACKS_CALLERS_H

#include "instrument/passes/stacks/slots.h"
#include "instrument/passes/stacks/table.h"

// (event: i32, value: i32) -> i32. docs/formats.md defines it.
#define WS_CALLERS_EXPORT "__wasmscope_callers"
enum { WS_IMPORT_STARTS, WS_IMPORT_ENDS, WS_WATCHES, WS_IS_ALONE };  // Its events.

enum { WS_EXPECTS_NONE = 0, WS_EXPECTS_ANY = -1 };

// Whether a call_ref can leave the module.
bool ws_references_reach_outside(const ws_boundary_t *boundary);

typedef struct ws_callers_t {
  const ws_boundary_t *boundary;
  const ws_context_table_t *table;
  bool runs_alone;      // The host never calls back, and never carries on after a trap.
  bool has_goroutines;  // Then a key need not hold a context.
  // The globals.
  uint32_t expected;        // As slots.h says, or 0 for no call, or -1 for any referenced function.
  uint32_t returned_to;     // The last return's destination, or 0 while the module runs.
  uint32_t outer;           // The parent of a call from outside, unless `returned_to` has a root.
  uint32_t outer_site;      // Where `outer` called its import.
  uint32_t depth;           // Of the imports that are under way, up to WS_IMPORT_DEPTH_LIMIT.
  uint32_t any;             // What an open call_ref expects.
  uint32_t slot_table;      // The table that has a map of its slots, or WS_NONE.
  uint32_t slot_function;   // It takes an index there, sets `expected`, and gives the index back.
  uint32_t enter_function;  // Makes the key of a call from outside, and gives its destination.
  uint32_t host_function;
} ws_callers_t;

ws_callers_t ws_callers_add(ws_editor_t *editor, const ws_boundary_t *boundary,
                            const ws_slot_map_t *slots, const ws_context_table_t *table,
                            bool runs_alone);

// The rest leaves the operand stack as it found it. An open function keeps its destination in a
// local: the handle of the context that it returns to or, for the outside, one of the table's
// stand-ins.

// At the entry of an open function: puts the key right, and sets the local.
void ws_emit_open_entry(const ws_callers_t *callers, uint32_t function, uint32_t destination_local,
                        ws_writer_t *code);
// Before an open call: sets `expected`. Of the globals it uses only that and `any`.
void ws_emit_expectation(const ws_callers_t *callers, const ws_instruction_t *call,
                         ws_writer_t *code);
// Where control has come into the module: by a call, from an open call, or with an exception.
void ws_emit_arrival(const ws_callers_t *callers, ws_writer_t *code);
// An arrival that first takes back a return to the handle in the local, if there has just been one.
void ws_emit_receipt(const ws_callers_t *callers, uint32_t local, ws_writer_t *code);
// Before an open function returns, and before it makes a tail call.
void ws_emit_open_return(const ws_callers_t *callers, uint32_t destination_local,
                         ws_writer_t *code);
void ws_emit_open_tail_call(const ws_callers_t *callers, uint32_t destination_local,
                            ws_writer_t *code);

#endif
