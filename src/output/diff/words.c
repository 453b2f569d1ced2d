#include "output/diff/words.h"

#include <inttypes.h>
#include <math.h>

const char *const ws_diff_titles[WS_DIFF_COLUMNS] = {"change", "of total", "old", "new", "of row"};

const char ws_noise_explanation[] =
    "\"Within noise\" is at most three standard errors of sampling. That leaves out the machine's "
    "own drift between runs, which is often larger; exact counts have neither.";

static ws_figure_t value_figure(const ws_diff_t *diff, uint64_t value) {
  if (diff->is_bytes) return ws_bytes_figure(value);
  return diff->is_time ? ws_time_figure(value) : ws_count_figure(value);
}

static ws_figure_t amount_figure(const ws_diff_t *diff, int64_t amount) {
  ws_figure_t figure;
  const char *sign = amount < 0 ? "-" : "+";
  (void)snprintf(figure.text, sizeof figure.text, "%s%.30s", amount ? sign : "",
                 value_figure(diff, (uint64_t)imaxabs(amount)).text);
  return figure;
}

static ws_figure_t percent_figure(int64_t amount, uint64_t base, int decimals) {
  ws_figure_t figure = {0};
  if (!base) return figure;
  double percent = (double)amount * 100 / (double)base;
  double least = pow(10, -decimals);
  if (amount && fabs(percent) < least / 2) {
    (void)snprintf(figure.text, sizeof figure.text, "%c<%.*f%%", amount < 0 ? '-' : '+', decimals,
                   least);
  } else {
    (void)snprintf(figure.text, sizeof figure.text, amount ? "%+.*f%%" : "%.*f%%", decimals,
                   percent);
  }
  return figure;
}

ws_figure_t ws_change_figure(const ws_diff_t *diff, const ws_change_t *change, int column) {
  int64_t amount = ws_change_amount(change);
  if (column == WS_DIFF_AMOUNT) return amount_figure(diff, amount);
  if (column == WS_DIFF_OF_TOTAL && change == &diff->total && !change->values[WS_OLD]) {
    return amount ? amount_figure(diff, amount) : percent_figure(0, 1, 2);
  }
  if (column == WS_DIFF_OF_TOTAL) return percent_figure(amount, diff->total.values[WS_OLD], 2);
  if (column == WS_DIFF_OF_ROW) return percent_figure(amount, change->values[WS_OLD], 1);
  return value_figure(diff, change->values[column == WS_DIFF_OLD ? WS_OLD : WS_NEW]);
}

ws_figure_t ws_diff_unit_figure(const ws_diff_t *diff) {
  ws_figure_t figure = {0};
  if (!diff->is_time) (void)snprintf(figure.text, sizeof figure.text, " %s", ws_diff_noun(diff));
  return figure;
}

const char *ws_diff_noun(const ws_diff_t *diff) {
  const ws_profile_t *profile = diff->sides[WS_NEW].profile;
  if (diff->is_time) return "time";
  return diff->is_bytes || profile->metric->counts_faults ? profile->metric->name : diff->unit;
}

static void add_remark(ws_remarks_t *remarks, const char *remark) {
  size_t size = strlen(remarks->text);
  (void)snprintf(remarks->text + size, sizeof remarks->text - size, "%s%s", size ? ", " : "",
                 remark);
}

ws_remarks_t ws_change_remarks(const ws_change_t *change) {
  static const char *const presences[] = {[WS_ADDED] = "added",
                                          [WS_REMOVED] = "removed",
                                          [WS_ONLY_NEW] = "only in new",
                                          [WS_ONLY_OLD] = "only in old",
                                          [WS_UNMATCHED] = NULL};
  ws_remarks_t remarks = {0};
  const uint32_t *counts = change->row_counts;
  if (counts[WS_OLD] > 1 || counts[WS_NEW] > 1) {
    (void)snprintf(remarks.text, sizeof remarks.text, "sum of %" PRIu32 " old and %" PRIu32 " new",
                   counts[WS_OLD], counts[WS_NEW]);
  }
  if (presences[change->presence]) add_remark(&remarks, presences[change->presence]);
  if (change->is_within_noise) add_remark(&remarks, "within noise");
  return remarks;
}

void ws_write_change_place(ws_writer_t *writer, const ws_diff_t *diff, const ws_change_t *change) {
  int side = ws_change_side(change);
  const ws_group_t *group = &change->rows[side]->group;
  if (!group->file) {
    ws_write_format(writer, "[no line]");
    return;
  }
  ws_write_format(writer, "%s:%" PRIu32, ws_short_file(&diff->sides[side].names, group->file),
                  group->line);
}

ws_shown_changes_t ws_shown_changes(const ws_diff_t *diff, const ws_diff_options_t *options) {
  const ws_comparison_t *comparison = ws_diff_by(diff, options->by);
  ws_shown_changes_t shown = {comparison->ranked.items, .count = comparison->ranked.count};
  for (; shown.count > options->limit; shown.hidden_count++) {
    const ws_change_t *change = shown.changes[--shown.count];
    for (int side = 0; side < WS_SIDE_COUNT; side++)
      shown.hidden.values[side] += change->values[side];
  }
  return shown;
}

ws_status_t ws_diff_check_gate(const ws_diff_t *diff, const ws_diff_options_t *options) {
  if (!options->has_gate || !ws_diff_exceeds(diff, options->fail_above)) return WS_OK;
  const ws_change_t *most = ws_diff_grew_most(diff);
  return ws_error(
      "the total changed by %s%s, more than the %g%% allowed; %s%s%s grew most, by %s%s",
      ws_change_figure(diff, &diff->total, WS_DIFF_OF_TOTAL).text,
      diff->total.is_within_noise ? " (within noise)" : "", options->fail_above, most->name,
      most->mark ? " " : "", most->mark ? most->mark : "",
      value_figure(diff, (uint64_t)ws_change_amount(most)).text, ws_diff_unit_figure(diff).text);
}
