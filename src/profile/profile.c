#include "profile/profile.h"

#include <jansson.h>
#include <stdio.h>

// A function is searched for an equal body, so their number is bounded.
enum { BODY_LIMIT = 1024 };
enum { THREAD_MASK = (1 << 30) - 1 };

// Stacks are interned millions of times, so small keys get a mix that the compiler can inline.
static uint32_t hash_pair(uint32_t first, uint32_t second) {
  uint64_t mixed = ((uint64_t)first << 32 | second) * UINT64_C(0x9e3779b97f4a7c15);
  mixed = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
  return (uint32_t)(mixed >> 32);
}

ws_status_t ws_profile_keep_text(ws_profile_t *profile, const char **inout_text) {
  if (!*inout_text) return WS_OK;
  return ws_strings_intern(&profile->positions.strings, ws_bytes_of(*inout_text), inout_text);
}

ws_status_t ws_profile_create(ws_profile_t **out_profile) {
  *out_profile = calloc(1, sizeof **out_profile);
  if (!*out_profile) return ws_out_of_memory();
  uint32_t any_thread;
  ws_status_t status = ws_profile_add_thread(*out_profile, (ws_thread_t){0}, &any_thread);
  if (status) {
    ws_profile_destroy(*out_profile);
    *out_profile = NULL;
  }
  return status;
}

void ws_profile_destroy(ws_profile_t *profile) {
  if (!profile) return;
  for (size_t i = 0; i < profile->metrics.count; i++) ws_metric_release(&profile->metrics.items[i]);
  WS_RELEASE(&profile->metrics);
  WS_RELEASE(&profile->runs);
  WS_RELEASE(&profile->modules);
  WS_RELEASE(&profile->names);
  WS_RELEASE(&profile->functions);
  WS_RELEASE(&profile->bodies);
  WS_RELEASE(&profile->frames);
  WS_RELEASE(&profile->threads);
  WS_RELEASE(&profile->nodes);
  WS_RELEASE(&profile->timeline);
  WS_RELEASE(&profile->marks);
  WS_RELEASE(&profile->series);
  WS_RELEASE(&profile->notes);
  WS_RELEASE(&profile->warnings);
  json_decref(profile->details);
  ws_positions_release(&profile->positions);
  ws_arena_release(&profile->arena);
  ws_sources_t *sources = &profile->sources;
  if (sources->disk.context) sources->disk.destroy(sources->disk.context);
  WS_RELEASE(&sources->lines);
  ws_key_set_release(&sources->line_keys);
  ws_key_set_release(&sources->file_keys);
  WS_RELEASE(&sources->files);
  ws_key_set_release(&profile->module_keys);
  ws_key_set_release(&profile->name_keys);
  ws_key_set_release(&profile->thread_keys);
  ws_key_set_release(&profile->note_keys);
  ws_key_set_release(&profile->own_files);
  ws_index_release(&profile->function_index);
  ws_index_release(&profile->frame_index);
  ws_index_release(&profile->node_index);
  free(profile);
}

uint32_t ws_profile_find_module(const ws_profile_t *profile, uint64_t hash) {
  return ws_key_set_find(&profile->module_keys, &hash, sizeof hash);
}

ws_status_t ws_profile_add_module(ws_profile_t *profile, ws_profile_module_t module,
                                  uint32_t *out_id) {
  WS_TRY(ws_key_set_add(&profile->module_keys, &module.hash, sizeof module.hash, out_id));
  if (*out_id < profile->modules.count) return WS_OK;
  WS_TRY(ws_profile_keep_text(profile, &module.name));
  WS_TRY(ws_profile_keep_text(profile, &module.path));
  return WS_PUSH(&profile->modules, module);
}

const ws_function_name_t *ws_profile_find_name(const ws_profile_t *profile, uint32_t module,
                                               uint32_t index) {
  const uint32_t key[] = {module, index};
  uint32_t id = ws_key_set_find(&profile->name_keys, key, sizeof key);
  return id == WS_NONE ? NULL : &profile->names.items[id];
}

ws_status_t ws_profile_offer_name(ws_profile_t *profile, ws_function_name_t name) {
  const uint32_t key[] = {name.module, name.index};
  uint32_t id;
  WS_TRY(ws_key_set_add(&profile->name_keys, key, sizeof key, &id));
  if (id < profile->names.count && name.rank <= profile->names.items[id].rank) return WS_OK;
  WS_TRY(ws_profile_keep_text(profile, &name.text));
  WS_TRY(ws_profile_keep_text(profile, &name.raw));
  WS_TRY(WS_RESIZE(&profile->names, profile->name_keys.count));
  profile->names.items[id] = name;
  return WS_OK;
}

const ws_position_t *ws_first_position(const ws_function_t *function) {
  for (size_t i = 0; i < function->lines.count; i++) {
    const ws_position_t *position = ws_outermost_position(function->lines.rows[i].position);
    if (ws_has_line(position)) return position;
  }
  return NULL;
}

// 0 without lines, 1 with lines alone, as source maps give them, and 2 with functions too.
static int rank_lines(ws_line_table_t table) {
  int rank = 0;
  for (size_t i = 0; i < table.count && rank < 2; i++) {
    if (table.rows[i].position) rank = table.rows[i].position->function ? 2 : 1;
  }
  return rank;
}

static ws_status_t keep_lines(ws_profile_t *profile, ws_line_table_t lines, ws_line_table_t *out) {
  *out = (ws_line_table_t){
      ws_arena_copy(&profile->arena, lines.rows, lines.count * sizeof *lines.rows), lines.count};
  return out->rows ? WS_OK : ws_out_of_memory();
}

ws_status_t ws_profile_offer_code(ws_profile_t *profile, uint32_t id,
                                  const ws_function_t *described) {
  ws_function_t *function = &profile->functions.items[id];
  if (function->isa == WS_ISA_NONE) {
    ws_bytes_t code = described->code;
    function->isa = WS_ISA_WASM;
    function->code = (ws_bytes_t){ws_arena_copy(&profile->arena, code.data, code.size), code.size};
    function->code_offset = described->code_offset;
    if (!function->code.data) return ws_out_of_memory();
  } else if (function->code_offset != described->code_offset ||
             !ws_bytes_equal(function->code, described->code)) {
    return ws_error("it contradicts an earlier chunk about the same function");
  }
  if (rank_lines(described->lines) <= rank_lines(function->lines)) return WS_OK;
  profile->modules.items[function->module].has_lines = true;
  return keep_lines(profile, described->lines, &function->lines);
}

ws_status_t ws_profile_add_dropped(ws_profile_t *profile, uint32_t module,
                                   ws_dropped_function_t dropped) {
  ws_function_t function = {.kind = WS_FUNCTION_DROPPED,
                            .module = module,
                            .index = WS_NONE,
                            .name = dropped.lines.rows[0].position->function,
                            .raw_name = dropped.raw_name,
                            .lacks_lines = dropped.lacks_lines,
                            .first_body = WS_NONE};
  profile->modules.items[module].has_dropped_functions = true;
  WS_TRY(ws_profile_keep_text(profile, &function.raw_name));
  WS_TRY(keep_lines(profile, dropped.lines, &function.lines));
  return WS_PUSH(&profile->functions, function);
}

static uint32_t hash_function(const ws_function_t *function) {
  if (function->kind == WS_FUNCTION_GUEST) return hash_pair(function->module, function->index);
  return hash_pair(function->module, (uint32_t)ws_hash(&function->name, sizeof function->name));
}

static uint32_t find_equal(const ws_profile_t *profile, const ws_function_t *function) {
  ws_probe_t probe = ws_index_probe(&profile->function_index, hash_function(function));
  for (uint32_t id; (id = ws_probe_next(&probe)) != WS_NONE;) {
    const ws_function_t *known = &profile->functions.items[id];
    if (known->kind == function->kind && known->module == function->module &&
        known->index == function->index && known->origin == function->origin &&
        (known->kind == WS_FUNCTION_GUEST || known->name == function->name)) {
      return id;
    }
  }
  return WS_NONE;
}

uint32_t ws_profile_find_function(const ws_profile_t *profile, uint32_t module, uint32_t index) {
  return find_equal(profile,
                    &(ws_function_t){.kind = WS_FUNCTION_GUEST, .module = module, .index = index});
}

ws_status_t ws_profile_add_function(ws_profile_t *profile, ws_function_t function,
                                    uint32_t *out_id) {
  if (function.kind != WS_FUNCTION_GUEST) function.index = WS_NONE;
  if (function.kind != WS_FUNCTION_GUEST && function.kind != WS_FUNCTION_SECTION)
    function.module = WS_NONE;
  WS_TRY(ws_profile_keep_text(profile, &function.name));
  WS_TRY(ws_profile_keep_text(profile, &function.origin));
  *out_id = find_equal(profile, &function);
  if (*out_id != WS_NONE) return WS_OK;
  WS_TRY(ws_profile_keep_text(profile, &function.raw_name));
  if (!function.raw_name) function.raw_name = function.name;
  function.first_body = WS_NONE;
  *out_id = (uint32_t)profile->functions.count;
  WS_TRY(WS_PUSH(&profile->functions, function));
  return ws_index_add(&profile->function_index, hash_function(&function), *out_id);
}

ws_status_t ws_profile_add_named_frame(ws_profile_t *profile, ws_function_kind_t kind,
                                       const char *name, uint32_t *out_frame) {
  uint32_t function;
  WS_TRY(ws_profile_add_function(profile, (ws_function_t){.kind = kind, .name = name}, &function));
  return ws_profile_add_frame(profile, ws_frame_of(function), out_frame);
}

ws_status_t ws_profile_add_body(ws_profile_t *profile, uint32_t function, ws_native_code_t body,
                                uint32_t *out_id) {
  WS_TRY(ws_profile_keep_text(profile, &body.label));
  WS_TRY(WS_RESERVE(&profile->bodies, profile->bodies.count + 1));
  uint32_t *link = &profile->functions.items[function].first_body;
  for (size_t count = 1; (*out_id = *link) != WS_NONE; count++) {
    ws_native_code_t *known = &profile->bodies.items[*link];
    if (known->isa == body.isa && known->label == body.label &&
        ws_bytes_equal(known->bytes, body.bytes)) {
      return WS_OK;
    }
    // Its samples keep their wasm offsets, and show in no listing of machine code.
    if (count == BODY_LIMIT) {
      *out_id = WS_NONE;
      return WS_OK;
    }
    link = &known->next;
  }
  body.bytes.data = ws_arena_copy(&profile->arena, body.bytes.data, body.bytes.size);
  body.rows = ws_arena_copy(&profile->arena, body.rows, body.row_count * sizeof *body.rows);
  if (!body.bytes.data || !body.rows) return ws_out_of_memory();
  body.next = WS_NONE;
  *out_id = *link = (uint32_t)profile->bodies.count;
  return WS_PUSH(&profile->bodies, body);
}

ws_status_t ws_profile_add_frame(ws_profile_t *profile, ws_frame_t frame, uint32_t *out_id) {
  if (frame.body == WS_NONE) frame.native_offset = WS_NONE;
  uint32_t hash = hash_pair(hash_pair(frame.function, frame.offset),
                            hash_pair(frame.body, frame.native_offset));
  ws_probe_t probe = ws_index_probe(&profile->frame_index, hash);
  while ((*out_id = ws_probe_next(&probe)) != WS_NONE) {
    const ws_frame_t *known = &profile->frames.items[*out_id];
    if (known->function == frame.function && known->offset == frame.offset &&
        known->body == frame.body && known->native_offset == frame.native_offset) {
      return WS_OK;
    }
  }
  *out_id = (uint32_t)profile->frames.count;
  WS_TRY(WS_PUSH(&profile->frames, frame));
  return ws_index_add(&profile->frame_index, hash, *out_id);
}

ws_status_t ws_profile_add_thread(ws_profile_t *profile, ws_thread_t thread, uint32_t *out_id) {
  WS_TRY(ws_profile_keep_text(profile, &thread.process));
  WS_TRY(ws_profile_keep_text(profile, &thread.name));
  WS_TRY(ws_key_set_add(&profile->thread_keys, &thread, sizeof thread, out_id));
  if (*out_id > THREAD_MASK) return ws_error("more than %d threads", THREAD_MASK);
  return *out_id < profile->threads.count ? WS_OK : WS_PUSH(&profile->threads, thread);
}

// Most nodes of deep stacks directly follow their parent, and those need no entry in the index.
ws_status_t ws_nodes_add(ws_nodes_t *nodes, ws_index_t *index, uint32_t parent, uint32_t frame,
                         uint32_t thread, uint32_t *out_id) {
  uint32_t hash = hash_pair(parent == WS_NONE ? ~thread : parent, frame);
  ws_probe_t probe = ws_index_probe(index, hash);
  for (*out_id = parent + 1; *out_id < nodes->count; *out_id = ws_probe_next(&probe)) {
    const ws_node_t *known = &nodes->items[*out_id];
    if (known->parent == parent && known->frame == frame && known->thread == thread) return WS_OK;
  }
  if (nodes->count == INT32_MAX) return ws_error("more than %d distinct stacks", INT32_MAX);
  *out_id = (uint32_t)nodes->count;
  WS_TRY(WS_PUSH(nodes, (ws_node_t){parent, frame, .thread = thread & THREAD_MASK}));
  return *out_id == parent + 1 ? WS_OK : ws_index_add(index, hash, *out_id);
}

ws_status_t ws_profile_add_node(ws_profile_t *profile, uint32_t parent, uint32_t frame,
                                uint32_t thread, uint32_t *out_id) {
  return ws_nodes_add(&profile->nodes, &profile->node_index, parent, frame, thread, out_id);
}

ws_status_t ws_profile_add_note(ws_profile_t *profile, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text;
  int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (size < 0) return ws_out_of_memory();
  const char *note = text;
  ws_status_t status = ws_profile_keep_text(profile, &note);
  free(text);
  WS_TRY(status);
  uint32_t id;
  WS_TRY(ws_key_set_add(&profile->note_keys, &note, sizeof note, &id));
  return id < profile->notes.count ? WS_OK : WS_PUSH(&profile->notes, note);
}

ws_status_t ws_profile_add_warning(ws_profile_t *profile, const char *text) {
  WS_TRY(ws_profile_keep_text(profile, &text));
  for (size_t i = 0; i < profile->warnings.count; i++) {
    if (profile->warnings.items[i] == text) return WS_OK;
  }
  return WS_PUSH(&profile->warnings, text);
}
