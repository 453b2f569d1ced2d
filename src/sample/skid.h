// A processor lets a slow instruction finish before it takes an interrupt, so the interrupted
// address is that of the next one, which often belongs to another line or inlined function.
#ifndef WS_SAMPLE_SKID_H
#define WS_SAMPLE_SKID_H

#include "base/bytes.h"
#include "base/isa.h"
#include "base/vector.h"
#include "disasm/listing.h"

// What is known of one function. Starts zeroed.
typedef struct ws_skid_t {
  WS_VECTOR(uint8_t) distances;  // For each byte, how far back the instruction to charge starts.
} ws_skid_t;

// For a caller that has the function's listing, from offset 0: spares ws_skid_undo making one.
WS_MUST_USE ws_status_t ws_skid_measure(ws_skid_t *skid, const ws_listing_t *listing,
                                        size_t code_size);

// Moves an offset in `code` to the instruction that ran last. Where that could have been more than
// one, as at a branch target, or was in another function, the offset stays.
WS_MUST_USE ws_status_t ws_skid_undo(ws_skid_t *skid, ws_isa_t isa, ws_bytes_t code,
                                     uint32_t *inout_offset);
void ws_skid_release(ws_skid_t *skid);

#endif
