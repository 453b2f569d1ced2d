#include "analysis/filter/regions.h"

typedef WS_VECTOR(const ws_mark_t *) marks_t;

typedef struct finder_t {
  const ws_bounds_t *bounds;
  ws_regions_t *regions;
  marks_t marks;
  marks_t loose;  // Of one run: those of threads without regions of their own.
} finder_t;

// Marks of one time stay in the order in which they were set.
static int compare_times(const void *first, const void *second) {
  const ws_mark_t *a = *(const ws_mark_t *const *)first, *b = *(const ws_mark_t *const *)second;
  return a->time != b->time ? WS_COMPARE(a->time, b->time) : WS_COMPARE(a, b);
}

static int compare_threads(const void *first, const void *second) {
  const ws_mark_t *a = *(const ws_mark_t *const *)first, *b = *(const ws_mark_t *const *)second;
  if (a->run_start != b->run_start) return WS_COMPARE(a->run_start, b->run_start);
  return a->thread != b->thread ? WS_COMPARE(a->thread, b->thread) : compare_times(first, second);
}

static int compare_intervals(const void *first, const void *second) {
  const ws_interval_t *a = first, *b = second;
  return a->thread != b->thread ? WS_COMPARE(a->thread, b->thread) : WS_COMPARE(a->start, b->start);
}

static void unite(ws_intervals_t *intervals) {
  WS_SORT(intervals, compare_intervals);
  size_t kept = 0;
  for (size_t i = 0; i < intervals->count; i++) {
    ws_interval_t next = intervals->items[i], *last = &intervals->items[kept ? kept - 1 : 0];
    if (!kept || next.thread != last->thread || next.start > last->end) {
      intervals->items[kept++] = next;
    } else if (next.end > last->end) {
      last->end = next.end;
    }
  }
  intervals->count = kept;
}

bool ws_intervals_hold(const ws_intervals_t *intervals, uint32_t thread, uint64_t time) {
  const ws_interval_t point = {thread, time, time};
  size_t low = 0;
  for (size_t high = intervals->count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (compare_intervals(&intervals->items[middle], &point) <= 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low && intervals->items[low - 1].thread == thread && time < intervals->items[low - 1].end;
}

// `owner` may be WS_NONE.
static ws_status_t add_region(const finder_t *finder, uint32_t owner, uint64_t start,
                              uint64_t end) {
  const ws_bounds_t *bounds = finder->bounds;
  if (bounds->from.is_time && start < bounds->from.time) start = bounds->from.time;
  if (bounds->to.is_time && end > bounds->to.time) end = bounds->to.time;
  if (start > end) return WS_OK;
  finder->regions->count++;
  if (owner != WS_NONE) WS_TRY(WS_PUSH(&finder->regions->own, (ws_interval_t){owner, start, end}));
  return WS_PUSH(&finder->regions->shared, (ws_interval_t){WS_ANY_THREAD, start, end});
}

// The marks are of one run, in the order of their times, and at least one.
static ws_status_t pair_up(const finder_t *finder, uint32_t owner, const ws_mark_t **marks,
                           size_t count) {
  const char *from = finder->bounds->from.mark, *to = finder->bounds->to.mark;
  bool is_open = !from;
  uint64_t start = marks[0]->run_start;
  for (size_t i = 0; i < count; i++) {
    if (is_open && marks[i]->name == to) {
      WS_TRY(add_region(finder, owner, start, marks[i]->time));
      is_open = false;
    }
    if (is_open || marks[i]->name != from) continue;
    start = marks[i]->time;
    is_open = true;
  }
  if (is_open && !to) return add_region(finder, owner, start, marks[0]->run_end);
  finder->regions->unclosed_count += is_open && from && from != to;
  return WS_OK;
}

static ws_status_t add_thread(finder_t *finder, const ws_mark_t **marks, size_t count) {
  const char *from = finder->bounds->from.mark, *to = finder->bounds->to.mark;
  bool has_from = !from, has_to = !to;
  for (size_t i = 0; i < count; i++) {
    has_from |= from && marks[i]->name == from;
    has_to |= to && marks[i]->name == to;
  }
  const ws_mark_t *last = marks[count - 1];
  // With one end left out, only the first of the other counts.
  bool is_settled = has_from && has_to && !(from && to);
  finder->regions->lacks_marks |= !is_settled && !strcmp(last->name, WS_LOST_MARKS);
  if (has_from && has_to) {
    WS_TRY(WS_PUSH(&finder->regions->owners,
                   (ws_interval_t){last->thread, last->run_start, last->run_end}));
    return pair_up(finder, last->thread, marks, count);
  }
  for (size_t i = 0; i < count; i++) WS_TRY(WS_PUSH(&finder->loose, marks[i]));
  return WS_OK;
}

static ws_status_t add_run(finder_t *finder, const ws_mark_t **marks, size_t count) {
  size_t known = finder->regions->count;
  finder->loose.count = 0;
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && marks[end]->thread == marks[first]->thread) end++;
    WS_TRY(add_thread(finder, marks + first, end - first));
  }
  WS_SORT(&finder->loose, compare_times);
  if (finder->loose.count) {
    WS_TRY(pair_up(finder, WS_NONE, finder->loose.items, finder->loose.count));
  }
  finder->regions->run_count += finder->regions->count > known;
  return WS_OK;
}

static ws_status_t find(finder_t *finder, const ws_profile_t *profile, const char *method) {
  if (!finder->bounds->from.mark && !finder->bounds->to.mark) {
    return add_region(finder, WS_NONE, 0, UINT64_MAX);
  }
  for (size_t i = 0; i < profile->marks.count; i++) {
    const ws_mark_t *mark = &profile->marks.items[i];
    if (mark->method == method) WS_TRY(WS_PUSH(&finder->marks, mark));
  }
  WS_SORT(&finder->marks, compare_threads);
  const ws_mark_t **marks = finder->marks.items;
  for (size_t first = 0, end = 0; first < finder->marks.count; first = end) {
    while (end < finder->marks.count && marks[end]->run_start == marks[first]->run_start) end++;
    WS_TRY(add_run(finder, marks + first, end - first));
  }
  return WS_OK;
}

ws_status_t ws_regions_find(const ws_profile_t *profile, const char *method,
                            const ws_bounds_t *bounds, ws_regions_t *out_regions) {
  *out_regions = (ws_regions_t){0};
  finder_t finder = {.bounds = bounds, .regions = out_regions};
  ws_status_t status = find(&finder, profile, method);
  WS_RELEASE(&finder.marks);
  WS_RELEASE(&finder.loose);
  unite(&out_regions->owners);
  unite(&out_regions->own);
  unite(&out_regions->shared);
  return status;
}

void ws_regions_release(ws_regions_t *regions) {
  WS_RELEASE(&regions->owners);
  WS_RELEASE(&regions->own);
  WS_RELEASE(&regions->shared);
}
