// One function's code as lines of text, the same for every instruction set.
#ifndef WS_DISASM_LISTING_H
#define WS_DISASM_LISTING_H

#include "base/arena.h"
#include "base/isa.h"
#include "base/vector.h"

typedef struct ws_listing_request_t {
  ws_isa_t isa;
  ws_bytes_t code;  // For wasm, a body: locals, then instructions.
  uint32_t offset;  // What the first byte is called, in lines and in branch targets.
  // Names the target of a wasm call, or gives NULL. May itself be NULL.
  const char *(*function_name)(const void *context, uint32_t function);
  const void *context;
  bool omit_text;  // Lines may then have none, which is faster.
} ws_listing_request_t;

typedef struct ws_listing_line_t {
  uint32_t offset;
  uint32_t size;
  uint32_t depth;    // Of enclosing wasm blocks.
  bool is_run_into;  // The line before always runs just before this one. Known only for x86-64.
  bool ends_flow;    // Machine code that never goes on to the next line, such as a jump.
  bool has_target;   // Machine code that may jump to `target`, which is within the code.
  uint32_t target;
  const char *text;  // May hold users' names, unescaped.
} ws_listing_line_t;

// The lines cover the code without gaps, in order.
typedef struct ws_listing_t {
  WS_VECTOR(ws_listing_line_t) lines;
  ws_arena_t arena;
} ws_listing_t;

// Bytecode that does not decode is an error with its offset. Machine code that does not decode,
// such as a constant pool, is listed as data. A failure leaves nothing to release.
WS_MUST_USE ws_status_t ws_listing_make(const ws_listing_request_t *request,
                                        ws_listing_t *out_listing);
void ws_listing_release(ws_listing_t *listing);

#endif
