// Where an instrumented module keeps its counters, and the code that updates them. All of this
// code leaves the operand stack as it found it, needs no local, and cannot trap.
#ifndef WS_INSTRUMENT_COUNTERS_STORAGE_H
#define WS_INSTRUMENT_COUNTERS_STORAGE_H

#include "base/writer.h"

typedef struct ws_storage_t ws_storage_t;

// Notes a first call and counts the call. `defined` counts from the first defined function.
void ws_emit_entry(const ws_storage_t *storage, uint32_t defined, ws_writer_t *code);

// Adds 1 to a counter of the block plan.
void ws_emit_increment(const ws_storage_t *storage, uint32_t counter, ws_writer_t *code);

// Adds the i64 that the instructions `amount` push.
void ws_emit_add(const ws_storage_t *storage, uint32_t counter, ws_bytes_t amount,
                 ws_writer_t *code);

#endif
