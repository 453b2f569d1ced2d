// The files that a module leads to: source maps, and also symbol maps and separate DWARF.
#include "support/fuzz.h"

static void keep_first(void *context, const char *message) {
  ws_status_t *status = context;
  if (!*status) *status = ws_error("%s", message);
}

ws_status_t fuzz_target(ws_bytes_t bytes) {
  fuzz_input_t input = fuzz_split(bytes);
  bool is_symbol_map = ws_bytes_start_with(input.file, ws_bytes_of("0:"));
  fuzz_serve(is_symbol_map ? ".symbols" : "linked", input.file);
  ws_status_t notice = WS_OK;
  ws_binary_t *binary;
  WS_TRY(fuzz_binary(input.module, (ws_notices_t){keep_first, &notice}, &binary));
  fuzz_read_symbols(binary);
  ws_binary_destroy(binary);
  return notice;
}
