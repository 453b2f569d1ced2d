#include "cli/run/program.h"

#include <unistd.h>

#include "profile/same_code.h"

const ws_option_t ws_program_options[] = {
    {"dir", 0, "HOST[::GUEST]", "Let the guest use a directory; repeatable"},
    {"env", 0, "NAME[=VALUE]", "Set a variable, or pass on your own; repeatable"},
    {"invoke", 0, "FUNCTION", "Call this export with the ARGs, instead of _start"},
    {"preload", 0, "NAME=FILE", "Link another module under NAME; repeatable"},
    {"argv0", 0, "NAME", "The guest's name for itself (default: the file's name)"},
    {"wasm", 'W', "KEY[=VALUE]", "A limit or a proposal, such as timeout=5s; '-W help' lists them"},
    {"optimize", 'O', "KEY[=VALUE]", "Tuning, such as opt-level=0; '-O help' lists the keys"},
    {"codegen", 'C', "KEY[=VALUE]", "The compiler, such as compiler=winch; '-C help' lists them"},
    {"wasi", 'S', "KEY[=VALUE]", "WASI, such as inherit-env; '-S help' lists the keys"},
    {0},
};

static bool takes_keys(const ws_option_t *option) {
  return option->letter != 0;
}

char ws_group_to_list(const ws_arguments_t *arguments) {
  for (const ws_option_t *option = ws_program_options; option->name; option++) {
    if (!takes_keys(option)) continue;
    if (strcmp(ws_argument_text(arguments, option->name, ""), "help") == 0) return option->letter;
  }
  return 0;
}

static void read_settings(const ws_arguments_t *arguments, ws_settings_t *settings) {
  for (const ws_option_t *option = ws_program_options; option->name; option++) {
    if (!takes_keys(option)) continue;
    size_t cursor = 0;
    for (const char *text; (text = ws_argument_next(arguments, option->name, &cursor));) {
      ws_status_t status = ws_settings_parse(settings, option->letter, text);
      if (status) ws_usage_error(arguments, "%s", wasmscope_status_message(status));
    }
  }
}

static void refuse_limits_on_counters(const ws_arguments_t *arguments,
                                      const ws_settings_t *settings) {
  if (ws_setting_given(settings, "fuel")) {
    ws_usage_error(arguments,
                   "--count cannot go with -W fuel: counting would use the guest's fuel");
  }
  if (ws_setting(settings, "pooling-allocator", false)) {
    ws_usage_error(arguments,
                   "--count cannot go with -O pooling-allocator: the counters need a memory that "
                   "is not the pool's");
  }
  // They are read where they are, so they must not move as they grow.
  if (ws_argument_count_kind(arguments, WS_COUNT_NONE) == WS_COUNT_HEAP &&
      (ws_setting(settings, "memory-reservation", UINT64_MAX) <= UINT32_MAX ||
       ws_setting(settings, "static-memory-maximum-size", UINT64_MAX) <= UINT32_MAX)) {
    ws_usage_error(arguments,
                   "--count heap needs a -O memory-reservation of at least 4 GiB for its counters");
  }
  if (ws_setting_given(settings, "max-memories") ||
      !ws_setting(settings, "multi-memory", ws_setting(settings, "all-proposals", true))) {
    ws_usage_error(arguments, "--count keeps its counters in one more memory, which -W forbids");
  }
}

static ws_status_t read_directories(const ws_arguments_t *arguments, ws_loaded_program_t *loaded) {
  size_t cursor = 0;
  for (const char *text; (text = ws_argument_next(arguments, "dir", &cursor));) {
    const char *colons = strstr(text, "::");
    ws_directory_t directory = {text, colons ? colons + 2 : text};
    if (colons) directory.host = ws_arena_copy(&loaded->text, text, (size_t)(colons - text));
    if (!directory.host) return ws_out_of_memory();
    WS_TRY(WS_PUSH(&loaded->program.directories, directory));
  }
  return WS_OK;
}

static ws_status_t add_variable(ws_loaded_program_t *loaded, const char *text) {
  size_t name_size = strcspn(text, "=");
  const char *value = text[name_size] ? text + name_size + 1 : getenv(text);
  if (!value) return WS_OK;
  const char *name = ws_arena_copy(&loaded->text, text, name_size);
  if (!name) return ws_out_of_memory();
  WS_TRY(WS_PUSH(&loaded->program.variable_names, name));
  return WS_PUSH(&loaded->program.variable_values, value);
}

// In the order of `wasmtime run`, which also keeps both of two with one name.
static ws_status_t read_variables(const ws_arguments_t *arguments, ws_loaded_program_t *loaded) {
  if (ws_setting(&loaded->program.settings, "inherit-env", false)) {
    for (char **text = environ; *text; text++) WS_TRY(add_variable(loaded, *text));
  }
  size_t cursor = 0;
  for (const char *text; (text = ws_argument_next(arguments, "env", &cursor));) {
    WS_TRY(add_variable(loaded, text));
  }
  return WS_OK;
}

// Makes modules of the binaries that were loaded last.
static ws_status_t add_modules(ws_loaded_program_t *loaded, ws_bytes_t link_name) {
  ws_program_t *program = &loaded->program;
  while (program->modules.count < loaded->binaries.count) {
    ws_binary_t *binary = loaded->binaries.items[program->modules.count];
    ws_binary_t *unstripped = ws_find_same_code(ws_given_modules(&loaded->inputs), binary);
    ws_program_module_t module = {link_name, binary, unstripped ? unstripped : binary};
    WS_TRY(WS_PUSH(&program->modules, module));
  }
  return WS_OK;
}

static ws_status_t add_preload(ws_loaded_program_t *loaded, ws_bytes_t name, const char *path) {
  WS_TRY(WS_RESIZE(&loaded->binaries, loaded->binaries.count + 1));
  WS_TRY(ws_load_module(path, &loaded->binaries.items[loaded->binaries.count - 1]));
  return add_modules(loaded, name);
}

static ws_status_t check_component_options(const ws_arguments_t *arguments,
                                           const ws_settings_t *settings) {
  static const char *const refused[] = {"preload", "invoke", "instrument-file", "instrument_file"};
  const char *path = arguments->operands[0];
  for (size_t i = 0; i < WS_COUNT_OF(refused); i++) {
    if (!ws_argument_given(arguments, refused[i])) continue;
    return ws_error("%s: this is a component, and --%s works only with core modules", path,
                    refused[i]);
  }
  if (!ws_setting(settings, "unknown-imports-default", false)) return WS_OK;
  return ws_error(
      "%s: this is a component, and -W unknown-imports-default works only with core modules", path);
}

static ws_status_t add_main(const ws_arguments_t *arguments, ws_loaded_program_t *loaded) {
  ws_program_t *program = &loaded->program;
  WS_TRY(
      ws_load_module_or_component(arguments->operands[0], &loaded->binaries, &program->component));
  if (ws_program_is_component(program)) {
    WS_TRY(check_component_options(arguments, &program->settings));
  } else if (ws_setting(&program->settings, "http", false)) {
    return ws_error("%s: this is a core module, and -S http works only with components",
                    arguments->operands[0]);
  }
  return add_modules(loaded, (ws_bytes_t){0});
}

static ws_status_t check_same_build(const ws_program_t *program, ws_binary_t *unstripped) {
  for (size_t i = 0; i < program->modules.count; i++) {
    if (ws_find_same_code((ws_binaries_t){&unstripped, 1}, program->modules.items[i].binary))
      return WS_OK;
  }
  return ws_error("%s: is another build than %s: their code differs", unstripped->path,
                  ws_program_main(program)->binary->path);
}

static ws_status_t load_modules(const ws_arguments_t *arguments, ws_loaded_program_t *loaded) {
  size_t cursor = 0;
  for (const char *text; (text = ws_argument_next(arguments, "preload", &cursor));) {
    const char *equals = strchr(text, '=');
    if (!equals) ws_usage_error(arguments, "--preload takes NAME=FILE, not '%s'", text);
    ws_bytes_t name = {(const uint8_t *)text, (size_t)(equals - text)};
    WS_TRY(add_preload(loaded, name, equals + 1));
  }
  WS_TRY(add_main(arguments, loaded));
  for (size_t i = 0; i < loaded->inputs.open.modules.count; i++) {
    WS_TRY(check_same_build(&loaded->program, loaded->inputs.open.modules.items[i]));
  }
  return WS_OK;
}

ws_status_t ws_program_load(const ws_arguments_t *arguments, ws_loaded_program_t *out_loaded) {
  *out_loaded = (ws_loaded_program_t){0};
  ws_program_t *program = &out_loaded->program;
  read_settings(arguments, &program->settings);
  program->count_kind = ws_argument_count_kind(arguments, WS_COUNT_NONE);
  if (program->count_kind) {
    refuse_limits_on_counters(arguments, &program->settings);
    ws_settings_widen_stack(&program->settings);
  }
  program->invoke = ws_argument_text(arguments, "invoke", NULL);
  WS_TRY(read_directories(arguments, out_loaded));
  WS_TRY(read_variables(arguments, out_loaded));
  WS_TRY(ws_inputs_open(arguments, &out_loaded->inputs));
  WS_TRY(ws_read_heap_options(arguments, &out_loaded->inputs, &program->heap));
  WS_TRY(ws_read_guide(arguments, program->count_kind, &out_loaded->inputs, &program->guide));
  WS_TRY(load_modules(arguments, out_loaded));

  const char *name = ws_argument_text(arguments, "argv0", ws_program_file_name(program));
  WS_TRY(WS_PUSH(&program->arguments, name));
  for (size_t i = 1; i < arguments->operand_count; i++) {
    WS_TRY(WS_PUSH(&program->arguments, arguments->operands[i]));
  }
  return WS_OK;
}

void ws_program_unload(ws_loaded_program_t *loaded) {
  ws_program_t *program = &loaded->program;
  ws_binary_list_release(&loaded->binaries);
  ws_writer_release(&program->component);
  WS_RELEASE(&program->modules);
  WS_RELEASE(&program->arguments);
  WS_RELEASE(&program->variable_names);
  WS_RELEASE(&program->variable_values);
  WS_RELEASE(&program->directories);
  ws_inputs_release(&loaded->inputs);
  ws_arena_release(&loaded->text);
}

ws_status_t ws_program_protect_inputs(const ws_arguments_t *arguments, const char *output) {
  size_t cursor = 0;
  for (const char *text; (text = ws_argument_next(arguments, "preload", &cursor));) {
    const char *equals = strchr(text, '=');
    if (equals) WS_TRY(ws_protect_input(equals + 1, output));
  }
  return ws_protect_inputs(arguments, 1, output);
}
