// Steps over the common instructions of all bodies several times faster than decoding them, and
// hands the others to a decoder.
#ifndef WS_INSTRUMENT_EDITOR_SKIM_H
#define WS_INSTRUMENT_EDITOR_SKIM_H

#include "wasm/module.h"

// Each reads one thing, and leaves any objection in the reader. Threads call them at the same time.
typedef struct ws_skim_decoder_t {
  void (*read_locals)(const void *context, ws_reader_t *reader);
  void (*read_instruction)(const void *context, ws_reader_t *reader);
  const void *context;
} ws_skim_decoder_t;

// An instruction is stepped over only if it uses no index that the module lacks. False if the
// decoder objects to another, or an instruction runs past its body. Bodies come in no fixed order.
bool ws_skim_bodies(const ws_module_t *module, ws_skim_decoder_t decoder);

#endif
