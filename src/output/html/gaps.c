// What never ran. No stack leads to it, so it has a block of its own, which a page reads on demand.
#include "output/html/parts.h"

typedef struct gaps_t {
  const ws_html_t *html;
  ws_places_t places;
  json_t *data;
} gaps_t;

// `arms` may be NULL.
static ws_status_t add_gap(gaps_t *gaps, json_t **inout_list, uint32_t function,
                           const ws_position_t *position, const ws_ratio_t *arms) {
  uint32_t place;
  WS_TRY(ws_places_add(&gaps->places, position, &place));
  json_t *record = json_pack("[oo]", ws_id_value(function), ws_id_value(place));
  if (arms) {
    ws_value_push(&record, ws_count_value(arms->ran));
    ws_value_push(&record, ws_count_value(arms->total));
  }
  ws_value_push(inout_list, record);
  return WS_OK;
}

static ws_status_t add_lines(gaps_t *gaps) {
  const ws_place_counts_t *lines = &gaps->html->walk.coverage.lines;
  json_t *list = json_array();
  ws_status_t status = WS_OK;
  for (size_t i = 0; i < lines->count && !status; i++) {
    const ws_place_count_t *line = &lines->items[i];
    if (!line->count) status = add_gap(gaps, &list, line->function, line->position, NULL);
  }
  ws_value_set(&gaps->data, "lines", list);
  return status;
}

// The copies that ran are seen first, so a name that is new after them never did.
static ws_status_t add_inlined(gaps_t *gaps) {
  const ws_profile_t *profile = gaps->html->profile;
  const ws_place_counts_t *copies = &gaps->html->walk.coverage.inlined;
  json_t *list = json_array();
  ws_key_set_t seen = {0};
  ws_status_t status = WS_OK;
  for (int has_run = 1; has_run >= 0; has_run--) {
    for (size_t i = 0; i < copies->count && !status; i++) {
      const ws_place_count_t *copy = &copies->items[i];
      if ((copy->count > 0) != has_run || !ws_covers_file(profile, copy->position->file)) continue;
      const uintptr_t key[] = {profile->functions.items[copy->function].module,
                               (uintptr_t)copy->position->function};
      size_t known = seen.count;
      uint32_t id;
      status = ws_key_set_add(&seen, key, sizeof key, &id);
      if (!status && !has_run && id == known)
        status = add_gap(gaps, &list, copy->function, copy->position, NULL);
    }
  }
  ws_key_set_release(&seen);
  ws_value_set(&gaps->data, "inlined", list);
  return status;
}

typedef struct forked_line_t {
  const ws_fork_t *first;
  ws_ratio_t arms;
} forked_line_t;

typedef WS_VECTOR(forked_line_t) forked_lines_t;

static ws_status_t add_up_arms(const ws_coverage_t *coverage, ws_key_set_t *keys,
                               forked_lines_t *lines) {
  for (size_t i = 0; i < coverage->branches.count; i++) {
    const ws_fork_t *fork = &coverage->branches.items[i];
    if (!ws_has_line(fork->position)) continue;
    const uintptr_t key[] = {(uintptr_t)fork->position->file, fork->position->line};
    uint32_t id;
    WS_TRY(ws_key_set_add(keys, key, sizeof key, &id));
    if (id >= lines->count) WS_TRY(WS_PUSH(lines, (forked_line_t){.first = fork}));
    for (size_t arm = 0; arm < fork->arms.count; arm++)
      ws_ratio_add(&lines->items[id].arms, fork->arms.items[arm].count);
  }
  return WS_OK;
}

static ws_status_t add_branches(gaps_t *gaps) {
  json_t *list = json_array();
  ws_key_set_t keys = {0};
  forked_lines_t lines = {0};
  ws_status_t status = add_up_arms(&gaps->html->walk.coverage, &keys, &lines);
  for (size_t i = 0; i < lines.count && !status; i++) {
    const forked_line_t *line = &lines.items[i];
    if (line->arms.ran && line->arms.ran < line->arms.total)
      status = add_gap(gaps, &list, line->first->function, line->first->position, &line->arms);
  }
  ws_key_set_release(&keys);
  WS_RELEASE(&lines);
  ws_value_set(&gaps->data, "branches", list);
  return status;
}

ws_status_t ws_write_gaps_block(ws_html_t *html) {
  if (!html->walk.coverage.lines.count) return WS_OK;
  gaps_t gaps = {html, .data = json_object()};
  ws_status_t status = add_lines(&gaps);
  if (!status) status = add_inlined(&gaps);
  if (!status) status = add_branches(&gaps);
  if (!status) status = ws_add_places(html, &gaps.places, false, &gaps.data);
  ws_key_set_release(&gaps.places);
  const char *name = html->is_behind_switch ? "own-gaps" : "gaps";
  return ws_status_first(status, ws_write_block(&html->blocks, name, 0, gaps.data));
}
