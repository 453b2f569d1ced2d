// Recordings and collected data.
#include "support/fuzz.h"

ws_status_t fuzz_target(ws_bytes_t input) {
  return fuzz_profile("wasmscope", input);
}
