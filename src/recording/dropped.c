// The chunk that lists the functions which the linker dropped from a module.
#include "recording/loader.h"

static ws_status_t read_function(ws_loader_t *loader, ws_reader_t *reader, uint32_t module) {
  const ws_part_t *part = &loader->part;
  uint32_t raw_name = ws_read_id(reader, part->strings.count);
  size_t count = ws_read_count(reader, 1);
  if (count == 0) ws_reader_fail(reader, "a function without lines");
  ws_line_row_t *rows = ws_arena_array(&loader->profile->arena, count, sizeof *rows);
  if (!rows) return ws_out_of_memory();
  for (size_t i = 0; i < count; i++) {
    uint32_t id = ws_read_id(reader, part->positions.count);
    WS_TRY(ws_reader_status(reader));
    const ws_position_t *position = rows[i].position = part->positions.items[id];
    if (!ws_has_line(position) || !position->function || position->inlined_at) {
      ws_reader_fail(reader, "a position that is no line of a named function");
    }
  }
  if (reader->error) return ws_reader_status(reader);
  ws_function_t function = {.kind = WS_FUNCTION_DROPPED,
                            .module = module,
                            .index = WS_NONE,
                            .name = rows[0].position->function,
                            .raw_name = part->strings.items[raw_name].text,
                            .lines = {rows, count}};
  ws_loader_count_name(loader, reader, function.name, function.raw_name);
  return WS_PUSH(&loader->profile->functions, function);
}

// A list is whole, so a module keeps the first that it gets.
ws_status_t ws_load_dropped_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  uint32_t id = ws_read_id(reader, loader->part.modules.count);
  WS_TRY(ws_reader_status(reader));
  id = loader->part.modules.items[id];
  ws_profile_module_t *module = &loader->profile->modules.items[id];
  if (module->has_dropped_functions) return WS_OK;
  for (uint32_t count = ws_read_count(reader, 3); count > 0 && !reader->error; count--) {
    WS_TRY(read_function(loader, reader, id));
    module->has_dropped_functions = true;
  }
  return WS_OK;
}

// Those of one module follow one another, since one chunk added them.
ws_status_t ws_save_dropped(const ws_profile_t *profile, ws_describer_t *describer,
                            ws_writer_t *chunks) {
  ws_dropped_functions_t dropped = {0};
  ws_status_t status = WS_OK;
  for (size_t i = 0; !status && i < profile->functions.count; i++) {
    const ws_function_t *function = &profile->functions.items[i];
    if (function->kind != WS_FUNCTION_DROPPED) continue;
    status = WS_PUSH(&dropped, (ws_dropped_function_t){function->raw_name, function->lines});
    bool goes_on = i + 1 < profile->functions.count && function[1].kind == WS_FUNCTION_DROPPED &&
                   function[1].module == function->module;
    if (status || goes_on) continue;
    ws_subject_t subject = {function->module, .module = profile->modules.items[function->module]};
    status = ws_describe_dropped_list(describer, &subject, &dropped, chunks);
    dropped.count = 0;
  }
  WS_RELEASE(&dropped);
  return status;
}
