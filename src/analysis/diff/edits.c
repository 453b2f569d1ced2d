// A line of code that is the only one with its text in its function, in both builds, is an anchor.
// Text is compared outwards from the anchors, as far as both sides recorded it.
#include "analysis/diff/edits.h"

#include "analysis/diff/match.h"

// More lines than this between two anchors are other code, not an edit of the same.
enum { LONGEST_EDIT = 64 };

// A line of each side. Wide, so that a step past either end of a file is harmless.
typedef struct pair_t {
  const char *files[WS_SIDE_COUNT];
  int64_t lines[WS_SIDE_COUNT];
  bool is_ambiguous;
} pair_t;

typedef struct finder_t {
  const ws_diff_t *diff;
  ws_key_set_t keys;  // Of `pairs`, until those are sorted.
  WS_VECTOR(pair_t) pairs;
  ws_key_set_t code_lines;  // Side, file and line.
  ws_edits_t *edits;
} finder_t;

static const char *text_at(const finder_t *finder, pair_t at, int side) {
  if (at.lines[side] < 1 || at.lines[side] > UINT32_MAX) return NULL;
  const char *text = ws_profile_recorded_line(finder->diff->sides[side].profile, at.files[side],
                                              (uint32_t)at.lines[side]);
  return text ? text + strspn(text, " \t") : NULL;
}

static pair_t moved(pair_t at, int64_t step) {
  for (int side = 0; side < WS_SIDE_COUNT; side++) at.lines[side] += step;
  return at;
}

static ws_status_t add_position(finder_t *finder, int side, const ws_position_t *position) {
  pair_t at = {0};
  at.files[side] = position->file;
  at.lines[side] = position->line;
  const char *text = text_at(finder, at, side);
  if (!text) return WS_OK;
  const uint64_t line[] = {(uint64_t)side, (uintptr_t)position->file, position->line};
  const uint64_t key[] = {ws_file_name_hash(position->file), ws_text_hash(position->function),
                          ws_text_hash(text)};
  uint32_t id;
  WS_TRY(ws_key_set_add(&finder->code_lines, line, sizeof line, &id));
  WS_TRY(ws_key_set_add(&finder->keys, key, sizeof key, &id));
  if (id == finder->pairs.count) return WS_PUSH(&finder->pairs, at);
  pair_t *pair = &finder->pairs.items[id];
  pair->is_ambiguous |= pair->files[side] && (pair->files[side] != at.files[side] ||
                                              pair->lines[side] != at.lines[side]);
  pair->files[side] = at.files[side];
  pair->lines[side] = at.lines[side];
  return WS_OK;
}

static bool is_one_version(const finder_t *finder, const pair_t *pair) {
  const ws_recorded_file_t *files[WS_SIDE_COUNT];
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    const ws_sources_t *sources = &finder->diff->sides[side].profile->sources;
    uint32_t id = ws_key_set_find(&sources->file_keys, &pair->files[side], sizeof(const char *));
    if (id == WS_NONE) return false;
    files[side] = &sources->files.items[id];
  }
  return files[WS_OLD]->hash == files[WS_NEW]->hash;
}

static int compare_files(const pair_t *a, const pair_t *b) {
  int order = ws_compare_text(a->files[WS_NEW], b->files[WS_NEW]);
  return order ? order : ws_compare_text(a->files[WS_OLD], b->files[WS_OLD]);
}

static int compare_pairs(const void *first, const void *second) {
  const pair_t *a = first, *b = second;
  int order = compare_files(a, b);
  if (!order) order = WS_COMPARE(a->lines[WS_NEW], b->lines[WS_NEW]);
  return order ? order : WS_COMPARE(a->lines[WS_OLD], b->lines[WS_OLD]);
}

static int64_t shift_of(const pair_t *pair) {
  return pair->lines[WS_NEW] - pair->lines[WS_OLD];
}

static bool moved_together(const pair_t *a, const pair_t *b) {
  return !compare_files(a, b) && shift_of(a) == shift_of(b) && a->lines[WS_NEW] != b->lines[WS_NEW];
}

// Two equal lines can each have code in one build only. Such a pair seems to have moved alone.
static void keep_anchors(finder_t *finder) {
  pair_t *pairs = finder->pairs.items;
  size_t count = 0;
  for (size_t i = 0; i < finder->pairs.count; i++) {
    if (pairs[i].is_ambiguous || !pairs[i].files[WS_OLD] || !pairs[i].files[WS_NEW]) continue;
    if (!is_one_version(finder, &pairs[i])) pairs[count++] = pairs[i];
  }
  finder->pairs.count = count;
  WS_SORT(&finder->pairs, compare_pairs);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (!shift_of(&pairs[i]) || (kept && moved_together(&pairs[kept - 1], &pairs[i])) ||
        (i + 1 < count && moved_together(&pairs[i], &pairs[i + 1]))) {
      pairs[kept++] = pairs[i];
    }
  }
  finder->pairs.count = kept;
}

static ws_status_t add_edit(finder_t *finder, pair_t at) {
  ws_edit_t edit;
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    edit.files[side] = at.files[side];
    edit.lines[side] = (uint32_t)at.lines[side];
    edit.texts[side] = text_at(finder, at, side);
  }
  bool is_blank = !ws_compare_text(edit.texts[WS_OLD], edit.texts[WS_NEW]);
  return is_blank ? WS_OK : WS_PUSH(finder->edits, edit);
}

static bool has_code(const finder_t *finder, pair_t at, int side) {
  const uint64_t line[] = {(uint64_t)side, (uintptr_t)at.files[side], (uint64_t)at.lines[side]};
  return ws_key_set_find(&finder->code_lines, line, sizeof line) != WS_NONE;
}

// Whether the sides agree again after this line. Beside code, only the end of a file has no text.
static bool differs_alone(const finder_t *finder, pair_t at, int step) {
  const char *old = text_at(finder, moved(at, step), WS_OLD);
  const char *new = text_at(finder, moved(at, step), WS_NEW);
  if (old && new) return strcmp(old, new) == 0;
  return !old && !new &&has_code(finder, at, WS_OLD) && has_code(finder, at, WS_NEW);
}

// Moves `*inout_at` over the lines that are equal or were edited alone, short of `bound` if any.
static ws_status_t follow(finder_t *finder, pair_t *inout_at, int step, const pair_t *bound) {
  for (;;) {
    pair_t next = moved(*inout_at, step);
    for (int side = 0; bound && side < WS_SIDE_COUNT; side++) {
      if ((bound->lines[side] - next.lines[side]) * step <= 0) return WS_OK;
    }
    const char *old = text_at(finder, next, WS_OLD), *new = text_at(finder, next, WS_NEW);
    if (!old || !new) return WS_OK;
    if (strcmp(old, new) != 0) {
      if (!differs_alone(finder, next, step)) return WS_OK;
      WS_TRY(add_edit(finder, next));
    }
    *inout_at = next;
  }
}

// The lines between two that agree replace each other in order, if all of them were recorded.
static ws_status_t add_rest(finder_t *finder, pair_t top, pair_t bottom) {
  int64_t sizes[WS_SIDE_COUNT];
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    sizes[side] = bottom.lines[side] - top.lines[side] - 1;
    if (sizes[side] < 0 || sizes[side] > LONGEST_EDIT) return WS_OK;
    for (int64_t i = 1; i <= sizes[side]; i++) {
      if (!text_at(finder, moved(top, i), side)) return WS_OK;
    }
  }
  for (int64_t i = 1; i <= sizes[WS_OLD] || i <= sizes[WS_NEW]; i++) {
    pair_t at = moved(top, i);
    for (int side = 0; side < WS_SIDE_COUNT; side++) {
      if (i > sizes[side]) at.lines[side] = 0;
    }
    WS_TRY(add_edit(finder, at));
  }
  return WS_OK;
}

static ws_status_t compare_between(finder_t *finder, pair_t top, pair_t bottom) {
  WS_TRY(follow(finder, &top, 1, &bottom));
  WS_TRY(follow(finder, &bottom, -1, &top));
  return add_rest(finder, top, bottom);
}

static int compare_edits(const void *first, const void *second) {
  const ws_edit_t *a = first, *b = second;
  int order = ws_compare_text(a->files[WS_NEW], b->files[WS_NEW]);
  return order ? order
               : WS_COMPARE(a->lines[a->lines[WS_NEW] ? WS_NEW : WS_OLD],
                            b->lines[b->lines[WS_NEW] ? WS_NEW : WS_OLD]);
}

static ws_status_t find(finder_t *finder) {
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    const ws_positions_t *positions = &finder->diff->sides[side].profile->positions;
    for (size_t i = 0; i < positions->all.count; i++) {
      if (ws_has_line(positions->all.items[i]))
        WS_TRY(add_position(finder, side, positions->all.items[i]));
    }
  }
  keep_anchors(finder);
  const pair_t *anchors = finder->pairs.items;
  for (size_t i = 0; i < finder->pairs.count; i++) {
    pair_t at = anchors[i], start = {{at.files[WS_OLD], at.files[WS_NEW]}, .lines = {0}};
    bool is_first = i == 0 || compare_files(&anchors[i - 1], &at);
    WS_TRY(compare_between(finder, is_first ? start : anchors[i - 1], at));
    if (i + 1 == finder->pairs.count || compare_files(&at, &anchors[i + 1]))
      WS_TRY(follow(finder, &at, 1, NULL));
  }
  WS_SORT(finder->edits, compare_edits);
  return WS_OK;
}

ws_status_t ws_find_edits(const ws_diff_t *diff, ws_edits_t *out_edits) {
  *out_edits = (ws_edits_t){0};
  finder_t finder = {diff, .edits = out_edits};
  ws_status_t status = find(&finder);
  ws_key_set_release(&finder.keys);
  WS_RELEASE(&finder.pairs);
  ws_key_set_release(&finder.code_lines);
  return status;
}
