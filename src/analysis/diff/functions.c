// Which function of one build is which of the other.
#include "analysis/diff/match.h"

// Of a module that came without code, only the very same one is known to have the same.
static uint64_t code_identity(const ws_profile_module_t *module) {
  return module->code_hash ? module->code_hash : module->hash;
}

static ws_match_key_t module_code(const ws_profile_module_t *module) {
  return (ws_match_key_t){{code_identity(module)}};
}

static ws_match_key_t module_name(const ws_profile_module_t *module) {
  return (ws_match_key_t){{ws_text_hash(module->name)}};
}

static ws_match_key_t any_module(const ws_profile_module_t *module __attribute__((unused))) {
  return (ws_match_key_t){0};
}

// The modules that have one key and no partner yet.
typedef struct candidates_t {
  uint32_t counts[WS_SIDE_COUNT];
  uint32_t last[WS_SIDE_COUNT];
} candidates_t;

// A pair goes by the id of its old module. A new module without a partner has a higher number.
static ws_status_t pair_modules_by(ws_diff_t *diff, ws_key_set_t *keys, candidates_t *candidates,
                                   ws_match_key_t (*key_of)(const ws_profile_module_t *)) {
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    const ws_side_t *own = &diff->sides[side];
    for (uint32_t module = 0; module < own->module_pairs.count; module++) {
      if (own->module_pairs.items[module] != WS_NONE) continue;
      ws_match_key_t key = key_of(&own->profile->modules.items[module]);
      uint32_t id;
      WS_TRY(ws_key_set_add(keys, &key, sizeof key, &id));
      candidates[id].counts[side]++;
      candidates[id].last[side] = module;
    }
  }
  for (size_t id = 0; id < keys->count; id++) {
    const candidates_t *found = &candidates[id];
    if (found->counts[WS_OLD] != 1 || found->counts[WS_NEW] != 1) continue;
    for (int side = 0; side < WS_SIDE_COUNT; side++) {
      diff->sides[side].module_pairs.items[found->last[side]] = found->last[WS_OLD];
    }
  }
  return WS_OK;
}

static ws_status_t pair_modules(ws_diff_t *diff) {
  static ws_match_key_t (*const rules[])(const ws_profile_module_t *) = {module_name, module_code,
                                                                         any_module};
  size_t count = 0;
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    for (size_t i = 0; i < diff->sides[side].profile->modules.count; i++, count++) {
      WS_TRY(WS_PUSH(&diff->sides[side].module_pairs, WS_NONE));
    }
  }
  for (size_t i = 0; i < WS_COUNT_OF(rules); i++) {
    ws_key_set_t keys = {0};
    candidates_t *candidates = calloc(count + 1, sizeof *candidates);
    ws_status_t status =
        candidates ? pair_modules_by(diff, &keys, candidates, rules[i]) : ws_out_of_memory();
    free(candidates);
    ws_key_set_release(&keys);
    WS_TRY(status);
  }
  return WS_OK;
}

static const ws_function_t *function_of(const ws_diff_t *diff, int side, uint32_t row) {
  uint32_t id = diff->functions.tables[side].rows.items[row].function;
  return &diff->sides[side].profile->functions.items[id];
}

// All modules without a partner count as one.
static uint64_t home_of(const ws_diff_t *diff, int side, const ws_function_t *function) {
  uint32_t pair = function->module == WS_NONE
                      ? WS_NONE
                      : diff->sides[side].module_pairs.items[function->module];
  return (uint64_t)function->kind << 32 | pair;
}

// 0 if the body is unknown.
static uint64_t body_hash(const ws_diff_t *diff, int side, uint32_t row) {
  const ws_function_t *function = function_of(diff, side, row);
  ws_bytes_t body = function->code;
  if (function->kind == WS_FUNCTION_FOREIGN && function->first_body != WS_NONE) {
    body = diff->sides[side].profile->bodies.items[function->first_body].bytes;
  }
  return body.size ? ws_hash(body.data, body.size) : 0;
}

static bool by_place_in_same_code(const void *context, int side, uint32_t row,
                                  ws_match_key_t *out_key) {
  const ws_diff_t *diff = context;
  const ws_function_t *function = function_of(diff, side, row);
  const ws_profile_t *profile = diff->sides[side].profile;
  // A first module without code stands for all foreign functions, among which a name is a place.
  if (function->kind == WS_FUNCTION_FOREIGN && profile->modules.count &&
      !profile->modules.items[0].code_hash) {
    *out_key = (ws_match_key_t){{home_of(diff, side, function), profile->modules.items[0].hash,
                                 ws_text_hash(function->name)}};
    return true;
  }
  if (function->kind != WS_FUNCTION_GUEST) return false;
  const ws_profile_module_t *module = &profile->modules.items[function->module];
  *out_key = (ws_match_key_t){{home_of(diff, side, function), code_identity(module),
                               function->index - module->imported_function_count}};
  return true;
}

static bool by_name(const void *context, int side, uint32_t row, ws_match_key_t *out_key) {
  const ws_function_t *function = function_of(context, side, row);
  *out_key = (ws_match_key_t){{home_of(context, side, function), ws_text_hash(function->name)}};
  return !ws_is_unnamed(function);
}

static bool by_raw_name(const void *context, int side, uint32_t row, ws_match_key_t *out_key) {
  if (!by_name(context, side, row, out_key)) return false;
  out_key->parts[2] = ws_text_hash(function_of(context, side, row)->raw_name);
  return true;
}

static bool by_name_and_file(const void *context, int side, uint32_t row, ws_match_key_t *out_key) {
  const ws_position_t *first = ws_first_position(function_of(context, side, row));
  if (!first || !by_name(context, side, row, out_key)) return false;
  out_key->parts[2] = ws_file_name_hash(first->file);
  return true;
}

static bool by_name_and_body(const void *context, int side, uint32_t row, ws_match_key_t *out_key) {
  if (!by_name(context, side, row, out_key)) return false;
  out_key->parts[2] = body_hash(context, side, row);
  return out_key->parts[2] != 0;
}

static bool by_name_in_any_module(const void *context, int side, uint32_t row,
                                  ws_match_key_t *out_key) {
  if (!by_name(context, side, row, out_key)) return false;
  out_key->parts[0] = function_of(context, side, row)->kind;
  return true;
}

static bool unnamed_by_body(const void *context, int side, uint32_t row, ws_match_key_t *out_key) {
  const ws_function_t *function = function_of(context, side, row);
  if (!ws_is_unnamed(function)) return false;
  *out_key = (ws_match_key_t){{home_of(context, side, function), body_hash(context, side, row)}};
  return out_key->parts[1] != 0;
}

static bool all_unnamed(const void *context, int side, uint32_t row, ws_match_key_t *out_key) {
  *out_key = (ws_match_key_t){0};
  return ws_is_unnamed(function_of(context, side, row));
}

static const ws_match_rule_t rules[] = {
    {by_place_in_same_code, WS_MATCH_UNIQUE},
    {by_raw_name, WS_MATCH_UNIQUE},
    {by_name_and_file, WS_MATCH_UNIQUE},
    {by_name_and_body, WS_MATCH_UNIQUE},
    {by_name, WS_MATCH_SHARED},
    {by_name_in_any_module, WS_MATCH_SHARED},
    {unnamed_by_body, WS_MATCH_SHARED},
};

// Where both sides have the same code, an index is as good as a name.
static bool has_same_code(const ws_diff_t *diff) {
  const ws_side_t *old = &diff->sides[WS_OLD];
  const ws_side_t *new = &diff->sides[WS_NEW];
  for (size_t i = 0; i < new->module_pairs.count; i++) {
    uint32_t partner = new->module_pairs.items[i];
    if (partner == WS_NONE) return false;
    uint64_t old_code = code_identity(&old->profile->modules.items[partner]);
    if (old_code != code_identity(&new->profile->modules.items[i])) return false;
  }
  return old->module_pairs.count == new->module_pairs.count;
}

static ws_status_t gather_unnamed(ws_diff_t *diff) {
  size_t known = diff->functions.changes.count;
  WS_TRY(ws_match(&diff->functions, diff, &(ws_match_rule_t){all_unnamed, WS_MATCH_ANY}, 1));
  if (diff->functions.changes.count == known) return WS_OK;
  ws_change_t *change = &diff->functions.changes.items[known];
  change->presence = WS_UNMATCHED;
  if (!change->values[WS_OLD] && !change->values[WS_NEW]) return WS_OK;
  return ws_diff_note(
      diff, ws_arena_format(&diff->text,
                            "Functions without a name are matched only by equal code. The others "
                            "(%u old, %u new) are compared as one. Keep the name section, or pass "
                            "unstripped builds with --old-module and --new-module.",
                            change->row_counts[WS_OLD], change->row_counts[WS_NEW]));
}

ws_status_t ws_diff_functions(ws_diff_t *diff) {
  ws_comparison_t *functions = &diff->functions;
  WS_TRY(pair_modules(diff));
  WS_TRY(ws_match_begin(diff, WS_BY_FUNCTION, functions));
  if (has_same_code(diff)) {
    WS_TRY(ws_match(functions, diff, &(ws_match_rule_t){by_place_in_same_code, WS_MATCH_ANY}, 1));
  }
  WS_TRY(ws_match(functions, diff, rules, WS_COUNT_OF(rules)));
  WS_TRY(gather_unnamed(diff));
  WS_TRY(ws_match_rest(functions));
  WS_TRY(ws_match_end(diff, functions));
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    ws_side_t *own = &diff->sides[side];
    WS_TRY(WS_RESIZE(&own->change_of_function, own->profile->functions.count));
    for (size_t row = 0; row < functions->tables[side].rows.count; row++) {
      own->change_of_function.items[functions->tables[side].rows.items[row].function] =
          functions->change_of_row[side].items[row];
    }
  }
  return WS_OK;
}
