// How the formats for people put a change.
#ifndef WS_OUTPUT_DIFF_WORDS_H
#define WS_OUTPUT_DIFF_WORDS_H

#include "output/diff/formats.h"
#include "output/text/page.h"

// A row's figures, in the order of its columns.
enum {
  WS_DIFF_AMOUNT,
  WS_DIFF_OF_TOTAL,
  WS_DIFF_OLD,
  WS_DIFF_NEW,
  WS_DIFF_OF_ROW,
  WS_DIFF_COLUMNS
};
extern const char *const ws_diff_titles[WS_DIFF_COLUMNS];

ws_figure_t ws_change_figure(const ws_diff_t *diff, const ws_change_t *change, int column);

// What is compared: time, the unit or, where that says too little, the metric.
const char *ws_diff_noun(const ws_diff_t *diff);
// The same with a space before it, or "" for time.
ws_figure_t ws_diff_unit_figure(const ws_diff_t *diff);

typedef struct ws_remarks_t {
  char text[96];
} ws_remarks_t;

// Such as "added" or "only in new, within noise". Most changes have none.
ws_remarks_t ws_change_remarks(const ws_change_t *change);

// Appends "parse.c:88" or "[no line]".
void ws_write_change_place(ws_writer_t *writer, const ws_diff_t *diff, const ws_change_t *change);

// The rows to show, and the sum of the rest.
typedef struct ws_shown_changes_t {
  const ws_change_t *const *changes;
  size_t count;
  size_t hidden_count;
  ws_change_t hidden;
} ws_shown_changes_t;

ws_shown_changes_t ws_shown_changes(const ws_diff_t *diff, const ws_diff_options_t *options);

extern const char ws_noise_explanation[];

#endif
