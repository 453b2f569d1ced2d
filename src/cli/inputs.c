#include "cli/inputs.h"

#include "base/os/file.h"
#include "cli/killed_run.h"
#include "cli/messages.h"
#include "cli/overwrite.h"
#include "host/wasmtime/embedded/text_format.h"
#include "wasm/header.h"

const char *const ws_count_kinds[] = {"order", "calls", "blocks", "stacks", NULL};

const ws_option_t ws_symbol_options[] = {
    {"module", 0, "FILE", "The profiled module, or its unstripped twin; repeatable"},
    {"remap-path", 0, "FROM=TO", "Look for source files under FROM in TO; repeatable"},
    {0},
};

static const char *const clocks[] = {"cpu", "wall", NULL};

const ws_option_t ws_profile_options[] = {
    {"clock", 0, "cpu|wall", "Leave out or include time spent waiting (default: cpu)",
     WS_CHOICES(clocks)},
    WS_FROM_OPTION,
    {0},
};

typedef struct wasm_file_t {
  ws_writer_t bytes;
  ws_writer_t text;  // What they were assembled from, or empty.
} wasm_file_t;

static ws_status_t read_wasm_file(const char *path, wasm_file_t *file) {
  WS_TRY(ws_file_read_if(path, WS_MODULE_SIZE_LIMIT, ws_may_be_wasm, &file->bytes));
#if WS_HAS_ENGINE
  // A binary module starts with a NUL.
  if (file->bytes.size > 0 && file->bytes.data[0] != 0) {
    ws_write_bytes(&file->text, ws_writer_bytes(&file->bytes));
  }
  WS_TRY(ws_status_prefix(ws_writer_status(&file->text), "%s", path));
  WS_TRY(ws_status_prefix(ws_assemble_if_text(&file->bytes), "%s", path));
#endif
  return WS_OK;
}

static void release_wasm_file(wasm_file_t *file) {
  ws_writer_release(&file->bytes);
  ws_writer_release(&file->text);
}

static ws_status_t make_binary(const char *path, wasm_file_t *file, ws_binary_t **out_binary) {
  WS_TRY(ws_binary_create(path, &file->bytes, ws_printed_notices(), out_binary));
  (*out_binary)->text = file->text;
  file->text = (ws_writer_t){0};
  return WS_OK;
}

ws_status_t ws_load_module(const char *path, ws_binary_t **out_binary) {
  wasm_file_t file = {0};
  ws_status_t status = read_wasm_file(path, &file);
  if (!status) status = make_binary(path, &file, out_binary);
  release_wasm_file(&file);
  return status;
}

static ws_status_t add_binaries(const char *path, wasm_file_t *file, ws_binary_list_t *list,
                                ws_writer_t *component) {
  if (!ws_is_component(ws_writer_bytes(&file->bytes))) {
    WS_TRY(WS_RESIZE(list, list->count + 1));
    return make_binary(path, file, &list->items[list->count - 1]);
  }
  *component = file->bytes;
  file->bytes = (ws_writer_t){0};
  return ws_add_core_binaries(path, ws_writer_bytes(component), ws_printed_notices(), list);
}

ws_status_t ws_load_module_or_component(const char *path, ws_binary_list_t *inout_list,
                                        ws_writer_t *inout_component) {
  wasm_file_t file = {0};
  ws_status_t status = read_wasm_file(path, &file);
  if (!status) status = add_binaries(path, &file, inout_list, inout_component);
  release_wasm_file(&file);
  return status;
}

static ws_status_t read_remaps(const ws_arguments_t *arguments, ws_inputs_t *inputs) {
  size_t cursor = 0;
  for (const char *rule; (rule = ws_argument_next(arguments, "remap-path", &cursor));) {
    const char *equals = strchr(rule, '=');
    if (!equals) ws_usage_error(arguments, "--remap-path takes FROM=TO, not '%s'", rule);
    ws_bytes_t from = {(const uint8_t *)rule, (size_t)(equals - rule)};
    WS_TRY(WS_PUSH(&inputs->remaps, (ws_remap_t){from, ws_bytes_of(equals + 1)}));
  }
  inputs->load.remaps = (ws_remaps_t){inputs->remaps.items, inputs->remaps.count};
  return WS_OK;
}

ws_status_t ws_inputs_open(const ws_arguments_t *arguments, ws_inputs_t *out_inputs) {
  *out_inputs = (ws_inputs_t){
      .load = {.include_waiting = ws_argument_choice(arguments, "clock", 0) == 1,
               .notices = ws_printed_notices(),
               .output = ws_argument_text(arguments, "output", NULL)},
  };
  WS_TRY(read_remaps(arguments, out_inputs));
  return ws_inputs_add_modules(arguments, "module", out_inputs);
}

ws_status_t ws_inputs_add_modules(const ws_arguments_t *arguments, const char *option,
                                  ws_inputs_t *inputs) {
  size_t cursor = 0;
  for (const char *path; (path = ws_argument_next(arguments, option, &cursor));) {
    ws_writer_t component = {0};
    ws_status_t status = ws_load_module_or_component(path, &inputs->modules, &component);
    ws_writer_release(&component);
    WS_TRY(status);
  }
  inputs->load.modules = (ws_binaries_t){inputs->modules.items, inputs->modules.count};
  return WS_OK;
}

void ws_inputs_release(ws_inputs_t *inputs) {
  ws_binary_list_release(&inputs->modules);
  WS_RELEASE(&inputs->remaps);
}

const ws_format_t *ws_read_format_option(const ws_arguments_t *arguments) {
  if (!ws_argument_given(arguments, "from")) return NULL;
  return &ws_formats[ws_argument_choice(arguments, "from", 0)];
}

const char *ws_profile_path(const ws_arguments_t *arguments) {
  return arguments->operand_count ? arguments->operands[0] : WS_DEFAULT_RECORDING;
}

ws_status_t ws_protect_input(const char *input, const char *output) {
  if (!ws_is_same_file(strcmp(input, "-") == 0 ? "/dev/stdin" : input, output)) return WS_OK;
  return ws_error("%s: it is an input, and the output would replace it", output);
}

ws_status_t ws_protect_inputs(const ws_arguments_t *arguments, size_t operand_count,
                              const char *output) {
  static const char *const options[] = {"module", "old-module", "new-module"};
  for (size_t i = 0; i < WS_COUNT_OF(options); i++) {
    size_t cursor = 0;
    for (const char *path; (path = ws_argument_next(arguments, options[i], &cursor));) {
      WS_TRY(ws_protect_input(path, output));
    }
  }
  for (size_t i = 0; i < operand_count; i++)
    WS_TRY(ws_protect_input(arguments->operands[i], output));
  return ws_protect_program_files(output);
}

ws_status_t ws_load_profile(const ws_arguments_t *arguments, bool with_timeline,
                            ws_profile_t **out_profile) {
  const char *path = ws_profile_path(arguments);
  const ws_format_t *format = ws_read_format_option(arguments);
  ws_inputs_t inputs;
  ws_status_t status = ws_inputs_open(arguments, &inputs);
  inputs.load.with_timeline = with_timeline;
  if (!status) status = ws_add_modules_of_killed_run(path, &inputs);
  if (!status) status = ws_profile_open(path, format, &inputs.load, out_profile);
  ws_inputs_release(&inputs);
  return status;
}

ws_count_kind_t ws_argument_count_kind(const ws_arguments_t *arguments, ws_count_kind_t fallback) {
  if (!ws_argument_given(arguments, "count")) return fallback;
  return (ws_count_kind_t)(WS_COUNT_ORDER + ws_argument_choice(arguments, "count", 0));
}
