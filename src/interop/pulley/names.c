#include "interop/pulley/data.h"

// The N of "wasm[0]::function[N]", which is all that Wasmtime calls a function without a name.
static uint32_t index_in(const char *name) {
  return ws_number_between(name, "wasm[0]::function[", "]");
}

// The file holds no wasm, so all that can be checked is that the numbers are those of the module.
static ws_status_t find_module(const ws_key_set_t *indices, size_t unnamed, ws_binaries_t modules,
                               const ws_binary_t **out_module) {
  if (modules.count > 1) return ws_error("a Pulley profile takes names from only one --module");
  const ws_module_t *module = &modules.items[0]->module;
  bool fits = unnamed == module->bodies.count;
  for (uint32_t i = 0; fits && i < unnamed; i++) {
    uint32_t index = module->imported_function_count + i;
    fits = ws_key_set_find(indices, &index, sizeof index) != WS_NONE;
  }
  if (!fits) {
    return ws_error(
        "%s is another build: the profile's %zu unnamed functions are not the %zu that "
        "it defines",
        modules.items[0]->path, unnamed, module->bodies.count);
  }
  *out_module = modules.items[0];
  return WS_OK;
}

static ws_status_t take_names(ws_pulley_data_t *data, ws_binaries_t modules, ws_key_set_t *indices,
                              const ws_binary_t **out_module) {
  size_t unnamed = 0;
  for (size_t i = 0; i < data->functions.count; i++) {
    uint32_t id, index = index_in(data->functions.items[i].name);
    if (index == WS_NONE) continue;
    WS_TRY(ws_key_set_add(indices, &index, sizeof index, &id));
    unnamed++;
  }
  if (unnamed == 0) return WS_OK;
  WS_TRY(find_module(indices, unnamed, modules, out_module));
  for (size_t i = 0; i < data->functions.count; i++) {
    ws_pulley_function_t *function = &data->functions.items[i];
    uint32_t index = index_in(function->name);
    if (index == WS_NONE) continue;
    ws_name_t name;
    WS_TRY(ws_symbols_name(modules.items[0]->symbols, index, &name));
    if (name.made_up) continue;
    WS_TRY(ws_strings_intern(&data->strings, ws_bytes_of(name.text), &function->name));
  }
  return WS_OK;
}

ws_status_t ws_pulley_take_names(ws_pulley_data_t *data, ws_binaries_t modules,
                                 const ws_binary_t **out_module) {
  *out_module = NULL;
  if (modules.count == 0) return WS_OK;
  ws_key_set_t indices = {0};
  ws_status_t status = take_names(data, modules, &indices, out_module);
  ws_key_set_release(&indices);
  return status;
}

typedef struct namesakes_t {
  ws_key_set_t names;
  WS_VECTOR(uint32_t) last_numbers;  // By name.
  ws_key_set_t versions;             // A name and the hash of a body.
  WS_VECTOR(const char *) chosen;    // By version.
} namesakes_t;

// Makes the name one that no earlier call has given.
static ws_status_t make_unique(ws_pulley_data_t *data, namesakes_t *seen, const char **inout_name) {
  const char *plain = *inout_name;
  for (uint32_t id, plain_id = WS_NONE;;) {
    WS_TRY(ws_key_set_add(&seen->names, (const void *)inout_name, sizeof *inout_name, &id));
    if (id == seen->last_numbers.count) return WS_PUSH(&seen->last_numbers, 1);
    if (plain_id == WS_NONE) plain_id = id;
    const char *numbered =
        ws_arena_format(&data->arena, "%s #%u", plain, ++seen->last_numbers.items[plain_id]);
    if (!numbered) return ws_out_of_memory();
    WS_TRY(ws_strings_intern(&data->strings, ws_bytes_of(numbered), inout_name));
  }
}

static ws_status_t number_namesakes(ws_pulley_data_t *data, namesakes_t *seen) {
  for (size_t i = 0; i < data->functions.count; i++) {
    ws_pulley_function_t *function = &data->functions.items[i];
    const uint64_t key[] = {(uintptr_t)function->name,
                            ws_hash(function->code.data, function->code.size)};
    uint32_t version;
    WS_TRY(ws_key_set_add(&seen->versions, key, sizeof key, &version));
    if (version == seen->chosen.count) {
      WS_TRY(make_unique(data, seen, &function->name));
      WS_TRY(WS_PUSH(&seen->chosen, function->name));
    }
    function->name = seen->chosen.items[version];
  }
  return WS_OK;
}

ws_status_t ws_pulley_number_namesakes(ws_pulley_data_t *data) {
  namesakes_t seen = {0};
  ws_status_t status = number_namesakes(data, &seen);
  ws_key_set_release(&seen.names);
  WS_RELEASE(&seen.last_numbers);
  ws_key_set_release(&seen.versions);
  WS_RELEASE(&seen.chosen);
  return status;
}
