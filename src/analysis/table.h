// Self and inclusive values by function, line and so on. Nothing here prints.
#ifndef WS_ANALYSIS_TABLE_H
#define WS_ANALYSIS_TABLE_H

#include "analysis/walk.h"

typedef enum ws_grouping_t {
  WS_BY_FUNCTION,
  WS_BY_LINE,
  WS_BY_FILE,
  WS_BY_MODULE,
  WS_BY_THREAD,  // Its rows have no function, and its frames no chains.
  WS_BY_SECTION,
  WS_BY_PACKAGE,          // Of the function that was compiled.
  WS_BY_GENERIC,          // The instances of a template or a generic function are one row.
  WS_BY_SOURCE_FUNCTION,  // In these three, inlined functions count for themselves.
  WS_BY_SOURCE_PACKAGE,
  WS_BY_SOURCE_GENERIC,
  // The rest keep apart what was compiled into different functions.
  WS_BY_LOCAL_LINE,
  WS_BY_LOCAL_INLINED,
  WS_BY_LOCAL_INLINED_CALL,
  WS_BY_LOCAL_OFFSET,
  WS_BY_LOCAL_NATIVE_OFFSET,
} ws_grouping_t;

// Of those up to generics, as --by has them, and then NULL.
extern const char *const ws_grouping_names[];

// The grouping like this one in which inlined functions count for themselves, and the way back.
// Either may be the grouping itself.
ws_grouping_t ws_with_inlining(ws_grouping_t grouping);
ws_grouping_t ws_without_inlining(ws_grouping_t grouping);

// Whether a row's inclusive value has what was inlined into it.
bool ws_follows_inlining(ws_grouping_t grouping);

// What the frames of a row share. What they need not share is NULL or WS_NONE.
typedef struct ws_group_t {
  // Of the innermost function, demangled; or else a section, a package or a foreign origin.
  const char *name;
  const char *file;           // NULL where there is no line.
  const ws_position_t *call;  // That was inlined.
  uint32_t line;              // 0 for none.
  uint32_t function;
  uint32_t module;
  uint32_t offset;
  uint32_t body;  // Of machine code.
  uint32_t thread;
  uint32_t kind;     // A ws_function_kind_t.
  uint32_t inlined;  // A truth value. The two are this wide because a key can have no padding.
} ws_group_t;

// From the profile's executions. A function belongs to the file of its first line.
typedef struct ws_row_counts_t {
  uint64_t calls;
  ws_ratio_t functions;
  ws_ratio_t lines;  // Of a file; of a line, its copies.
  uint64_t count;    // Of a line.
} ws_row_counts_t;

typedef struct ws_row_t {
  ws_group_t group;
  uint64_t self;       // These add up to the profile's total.
  uint64_t inclusive;  // Counts a sample once.
  uint32_t function;   // One that holds code of the row.
  uint32_t instances;  // Of a generic function: the compiled ones, and any inlined copies.
  ws_row_counts_t counts;
  const uint64_t *values;  // Self values by metric, of those that the table has. It owns them.
} ws_row_t;

typedef WS_VECTOR(ws_row_t) ws_rows_t;

// A frame's rows: the innermost, then those of the calls that it was inlined at.
typedef struct ws_chain_t {
  const uint32_t *rows;
  size_t count;
} ws_chain_t;

// Zeroed, it is empty.
typedef struct ws_table_t {
  ws_grouping_t grouping;
  ws_rows_t rows;  // In the order of ws_compare_rows, unless ws_ranks_by_inclusive.
  WS_VECTOR(uint32_t) chains;
  WS_VECTOR(size_t) chain_starts;
  WS_VECTOR(uint64_t) values;
  ws_strings_t labels;  // The names of packages and generic functions.
} ws_table_t;

// It also has rows for the functions, files and lines that are known never to have run.
// Release the table also after a failure.
WS_MUST_USE ws_status_t ws_table_make(const ws_walk_t *walk, ws_grouping_t grouping,
                                      ws_table_t *out_table);
void ws_table_release(ws_table_t *table);

// Lines of calls have no self value.
bool ws_ranks_by_inclusive(const ws_profile_t *profile, ws_grouping_t grouping);

// Whether a table can give this metric beside the chosen one.
bool ws_table_has_metric(const ws_profile_t *profile, ws_grouping_t grouping,
                         const ws_metric_t *metric);

// The nanoseconds of its own that a row took for each call or, if it is a line, each execution.
// 0 if unknown.
double ws_row_time_each(ws_timing_t timing, const ws_row_t *row);

typedef enum ws_sort_t { WS_SORT_SELF, WS_SORT_CALLS, WS_SORT_ORDER } ws_sort_t;

// Reorders the rows of a table of functions, which spoils its chains. Those that never ran come
// last or, with `never_ran`, are all that stay, largest first.
WS_MUST_USE ws_status_t ws_sort_functions(const ws_profile_t *profile, ws_sort_t sort,
                                          bool never_ran, ws_table_t *table);

static inline ws_chain_t ws_table_chain(const ws_table_t *table, uint32_t frame) {
  const size_t *start = &table->chain_starts.items[frame];
  return (ws_chain_t){table->chains.items + start[0], start[1] - start[0]};
}

// The name of the innermost function at `position`, which may be NULL.
const char *ws_innermost_name(const ws_function_t *function, const ws_position_t *position);

// A row, without values, for that function.
ws_row_t ws_function_row(const ws_profile_t *profile, uint32_t id, const ws_position_t *position);

// strcmp, with NULL as the empty string.
int ws_compare_text(const char *a, const char *b);

// For sorting: by falling self and inclusive value, then by name and place.
int ws_compare_rows(const void *first, const void *second);

// Whether `value` is at least `percent` of `total`.
static inline bool ws_reaches(uint64_t value, double percent, uint64_t total) {
  return (double)value * 100 >= percent * (double)total;
}

#endif
