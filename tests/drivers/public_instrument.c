// public_instrument [KIND [STORAGE | 0|later LATER_FIELD [DUMP_PATH]]] < MODULE > COUNTING_MODULE
// A program as a user of the library would write it: it includes the public header alone.
#include <stdio.h>
#include <stdlib.h>
#include <wasmscope/instrument.h>

enum { INPUT_LIMIT = 1 << 20 };

static void print_notice(void *stream, const char *message) {
  fprintf(stream, "notice: %s\n", message);
}

int main(int argc, char **argv) {
  // As a later header might define the options.
  struct {
    wasmscope_instrument_options_t known;
    long later_field;
  } options = {{.size = sizeof options.known, .notice = print_notice, .notice_context = stderr}, 0};
  if (argc > 1) options.known.kind = (wasmscope_count_kind_t)strtol(argv[1], NULL, 10);
  if (argc == 3) options.known.storage = (wasmscope_storage_t)strtol(argv[2], NULL, 10);
  if (argc > 3) {
    options.known.size = argv[2][0] == '0' ? 0 : sizeof options;
    options.later_field = strtol(argv[3], NULL, 10);
  }
  if (argc > 4) options.known.dump_at_exit = argv[4];

  static uint8_t input[INPUT_LIMIT];
  size_t input_size = fread(input, 1, sizeof input, stdin);
  uint8_t *output;
  size_t output_size;
  wasmscope_status_t status = wasmscope_instrument(
      input, input_size, argc > 1 ? &options.known : NULL, &output, &output_size);
  if (status) {
    fprintf(stderr, "error: %s\n", wasmscope_status_message(status));
    wasmscope_status_destroy(status);
    return output ? 2 : 1;
  }
  size_t written = fwrite(output, 1, output_size, stdout);
  free(output);
  return written == output_size ? 0 : 2;
}
