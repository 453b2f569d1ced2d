// The profiles of Pulley, with their bytecode.
#include "support/fuzz.h"

ws_status_t fuzz_target(ws_bytes_t input) {
  return fuzz_profile("pulley", input);
}
