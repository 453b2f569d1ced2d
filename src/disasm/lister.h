// What the listings of all instruction sets share.
#ifndef WS_DISASM_LISTER_H
#define WS_DISASM_LISTER_H

#include "base/writer.h"
#include "disasm/listing.h"

typedef struct ws_lister_t {
  const ws_listing_request_t *request;
  ws_listing_t *listing;
  ws_writer_t text;  // Of the line being made.
  size_t position;   // Of that line, in the code.
} ws_lister_t;

static inline size_t ws_lister_remaining(const ws_lister_t *lister) {
  return lister->request->code.size - lister->position;
}

// Ends the line, which stands for the next `size` bytes.
WS_MUST_USE ws_status_t ws_lister_end_line(ws_lister_t *lister, size_t size, uint32_t depth);

// Says where control goes after the line that was ended last. `target` is a position, or negative.
void ws_lister_set_flow(ws_lister_t *lister, bool ends_flow, int64_t target);

// Lists the next `size` bytes as one line of data.
WS_MUST_USE ws_status_t ws_lister_add_bytes(ws_lister_t *lister, size_t size);

WS_MUST_USE ws_status_t ws_list_wasm(ws_lister_t *lister);
WS_MUST_USE ws_status_t ws_list_pulley(ws_lister_t *lister);
WS_MUST_USE ws_status_t ws_list_x86_64(ws_lister_t *lister);
WS_MUST_USE ws_status_t ws_list_aarch64(ws_lister_t *lister);

#endif
