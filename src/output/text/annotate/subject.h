// One function under annotation, and the parts that are printed about it.
#ifndef WS_OUTPUT_TEXT_ANNOTATE_SUBJECT_H
#define WS_OUTPUT_TEXT_ANNOTATE_SUBJECT_H

#include "analysis/heat.h"
#include "output/text/view.h"

typedef struct ws_levels_t {
  bool source;
  bool wasm;
  bool native;
} ws_levels_t;

// More would leave no room for the code.
enum { WS_MOST_OTHER_METRICS = 4 };

typedef struct ws_values_t {
  uint64_t self;
  uint64_t calls;
  uint64_t others[WS_MOST_OTHER_METRICS];
  uint64_t time;   // Of the subject's metric of time.
  uint64_t count;  // How often it ran, if `has_count`.
  bool has_count;
} ws_values_t;

typedef struct ws_subject_t {
  ws_text_view_t *view;
  const ws_heat_t *heat;
  uint32_t id;
  const ws_function_t *function;
  uint32_t body;      // Of the machine code that is being printed.
  bool has_unplaced;  // That listing also gets the values of no body.
  const ws_metric_t *others[WS_MOST_OTHER_METRICS];  // Unused ones are NULL.
  const ws_metric_t *time;                           // To give for each execution, or NULL.
  size_t count_columns;                              // 0 without executions.
  ws_levels_t levels;                                // Those that can be shown.
  uint64_t self;
  ws_span_t lines;
  ws_values_t hot;  // The least values that are.
  bool has_shares;
  bool shows_all;             // Cold code too.
  double raisable_threshold;  // The percent behind `hot`, or 0 if it must stay as it is.
  uint64_t hottest_line;
  size_t column;  // Where what follows the figures starts.
} ws_subject_t;

// Chooses the columns of figures. The subject must have its function and its lines.
void ws_lay_out_subject(ws_subject_t *subject);

// `row` may be NULL.
ws_values_t ws_values_of(const ws_subject_t *subject, const ws_row_t *row);

static inline bool ws_never_ran(ws_values_t values) {
  return values.has_count && !values.count;
}

// A stretch that is not shown.
typedef struct ws_fold_t {
  uint64_t self;
  size_t size;
  size_t never_ran;  // Of its items, those counted as not run, and those counted as run.
  size_t ran;
} ws_fold_t;

static inline void ws_fold_add(ws_fold_t *fold, ws_values_t values) {
  fold->self += values.self;
  fold->size++;
  fold->never_ran += ws_never_ran(values);
  fold->ran += values.count != 0;
}

static inline void ws_values_add(ws_values_t *sum, ws_values_t values) {
  sum->self += values.self;
  sum->calls += values.calls;
  sum->time += values.time;
  for (size_t i = 0; i < WS_MOST_OTHER_METRICS; i++) sum->others[i] += values.others[i];
}

static inline bool ws_is_hot(const ws_subject_t *subject, ws_values_t values) {
  return values.self >= subject->hot.self || values.calls >= subject->hot.calls;
}

// A share or, since each line is next to nothing of a file, its bytes.
void ws_print_self(const ws_subject_t *subject, uint64_t value);

// A blank line, then the names of the columns and `title`. The caller ends the line.
void ws_print_columns(const ws_subject_t *subject, const char *title);

// Starts a line with its shares, and leaves the colour of its heat on.
void ws_print_values(const ws_subject_t *subject, ws_values_t values, uint64_t hottest);

// The line that stands for a cold stretch.
void ws_print_fold(const ws_subject_t *subject, ws_fold_t fold, const char *noun);

// Adds to an instruction's line where it went, if it chooses and ran. More lines start at `column`.
void ws_print_arms(const ws_subject_t *subject, ws_opcode_t opcode, ws_arms_t arms, size_t column);

// Ends a line with the calls through which code was inlined, from `call` outwards.
void ws_print_inline_chain(const ws_subject_t *subject, const ws_position_t *call);

// The hottest lines and inlined functions.
WS_MUST_USE ws_status_t ws_print_overview(const ws_subject_t *subject);
// Source text, in the order of its files.
WS_MUST_USE ws_status_t ws_print_source(const ws_subject_t *subject);
// Instructions, in the order of the finest level, under the coarser ones.
WS_MUST_USE ws_status_t ws_print_code(const ws_subject_t *subject);

#endif
