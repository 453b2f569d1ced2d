#include "profile/profile.h"

#include <stdio.h>

#include "resolve/sources.h"

// Stacks are interned millions of times, so small keys get a mix that the compiler can inline.
static uint64_t hash_pair(uint32_t first, uint32_t second) {
  uint64_t mixed = ((uint64_t)first << 32 | second) * UINT64_C(0x9e3779b97f4a7c15);
  mixed = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
  return mixed >> 32;
}

// Replaces text by the profile's own copy. NULL stays NULL.
static ws_status_t keep_text(ws_profile_t *profile, const char **inout_text) {
  if (!*inout_text) return WS_OK;
  return ws_strings_intern(&profile->positions.strings, ws_bytes_of(*inout_text), inout_text);
}

ws_status_t ws_profile_create(const char *unit, ws_profile_t **out_profile) {
  *out_profile = NULL;
  ws_profile_t *profile = calloc(1, sizeof *profile);
  if (!profile) return ws_out_of_memory();
  profile->unit = unit;
  ws_status_t status = keep_text(profile, &profile->unit);
  if (!status) status = ws_sources_create(&profile->sources);
  if (status) {
    ws_profile_destroy(profile);
    return status;
  }
  *out_profile = profile;
  return WS_OK;
}

void ws_profile_destroy(ws_profile_t *profile) {
  if (!profile) return;
  WS_RELEASE(&profile->modules);
  WS_RELEASE(&profile->functions);
  WS_RELEASE(&profile->frames);
  WS_RELEASE(&profile->nodes);
  WS_RELEASE(&profile->node_calls);
  WS_RELEASE(&profile->timeline);
  for (size_t i = 0; i < profile->dispatches.count; i++) {
    ws_dispatches_release(&profile->dispatches.items[i]);
  }
  WS_RELEASE(&profile->dispatches);
  WS_RELEASE(&profile->notes);
  WS_RELEASE(&profile->callee_names);
  ws_key_set_release(&profile->callee_keys);
  ws_positions_release(&profile->positions);
  ws_arena_release(&profile->arena);
  ws_sources_destroy(profile->sources);
  ws_index_release(&profile->module_index);
  ws_index_release(&profile->note_index);
  ws_index_release(&profile->function_index);
  ws_index_release(&profile->frame_index);
  ws_index_release(&profile->node_index);
  free(profile);
}

uint32_t ws_profile_find_module(const ws_profile_t *profile, uint64_t hash) {
  ws_probe_t probe = ws_index_probe(&profile->module_index, ws_hash(&hash, sizeof hash));
  for (uint32_t id; (id = ws_probe_next(&probe)) != WS_NONE;) {
    if (profile->modules.items[id].hash == hash) return id;
  }
  return WS_NONE;
}

ws_status_t ws_profile_add_module(ws_profile_t *profile, ws_profile_module_t module,
                                  uint32_t *out_id) {
  *out_id = ws_profile_find_module(profile, module.hash);
  if (*out_id != WS_NONE) return WS_OK;
  WS_TRY(keep_text(profile, &module.name));
  WS_TRY(keep_text(profile, &module.path));
  if (module.path) WS_TRY(ws_profile_search_beside(profile, module.path));
  *out_id = (uint32_t)profile->modules.count;
  WS_TRY(WS_PUSH(&profile->modules, module));
  return ws_index_add(&profile->module_index, ws_hash(&module.hash, sizeof module.hash), *out_id);
}

uint32_t ws_profile_find_function(const ws_profile_t *profile, uint32_t module, uint32_t index) {
  ws_probe_t probe = ws_index_probe(&profile->function_index, hash_pair(module, index));
  for (uint32_t id; (id = ws_probe_next(&probe)) != WS_NONE;) {
    const ws_function_t *known = &profile->functions.items[id];
    if (known->kind == WS_FUNCTION_GUEST && known->module == module && known->index == index) {
      return id;
    }
  }
  return WS_NONE;
}

static uint32_t find_named_function(const ws_profile_t *profile, const ws_function_t *function,
                                    uint64_t hash) {
  ws_probe_t probe = ws_index_probe(&profile->function_index, hash);
  for (uint32_t id; (id = ws_probe_next(&probe)) != WS_NONE;) {
    const ws_function_t *known = &profile->functions.items[id];
    if (known->kind == function->kind && known->name == function->name) return id;
  }
  return WS_NONE;
}

ws_status_t ws_profile_add_function(ws_profile_t *profile, ws_function_t function,
                                    uint32_t *out_id) {
  WS_TRY(keep_text(profile, &function.name));
  uint64_t hash;
  if (function.kind == WS_FUNCTION_GUEST) {
    hash = hash_pair(function.module, function.index);
    *out_id = ws_profile_find_function(profile, function.module, function.index);
  } else {
    function.module = function.index = WS_NONE;
    hash = ws_hash(&function.name, sizeof function.name);
    *out_id = find_named_function(profile, &function, hash);
  }
  if (*out_id != WS_NONE) return WS_OK;
  if (!function.raw_name) function.raw_name = function.name;
  WS_TRY(keep_text(profile, &function.raw_name));
  *out_id = (uint32_t)profile->functions.count;
  WS_TRY(WS_PUSH(&profile->functions, function));
  return ws_index_add(&profile->function_index, hash, *out_id);
}

ws_status_t ws_profile_add_frame(ws_profile_t *profile, ws_frame_t frame, uint32_t *out_id) {
  uint64_t hash = hash_pair((uint32_t)hash_pair(frame.function, frame.offset), frame.native_offset);
  ws_probe_t probe = ws_index_probe(&profile->frame_index, hash);
  while ((*out_id = ws_probe_next(&probe)) != WS_NONE) {
    const ws_frame_t *known = &profile->frames.items[*out_id];
    if (known->function == frame.function && known->offset == frame.offset &&
        known->native_offset == frame.native_offset) {
      return WS_OK;
    }
  }
  *out_id = (uint32_t)profile->frames.count;
  WS_TRY(WS_PUSH(&profile->frames, frame));
  return ws_index_add(&profile->frame_index, hash, *out_id);
}

ws_status_t ws_profile_add_node(ws_profile_t *profile, uint32_t parent, uint32_t frame,
                                uint32_t *out_id) {
  uint64_t hash = hash_pair(parent, frame);
  ws_probe_t probe = ws_index_probe(&profile->node_index, hash);
  while ((*out_id = ws_probe_next(&probe)) != WS_NONE) {
    const ws_node_t *known = &profile->nodes.items[*out_id];
    if (known->parent == parent && known->frame == frame) return WS_OK;
  }
  *out_id = (uint32_t)profile->nodes.count;
  WS_TRY(WS_PUSH(&profile->nodes, (ws_node_t){.parent = parent, .frame = frame}));
  return ws_index_add(&profile->node_index, hash, *out_id);
}

static ws_status_t add_note_once(ws_profile_t *profile, const char *note) {
  WS_TRY(keep_text(profile, &note));
  uint64_t hash = ws_hash(&note, sizeof note);
  ws_probe_t probe = ws_index_probe(&profile->note_index, hash);
  for (uint32_t id; (id = ws_probe_next(&probe)) != WS_NONE;) {
    if (profile->notes.items[id] == note) return WS_OK;
  }
  WS_TRY(WS_PUSH(&profile->notes, note));
  return ws_index_add(&profile->note_index, hash, profile->notes.count - 1);
}

ws_status_t ws_profile_add_note(ws_profile_t *profile, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *note;
  int size = vasprintf(&note, format, arguments);
  va_end(arguments);
  if (size < 0) return ws_out_of_memory();
  ws_status_t status = add_note_once(profile, note);
  free(note);
  return status;
}

ws_status_t ws_profile_add_value(ws_profile_t *profile, uint32_t node, uint64_t value) {
  if (value > (uint64_t)INT64_MAX - profile->total) {
    return ws_error("the profile's total is larger than 2^63 - 1");
  }
  profile->nodes.items[node].value += value;
  profile->total += value;
  return WS_OK;
}

ws_status_t ws_profile_name_callee(ws_profile_t *profile, uint32_t module, uint32_t index,
                                   const char *name) {
  WS_TRY(keep_text(profile, &name));
  const uint32_t key[] = {module, index};
  uint32_t id;
  WS_TRY(WS_RESERVE(&profile->callee_names, profile->callee_keys.count + 1));
  WS_TRY(ws_key_set_add(&profile->callee_keys, key, sizeof key, &id));
  profile->callee_names.count = profile->callee_keys.count;
  profile->callee_names.items[id] = name;
  return WS_OK;
}

const char *ws_profile_callee_name(const ws_profile_t *profile, uint32_t module, uint32_t index) {
  uint32_t id = ws_profile_find_function(profile, module, index);
  if (id != WS_NONE) return profile->functions.items[id].name;
  const uint32_t key[] = {module, index};
  id = ws_key_set_find(&profile->callee_keys, key, sizeof key);
  return id == WS_NONE ? NULL : profile->callee_names.items[id];
}
