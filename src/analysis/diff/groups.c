// Sections, packages and generic functions are matched by name, and files and folders by path.
#include "analysis/diff/match.h"
#include "symbols/paths.h"

static const ws_row_t *row_of(const ws_diff_t *diff, int side, uint32_t row) {
  return &diff->groups.tables[side].rows.items[row];
}

static bool by_name(const void *context, int side, uint32_t id, ws_match_key_t *out_key) {
  const ws_diff_t *diff = context;
  const ws_row_t *row = row_of(diff, side, id);
  bool is_file = diff->groups.tables[side].grouping == WS_BY_FILE;
  *out_key = (ws_match_key_t){{row->group.kind, ws_text_hash(row->group.name),
                               is_file ? ws_text_hash(row->group.file) : 0}};
  return true;
}

// Two checkouts differ in the start of every path.
static bool by_end_of_path(const void *context, int side, uint32_t id, ws_match_key_t *out_key) {
  const ws_diff_t *diff = context;
  const char *file = row_of(diff, side, id)->group.file;
  if (!file) return false;
  *out_key = (ws_match_key_t){{ws_text_hash(ws_short_file(&diff->sides[side].names, file))}};
  return true;
}

static bool by_file_name(const void *context, int side, uint32_t id, ws_match_key_t *out_key) {
  const char *file = row_of(context, side, id)->group.file;
  *out_key = (ws_match_key_t){{ws_file_name_hash(file)}};
  return file;
}

// Empty unless the package is a folder. Its name depends on which others its build has.
static ws_bytes_t folder_of(const ws_diff_t *diff, int side, uint32_t id) {
  const ws_row_t *row = row_of(diff, side, id);
  const char *slash = row->group.name ? strrchr(row->group.name, '/') : NULL;
  if (!slash || slash[1]) return (ws_bytes_t){0};
  const ws_position_t *first =
      ws_first_position(&diff->sides[side].profile->functions.items[row->function]);
  return first ? ws_path_folder(ws_bytes_of(first->file)) : (ws_bytes_t){0};
}

static bool by_folder(const void *context, int side, uint32_t id, ws_match_key_t *out_key) {
  ws_bytes_t folder = folder_of(context, side, id);
  if (!folder.size) return false;
  *out_key = (ws_match_key_t){{ws_hash(folder.data, folder.size)}};
  return true;
}

static bool by_folder_name(const void *context, int side, uint32_t id, ws_match_key_t *out_key) {
  ws_bytes_t folder = folder_of(context, side, id);
  if (!folder.size) return false;
  size_t parent = ws_path_folder((ws_bytes_t){folder.data, folder.size - 1}).size;
  *out_key = (ws_match_key_t){{ws_hash(folder.data + parent, folder.size - parent)}};
  return true;
}

static bool is_unnamed(const void *context, int side, uint32_t id, ws_match_key_t *out_key) {
  const ws_diff_t *diff = context;
  const ws_group_t *group = &row_of(diff, side, id)->group;
  *out_key = (ws_match_key_t){0};
  return group->function != WS_NONE &&
         ws_is_unnamed(&diff->sides[side].profile->functions.items[group->function]);
}

static ws_status_t name_group(ws_diff_t *diff, ws_grouping_t grouping, ws_change_t *change) {
  int side = ws_change_side(change);
  ws_writer_t name = {0};
  ws_write_group_name(&name, &diff->sides[side].names, grouping, change->rows[side]);
  change->name = name.failed ? NULL : ws_arena_copy(&diff->text, name.data, name.size);
  ws_writer_release(&name);
  return change->name ? WS_OK : ws_out_of_memory();
}

ws_status_t ws_diff_groups(ws_diff_t *diff, ws_grouping_t grouping) {
  static const ws_match_rule_t rules[] = {{by_name, WS_MATCH_SHARED},
                                          {by_end_of_path, WS_MATCH_UNIQUE},
                                          {by_file_name, WS_MATCH_UNIQUE}};
  static const ws_match_rule_t folder_rules[] = {{by_folder, WS_MATCH_UNIQUE},
                                                 {by_folder_name, WS_MATCH_UNIQUE}};
  ws_comparison_t *groups = &diff->groups;
  WS_TRY(ws_match_begin(diff, grouping, groups));
  WS_TRY(ws_match(groups, diff, &(ws_match_rule_t){is_unnamed, WS_MATCH_ANY}, 1));
  if (groups->changes.count) groups->changes.items[0].presence = WS_UNMATCHED;
  if (grouping == WS_BY_PACKAGE)
    WS_TRY(ws_match(groups, diff, folder_rules, WS_COUNT_OF(folder_rules)));
  WS_TRY(ws_match(groups, diff, rules, grouping == WS_BY_FILE ? WS_COUNT_OF(rules) : 1));
  WS_TRY(ws_match_rest(groups));
  for (size_t i = 0; i < groups->changes.count; i++) {
    ws_change_t *change = &groups->changes.items[i];
    if (change->presence != WS_UNMATCHED) WS_TRY(name_group(diff, grouping, change));
  }
  return ws_match_end(diff, groups);
}
