// Pairs the rows of two tables by a series of rules, each of which sees only what is left.
#ifndef WS_ANALYSIS_DIFF_MATCH_H
#define WS_ANALYSIS_DIFF_MATCH_H

#include "analysis/diff/diff.h"

// Text goes in as its hash.
typedef struct ws_match_key_t {
  uint64_t parts[4];
} ws_match_key_t;

typedef enum ws_match_mode_t {
  WS_MATCH_UNIQUE,  // One row of each side has the key.
  WS_MATCH_SHARED,  // Rows of both sides have it, and become one change.
  WS_MATCH_ANY,     // Whatever has it.
} ws_match_mode_t;

typedef struct ws_match_rule_t {
  // False for a row that the rule is not about.
  bool (*key_of)(const void *context, int side, uint32_t row, ws_match_key_t *out_key);
  ws_match_mode_t mode;
} ws_match_rule_t;

// Makes the tables, with no row matched.
WS_MUST_USE ws_status_t ws_match_begin(const ws_diff_t *diff, ws_grouping_t grouping,
                                       ws_comparison_t *comparison);
// Appends changes, whose values are still those of the profiles.
WS_MUST_USE ws_status_t ws_match(ws_comparison_t *comparison, const void *context,
                                 const ws_match_rule_t *rules, size_t rule_count);
// Makes each row that is left a change of its own.
WS_MUST_USE ws_status_t ws_match_rest(ws_comparison_t *comparison);
// Names, weighs and ranks the changes.
WS_MUST_USE ws_status_t ws_match_end(ws_diff_t *diff, ws_comparison_t *comparison);

// Turns the values of the profiles into the diff's, and tests them against noise.
void ws_change_weigh(const ws_diff_t *diff, ws_change_t *change);

// NULL is empty.
uint64_t ws_text_hash(const char *text);
uint64_t ws_file_name_hash(const char *path);

// Whether nothing but its index names a function.
bool ws_is_unnamed(const ws_function_t *function);

// Takes text of the diff's arena, which is NULL where memory ran out.
WS_MUST_USE ws_status_t ws_diff_note(ws_diff_t *diff, const char *note);

// Fills in the diff's `functions`, and each side's `module_pairs` and `change_of_function`.
WS_MUST_USE ws_status_t ws_diff_functions(ws_diff_t *diff);

#endif
