// What ran and how often, in terms of the source. Every view takes a line's count from here;
// docs/coverage.md gives the rule.
//
// Code without a line counts for no line, nor for the call that it was inlined at. Two inlined
// calls of one function on one line are one copy. An inlined copy's calls are unknown.
#ifndef WS_ANALYSIS_COVERAGE_H
#define WS_ANALYSIS_COVERAGE_H

#include "analysis/executions.h"
#include "analysis/metrics.h"

typedef struct ws_ratio_t {
  uint64_t ran;
  uint64_t total;
} ws_ratio_t;

static inline void ws_ratio_add(ws_ratio_t *ratio, bool ran) {
  ratio->ran += ran;
  ratio->total++;
}

typedef struct ws_place_count_t {
  const ws_position_t *position;
  uint64_t count;
  uint32_t function;  // That was compiled.
} ws_place_count_t;

typedef WS_VECTOR(ws_place_count_t) ws_place_counts_t;

// An instruction that chooses.
typedef struct ws_fork_t {
  const ws_position_t *position;  // NULL if unknown.
  ws_arms_t arms;
  uint32_t function;
  ws_opcode_t opcode;
  bool is_off_line;  // It does not count for the line of its position.
} ws_fork_t;

// Zeroed, it is that of a profile that does not know what ran. Lines and branches need block
// counts.
typedef struct ws_coverage_t {
  ws_place_counts_t copies;  // Of a line: in one function, through one chain of inlined calls.
  ws_place_counts_t lines;   // The sums of those by file and line, each at one of its copies.
  // Each copy of an inlined function, at its lowest line, with the count of the first of its
  // instructions that ran.
  ws_place_counts_t inlined;
  WS_VECTOR(ws_fork_t) forks;     // By function and offset.
  WS_VECTOR(ws_fork_t) branches;  // Those of the source; see analysis/branches.h.
  ws_arena_t sums;                // For the arms of those.
  ws_ratio_t functions_run;
  ws_ratio_t lines_run;
  ws_ratio_t arms_run;         // Of `branches`.
  uint64_t dropped_functions;  // They and their lines are in the totals, as never run.
  bool lacks_dropped_lines;    // So `lines_run` has too low a total.
  bool has_order;
} ws_coverage_t;

// Release the coverage also after a failure.
WS_MUST_USE ws_status_t ws_coverage_make(const ws_profile_t *profile, ws_coverage_t *out_coverage);
// A step of that: sets `branches` and `arms_run` from `forks`.
WS_MUST_USE ws_status_t ws_find_branches(const ws_profile_t *profile, ws_coverage_t *coverage);
void ws_coverage_release(ws_coverage_t *coverage);

#define WS_UNKNOWN_DROPPED_LINES                                                               \
  "Dropped functions whose lines are lost, as after wasm-opt, count as one line each, so the " \
  "total "                                                                                     \
  "of lines is a lower bound."

// For an output without a header: what the share of lines is of, unless it is all that was
// compiled.
void ws_notice_coverage_scope(const ws_profile_t *profile, const ws_coverage_t *coverage,
                              ws_notices_t notices);

// Whether another module's copy of the function stands for it.
static inline bool ws_is_copy(const ws_profile_t *profile, uint32_t function) {
  uint32_t original_plus_one = profile->functions.items[function].original_plus_one;
  return original_plus_one && original_plus_one != function + 1;
}

uint64_t ws_bytes_that_ran(const ws_function_t *function);

// How often their instruction chose.
uint64_t ws_arms_total(ws_arms_t arms);

#endif
