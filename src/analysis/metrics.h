// What follows from the declarations of a profile's metrics.
#ifndef WS_ANALYSIS_METRICS_H
#define WS_ANALYSIS_METRICS_H

#include "base/notices.h"
#include "profile/profile.h"

// Whether it has values for places within a function.
static inline bool ws_knows_lines(const ws_metric_t *metric) {
  return metric->resolution > WS_RESOLUTION_FUNCTION;
}

// Whether its self values have lines. Those of calls get some from the libraries that they lead to.
static inline bool ws_has_self_by_line(const ws_profile_t *profile, const ws_metric_t *metric) {
  return ws_knows_lines(metric) && (!metric->knows_only_calls || profile->own_files.count);
}

// A frame as far as the metric knows it. A first line would look like the one that took the time.
static inline ws_frame_t ws_known_frame(const ws_profile_t *profile, const ws_metric_t *metric,
                                        uint32_t id) {
  ws_frame_t frame = profile->frames.items[id];
  return ws_knows_lines(metric) ? frame : ws_frame_of(frame.function);
}

static inline bool ws_is_sampled(const ws_metric_t *metric) {
  return metric->accuracy == WS_SAMPLED;
}

static inline bool ws_is_in_bytes(const ws_metric_t *metric) {
  return strcmp(metric->unit, WS_BYTES_UNIT) == 0;
}

// Bytes that a stack asked for, which are shown rounded. Others are counted like anything else.
static inline bool ws_is_size(const ws_metric_t *metric) {
  return metric->has_stacks && ws_is_in_bytes(metric);
}

// Whether its runs measured sizes. Such a value has an owner, who asked for it.
bool ws_is_of_memory(const ws_profile_t *profile, const ws_metric_t *metric);

// Whether the chosen metric is a sum of the peaks of several modules, which need not have
// coincided.
static inline bool ws_adds_peaks(const ws_profile_t *profile) {
  return profile->metric->adds_peaks;
}
#define WS_ADDED_PEAKS \
  "Each module has its own peak, and they need not have come at one time: see --by module."

// What goes before its total.
static inline const char *ws_bound_of(const ws_metric_t *metric) {
  return metric->adds_peaks ? "at most " : "";
}

// Whether its value at an instruction is how often that ran. Its frames then stand for runs of
// instructions, and only the function's counts know each one.
static inline bool ws_is_of_executions(const ws_profile_t *profile, const ws_metric_t *metric) {
  return profile->executions.has_blocks && metric->id == profile->executions.instruction_metric;
}

// Whether the chosen metric is 1 for each instruction that ran, which says nothing of their cost.
static inline bool ws_says_only_what_is_covered(const ws_profile_t *profile) {
  return strcmp(profile->metric->unit, WS_COVERED_UNIT) == 0;
}

// How often either of two pieces of code ran, as far as the profile knows.
static inline uint64_t ws_count_of_both(const ws_profile_t *profile, uint64_t a, uint64_t b) {
  return profile->executions.lacks_counts ? a | b : a + b;
}

// The same for a function's entry.
static inline uint64_t ws_count_of_entry(const ws_profile_t *profile,
                                         const ws_function_t *function) {
  return profile->executions.lacks_counts ? ws_has_run(function) : function->counts.calls;
}

// What heads a column of its values.
static inline const char *ws_metric_title(const ws_profile_t *profile, const ws_metric_t *metric) {
  bool is_time = strcmp(metric->unit, WS_SAMPLES_UNIT) == 0;
  return is_time && metric == profile->metric ? metric->unit : metric->name;
}

// The nanoseconds that one of its units stands for, or 0. It never overflows a value.
uint64_t ws_unit_time(const ws_metric_t *metric);

// Whether a view gives it a column beside the chosen metric's. Of two of which one includes the
// other, one is enough.
bool ws_is_other_metric(const ws_profile_t *profile, const ws_metric_t *metric);

// The chosen metric, then the others in order, then NULL.
const ws_metric_t *ws_nth_metric(const ws_profile_t *profile, size_t index);

// Whether it adds nothing to the metric that it includes, and was not chosen.
bool ws_is_redundant(const ws_profile_t *profile, const ws_metric_t *metric);

// That of the chosen metric's runs which counts calls, or NULL.
const ws_metric_t *ws_calls_metric(const ws_profile_t *profile);

// The metric of time that can be divided by how often code ran, or NULL.
const ws_metric_t *ws_time_of_executions(const ws_profile_t *profile);
// The runs that say how often code ran, or NULL.
const ws_run_t *ws_runs_of_executions(const ws_profile_t *profile);

// Whether code that is not counted as run is known never to have run. After a trap it is not, nor
// where a part of the counts is missing.
bool ws_knows_idle_code(const ws_profile_t *profile);
// The same for whole functions, of which only coverage can lose one to a trap.
bool ws_knows_idle_functions(const ws_profile_t *profile);

// What to say of either: as a figure, and after "that" or "which".
static inline const char *ws_idle_word(bool is_known) {
  return is_known ? "never" : "not seen";
}
static inline const char *ws_idle_phrase(bool is_known) {
  return is_known ? "never ran" : "may not have run";
}

// Turns that metric of time into time for each execution. Zeroed, it knows none.
typedef struct ws_timing_t {
  const ws_metric_t *metric;
  // The nanoseconds that one of its units makes for one execution. Where both know their number of
  // runs, it compares the means of a run.
  double scale;
} ws_timing_t;

ws_timing_t ws_timing_of(const ws_profile_t *profile);

// The nanoseconds for each of `count` executions that took `value`; 0 if unknown.
static inline double ws_time_each(ws_timing_t timing, uint64_t value, uint64_t count) {
  return count ? (double)value * timing.scale / (double)count : 0;
}

// Of the chosen metric's runs, by the state of their thread.
typedef struct ws_sample_counts_t {
  uint64_t running;
  uint64_t waiting;
  bool are_both_shown;
} ws_sample_counts_t;

ws_sample_counts_t ws_sample_counts(const ws_profile_t *profile);

// Whether the chosen metric is 1 for each function that ran, which makes a useless share.
static inline bool ws_says_only_what_ran(const ws_profile_t *profile) {
  return profile->metric->is_complete && strcmp(profile->metric->unit, WS_FUNCTIONS_UNIT) == 0;
}

// Whether the ranks of first calls tell an order. Some profiles give 1 to every function that ran.
bool ws_has_order(const ws_profile_t *profile);

bool ws_has_lines(const ws_profile_t *profile);

// The command, or else a module's name.
const char *ws_profile_title(const ws_profile_t *profile);

// For a format without a header: the profile's warnings, then its notes. NULL past the last.
const char *ws_caveat(const ws_profile_t *profile, size_t index);

// For a format that has no place for those.
void ws_notice_caveats(const ws_profile_t *profile, ws_notices_t notices);

#endif
