// A free of an address that no live block has is a mistake, unless its block is older than the
// instance: a snapshot, as Wizer makes, or a memory that the host has filled, starts with blocks
// that nobody saw allocated. Nothing tells their bytes from static data, so a free is called bad
// only with proof, and any other is unmatched.
#ifndef WS_INSTRUMENT_PASSES_HEAP_RUNTIME_UNKNOWN_FREES_H
#define WS_INSTRUMENT_PASSES_HEAP_RUNTIME_UNKNOWN_FREES_H

#include "instrument/passes/heap/runtime/steps.h"

// Adds the function (address, top) that counts such a free, and gives its index.
uint32_t ws_add_unknown_free(const ws_heap_runtime_t *runtime);

// Notes that the address in a local has been freed, or takes that back.
void ws_emit_set_freed(const ws_heap_runtime_t *runtime, uint32_t address, bool is_freed,
                       ws_writer_t *code);

// Notes where older blocks must end, if that is not yet known. It comes before the first block.
void ws_emit_note_old_end(const ws_heap_runtime_t *runtime, ws_writer_t *code);

#endif
