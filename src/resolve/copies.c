// Finds the source functions that several modules have, as the test programs of one library do.
#include "resolve/resolve.h"

typedef struct identity_t {
  const char *name;
  const char *file;
  uintptr_t line;
} identity_t;

typedef struct original_t {
  uint32_t function;
  bool is_in_several_modules;
} original_t;

typedef struct finder_t {
  ws_profile_t *profile;
  bool has_unnamed;
  ws_key_set_t keys;
  WS_VECTOR(original_t) originals;
} finder_t;

static identity_t identity_of(const ws_position_t *position, const ws_function_t *function) {
  return (identity_t){ws_source_name(position, function->name), position->file, position->line};
}

static bool is_unnamed(const ws_function_t *function) {
  return function->kind == WS_FUNCTION_DROPPED && strcmp(function->name, WS_UNNAMED_FUNCTION) == 0;
}

static ws_status_t add_kept_lines(finder_t *finder, const ws_function_t *function, bool *is_seen) {
  for (size_t i = 0; i < function->lines.count; i++) {
    for (const ws_position_t *at = function->lines.rows[i].position; at && !is_seen[at->id];
         at = at->inlined_at) {
      is_seen[at->id] = true;
      identity_t line = identity_of(at, function);
      uint32_t id;
      WS_TRY(ws_key_set_add(&finder->keys, &line, sizeof line, &id));
      line.name = NULL;
      if (finder->has_unnamed) WS_TRY(ws_key_set_add(&finder->keys, &line, sizeof line, &id));
    }
  }
  return WS_OK;
}

// Without a name, only lines can tell. Those above its start or in other files were inlined into
// it.
static bool has_kept_line(const finder_t *finder, const ws_function_t *dropped) {
  const ws_position_t *first = dropped->lines.rows[0].position;
  for (size_t i = 0; i < dropped->lines.count; i++) {
    identity_t line = identity_of(dropped->lines.rows[i].position, dropped);
    if (is_unnamed(dropped)) {
      if (line.file != first->file || line.line < first->line) continue;
      line.name = NULL;
    }
    if (ws_key_set_find(&finder->keys, &line, sizeof line) != WS_NONE) return true;
  }
  return false;
}

// What one module dropped, another may have kept or inlined, and so may the same module if the
// function has no name to know it by. Then only that copy counts.
static ws_status_t leave_out_dropped(finder_t *finder, bool *is_seen) {
  ws_function_t *first = finder->profile->functions.items;
  ws_function_t *end = first + finder->profile->functions.count;
  for (const ws_function_t *function = first; function < end; function++) {
    if (!function->has_counts || function->kind == WS_FUNCTION_DROPPED) continue;
    WS_TRY(add_kept_lines(finder, function, is_seen));
  }
  for (ws_function_t *function = first; function < end; function++) {
    if (function->kind != WS_FUNCTION_DROPPED) continue;
    if (finder->profile->modules.count < 2 && !is_unnamed(function)) continue;
    function->has_counts &= !has_kept_line(finder, function);
  }
  return WS_OK;
}

// `*out_original` is NULL for a function that has no counts or no lines.
static ws_status_t find_original(finder_t *finder, uint32_t id, original_t **out_original) {
  const ws_function_t *function = &finder->profile->functions.items[id];
  const ws_position_t *first = ws_first_position(function);
  *out_original = NULL;
  if (!function->has_counts || !first) return WS_OK;
  identity_t identity = identity_of(first, function);
  uint32_t key;
  WS_TRY(ws_key_set_add(&finder->keys, &identity, sizeof identity, &key));
  if (key == finder->originals.count) WS_TRY(WS_PUSH(&finder->originals, (original_t){id, false}));
  *out_original = &finder->originals.items[key];
  return WS_OK;
}

static ws_status_t link_copies(finder_t *finder) {
  ws_function_t *functions = finder->profile->functions.items;
  original_t *original;
  for (uint32_t id = 0; id < finder->profile->functions.count; id++) {
    WS_TRY(find_original(finder, id, &original));
    if (!original) continue;
    const ws_function_t *chosen = &functions[original->function];
    original->is_in_several_modules |= chosen->module != functions[id].module;
    if (ws_has_run(&functions[id]) && !ws_has_run(chosen)) original->function = id;
  }
  for (uint32_t id = 0; id < finder->profile->functions.count; id++) {
    WS_TRY(find_original(finder, id, &original));
    if (original && original->is_in_several_modules) {
      functions[id].original_plus_one = original->function + 1;
    }
  }
  return WS_OK;
}

ws_status_t ws_find_copies(ws_profile_t *profile) {
  if (!profile->executions.method) return WS_OK;
  finder_t lines = {.profile = profile}, functions = {.profile = profile};
  for (size_t i = 0; i < profile->functions.count; i++) {
    lines.has_unnamed |= is_unnamed(&profile->functions.items[i]);
  }
  if (profile->modules.count < 2 && !lines.has_unnamed) return WS_OK;
  bool *is_seen = calloc(profile->positions.all.count + 1, sizeof *is_seen);
  ws_status_t status = is_seen ? leave_out_dropped(&lines, is_seen) : ws_out_of_memory();
  if (!status) status = link_copies(&functions);
  free(is_seen);
  ws_key_set_release(&lines.keys);
  ws_key_set_release(&functions.keys);
  WS_RELEASE(&functions.originals);
  return status;
}
