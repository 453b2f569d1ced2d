// Checks that two profiles can be compared, and compares them as wholes.
#include <inttypes.h>
#include <math.h>

#include "analysis/diff/match.h"
#include "analysis/metrics.h"

static ws_status_t check_units(const ws_diff_t *diff) {
  const ws_side_t *old = &diff->sides[WS_OLD];
  const ws_side_t *new = &diff->sides[WS_NEW];
  bool is_old_a_file = old->profile->metric->is_of_file;
  if (is_old_a_file != new->profile->metric->is_of_file) {
    return ws_error("%s is a module and %s a profile; compare two of a kind",
                    (is_old_a_file ? old : new)->path, (is_old_a_file ? new : old)->path);
  }
  if (strcmp(old->profile->metric->unit, new->profile->metric->unit) != 0) {
    return ws_error(
        "%s is in %s and %s in %s, which cannot be compared; record both the same way, or choose a "
        "--metric that both have",
        old->path, old->profile->metric->unit, new->path, new->profile->metric->unit);
  }
  if (old->profile->metric->aggregation != new->profile->metric->aggregation) {
    return ws_error(
        "'%s' of %s cannot be compared with '%s' of %s; choose a --metric that both have",
        old->profile->metric->name, old->path, new->profile->metric->name, new->path);
  }
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    const ws_side_t *own = &diff->sides[side];
    // That nothing leaked is a finding.
    if (own->profile->metric->total || ws_is_of_memory(own->profile, own->profile->metric))
      continue;
    return ws_error("%s: it has no %s to compare; `wasmscope report` says why", own->path,
                    own->profile->metric->unit);
  }
  return WS_OK;
}

static ws_status_t choose_unit(ws_diff_t *diff) {
  const ws_metric_t *old = diff->sides[WS_OLD].profile->metric;
  const ws_metric_t *new = diff->sides[WS_NEW].profile->metric;
  diff->is_sampled = ws_is_sampled(old);
  diff->is_bytes = ws_is_size(old);
  diff->is_time = diff->is_sampled && old->rate != new->rate;
  diff->unit = diff->is_time ? "nanoseconds" : old->unit;
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    ws_side_t *own = &diff->sides[side];
    own->scale = diff->is_time ? ws_unit_time(own->profile->metric) : 1;
    if (own->scale) continue;
    return ws_error(
        "%s: its samples stand for no known length of time, so they cannot be compared with those "
        "of %s",
        own->path, diff->sides[!side].path);
  }
  if (diff->is_time) {
    return ws_diff_note(diff, ws_arena_format(&diff->text,
                                              "The rates differ (%u and %u Hz), so the samples are "
                                              "compared as time.",
                                              old->rate, new->rate));
  }
  if (!diff->is_sampled || old->rate) return WS_OK;
  return ws_diff_note(diff, "Neither profile has a known rate: the same one is assumed.");
}

static bool has_note(const ws_profile_t *profile, const char *note) {
  for (size_t i = 0; i < profile->notes.count; i++) {
    if (strcmp(profile->notes.items[i], note) == 0) return true;
  }
  return false;
}

static ws_status_t take_notes(ws_diff_t *diff, int side) {
  enum { MOST_NOTES = 10 };
  const ws_side_t *own = &diff->sides[side];
  const ws_profile_t *profile = own->profile;
  for (size_t i = 0; i < profile->warnings.count; i++) {
    WS_TRY(ws_diff_note(
        diff, ws_arena_format(&diff->text, "%s: %s", own->path, profile->warnings.items[i])));
  }
  if (ws_adds_peaks(profile)) {
    WS_TRY(ws_diff_note(diff, ws_arena_format(&diff->text, "%s: %s", own->path, WS_ADDED_PEAKS)));
  }
  for (size_t i = 0; i < profile->notes.count && i < MOST_NOTES; i++) {
    const char *note = profile->notes.items[i];
    if (!has_note(diff->sides[!side].profile, note)) {
      bool names_file = ws_bytes_start_with(ws_bytes_of(note), ws_bytes_of(own->path));
      WS_TRY(ws_diff_note(
          diff, names_file ? note : ws_arena_format(&diff->text, "%s: %s", own->path, note)));
    } else if (side == WS_OLD) {
      WS_TRY(ws_diff_note(diff, note));
    }
  }
  if (profile->notes.count <= MOST_NOTES) return WS_OK;
  return ws_diff_note(diff,
                      ws_arena_format(&diff->text, "%s: its report has more notes.", own->path));
}

static ws_status_t note_endings(ws_diff_t *diff) {
  const char *old = diff->sides[WS_OLD].profile->run->ending;
  const char *new = diff->sides[WS_NEW].profile->run->ending;
  if (!old || !new || strcmp(old, new) == 0) return WS_OK;
  return ws_diff_note(diff,
                      ws_arena_format(&diff->text,
                                      "The runs ended differently (old: %s; new: %s), so they "
                                      "may not have done the same job.",
                                      old, new));
}

static ws_status_t note_run_counts(ws_diff_t *diff) {
  const ws_profile_t *before = diff->sides[WS_OLD].profile, *after = diff->sides[WS_NEW].profile;
  if (before->metric->aggregation == WS_PEAK || ws_says_only_what_is_covered(before)) return WS_OK;
  bool has_parts = before->metric->part_count && after->metric->part_count;
  uint64_t old = has_parts ? before->metric->part_count : before->run->count;
  uint64_t new = has_parts ? after->metric->part_count : after->run->count;
  if (!old || !new || old == new) return WS_OK;
  return ws_diff_note(
      diff, ws_arena_format(&diff->text,
                            "The profiles add up different numbers of runs%s (old: %" PRIu64
                            "; new: %" PRIu64 ").",
                            has_parts ? " or instances" : "", old, new));
}

ws_status_t ws_diff_make(const char *const paths[WS_SIDE_COUNT],
                         ws_profile_t *const profiles[WS_SIDE_COUNT], ws_diff_t *out_diff) {
  ws_diff_t *diff = out_diff;
  *diff = (ws_diff_t){0};
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    ws_side_t *own = &diff->sides[side];
    own->profile = profiles[side];
    if (profiles[side]->run->is_cut_off && profiles[side]->metric->total == 0) {
      return ws_error("%s: it is cut off before any sample or count", paths[side]);
    }
    diff->total.values[side] = profiles[side]->metric->total;
    WS_TRY(ws_strings_intern(&diff->paths, ws_bytes_of(paths[side]), &own->path));
  }
  WS_TRY(check_units(diff));
  WS_TRY(note_endings(diff));
  WS_TRY(note_run_counts(diff));
  WS_TRY(choose_unit(diff));
  ws_change_weigh(diff, &diff->total);
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    WS_TRY(ws_walk_make(profiles[side], &diff->sides[side].walk));
    WS_TRY(ws_names_make(profiles[side], false, &diff->sides[side].names));
    WS_TRY(take_notes(diff, side));
  }
  return ws_diff_functions(diff);
}

static void release_comparison(ws_comparison_t *comparison) {
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    ws_table_release(&comparison->tables[side]);
    WS_RELEASE(&comparison->change_of_row[side]);
  }
  WS_RELEASE(&comparison->changes);
  WS_RELEASE(&comparison->ranked);
}

void ws_diff_release(ws_diff_t *diff) {
  for (int side = 0; side < WS_SIDE_COUNT; side++) {
    ws_walk_release(&diff->sides[side].walk);
    ws_names_release(&diff->sides[side].names);
    WS_RELEASE(&diff->sides[side].module_pairs);
    WS_RELEASE(&diff->sides[side].change_of_function);
  }
  release_comparison(&diff->functions);
  release_comparison(&diff->lines);
  release_comparison(&diff->threads);
  release_comparison(&diff->groups);
  WS_RELEASE(&diff->notes);
  ws_strings_release(&diff->paths);
  ws_arena_release(&diff->text);
}

// In whole numbers, so that growth of exactly 0.3% is not more than 0.3%.
bool ws_diff_exceeds(const ws_diff_t *diff, double percent) {
  static const uint64_t steps_per_percent = 1000000000;
  __extension__ typedef __int128 wide_t;
  wide_t allowed = (wide_t)llround(percent * (double)steps_per_percent);
  return (wide_t)ws_change_amount(&diff->total) * 100 * steps_per_percent >
         allowed * diff->total.values[WS_OLD];
}

const ws_change_t *ws_diff_grew_most(const ws_diff_t *diff) {
  for (size_t i = 0; i < diff->functions.ranked.count; i++) {
    const ws_change_t *change = diff->functions.ranked.items[i];
    if (ws_change_amount(change) > 0) return change;
  }
  return NULL;
}
