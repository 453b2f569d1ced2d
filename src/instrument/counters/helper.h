// For an engine without multiple memories, and more counters than it can import as globals. They
// are in the memory of a small second module, whose one function every probe calls. That function
// is imported as a reference and called through a table, so that no function's index moves.
//
// With only one function, a call of it overflows the stack at a frame's first probe or not at all.
#ifndef WS_INSTRUMENT_COUNTERS_HELPER_H
#define WS_INSTRUMENT_COUNTERS_HELPER_H

#include "instrument/counters/storage.h"

typedef enum ws_helper_action_t {
  WS_HELPER_ADD,
  WS_HELPER_SUBTRACT,
  WS_HELPER_FLAG,
  WS_HELPER_RANK,
  WS_HELPER_CALL,  // Ranks, and adds to the calls. The slot is that of the rank.
} ws_helper_action_t;

// Once the storage has its addresses: imports the function, and writes the module that defines it.
WS_MUST_USE ws_status_t ws_helper_add(ws_storage_t *storage);

void ws_emit_helper_call(const ws_storage_t *storage, uint32_t slot, ws_helper_action_t action,
                         ws_writer_t *code);

#endif
