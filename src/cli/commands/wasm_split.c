#include <unistd.h>
#include <unistr.h>

#include "base/os/output.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/overwrite.h"
#include "cli/wasm_split_options.h"
#include "interop/wasm_split/instrument.h"
#include "interop/wasm_split/listing.h"

static ws_notices_t notices_of(const ws_arguments_t *arguments) {
  return ws_argument_given(arguments, "quiet") ? (ws_notices_t){0} : ws_printed_notices();
}

static const char *binary_output_of(const ws_arguments_t *arguments) {
  const char *path = ws_argument_text(arguments, "output", "-");
  if (strcmp(path, "-") == 0 && isatty(STDOUT_FILENO)) {
    ws_usage_error(arguments, "the result is binary, so name a file for it with -o");
  }
  return path;
}

static ws_status_t save(const char *path, const ws_writer_t *contents) {
  WS_TRY(ws_writer_status(contents));
  return ws_output_write_file(path, ws_writer_bytes(contents));
}

static ws_split_storage_t read_storage(const ws_arguments_t *arguments) {
  bool in_memory = ws_argument_given(arguments, "in-memory");
  if (!ws_argument_given(arguments, "in-secondary-memory")) {
    return in_memory ? WS_SPLIT_IN_MEMORY : WS_SPLIT_IN_GLOBALS;
  }
  if (in_memory) ws_usage_error(arguments, "--in-memory cannot go with --in-secondary-memory");
  return WS_SPLIT_IN_SECONDARY_MEMORY;
}

// A module's names must be UTF-8.
static const char *read_name(const ws_arguments_t *arguments, const char *option,
                             const char *fallback) {
  const char *name = ws_argument_text(arguments, option, fallback);
  bool is_valid = !u8_check((const uint8_t *)name, strlen(name));
  if (!is_valid) ws_usage_error(arguments, "--%s takes UTF-8 text, not '%s'", option, name);
  return name;
}

static ws_status_t instrument(const ws_arguments_t *arguments) {
  ws_split_options_t options = {
      .storage = read_storage(arguments),
      .profile_export = read_name(arguments, "profile-export", "__write_profile"),
      .import_namespace = read_name(arguments, "import-namespace", "env"),
      .secondary_memory_name = read_name(arguments, "secondary-memory-name", "profile-data"),
      .initial_table =
          (uint32_t)ws_argument_integer(arguments, "initial-table", INT32_MAX, WS_NONE),
      .keeps_names = ws_argument_given(arguments, "debuginfo"),
      .keeps_module_name = ws_argument_given(arguments, "emit-module-names"),
      .notices = notices_of(arguments),
  };
  const char *output_path = binary_output_of(arguments);
  ws_binary_t *binary = NULL;
  WS_TRY(ws_load_module(arguments->operands[0], &binary));
  options.hash = ws_binary_split_hash(binary);
  ws_writer_t output = {0};
  ws_status_t status =
      ws_status_prefix(ws_split_instrument(&binary->module, &options, &output), "%s", binary->path);
  ws_writer_t kept = {0};
  if (!status)
    status = ws_protect_original(arguments->operands[0], binary->module.bytes, output_path, &kept);
  if (!status) status = save(output_path, &output);
  if (!status && kept.size)
    ws_notice(options.notices, "kept the original as %s", ws_writer_text(&kept));
  ws_writer_release(&kept);
  ws_writer_release(&output);
  ws_binary_destroy(binary);
  return status;
}

typedef struct merger_t {
  ws_split_data_t merged;
  WS_VECTOR(uint32_t) sole_inputs;  // For each slot, the only input in which it is set, or WS_NONE.
} merger_t;

static ws_status_t merge_input(merger_t *merger, const ws_split_data_t *data, uint32_t input) {
  if (input == 0) {
    merger->merged = (ws_split_data_t){.path = data->path, .hash = data->hash};
    WS_TRY(WS_RESIZE(&merger->merged.slots, data->slots.count));
    WS_TRY(WS_RESIZE(&merger->sole_inputs, data->slots.count));
  }
  WS_TRY(ws_split_data_check_alike(data, &merger->merged));
  for (size_t i = 0; i < data->slots.count; i++) {
    uint32_t slot = data->slots.items[i];
    uint32_t *merged = &merger->merged.slots.items[i];
    if (slot == 0) continue;
    merger->sole_inputs.items[i] = *merged ? WS_NONE : input;
    if (*merged == 0 || slot < *merged) *merged = slot;
  }
  return WS_OK;
}

static ws_status_t name_needless_inputs(const merger_t *merger, const ws_arguments_t *arguments,
                                        FILE *stream) {
  WS_VECTOR(bool) is_needed = {0};
  WS_TRY(WS_RESIZE(&is_needed, arguments->operand_count));
  for (size_t i = 0; i < merger->merged.slots.count; i++) {
    uint32_t input = merger->sole_inputs.items[i];
    if (merger->merged.slots.items[i] && input != WS_NONE) is_needed.items[input] = true;
  }
  ws_writer_t text = {0};
  for (size_t i = 0; i < is_needed.count; i++) {
    if (is_needed.items[i]) continue;
    ws_write_format(&text, "Profile ");
    ws_write_printable(&text, arguments->operands[i]);
    ws_write_format(&text, " only includes functions included in other profiles.\n");
  }
  fputs(ws_writer_text(&text), stream);
  ws_status_t status = ws_writer_status(&text);
  ws_writer_release(&text);
  WS_RELEASE(&is_needed);
  return status;
}

static ws_status_t merge_profiles(const ws_arguments_t *arguments) {
  const char *output_path = binary_output_of(arguments);
  WS_TRY(ws_protect_program_files(output_path));
  WS_TRY(ws_protect_recording(output_path));
  merger_t merger = {0};
  ws_status_t status = WS_OK;
  for (uint32_t i = 0; !status && i < arguments->operand_count; i++) {
    ws_split_data_t data;
    status = ws_split_data_load(arguments->operands[i], &data);
    if (!status) status = merge_input(&merger, &data, i);
    ws_split_data_release(&data);
  }
  if (!status && ws_argument_given(arguments, "verbose") &&
      !ws_argument_given(arguments, "quiet")) {
    status = name_needless_inputs(&merger, arguments, strcmp(output_path, "-") ? stdout : stderr);
  }
  ws_writer_t output = {0};
  ws_split_data_write(&merger.merged, &output);
  if (!status) status = save(output_path, &output);
  ws_writer_release(&output);
  ws_split_data_release(&merger.merged);
  WS_RELEASE(&merger.sole_inputs);
  return status;
}

static ws_status_t print_listing(const ws_arguments_t *arguments, const ws_split_data_t *data,
                                 ws_binary_t *binary) {
  ws_binary_t *match = NULL;
  WS_TRY(ws_status_prefix(ws_split_data_match(data, (ws_binaries_t){&binary, 1}, &match), "%s",
                          data->path));
  ws_names_t names = {0};
  WS_TRY(WS_RESIZE(&names, binary->module.function_types.count));
  ws_names_add_section(&names, &binary->module, binary->path, notices_of(arguments));
  ws_writer_t text = {0};
  ws_status_t status = ws_split_list(data, &names, ws_argument_given(arguments, "unescape"), &text);
  if (!status) status = save("-", &text);
  ws_writer_release(&text);
  WS_RELEASE(&names);
  return status;
}

static ws_status_t print_profile(const ws_arguments_t *arguments) {
  ws_split_data_t data;
  ws_binary_t *binary = NULL;
  ws_status_t status = ws_split_data_load(ws_argument_text(arguments, "print-profile", ""), &data);
  if (!status) status = ws_load_module(arguments->operands[0], &binary);
  if (!status) status = print_listing(arguments, &data, binary);
  ws_binary_destroy(binary);
  ws_split_data_release(&data);
  return status;
}

static int wasm_split(const ws_arguments_t *arguments) {
  if (ws_argument_given(arguments, "instrument")) return ws_exit_code(instrument(arguments));
  if (ws_argument_given(arguments, "print-profile")) return ws_exit_code(print_profile(arguments));
  return ws_exit_code(merge_profiles(arguments));
}

const ws_command_t ws_wasm_split_command = {
    .name = "wasm-split",
    .summary = "Instrument, merge and print profiles as Binaryen's wasm-split does",
    .operands = "MODULE | PROFILE...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .option_groups = {ws_split_options},
    .example = "wasmscope wasm-split --instrument app.wasm -o app.counting.wasm",
    .parse = ws_split_parse,
    .main = wasm_split,
};
