// A kind of counting. Each has a folder here, and a row in the table of rewrite.c.
#ifndef WS_INSTRUMENT_PASSES_PASS_H
#define WS_INSTRUMENT_PASSES_PASS_H

#include "instrument/counters/storage.h"

typedef struct ws_rewriter_t {
  ws_storage_t storage;  // It also has the module, the options and the editor.
  void *state;           // The pass's own, which starts as `state_size` zeros.
} ws_rewriter_t;

typedef struct ws_pass_t {
  size_t state_size;
  // Studies the module, and adds the counters and whatever else the new code needs.
  ws_status_t (*prepare)(ws_rewriter_t *rewriter);
  ws_body_writer_t *write_body;  // Its context is the rewriter.
  // These two may be NULL. The first gives notices about a module that was written for a user.
  void (*announce)(const ws_rewriter_t *rewriter);
  void (*release)(void *state);
  uint32_t (*add_query)(const ws_rewriter_t *rewriter);  // NULL for that of ws_query_add.
} ws_pass_t;

extern const ws_pass_t ws_order_pass, ws_calls_pass, ws_blocks_pass, ws_stacks_pass, ws_heap_pass,
    ws_coverage_pass;

#endif
