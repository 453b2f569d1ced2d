#include <errno.h>

#include "host/wasmtime/embedded/guest/cache.h"
#include "host/wasmtime/embedded/guest/component.h"
#include "host/wasmtime/embedded/guest/counting.h"
#include "host/wasmtime/embedded/guest/errors.h"
#include "host/wasmtime/embedded/guest/files.h"
#include "host/wasmtime/embedded/guest/guest.h"
#include "host/wasmtime/embedded/guest/marks.h"
#include "host/wasmtime/embedded/guest/memory_size.h"
#include "host/wasmtime/embedded/guest/values.h"
#include "instrument/counters/query.h"

enum { DEFAULT_MEMORY_LIMIT = 10000 };

static bool has_probes(const ws_program_t *program) {
  const ws_module_t *module = &ws_program_main(program)->binary->module;
  return program->count_kind || ws_module_custom_section(module, WS_INSTRUMENTED_SECTION);
}

static void create_engine(ws_guest_t *guest) {
  wasm_config_t *config = wasm_config_new();
  // The probes come with hints. A setting may still turn them off.
  if (has_probes(guest->program)) wasmtime_config_wasm_branch_hinting_set(config, true);
  ws_settings_configure(&guest->program->settings, config);
  if (guest->program->count_kind && ws_program_is_component(guest->program)) {
    ws_watch_core_instances(guest, config);
  }
  ws_measure_memories(guest, config);
  guest->engine = wasm_engine_new_with_config(config);
}

static int64_t store_limit(const ws_settings_t *settings, const char *key) {
  if (!ws_setting_given(settings, key)) return -1;
  uint64_t limit = ws_setting(settings, key, 0);
  return limit > INT64_MAX ? INT64_MAX : (int64_t)limit;
}

static ws_status_t create_store(ws_guest_t *guest) {
  const ws_settings_t *settings = &guest->program->settings;
  guest->store = wasmtime_store_new(guest->engine, NULL, NULL);
  guest->context = wasmtime_store_context(guest->store);
  // Nothing advances the epoch, so -W epoch-interruption has its cost and never its trap.
  wasmtime_context_set_epoch_deadline(guest->context, 1);
  // Each counted instance has one more memory.
  int64_t memories = guest->program->count_kind ? 2L * DEFAULT_MEMORY_LIMIT
                                                : store_limit(settings, "max-memories");
  bool limits_itself = guest->program->count_kind == WS_COUNT_HEAP;
  wasmtime_store_limiter(
      guest->store, limits_itself ? -1 : store_limit(settings, "max-memory-size"),
      store_limit(settings, "max-table-elements"), store_limit(settings, "max-instances"),
      store_limit(settings, "max-tables"), memories);
  if (!ws_setting_given(settings, "fuel")) return WS_OK;
  return ws_engine_error(
      wasmtime_context_set_fuel(guest->context, ws_setting(settings, "fuel", 0)));
}

static ws_status_t configure_wasi(const ws_program_t *program, wasi_config_t *wasi) {
  const ws_settings_t *settings = &program->settings;
  if (ws_setting(settings, "inherit-stdin", true)) wasi_config_inherit_stdin(wasi);
  if (ws_setting(settings, "inherit-stdout", true)) wasi_config_inherit_stdout(wasi);
  if (ws_setting(settings, "inherit-stderr", true)) wasi_config_inherit_stderr(wasi);
  wasi_config_allow_ip_name_lookup(wasi, ws_setting(settings, "allow-ip-name-lookup", false));
  if (!wasi_config_set_argv(wasi, program->arguments.count, program->arguments.items)) {
    return ws_error("one of the guest's arguments is not UTF-8, which WASI needs");
  }
  if (!wasi_config_set_env(wasi, program->variable_names.count, program->variable_names.items,
                           program->variable_values.items)) {
    return ws_error("one of the guest's environment variables is not UTF-8, which WASI needs");
  }
  if (program->directories.count > 0)
    ws_keep_files_on_guest_thread(wasi, program->directories.items[0].host);
  for (size_t i = 0; i < program->directories.count; i++) {
    ws_directory_t directory = program->directories.items[i];
    errno = EILSEQ;  // Stays only if the name is refused before it is opened.
    if (!wasi_config_preopen_dir(wasi, directory.host, directory.guest, true)) {
      return ws_system_error(errno, "%s: cannot open the directory", directory.host);
    }
  }
  return WS_OK;
}

static ws_status_t link_wasi(ws_guest_t *guest) {
  wasi_config_t *wasi = wasi_config_new();
  ws_status_t status = configure_wasi(guest->program, wasi);
  if (status) {
    wasi_config_delete(wasi);
    return status;
  }
  WS_TRY(ws_engine_error(wasmtime_context_set_wasi(guest->context, wasi)));
  if (ws_program_is_component(guest->program)) return WS_OK;
  guest->linker = wasmtime_linker_new(guest->engine);
  return ws_engine_error(wasmtime_linker_define_wasi(guest->linker));
}

static bool stubs_unknown_imports(const ws_guest_t *guest, size_t module) {
  const ws_program_t *program = guest->program;
  return module + 1 == program->modules.count &&
         (ws_setting(&program->settings, "unknown-imports-trap", false) ||
          ws_setting(&program->settings, "unknown-imports-default", false));
}

static bool is_provided(const ws_guest_t *guest, size_t importer, const ws_import_t *import) {
  for (size_t i = 0; i < importer; i++) {
    const ws_program_module_t *earlier = &guest->program->modules.items[i];
    if (!ws_bytes_equal(earlier->link_name, import->module)) continue;
    const ws_module_t *module = &earlier->binary->module;
    for (size_t j = 0; j < module->exports.count; j++) {
      if (ws_bytes_equal(module->exports.items[j].name, import->name)) return true;
    }
  }
  wasmtime_extern_t item;
  if (!wasmtime_linker_get(guest->linker, guest->context, (const char *)import->module.data,
                           import->module.size, (const char *)import->name.data, import->name.size,
                           &item)) {
    return false;
  }
  wasmtime_extern_delete(&item);
  return true;
}

// Before compiling, which can take a minute.
static ws_status_t check_imports(const ws_guest_t *guest, size_t index) {
  if (stubs_unknown_imports(guest, index)) return WS_OK;
  const ws_module_t *module = &guest->program->modules.items[index].binary->module;
  for (size_t i = 0; i < module->imports.count; i++) {
    const ws_import_t *import = &module->imports.items[i];
    if (is_provided(guest, index, import)) continue;
    return ws_error(
        "nothing provides the import %.*s::%.*s; link a module with --preload NAME=FILE, or pass "
        "-W unknown-imports-trap if it is never called",
        WS_BYTES_ARGUMENTS(import->module), WS_BYTES_ARGUMENTS(import->name));
  }
  return WS_OK;
}

static ws_status_t compile(ws_guest_t *guest, size_t index, ws_notices_t notices) {
  WS_TRY(check_imports(guest, index));
  WS_TRY(WS_RESIZE(&guest->modules, index + 1));
  const ws_module_t *original = &guest->program->modules.items[index].binary->module;
  ws_guest_module_t *module = &guest->modules.items[index];
  ws_bytes_t bytes = original->bytes;
  if (guest->program->count_kind) {
    WS_TRY(ws_count_module(guest, guest->program->modules.items[index].binary, &module->rewritten));
    bytes = ws_writer_bytes(&module->rewritten.bytes);
  }
  ws_writer_t hooked = {0};
  ws_guest_hook_marks(guest, index, bytes, &hooked);
  if (hooked.size) bytes = ws_writer_bytes(&hooked);
  ws_status_t status = ws_compile_module(guest, bytes, notices, &module->compiled);
  ws_writer_release(&hooked);
  WS_TRY(status);
  ws_writer_release(&module->rewritten.bytes);
  if (index > 0 || stubs_unknown_imports(guest, index)) return WS_OK;

  // The first module's imports are all there already, so their types can be checked too.
  wasmtime_instance_pre_t *linked = NULL;
  WS_TRY(
      ws_engine_error(wasmtime_linker_instantiate_pre(guest->linker, module->compiled, &linked)));
  wasmtime_instance_pre_delete(linked);
  return WS_OK;
}

static const ws_export_t *exported_function(const ws_module_t *module, const char *name) {
  const ws_export_t *export = ws_module_export(module, name);
  return export && export->kind == WS_EXTERNAL_FUNCTION ? export : NULL;
}

static ws_status_t parse_entry_arguments(ws_guest_t *guest, const wasm_functype_t *type) {
  const ws_program_t *program = guest->program;
  const wasm_valtype_vec_t *parameters = wasm_functype_params(type);
  if (parameters->size >= program->arguments.count) {
    return ws_error("'%s' takes %zu argument%s, and has %zu", guest->entry, parameters->size,
                    parameters->size == 1 ? "" : "s", program->arguments.count - 1);
  }
  WS_TRY(WS_RESIZE(&guest->entry_arguments, parameters->size));
  for (size_t i = 0; i < parameters->size; i++) {
    ws_status_t status = ws_value_parse(parameters->data[i], program->arguments.items[i + 1],
                                        &guest->entry_arguments.items[i]);
    WS_TRY(ws_status_prefix(status, "argument %zu of '%s'", i + 1, guest->entry));
  }
  return WS_RESIZE(&guest->entry_results, wasm_functype_results(type)->size);
}

static ws_status_t choose_entry(ws_guest_t *guest, ws_notices_t notices) {
  const ws_binary_t *binary = ws_program_main(guest->program)->binary;
  const ws_module_t *module = &binary->module;
  const char *invoke = guest->program->invoke;
  const char *name = invoke ? invoke : exported_function(module, "") ? "" : "_start";
  const ws_export_t *export = exported_function(module, name);
  if (!export && invoke) return ws_error("no function is exported as '%s'", name);
  if (!export) {
    ws_notice(notices, "%s has no _start; name a function to call with --invoke", binary->path);
    return WS_OK;
  }
  guest->entry = name;

  wasm_exporttype_vec_t types;
  wasmtime_module_exports(guest->modules.items[guest->modules.count - 1].compiled, &types);
  ws_status_t status = WS_OK;
  for (size_t i = 0; i < types.size; i++) {
    const wasm_name_t *exported = wasm_exporttype_name(types.data[i]);
    if (!ws_bytes_are((ws_bytes_t){(const uint8_t *)exported->data, exported->size}, name))
      continue;
    status = parse_entry_arguments(
        guest, wasm_externtype_as_functype_const(wasm_exporttype_type(types.data[i])));
    break;
  }
  wasm_exporttype_vec_delete(&types);
  return status;
}

ws_status_t ws_guest_prepare(ws_guest_t *guest, ws_notices_t notices) {
  const ws_program_t *program = guest->program;
  pthread_mutex_init(&guest->instances_lock, NULL);
  create_engine(guest);
  WS_TRY(create_store(guest));
  WS_TRY(link_wasi(guest));
  if (ws_program_is_component(program)) {
    return ws_status_prefix(ws_component_prepare(guest, notices), "%s",
                            ws_program_main(program)->binary->path);
  }
  for (size_t i = 0; i < program->modules.count; i++) {
    WS_TRY(
        ws_status_prefix(compile(guest, i, notices), "%s", program->modules.items[i].binary->path));
  }
  WS_TRY(
      ws_status_prefix(ws_check_allocators(guest), "%s", ws_program_main(program)->binary->path));
  return ws_status_prefix(choose_entry(guest, notices), "%s",
                          ws_program_main(program)->binary->path);
}

void ws_guest_release(ws_guest_t *guest) {
  for (size_t i = 0; i < guest->memories.count; i++)
    wasmtime_extern_delete(&guest->memories.items[i]);
  WS_RELEASE(&guest->memories);
  if (guest->linker) wasmtime_linker_delete(guest->linker);
  if (guest->store) wasmtime_store_delete(guest->store);
  for (size_t i = 0; i < guest->modules.count; i++) {
    ws_guest_module_t *module = &guest->modules.items[i];
    if (module->linked) wasmtime_instance_pre_delete(module->linked);
    if (module->compiled) wasmtime_module_delete(module->compiled);
    ws_rewritten_release(&module->rewritten);
    ws_mark_hook_release(&module->hook);
  }
  ws_component_release(&guest->component);
  if (guest->engine) wasm_engine_delete(guest->engine);
  if (guest->inner_error) wasmtime_error_delete(guest->inner_error);
  ws_arena_release(&guest->frozen_counts);
  for (size_t i = 0; i < guest->instances.count; i++) {
    ws_history_release(&guest->instances.items[i].history);
  }
  WS_RELEASE(&guest->instances);
  WS_RELEASE(&guest->marks.items);
  ws_strings_release(&guest->marks.names);
  WS_RELEASE(&guest->modules);
  WS_RELEASE(&guest->entry_arguments);
  WS_RELEASE(&guest->entry_results);
}
