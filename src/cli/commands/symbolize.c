#include "interop/traces/symbolize.h"
#include "symbols/debug_only.h"

#include <errno.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/output.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/overwrite.h"

static const ws_option_t options[] = {
    {"module", 0, "[LABEL=]FILE",
     "A module that the text is about, and what it calls it; repeatable"},
    {"output", 'o', "FILE", "Write to FILE, which may be the input, instead of standard output"},
    {0},
};

typedef WS_VECTOR(ws_bytes_t) labels_t;

static ws_status_t load_module(const char *text, const char *output, ws_binary_list_t *binaries,
                               labels_t *labels) {
  const char *equals = access(text, F_OK) == 0 ? NULL : strchr(text, '=');
  const char *path = equals ? equals + 1 : text;
  if (output) WS_TRY(ws_protect_input(path, output));
  ws_bytes_t label = {(const uint8_t *)text, equals ? (size_t)(equals - text) : 0};
  WS_TRY(WS_PUSH(labels, label));
  WS_TRY(WS_RESIZE(binaries, labels->count));
  return ws_load_module(path, &binaries->items[labels->count - 1]);
}

static ws_status_t add_modules(ws_symbolizer_t *symbolizer, const ws_arguments_t *arguments,
                               const char *output) {
  ws_binary_list_t binaries = {0};
  labels_t labels = {0};
  ws_status_t status = WS_OK;
  size_t cursor = 0;
  for (const char *text; !status && (text = ws_argument_next(arguments, "module", &cursor));) {
    status = load_module(text, output, &binaries, &labels);
  }
  if (!status) ws_pair_debug_only((ws_binaries_t){binaries.items, binaries.count});
  for (size_t i = 0; !status && i < binaries.count; i++) {
    status = ws_symbolizer_add(symbolizer, binaries.items[i], labels.items[i]);
    binaries.items[i] = NULL;
  }
  ws_binary_list_release(&binaries);
  WS_RELEASE(&labels);
  return status;
}

static void drain(ws_writer_t *text, FILE *output) {
  if (text->size) fwrite(text->data, 1, text->size, output);
  text->size = 0;
}

// Leaves the line empty at the end of the input. getline would have no limit.
static ws_status_t read_line(const char *path, FILE *input, ws_writer_t *line) {
  enum { LINE_LIMIT = 64 << 20 };
  line->size = 0;
  for (int byte = 0; byte != '\n' && !line->failed && (byte = getc_unlocked(input)) != EOF;) {
    if (line->size == LINE_LIMIT) {
      return ws_error("%s: a line is longer than the limit of %d bytes", path, LINE_LIMIT);
    }
    ws_write_byte(line, (uint8_t)byte);
  }
  if (ferror(input)) return ws_system_error(errno, "%s", path);
  return ws_status_prefix(ws_writer_status(line), "%s", path);
}

static ws_status_t filter(ws_symbolizer_t *symbolizer, const char *path, FILE *input,
                          FILE *output) {
  ws_writer_t line = {0};
  ws_writer_t result = {0};
  ws_status_t status = WS_OK;
  while (!status && !ferror(output) && !(status = read_line(path, input, &line)) && line.size) {
    status = ws_symbolize_line(symbolizer, ws_writer_bytes(&line), &result);
    if (!status) drain(&result, output);
  }
  if (!status) status = ws_symbolizer_flush(symbolizer, &result);
  if (!status) drain(&result, output);
  ws_writer_release(&line);
  ws_writer_release(&result);
  return status;
}

static ws_status_t filter_file(ws_symbolizer_t *symbolizer, const char *path, const char *target) {
  int descriptor = -1;
  WS_TRY(ws_file_open(path, &descriptor));
  FILE *input = fdopen(descriptor, "r");
  if (!input) {
    close(descriptor);
    return ws_out_of_memory();
  }
  ws_output_t output;
  ws_status_t status = ws_output_open(target, &output);
  if (!status) status = ws_output_close(&output, filter(symbolizer, path, input, output.stream));
  fclose(input);
  if (!status) ws_symbolizer_conclude(symbolizer);
  return status;
}

static int symbolize(const ws_arguments_t *arguments) {
  if (!ws_argument_given(arguments, "module"))
    ws_usage_error(arguments, "symbolize needs --module");
  const char *input = arguments->operand_count ? arguments->operands[0] : "-";
  const char *output = ws_argument_text(arguments, "output", NULL);
  ws_symbolizer_t symbolizer = {.notices = ws_printed_notices()};
  ws_status_t status = add_modules(&symbolizer, arguments, output);
  if (!status && output) status = ws_protect_program_files(output);
  if (!status && output) status = ws_protect_recording(output);
  if (!status) status = filter_file(&symbolizer, input, output);
  ws_symbolizer_release(&symbolizer);
  return ws_exit_code(status);
}

const ws_command_t ws_symbolize_command = {
    .name = "symbolize",
    .summary = "Put real names and lines into perf maps, folded stacks and stack traces",
    .operands = "[FILE]",
    .max_operands = 1,
    .option_groups = {options},
    .example = "perf script | wasmscope symbolize --module app.wasm",
    .main = symbolize,
};
