// Compressed files, and the words for a file that is refused.
#include "base/os/gzip.h"

#include "base/file_kind.h"
#include "support/fuzz.h"

enum { LIMIT = 1024 * 1024 };

ws_status_t fuzz_target(ws_bytes_t input) {
  fuzz_require(ws_describe_file(input)[0], "every file has a description");
  ws_writer_t file = {0};
  ws_write_bytes(&file, input);
  ws_status_t status = ws_expand_if_gzip("file.gz", LIMIT, NULL, &file);
  fuzz_require(status || file.size <= LIMIT, "the limit holds");
  ws_writer_release(&file);
  return status;
}
