// The orders of functions that their executions allow.
#include "analysis/table.h"

// Sorts by rising `first` and `second`, and then leaves rows as they are.
typedef struct sort_key_t {
  uint64_t first;
  uint64_t second;
  size_t place;
  ws_row_t row;
} sort_key_t;

static int compare_keys(const void *first, const void *second) {
  const sort_key_t *a = first, *b = second;
  int order = WS_COMPARE(a->first, b->first);
  if (!order) order = WS_COMPARE(a->second, b->second);
  return order ? order : WS_COMPARE(a->place, b->place);
}

static sort_key_t key_of(const ws_function_t *function, ws_sort_t sort, bool never_ran,
                         const ws_row_t *row) {
  if (function->kind == WS_FUNCTION_DROPPED)
    return (sort_key_t){.first = UINT64_MAX, .second = UINT64_MAX};
  if (never_ran) return (sort_key_t){.first = UINT64_MAX - function->code.size};
  if (!ws_has_run(function) && (!row->inclusive || sort == WS_SORT_ORDER)) {
    return (sort_key_t){.first = UINT64_MAX - (row->inclusive != 0), .second = row->function};
  }
  if (sort == WS_SORT_ORDER)
    return (sort_key_t){.first = function->counts.first_call, .second = row->function};
  return (sort_key_t){.second = sort == WS_SORT_CALLS ? UINT64_MAX - row->counts.calls : 0};
}

ws_status_t ws_sort_functions(const ws_profile_t *profile, ws_sort_t sort, bool never_ran,
                              ws_table_t *table) {
  if (!profile->executions.method) return WS_OK;
  if (ws_says_only_what_ran(profile)) sort = WS_SORT_ORDER;
  sort_key_t *keys = calloc(table->rows.count + 1, sizeof *keys);
  if (!keys) return ws_out_of_memory();
  size_t count = 0;
  for (size_t i = 0; i < table->rows.count; i++) {
    const ws_row_t *row = &table->rows.items[i];
    if (never_ran && (row->counts.functions.ran || !row->counts.functions.total)) continue;
    keys[count] = key_of(&profile->functions.items[row->function], sort, never_ran, row);
    keys[count].place = i;
    keys[count++].row = *row;
  }
  ws_sort(keys, count, sizeof *keys, compare_keys);
  for (size_t i = 0; i < count; i++) table->rows.items[i] = keys[i].row;
  table->rows.count = count;
  free(keys);
  return WS_OK;
}
