// Writes counts as chunks of a recording. docs/recording-format.md defines them.
#ifndef WS_RECORDING_COUNTED_H
#define WS_RECORDING_COUNTED_H

#include "profile/profile.h"
#include "symbols/binary.h"

// How one module was counted.
typedef struct ws_counted_t {
  ws_count_kind_t kind;
  bool blocks_inexact;
  bool may_be_too_high;  // If they are inexact. Only the first placement of probes allows that.
  bool shares_memory;
  uint64_t instance_count;
  uint64_t split_hash;  // 0 if unknown.
} ws_counted_t;

// A counts chunk is this, ws_counts_chunk_add for each defined function, for stacks
// ws_contexts_write, and ws_chunk_end with the result. `module` is the recording's id.
size_t ws_counts_chunk_begin(ws_writer_t *chunks, uint32_t module, const ws_counted_t *counted,
                             size_t function_count);
// `code_offset` is that of the code section in the module that the offsets in `counts` refer to.
void ws_counts_chunk_add(ws_writer_t *chunks, ws_count_kind_t kind, const ws_counts_t *counts,
                         uint32_t code_offset);

// Appends a whole recording of first-call order. `ranks` has an item for each defined function.
// It has no descriptions, so it is for a loader that has `binary` among its modules.
// `note` may be NULL.
WS_MUST_USE ws_status_t ws_write_order_recording(const ws_binary_t *binary, uint64_t split_hash,
                                                 const uint32_t *ranks, const char *note,
                                                 ws_writer_t *recording);

#endif
