// Two profiles, matched by function and by line. docs/diff.md gives the rules. Nothing here prints.
#ifndef WS_ANALYSIS_DIFF_DIFF_H
#define WS_ANALYSIS_DIFF_DIFF_H

#include "analysis/names.h"

// Indices of whatever there is one of for each profile.
enum { WS_OLD, WS_NEW, WS_SIDE_COUNT };

// With two, a table of a hundred unchanged rows would have five that seem to have changed.
enum { WS_NOISE_STANDARD_ERRORS = 3 };

typedef enum ws_presence_t {
  WS_IN_BOTH,
  WS_ADDED,
  WS_REMOVED,
  WS_ONLY_NEW,  // These two where the other build may have it too, unseen or without its name.
  WS_ONLY_OLD,
  WS_UNMATCHED,  // All the unnamed functions that have no partner.
} ws_presence_t;

// Rows of the two tables that stand for the same code.
typedef struct ws_change_t {
  const ws_row_t *rows[WS_SIDE_COUNT];  // The hottest of each side, or NULL.
  uint32_t row_counts[WS_SIDE_COUNT];   // Above 1 where they cannot be told apart.
  uint64_t values[WS_SIDE_COUNT];       // Self, in the diff's unit.
  const char *name;                     // Of the function or the thread.
  const char *mark;                     // Such as "[host]", or NULL.
  const char *source;                   // A line's recorded text without indentation, or NULL.
  ws_presence_t presence;
  bool is_within_noise;
} ws_change_t;

typedef struct ws_comparison_t {
  ws_table_t tables[WS_SIDE_COUNT];
  WS_VECTOR(uint32_t) change_of_row[WS_SIDE_COUNT];
  WS_VECTOR(ws_change_t) changes;
  WS_VECTOR(const ws_change_t *) ranked;  // Those whose value changed, largest change first.
} ws_comparison_t;

typedef struct ws_side_t {
  const char *path;
  const ws_profile_t *profile;
  uint64_t scale;  // Of its values, to the diff's unit.
  ws_walk_t walk;
  ws_names_t names;
  WS_VECTOR(uint32_t) module_pairs;  // By module: a number that its partner has too.
  WS_VECTOR(uint32_t) change_of_function;
} ws_side_t;

typedef struct ws_diff_t {
  ws_side_t sides[WS_SIDE_COUNT];
  const char *unit;  // That of the profiles, or "nanoseconds" where their rates differ.
  bool is_time;
  bool is_bytes;
  bool is_sampled;
  bool hides_sources;
  ws_change_t total;
  ws_comparison_t functions;
  ws_comparison_t lines;
  ws_comparison_t threads;
  ws_comparison_t groups;
  WS_VECTOR(const char *) notes;
  ws_strings_t paths;
  ws_arena_t text;
} ws_diff_t;

// Compares the functions. The profiles must outlive the diff. Release it also after a failure.
WS_MUST_USE ws_status_t ws_diff_make(const char *const paths[WS_SIDE_COUNT],
                                     ws_profile_t *const profiles[WS_SIDE_COUNT],
                                     ws_diff_t *out_diff);
void ws_diff_release(ws_diff_t *diff);

// Each fills in its comparison. For lines, both profiles must have values for them.
WS_MUST_USE ws_status_t ws_diff_lines(ws_diff_t *diff);
WS_MUST_USE ws_status_t ws_diff_threads(ws_diff_t *diff);
// By file, section, package or generic function.
WS_MUST_USE ws_status_t ws_diff_groups(ws_diff_t *diff, ws_grouping_t grouping);

static inline const ws_comparison_t *ws_diff_by(const ws_diff_t *diff, ws_grouping_t grouping) {
  if (grouping == WS_BY_THREAD) return &diff->threads;
  if (grouping == WS_BY_LINE) return &diff->lines;
  return grouping == WS_BY_FUNCTION ? &diff->functions : &diff->groups;
}

// After the lines are matched, so that no format shows their text.
void ws_diff_forget_sources(ws_diff_t *diff);

// Whether the total grew by more than `percent`.
bool ws_diff_exceeds(const ws_diff_t *diff, double percent);

// NULL if none grew.
const ws_change_t *ws_diff_grew_most(const ws_diff_t *diff);

static inline int64_t ws_change_amount(const ws_change_t *change) {
  return (int64_t)change->values[WS_NEW] - (int64_t)change->values[WS_OLD];
}

// The side that a change is shown as.
static inline int ws_change_side(const ws_change_t *change) {
  return change->row_counts[WS_NEW] ? WS_NEW : WS_OLD;
}

#endif
