// TARGET FILE...
// Passes each file through the target, and prints a line for it: "accepted", or why not.
#include "base/os/file.h"
#include "base/text.h"
#include "support/fuzz.h"

bool fuzz_takes(unsigned odds) {
  (void)odds;
  return true;
}

int main(int count, char **arguments) {
  for (int i = 1; i < count; i++) {
    ws_writer_t input = {0}, line = {0};
    fuzz_require_success(ws_file_read(arguments[i], INT32_MAX, &input), "the input can be read");
    ws_status_t status = fuzz_target(ws_writer_bytes(&input));
    ws_write_printable(&line, status ? wasmscope_status_message(status) : "accepted");
    puts(ws_writer_text(&line));
    fflush(stdout);
    wasmscope_status_destroy(status);
    ws_writer_release(&line);
    ws_writer_release(&input);
  }
  return 0;
}
