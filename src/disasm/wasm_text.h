// Pieces of WebAssembly's text format.
#ifndef WS_DISASM_WASM_TEXT_H
#define WS_DISASM_WASM_TEXT_H

#include "base/writer.h"
#include "disasm/listing.h"
#include "wasm/instruction.h"

void ws_write_local_group(ws_writer_t *text, ws_local_group_t group);

// `request` names functions.
void ws_write_instruction(ws_writer_t *text, const ws_instruction_t *instruction,
                          const ws_listing_request_t *request);

#endif
