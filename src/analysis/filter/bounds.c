// Reads the value of --between.
#include "analysis/filter/regions.h"

#include <math.h>

enum { MOST_LISTED = 20, MOST_DIGITS = 24 };

static const char *find_mark(const ws_profile_t *profile, ws_bytes_t start, const char *rest) {
  for (size_t i = 0; i < profile->marks.count; i++) {
    const char *name = profile->marks.items[i].name;
    if (ws_bytes_start_with(ws_bytes_of(name), start) && !strcmp(name + start.size, rest)) {
      return name;
    }
  }
  return NULL;
}

static bool read_time(ws_bytes_t text, uint64_t *out_time) {
  static const struct {
    const char *name;
    double nanoseconds;
  } units[] = {{"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}};
  char number[MOST_DIGITS + 1] = {0};
  size_t size = 0;
  for (; size < text.size && size < MOST_DIGITS && strchr("0123456789.", text.data[size]); size++) {
    number[size] = (char)text.data[size];
  }
  char *end;
  double value = strtod(number, &end);
  // With a point at either end, "1s...5s" would have two meanings.
  if (size == 0 || *end || number[0] == '.' || number[size - 1] == '.') return false;
  for (size_t i = 0; i < WS_COUNT_OF(units); i++) {
    if (!ws_bytes_are((ws_bytes_t){text.data + size, text.size - size}, units[i].name)) continue;
    double time = round(value * units[i].nanoseconds);
    *out_time = time < (double)INT64_MAX ? (uint64_t)time : INT64_MAX;
    return true;
  }
  return false;
}

static bool read_bound(const ws_profile_t *profile, const char *start, const char *end,
                       ws_bound_t *out_bound) {
  *out_bound = (ws_bound_t){.text = {(const uint8_t *)start, (size_t)(end - start)}};
  if (start == end) return true;
  out_bound->mark = find_mark(profile, out_bound->text, "");
  out_bound->is_time = !out_bound->mark && read_time(out_bound->text, &out_bound->time);
  return out_bound->mark || out_bound->is_time;
}

static void list_marks(const ws_profile_t *profile, ws_writer_t *text) {
  const char *listed[MOST_LISTED];
  size_t count = 0;
  for (size_t i = 0; i < profile->marks.count; i++) {
    const char *name = profile->marks.items[i].name;
    size_t at = 0;
    while (at < count && listed[at] != name) at++;
    if (at < count) continue;
    if (count == MOST_LISTED) {
      ws_write_format(text, " and more, which --format json lists");
      return;
    }
    ws_write_format(text, "%s\"%s\"", count ? ", " : "its marks are ", name);
    listed[count++] = name;
  }
  if (count) return;
  ws_write_format(text,
                  "it has no marks: `record` sees those of performance.mark and console.time, and "
                  "`run`, or `record` when it counts, those of wasmscope/guest.h");
}

static ws_status_t unknown(const ws_profile_t *profile, ws_bytes_t bound, const char *complaint) {
  ws_writer_t marks = {0};
  list_marks(profile, &marks);
  ws_status_t status = ws_error("--between: \"%.*s\" %s; %s", WS_BYTES_ARGUMENTS(bound), complaint,
                                ws_writer_text(&marks));
  ws_writer_release(&marks);
  return status;
}

ws_status_t ws_bounds_parse(const ws_profile_t *profile, const char *text,
                            ws_bounds_t *out_bounds) {
  ws_bound_t *from = &out_bounds->from, *to = &out_bounds->to;
  const char *end = text + strlen(text);
  ws_bytes_t wrong = {0};
  for (const char *dots = strstr(text, ".."); dots; dots = strstr(dots + 1, "..")) {
    bool has_from = read_bound(profile, text, dots, from);
    if (!has_from || !read_bound(profile, dots + 2, end, to)) {
      if (has_from || !wrong.size) wrong = has_from ? to->text : from->text;
    } else if (from->is_time && to->is_time && from->time >= to->time) {
      return ws_error("--between: %s ends before it starts", text);
    } else {
      return WS_OK;
    }
  }
  *from = (ws_bound_t){find_mark(profile, ws_bytes_of(text), ""), .text = ws_bytes_of(text)};
  *to = (ws_bound_t){.mark = find_mark(profile, from->text, WS_END_SUFFIX)};
  if (from->mark && to->mark) {
    to->text = ws_bytes_of(to->mark);
    return WS_OK;
  }
  if (wrong.size)
    return unknown(profile, wrong, "is neither a mark nor a time such as 2s or 500ms");
  return unknown(profile, from->text, "is neither FROM..TO nor a timer that started and ended");
}
