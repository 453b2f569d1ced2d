// V8's .cpuprofile, and Chrome's traces.
#include "support/fuzz.h"

ws_status_t fuzz_target(ws_bytes_t input) {
  return fuzz_profile("cpuprofile", input);
}
