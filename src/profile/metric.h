// What a profile measures. Views read these declarations, and never ask who produced a profile.
#ifndef WS_PROFILE_METRIC_H
#define WS_PROFILE_METRIC_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

// Each has a value for every stack.
enum { WS_METRIC_LIMIT = 64 };

// Recordings store the numbers of these three.

typedef enum ws_aggregation_t {
  WS_SUM,
  WS_LEVEL,  // Such as live bytes: it adds up over stacks, and a run's last reading stands.
  WS_PEAK,   // A level when its total was highest. Of several runs, the highest stands.
} ws_aggregation_t;

// The finest place that a metric knows.
typedef enum ws_resolution_t {
  WS_RESOLUTION_FUNCTION,
  WS_RESOLUTION_APPROXIMATE_LINE,
  WS_RESOLUTION_INSTRUCTION,
} ws_resolution_t;

typedef enum ws_accuracy_t {
  WS_EXACT,
  WS_BOUNDED,  // Counted, but a trap or a missing part left the counts short.
  WS_SAMPLED,
} ws_accuracy_t;

// The metrics of time, and the method of the runs that sample them.
#define WS_CPU_METRIC "cpu"
#define WS_WALL_METRIC "wall"
// Wall time while a thread had work, from a sampler that cannot tell whether that was blocked.
#define WS_BUSY_METRIC "busy"
#define WS_SAMPLING_METHOD "samples"
#define WS_SAMPLES_UNIT "samples"
// The units of metrics that say how often a function was entered, and whether it was.
#define WS_CALLS_UNIT "calls"
#define WS_FUNCTIONS_UNIT "functions"
// That of a metric which is 1 for each instruction that ran.
#define WS_COVERED_UNIT "covered instructions"
#define WS_BYTES_UNIT "bytes"
// The metrics of a file: all its bytes, those of the functions that never ran, and those that never
// ran in the other functions.
#define WS_SIZE_METRIC "size"
#define WS_NEVER_RAN_METRIC "never-ran"
#define WS_SKIPPED_METRIC "skipped"

// By node. The last ones may be absent.
typedef WS_VECTOR(uint64_t) ws_sums_t;

static inline uint64_t ws_sum_at(const ws_sums_t *sums, size_t node) {
  return node < sums->count ? sums->items[node] : 0;
}

typedef struct ws_metric_t {
  const char *name;
  const char *unit;      // A plural noun: "samples", "calls", "bytes", ...
  const char *method;    // Of the runs that measure it.
  const char *includes;  // An earlier metric whose values are also this one's, or NULL.
  ws_aggregation_t aggregation;
  ws_resolution_t resolution;
  ws_accuracy_t accuracy;
  uint32_t rate;    // Samples a second; 0 unless it is sampled time at one known rate.
  bool has_stacks;  // If not, its values are on outermost frames, and inclusive ones are unknown.
  // Of places within a function it knows only its calls. Its own value is the whole function's.
  bool knows_only_calls;
  bool is_complete;    // The profile lists every function for it, so a value of 0 is a finding.
  bool counts_faults;  // Each one is a mistake in the program, such as a double free.
  // It measures a file, not a run. In code, a value stands for that many bytes from its frame on.
  bool is_of_file;

  // The profile keeps the rest.
  bool adds_peaks;  // It is the sum of several modules' peaks, and so an upper bound.
  uint32_t id;
  uint32_t run;
  uint32_t included_in;  // A metric, or WS_NONE.
  uint64_t total;
  uint64_t timed_total;  // Of the values that the timeline holds.
  ws_sums_t values;
  // For a level or a peak: how many runs or instances were read, or 0. Its producer sets it.
  uint64_t part_count;
  // For a level whose values are what stacks gained in a part of the run: what the others lost.
  uint64_t fall;
  ws_sums_t falls;  // The same by node, until they are taken off the gains.
} ws_metric_t;

static inline void ws_metric_release(ws_metric_t *metric) {
  WS_RELEASE(&metric->values);
  WS_RELEASE(&metric->falls);
}

// Of exactly this stack, without those that it calls.
static inline uint64_t ws_node_value(const ws_metric_t *metric, size_t node) {
  return ws_sum_at(&metric->values, node);
}

// The declaration of sampled CPU time or, with `includes_waiting`, of wall time.
static inline ws_metric_t ws_time_metric(bool includes_waiting, uint32_t rate,
                                         ws_resolution_t resolution) {
  return (ws_metric_t){.name = includes_waiting ? WS_WALL_METRIC : WS_CPU_METRIC,
                       .unit = WS_SAMPLES_UNIT,
                       .method = WS_SAMPLING_METHOD,
                       .includes = includes_waiting ? WS_CPU_METRIC : NULL,
                       .resolution = resolution,
                       .accuracy = WS_SAMPLED,
                       .rate = rate,
                       .has_stacks = true};
}

// The runs that measured by one method, summed. Times are nanoseconds, and 0 where unknown.
typedef struct ws_run_t {
  const char *method;
  const char *command;  // NULL if unknown, or if the runs differ.
  const char *ending;   // Such as "exit status 3" or "interrupted". NULL if cut off or unknown.
  uint64_t count;       // Of the runs that told their command.
  uint64_t start_up_time;
  uint64_t wall_time;  // Of the guest, from instantiation on.
  uint64_t cpu_time;
  uint64_t lost_samples;  // Due, but not recorded.
  bool is_cut_off;        // The end of a recording is missing.
  bool has_gaps;          // A part of unknown size is missing, for that or another noted reason.

  // The profile keeps these. A run's last sample may come after its wall time is over.
  uint64_t next_start;    // In the timeline, of the next run that is joined.
  uint64_t timeline_end;  // After all events and marks so far.
} ws_run_t;

#endif
