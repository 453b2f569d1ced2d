#include "resolve/late_check.h"

#include "base/os/file.h"
#include "profile/same_code.h"

// Where a module names a file, which leads to its own spelling of the path.
typedef struct ws_file_use_t {
  uint32_t module;
  uint32_t index;
  uint32_t offset;  // In the body.
  uint32_t depth;   // In the inline chain.
  uint32_t line;
} use_t;

static ws_status_t add_uses(ws_late_check_t *check, const ws_function_t *function, bool *is_seen) {
  for (size_t i = 0; i < function->lines.count; i++) {
    const ws_line_row_t *row = &function->lines.rows[i];
    use_t use = {function->module, function->index, row->offset - function->code_offset, 0, 0};
    for (const ws_position_t *at = row->position; at && !is_seen[at->id];
         at = at->inlined_at, use.depth++) {
      is_seen[at->id] = true;
      use.line = at->line;
      WS_TRY(ws_clues_add_landmark(&check->lines, at->file, (ws_landmark_t){at->line, 0}));
      uint32_t id;
      WS_TRY(ws_key_set_add(&check->files, &at->file, sizeof at->file, &id));
      if (id == check->uses.count) WS_TRY(WS_PUSH(&check->uses, use));
    }
  }
  return WS_OK;
}

// Its roots are its own, since a module that is left out costs the user nothing here.
static ws_status_t start(ws_late_check_t *check, const ws_profile_t *profile) {
  WS_TRY(ws_roots_create(&check->roots));
  for (size_t i = 0; i < check->given.count; i++) {
    WS_TRY(ws_roots_add_module(check->roots, check->given.items[i]));
  }
  bool *is_seen = calloc(profile->positions.all.count + 1, sizeof *is_seen);
  if (!is_seen) return ws_out_of_memory();
  ws_status_t status = WS_OK;
  for (size_t i = 0; !status && i < profile->functions.count; i++) {
    const ws_function_t *function = &profile->functions.items[i];
    if (function->kind == WS_FUNCTION_GUEST) status = add_uses(check, function, is_seen);
  }
  free(is_seen);
  return status;
}

// `*out_list` is NULL for what is no file.
static ws_status_t open_module(ws_late_check_t *check, const char *path,
                               const ws_binary_list_t **out_list) {
  *out_list = NULL;
  uint64_t identity[2];
  if (!path || !ws_file_identity(path, identity)) return WS_OK;
  uint32_t id;
  WS_TRY(ws_key_set_add(&check->identities, identity, sizeof identity, &id));
  if (id >= check->modules.count) {
    WS_TRY(WS_RESIZE(&check->modules, check->identities.count));
    WS_TRY(ws_read_named_module(check->roots, path, (ws_notices_t){0}, &check->modules.items[id]));
  }
  *out_list = &check->modules.items[id];
  return WS_OK;
}

static ws_status_t find_clues_in(ws_binary_t *binary, use_t use,
                                 const ws_file_clues_t **out_clues) {
  const ws_body_t *body = ws_module_body(&binary->module, use.index);
  if (!body) return WS_OK;
  ws_line_table_t lines;
  WS_TRY(ws_symbols_lines(binary->symbols, use.index, &lines));
  const ws_position_t *stated = ws_line_table_find(lines, body->offset + use.offset);
  for (; stated && use.depth > 0; use.depth--) stated = stated->inlined_at;
  if (!stated || stated->line != use.line) return WS_OK;
  return ws_symbols_clues(binary->symbols, WS_NONE, stated->file, out_clues);
}

static ws_status_t find_clues(ws_late_check_t *check, const ws_profile_module_t *module, use_t use,
                              const ws_file_clues_t **out_clues) {
  for (size_t i = 0; !*out_clues && i <= check->given.count; i++) {
    const ws_binary_list_t *list;
    WS_TRY(
        open_module(check, i < check->given.count ? check->given.items[i] : module->path, &list));
    for (size_t at = 0; list && !*out_clues && at < list->count; at++) {
      // An edit of comments and a rebuild leave the code as it was, but not the lines.
      ws_binary_t *binary = list->items[at];
      if (i == check->given.count && binary->hash != module->hash) continue;
      if (ws_has_same_code(module, binary)) WS_TRY(find_clues_in(binary, use, out_clues));
    }
  }
  return WS_OK;
}

ws_status_t ws_check_late(ws_late_check_t *check, const ws_profile_t *profile, const char *path,
                          const ws_source_file_t *file, ws_text_verdict_t *out_verdict) {
  *out_verdict = WS_TEXT_PLAUSIBLE;
  if (!file->contents.size) return WS_OK;
  if (!check->roots) WS_TRY(start(check, profile));
  uint32_t id = ws_key_set_find(&check->files, &path, sizeof path);
  if (id >= check->uses.count) return WS_OK;
  use_t use = check->uses.items[id];
  const ws_file_clues_t *clues = NULL;
  WS_TRY(find_clues(check, &profile->modules.items[use.module], use, &clues));
  if (!clues) clues = ws_clues_of(&check->lines, path);
  ws_text_fit_t fit = {0};
  WS_TRY(ws_check_text(file, path, clues, &fit));
  *out_verdict = fit.verdict;
  return WS_OK;
}

void ws_late_check_release(ws_late_check_t *check) {
  WS_RELEASE(&check->given);
  ws_roots_destroy(check->roots);
  ws_key_set_release(&check->files);
  WS_RELEASE(&check->uses);
  ws_clues_release(&check->lines);
  ws_key_set_release(&check->identities);
  for (size_t i = 0; i < check->modules.count; i++)
    ws_binary_list_release(&check->modules.items[i]);
  WS_RELEASE(&check->modules);
}
