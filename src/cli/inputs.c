#include "cli/inputs.h"

#include "base/file_kind.h"
#include "base/os/file.h"
#include "base/os/gzip.h"
#include "cli/filters.h"
#include "cli/messages.h"
#include "cli/overwrite.h"
#include "host/wasmtime/embedded/text_format.h"
#include "instrument/passes/heap/heap.h"
#include "symbols/debug_only.h"
#include "wasm/header.h"

const char *const ws_count_kinds[] = {"order", "calls",    "blocks", "stacks",
                                      "heap",  "coverage", NULL};

const ws_option_t ws_symbol_options[] = {
    {"module", 0, "FILE", "The profiled module, or its unstripped build; repeatable"},
    {"remap-path", 0, "FROM=TO", "Look for source files under FROM in TO; repeatable"},
    {0},
};

static const char *const clocks[] = {"cpu", "wall", NULL};

const ws_option_t ws_profile_options[] = {
    {"metric", 0, "NAME",
     "What to show, such as cpu, wall, instructions or calls (default: the first)"},
    {"clock", 0, "cpu|wall", "Leave out or include time spent waiting (default: cpu)",
     WS_CHOICES(clocks)},
    WS_FROM_OPTION,
    {0},
};

typedef struct wasm_file_t {
  ws_writer_t bytes;
  ws_writer_t text;  // What they were assembled from, or empty.
} wasm_file_t;

ws_status_t ws_read_module_file(const char *path, ws_writer_t *inout_contents) {
  WS_TRY(ws_file_read_expanded(path, WS_MODULE_SIZE_LIMIT, ws_may_be_wasm, inout_contents));
  const char *kind = ws_describe_file_by_name(path);
  if (!kind || ws_may_be_wasm(ws_writer_bytes(inout_contents))) return WS_OK;
  return ws_error("%s: not a WebAssembly module: it is %s", path, kind);
}

static ws_status_t read_wasm_file(const char *path, wasm_file_t *file) {
  WS_TRY(ws_read_module_file(path, &file->bytes));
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

static ws_status_t load_core_modules(const char *path, ws_binary_list_t *inout_list) {
  ws_writer_t component = {0};
  ws_status_t status = ws_load_module_or_component(path, inout_list, &component);
  ws_writer_release(&component);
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
  inputs->open.remaps = (ws_remaps_t){inputs->remaps.items, inputs->remaps.count};
  return WS_OK;
}

static ws_status_t add_modules(const ws_arguments_t *arguments, const char *option,
                               ws_inputs_t *inputs) {
  size_t cursor = 0;
  for (const char *path; (path = ws_argument_next(arguments, option, &cursor));) {
    WS_TRY(load_core_modules(path, &inputs->open.modules));
  }
  ws_pair_debug_only((ws_binaries_t){inputs->open.modules.items, inputs->open.modules.count});
  return WS_OK;
}

ws_status_t ws_inputs_open(const ws_arguments_t *arguments, ws_inputs_t *out_inputs) {
  *out_inputs = (ws_inputs_t){.open = {.open_module = load_core_modules,
                                       .notices = ws_printed_notices(),
                                       .output = ws_argument_text(arguments, "output", NULL)}};
  if (ws_argument_given(arguments, "from")) {
    out_inputs->open.format = &ws_formats[ws_argument_choice(arguments, "from", 0)];
  }
  WS_TRY(read_remaps(arguments, out_inputs));
  return add_modules(arguments, "module", out_inputs);
}

void ws_inputs_release(ws_inputs_t *inputs) {
  ws_binary_list_release(&inputs->open.modules);
  ws_sized_file_release(&inputs->open.sized);
  WS_RELEASE(&inputs->remaps);
  WS_RELEASE(&inputs->allocators);
  ws_recording_release(&inputs->guide.recording);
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

static ws_status_t choose_clock(ws_profile_t *profile, bool is_wall) {
  const ws_metric_t *wall = ws_profile_find_metric(profile, WS_WALL_METRIC);
  if (!wall && !ws_profile_find_metric(profile, WS_CPU_METRIC)) {
    return ws_error("--clock needs samples, and this profile has counts, not time");
  }
  if (!is_wall) return WS_OK;
  if (!wall) {
    return ws_error(
        "--clock wall needs samples of threads that wait, and this profile has only CPU time");
  }
  ws_profile_choose_metric(profile, wall);
  return WS_OK;
}

typedef struct request_t {
  const char *path;   // Of the profile, or NULL.
  const char *sized;  // The path of a file to measure, or NULL.
  const char *module_option;
  bool with_timeline;
  bool takes_module;
} request_t;

static ws_status_t add_sized_file(const char *path, ws_open_options_t *options) {
  size_t known = options->modules.count;
  WS_TRY(ws_load_module_or_component(path, &options->modules, &options->sized.component));
  return ws_size_last_modules(options, options->modules.count - known);
}

static ws_status_t load(const ws_arguments_t *arguments, request_t request,
                        ws_profile_t **out_profile) {
  const char *path = request.path ? request.path : request.sized;
  const char *metric = ws_argument_text(arguments, "metric", NULL);
  bool has_clock = ws_argument_given(arguments, "clock");
  bool is_wall = ws_argument_choice(arguments, "clock", 0) == 1;
  if (has_clock && metric) {
    ws_usage_error(arguments, "--clock cannot go with --metric");
  }
  ws_inputs_t inputs;
  ws_status_t status = ws_inputs_open(arguments, &inputs);
  inputs.open.with_timeline = request.with_timeline;
  inputs.open.takes_module = request.takes_module;
  inputs.open.metric = metric;
  inputs.open.without_split_hash =
      strcmp(ws_argument_text(arguments, "format", ""), "wasm-split") != 0;
  ws_between_t between;
  ws_prepare_filters(arguments, &between, &inputs.open);
  if (!status && request.module_option)
    status = add_modules(arguments, request.module_option, &inputs);
  if (!status && request.sized) status = add_sized_file(request.sized, &inputs.open);
  if (!status) status = ws_profile_open(request.path, &inputs.open, out_profile);
  ws_inputs_release(&inputs);
  if (!status && has_clock) status = choose_clock(*out_profile, is_wall);
  if (!status) {
    status = ws_status_prefix(ws_apply_filters(arguments, &between, *out_profile), "%s", path);
  }
  ws_between_release(&between);
  return status;
}

ws_status_t ws_load_profile(const ws_arguments_t *arguments, const char *path,
                            const char *module_option, bool with_timeline,
                            ws_profile_t **out_profile) {
  return load(arguments, (request_t){path, NULL, module_option, with_timeline}, out_profile);
}

ws_status_t ws_load_profile_or_module(const ws_arguments_t *arguments, const char *path,
                                      const char *module_option, ws_profile_t **out_profile) {
  return load(arguments, (request_t){path, NULL, module_option, .takes_module = true}, out_profile);
}

ws_status_t ws_load_sizes(const ws_arguments_t *arguments, bool with_timeline,
                          ws_profile_t **out_profile) {
  const char *path = arguments->operand_count > 1 ? arguments->operands[1] : NULL;
  return load(arguments, (request_t){path, arguments->operands[0], NULL, with_timeline},
              out_profile);
}

ws_count_kind_t ws_argument_count_kind(const ws_arguments_t *arguments, ws_count_kind_t fallback) {
  if (!ws_argument_given(arguments, "count")) return fallback;
  return (ws_count_kind_t)(WS_COUNT_ORDER + ws_argument_choice(arguments, "count", 0));
}

ws_status_t ws_read_heap_options(const ws_arguments_t *arguments, ws_inputs_t *inputs,
                                 ws_heap_options_t *out_options) {
  size_t cursor = 0;
  for (const char *text; (text = ws_argument_next(arguments, "allocator", &cursor));) {
    if (ws_argument_count_kind(arguments, WS_COUNT_NONE) != WS_COUNT_HEAP) {
      ws_usage_error(arguments, "--allocator needs --count heap");
    }
    const char *fault = ws_allocator_fault(text);
    if (fault) ws_usage_error(arguments, "--allocator '%s': %s", text, fault);
    WS_TRY(WS_PUSH(&inputs->allocators, text));
  }
  *out_options = (ws_heap_options_t){inputs->allocators.items, inputs->allocators.count,
                                     .builds = ws_given_modules(inputs)};
  return WS_OK;
}

ws_status_t ws_read_guide(const ws_arguments_t *arguments, ws_count_kind_t kind,
                          ws_inputs_t *inputs, ws_guide_t **out_guide) {
  const char *path = ws_argument_text(arguments, "guide", NULL);
  *out_guide = path ? &inputs->guide : NULL;
  if (!path) return WS_OK;
  if (kind != WS_COUNT_BLOCKS && kind != WS_COUNT_STACKS) {
    ws_usage_error(arguments, "--guide needs --count blocks or stacks");
  }
  // A recording may add the modules that it names, which the user did not give.
  size_t given_count = inputs->open.modules.count;
  ws_status_t status = ws_guide_open(path, &inputs->open, &inputs->guide);
  ws_binary_list_t *modules = &inputs->open.modules;
  while (modules->count > given_count) ws_binary_destroy(modules->items[--modules->count]);
  return status;
}

void ws_warn_of_unused_guide(const ws_guide_t *guide) {
  if (!guide || guide->is_used) return;
  ws_say("%s was not used as a guide: it has the block counts of another build",
         ws_recording_path(&guide->recording));
}
