// IREE's instrument files, as a profile and record by record.
#include "interop/iree/file.h"
#include "support/fuzz.h"

static void list_records(ws_bytes_t input, bool as_json) {
  ws_iree_file_t file;
  FILE *stream = fuzz_open_output();
  ws_status_t status = ws_iree_file_read(input, &file);
  if (!status) status = ws_list_iree_records(&file, as_json, SIZE_MAX, stream);
  fuzz_close_output(as_json ? FUZZ_JSON : FUZZ_TEXT, status);
  ws_iree_file_release(&file);
}

ws_status_t fuzz_target(ws_bytes_t input) {
  if (fuzz_takes(4)) list_records(input, false);
  if (fuzz_takes(4)) list_records(input, true);
  return fuzz_profile("iree", input);
}
