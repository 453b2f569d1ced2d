// A .dwp package or a .dwo file, with the module that has its skeletons.
#include "support/fuzz.h"

static void keep_first(void *context, const char *message) {
  ws_status_t *status = context;
  if (!*status) *status = ws_error("%s", message);
}

ws_status_t fuzz_target(ws_bytes_t bytes) {
  fuzz_input_t input = fuzz_split(bytes);
  bool is_package = input.file.size && memmem(input.file.data, input.file.size, "cu_index", 8);
  fuzz_serve(is_package ? ".dwp" : ".dwo", input.file);
  ws_status_t notice = WS_OK;
  ws_binary_t *binary;
  WS_TRY(fuzz_binary(input.module, (ws_notices_t){keep_first, &notice}, &binary));
  fuzz_read_symbols(binary);
  ws_dropped_functions_t dropped = {0};
  fuzz_require_success(ws_symbols_dropped(binary->symbols, &dropped), "damage is no error");
  WS_RELEASE(&dropped);
  ws_binary_destroy(binary);
  return notice;
}
