#include "host/wasmtime/embedded/agents/announce.h"

#include <sys/stat.h>
#include <unistd.h>

#include "host/wasmtime/embedded/guest/image.h"

// Code is announced in batches, so that the line tables of a large module are never all in memory.
enum { BATCH_LINES = 1 << 16, BATCH_CODES = 1 << 11 };

const char *const ws_agent_names[] = {"perfmap", "jitdump", "vtune", NULL};

typedef struct module_t {
  ws_announcer_t *announcer;
  const char *name;
  ws_symbols_t *symbols;
  ws_image_t image;
  ws_line_finder_t finder;
  // The batch.
  WS_VECTOR(wasmscope_code_t) codes[WS_AGENT_COUNT];
  size_t line_count;
  ws_arena_t arena;
} module_t;

static ws_status_t turn_off(ws_announcer_t *announcer, ws_agent_t agent, ws_status_t cause) {
  wasmscope_status_destroy(wasmscope_agent_destroy(announcer->agents[agent]));
  announcer->agents[agent] = NULL;
  announcer->kinds &= ~(1U << agent);
  cause = ws_status_prefix(cause, "the %s agent cannot work", ws_agent_names[agent]);
  if (!announcer->kinds) return cause;
  ws_notice(announcer->notices, "%s", wasmscope_status_message(cause));
  wasmscope_status_destroy(cause);
  return WS_OK;
}

// Without lines, as when the listing cannot be written, only the map can go on. Takes `cause`.
static ws_status_t keep_only_map(ws_announcer_t *announcer, ws_status_t cause) {
  ws_status_t status = WS_OK;
  for (ws_agent_t agent = 0; agent < WS_AGENT_COUNT; agent++) {
    if (agent == WS_AGENT_PERF_MAP || !announcer->agents[agent]) continue;
    status = turn_off(announcer, agent, ws_error("%s", wasmscope_status_message(cause)));
  }
  announcer->listings.paths.count = 0;
  wasmscope_status_destroy(cause);
  return status;
}

ws_status_t ws_announcer_open(ws_announcer_t *announcer) {
  for (ws_agent_t agent = 0; agent < WS_AGENT_COUNT; agent++) {
    wasmscope_agent_options_t options = {.size = sizeof options, .kinds = 1U << agent};
    if (!(announcer->kinds & options.kinds)) continue;
    ws_status_t status = wasmscope_agent_create(&options, &announcer->agents[agent]);
    if (status) WS_TRY(turn_off(announcer, agent, status));
  }
  return WS_OK;
}

const char *ws_announcer_path(const ws_announcer_t *announcer, ws_agent_t agent) {
  if (!announcer->agents[agent]) return NULL;
  return wasmscope_agent_path(announcer->agents[agent], (wasmscope_agent_kind_t)(1U << agent));
}

static ws_status_t send_batch(module_t *module) {
  ws_announcer_t *announcer = module->announcer;
  for (ws_agent_t agent = 0; agent < WS_AGENT_COUNT; agent++) {
    if (!announcer->agents[agent]) continue;
    wasmscope_code_module_t batch = {.size = sizeof batch,
                                     .name = module->name,
                                     .codes = module->codes[agent].items,
                                     .code_count = module->codes[agent].count};
    module->codes[agent].count = 0;
    ws_status_t status = wasmscope_agent_announce_module(announcer->agents[agent], &batch, NULL);
    if (status) WS_TRY(turn_off(announcer, agent, status));
  }
  module->line_count = 0;
  ws_arena_release(&module->arena);
  return WS_OK;
}

static ws_status_t name_code(module_t *module, const ws_code_t *code, const char **out_name) {
  ws_name_t function = {0};
  if (code->index != WS_NONE) WS_TRY(ws_symbols_name(module->symbols, code->index, &function));
  if (code->kind == WS_CODE_FUNCTION) {
    *out_name = function.text;
  } else if (function.text) {
    *out_name = ws_arena_format(&module->arena, "array_to_wasm_trampoline[%s]", function.text);
  } else if (code->kind == WS_CODE_BUILTIN) {
    *out_name = ws_arena_format(&module->arena, "wasmtime_builtin_%s", code->name);
  } else {
    *out_name = code->name;
  }
  return *out_name ? WS_OK : ws_out_of_memory();
}

static ws_status_t add_lines(module_t *module, ws_agent_t agent, wasmscope_code_t *inout_code) {
  WS_TRY(ws_line_finder_table(&module->finder, agent == WS_AGENT_VTUNE));
  size_t count = module->finder.table.count;
  inout_code->line_count = count;
  inout_code->lines =
      ws_arena_copy(&module->arena, module->finder.table.items, count * sizeof(wasmscope_line_t));
  module->line_count += count;
  return inout_code->lines ? WS_OK : ws_out_of_memory();
}

static ws_status_t add_code(module_t *module, const ws_code_t *code) {
  ws_announcer_t *announcer = module->announcer;
  wasmscope_code_t bare = {.size = sizeof bare,
                           .address = module->image.text.data + code->start,
                           .code_size = code->size};
  WS_TRY(name_code(module, code, &bare.name));
  bool has_lines = code->kind == WS_CODE_FUNCTION && !announcer->without_lines &&
                   announcer->kinds != WASMSCOPE_AGENT_PERF_MAP;
  ws_status_t status =
      has_lines ? ws_line_finder_read(&module->finder, &module->image, code) : WS_OK;
  if (status) WS_TRY(keep_only_map(announcer, status));
  for (ws_agent_t agent = 0; agent < WS_AGENT_COUNT; agent++) {
    if (!announcer->agents[agent]) continue;
    wasmscope_code_t announced = bare;
    if (has_lines && agent != WS_AGENT_PERF_MAP) WS_TRY(add_lines(module, agent, &announced));
    WS_TRY(WS_PUSH(&module->codes[agent], announced));
  }
  announcer->code_count++;
  return WS_OK;
}

static ws_status_t add_all_code(module_t *module) {
  for (size_t i = 1; i <= module->image.codes.count; i++) {
    WS_TRY(add_code(module, &module->image.codes.items[i - 1]));
    if (i % BATCH_CODES == 0 || module->line_count >= BATCH_LINES) WS_TRY(send_batch(module));
  }
  return send_batch(module);
}

// The file's name, or its path where another module's file has that name too.
static const char *name_module(const ws_program_t *program, size_t index) {
  const ws_binary_t *binary = program->modules.items[index].binary;
  for (size_t i = 0; i < program->modules.count; i++) {
    if (i != index && strcmp(program->modules.items[i].binary->name, binary->name) == 0) {
      return binary->path;
    }
  }
  return binary->name;
}

// `source` is NULL for code that belongs to no module.
static ws_status_t announce(ws_announcer_t *announcer, const char *name,
                            const ws_program_module_t *source, const ws_image_t *image) {
  module_t module = {.announcer = announcer,
                     .name = name,
                     .symbols = source ? source->unstripped->symbols : NULL,
                     .image = *image,
                     .finder = {.listings = &announcer->listings,
                                .dump_path = ws_announcer_path(announcer, WS_AGENT_JITDUMP),
                                .remaps = announcer->remaps,
                                .module = source}};
  ws_status_t status = add_all_code(&module);
  bool is_announced = !status;
  status = ws_line_finder_close(&module.finder, status);
  if (status && is_announced) status = keep_only_map(announcer, status);
  for (ws_agent_t agent = 0; agent < WS_AGENT_COUNT; agent++) WS_RELEASE(&module.codes[agent]);
  ws_arena_release(&module.arena);
  return status;
}

ws_status_t ws_announcer_add_module(ws_announcer_t *announcer, const ws_program_t *program,
                                    size_t index, const struct ws_guest_module_t *compiled) {
  ws_image_t image;
  WS_TRY(ws_module_image(compiled, &program->modules.items[index].binary->module, &image));
  ws_status_t status =
      announce(announcer, name_module(program, index), &program->modules.items[index], &image);
  ws_image_release(&image);
  return status;
}

// Takes each stretch of one module's code as an image of its own.
static ws_status_t announce_stretches(ws_announcer_t *announcer, const ws_program_t *program,
                                      const ws_image_t *image) {
  ws_image_t stretch = *image;
  for (size_t start = 0, end = 0; start < image->codes.count; start = end) {
    uint32_t number = image->codes.items[start].module;
    while (end < image->codes.count && image->codes.items[end].module == number) end++;
    stretch.codes.items = image->codes.items + start;
    stretch.codes.count = end - start;
    const ws_program_module_t *source = number == WS_NONE ? NULL : &program->modules.items[number];
    const char *name = source ? source->binary->name : ws_program_file_name(program);
    WS_TRY(announce(announcer, name, source, &stretch));
  }
  return WS_OK;
}

ws_status_t ws_announcer_add_component(ws_announcer_t *announcer, const ws_program_t *program,
                                       ws_bytes_t elf) {
  ws_image_t image;
  WS_TRY(ws_component_image(elf, program, &image));
  ws_status_t status = announce_stretches(announcer, program, &image);
  ws_image_release(&image);
  return status;
}

static void remove_unused_files(const ws_announcer_t *announcer) {
  const char *map = ws_announcer_path(announcer, WS_AGENT_PERF_MAP);
  struct stat file;
  if (map && stat(map, &file) == 0 && file.st_size == 0) unlink(map);
  const char *dump = ws_announcer_path(announcer, WS_AGENT_JITDUMP);
  if (!dump || unlink(dump) != 0) return;
  char *folder = strndup(dump, (size_t)(strrchr(dump, '/') - dump));
  if (folder) rmdir(folder);
  free(folder);
}

ws_status_t ws_announcer_close(ws_announcer_t *announcer) {
  if (announcer->code_count == 0) remove_unused_files(announcer);
  ws_status_t status = WS_OK;
  for (ws_agent_t agent = 0; agent < WS_AGENT_COUNT; agent++) {
    status = ws_status_first(status, wasmscope_agent_destroy(announcer->agents[agent]));
  }
  WS_RELEASE(&announcer->listings.paths);
  ws_arena_release(&announcer->listings.arena);
  return status;
}
