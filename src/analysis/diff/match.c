#include "analysis/diff/match.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

uint64_t ws_text_hash(const char *text) {
  return text ? ws_hash(text, strlen(text)) : ws_hash("", 0);
}

uint64_t ws_file_name_hash(const char *path) {
  const char *name = path;
  for (const char *at = path; at && *at; at++) {
    if (*at == '/' || *at == '\\') name = at + 1;
  }
  return ws_text_hash(name);
}

// The importer may have added a number to tell namesakes apart.
static bool is_wasmtime_symbol(const char *name) {
  int size = 0;
  (void)sscanf(name, "wasm[%*[0-9]]::function[%*[0-9]]%n", &size);
  return size && (!name[size] || name[size] == ' ');
}

bool ws_is_unnamed(const ws_function_t *function) {
  // What stands around an index: in our own names, in those of browsers, and in Binaryen's.
  static const char *const made_up[][2] = {
      {"func[", "]"}, {"wasm-function[", "]"}, {"$func", ""}, {"", ""}};
  if (function->kind != WS_FUNCTION_GUEST && function->kind != WS_FUNCTION_FOREIGN) return false;
  if (is_wasmtime_symbol(function->name)) return true;
  for (size_t i = 0; i < WS_COUNT_OF(made_up); i++) {
    if (!ws_bytes_start_with(ws_bytes_of(function->name), ws_bytes_of(made_up[i][0]))) continue;
    const char *index = function->name + strlen(made_up[i][0]);
    if (strcmp(index + strspn(index, "0123456789"), made_up[i][1]) == 0) return true;
  }
  return false;
}

ws_status_t ws_diff_note(ws_diff_t *diff, const char *note) {
  return note ? WS_PUSH(&diff->notes, note) : ws_out_of_memory();
}

ws_status_t ws_match_begin(const ws_diff_t *diff, ws_grouping_t grouping,
                           ws_comparison_t *comparison) {
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    WS_TRY(ws_table_make(&diff->sides[side].walk, grouping, &comparison->tables[side]));
    for (size_t row = 0; row < comparison->tables[side].rows.count; row++) {
      WS_TRY(WS_PUSH(&comparison->change_of_row[side], WS_NONE));
    }
  }
  return WS_OK;
}

// `*inout_change` is WS_NONE for a new one.
static ws_status_t join(ws_comparison_t *comparison, int side, uint32_t row_id,
                        uint32_t *inout_change) {
  if (*inout_change == WS_NONE) {
    *inout_change = (uint32_t)comparison->changes.count;
    WS_TRY(WS_PUSH(&comparison->changes, (ws_change_t){0}));
  }
  ws_change_t *change = &comparison->changes.items[*inout_change];
  const ws_row_t *row = &comparison->tables[side].rows.items[row_id];
  if (change->row_counts[side]++ == 0) change->rows[side] = row;
  change->values[side] += row->self;
  comparison->change_of_row[side].items[row_id] = *inout_change;
  return WS_OK;
}

// The rows that have one key.
typedef struct class_t {
  uint32_t counts[WS_SIDE_COUNT];
  uint32_t change;
} class_t;

typedef struct member_t {
  int side;
  uint32_t row;
  uint32_t class_id;
} member_t;

typedef struct classes_t {
  ws_key_set_t keys;
  WS_VECTOR(class_t) classes;
  WS_VECTOR(member_t) members;
} classes_t;

static ws_status_t classify(const ws_comparison_t *comparison, const void *context,
                            const ws_match_rule_t *rule, classes_t *found) {
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    for (uint32_t row = 0; row < comparison->change_of_row[side].count; row++) {
      ws_match_key_t key;
      if (comparison->change_of_row[side].items[row] != WS_NONE) continue;
      if (comparison->tables[side].rows.items[row].group.kind == WS_FUNCTION_DROPPED) continue;
      if (!rule->key_of(context, side, row, &key)) continue;
      uint32_t id;
      WS_TRY(ws_key_set_add(&found->keys, &key, sizeof key, &id));
      if (id == found->classes.count)
        WS_TRY(WS_PUSH(&found->classes, (class_t){.change = WS_NONE}));
      found->classes.items[id].counts[side]++;
      WS_TRY(WS_PUSH(&found->members, (member_t){side, row, id}));
    }
  }
  return WS_OK;
}

static bool satisfies(const uint32_t counts[WS_SIDE_COUNT], ws_match_mode_t mode) {
  if (mode == WS_MATCH_UNIQUE) return counts[WS_OLD] == 1 && counts[WS_NEW] == 1;
  return mode == WS_MATCH_ANY || (counts[WS_OLD] && counts[WS_NEW]);
}

static ws_status_t apply(ws_comparison_t *comparison, const void *context,
                         const ws_match_rule_t *rule) {
  classes_t found = {0};
  ws_status_t status = classify(comparison, context, rule, &found);
  for (size_t i = 0; i < found.members.count && !status; i++) {
    member_t member = found.members.items[i];
    class_t *peers = &found.classes.items[member.class_id];
    if (!satisfies(peers->counts, rule->mode)) continue;
    status = join(comparison, member.side, member.row, &peers->change);
  }
  ws_key_set_release(&found.keys);
  WS_RELEASE(&found.classes);
  WS_RELEASE(&found.members);
  return status;
}

ws_status_t ws_match(ws_comparison_t *comparison, const void *context, const ws_match_rule_t *rules,
                     size_t rule_count) {
  for (size_t i = 0; i < rule_count; i++) WS_TRY(apply(comparison, context, &rules[i]));
  return WS_OK;
}

// A count of samples is taken for a Poisson variable, whose variance is its mean.
void ws_change_weigh(const ws_diff_t *diff, ws_change_t *change) {
  double variance = 0;
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    change->values[side] *= diff->sides[side].scale;
    variance += (double)change->values[side] * (double)diff->sides[side].scale;
  }
  double amount = fabs((double)ws_change_amount(change));
  change->is_within_noise = diff->is_sampled && amount <= WS_NOISE_STANDARD_ERRORS * sqrt(variance);
}

static ws_status_t name_change(ws_diff_t *diff, ws_change_t *change) {
  if (change->presence == WS_UNMATCHED) {
    change->name = "[unnamed functions]";
    return WS_OK;
  }
  int side = ws_change_side(change);
  const ws_row_t *row = change->rows[side];
  const ws_function_t *function = &diff->sides[side].profile->functions.items[row->function];
  if (change->row_counts[WS_OLD] && !row->group.inlined && ws_is_unnamed(function)) {
    const ws_profile_t *old = diff->sides[WS_OLD].profile;
    if (!ws_is_unnamed(&old->functions.items[change->rows[WS_OLD]->function])) side = WS_OLD;
    row = change->rows[side];
  }
  change->name = row->group.name;
  if (row->group.file || change->row_counts[WS_OLD] > 1 || change->row_counts[WS_NEW] > 1) {
    return WS_OK;
  }
  ws_writer_t mark = {0};
  ws_write_row_mark(&mark, &diff->sides[side].names, row);
  if (mark.size) change->mark = ws_arena_copy(&diff->text, mark.data + 1, mark.size - 1);
  bool failed = mark.failed || (mark.size && !change->mark);
  ws_writer_release(&mark);
  return failed ? ws_out_of_memory() : WS_OK;
}

// Only a profile of executions or of a file lists what did not run.
static ws_presence_t presence_of(const ws_diff_t *diff, const ws_change_t *change,
                                 const bool hides[WS_SIDE_COUNT]) {
  if (change->presence == WS_UNMATCHED) return WS_UNMATCHED;
  if (change->row_counts[WS_OLD] && change->row_counts[WS_NEW]) return WS_IN_BOTH;
  int side = ws_change_side(change);
  const ws_profile_t *other = diff->sides[!side].profile;
  const ws_row_t *row = change->rows[side];
  bool lists_all = (other->executions.method || other->metric->is_of_file) && !hides[!side];
  bool is_sure = row->group.kind == WS_FUNCTION_SECTION ||
                 (lists_all && row->function != WS_NONE && row->group.kind == WS_FUNCTION_GUEST);
  if (side == WS_NEW) return is_sure ? WS_ADDED : WS_ONLY_NEW;
  return is_sure ? WS_REMOVED : WS_ONLY_OLD;
}

static int compare_changes(const void *first, const void *second) {
  const ws_change_t *a = *(const ws_change_t *const *)first;
  const ws_change_t *b = *(const ws_change_t *const *)second;
  int order = WS_COMPARE(imaxabs(ws_change_amount(b)), imaxabs(ws_change_amount(a)));
  if (!order) order = WS_COMPARE(ws_change_amount(b), ws_change_amount(a));
  if (!order) order = ws_compare_text(a->name, b->name);
  return order ? order : WS_COMPARE(a, b);
}

ws_status_t ws_match_rest(ws_comparison_t *comparison) {
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    for (uint32_t row = 0; row < comparison->change_of_row[side].count; row++) {
      uint32_t change = comparison->change_of_row[side].items[row];
      if (change == WS_NONE) WS_TRY(join(comparison, side, row, &change));
    }
  }
  return WS_OK;
}

ws_status_t ws_match_end(ws_diff_t *diff, ws_comparison_t *comparison) {
  bool hides[WS_SIDE_COUNT] = {false};  // Whether a row may be among the unnamed.
  for (size_t i = 0; i < comparison->changes.count; i++) {
    const ws_change_t *change = &comparison->changes.items[i];
    if (change->presence != WS_UNMATCHED) continue;
    for (int side = 0; side < WS_SIDE_COUNT; side++) hides[side] = change->row_counts[side] > 0;
  }
  for (size_t i = 0; i < comparison->changes.count; i++) {
    ws_change_t *change = &comparison->changes.items[i];
    change->presence = presence_of(diff, change, hides);
    ws_change_weigh(diff, change);
    if (!change->name) WS_TRY(name_change(diff, change));
    if (ws_change_amount(change)) WS_TRY(WS_PUSH(&comparison->ranked, change));
  }
  WS_SORT(&comparison->ranked, compare_changes);
  return WS_OK;
}
