// speedscope's evented profile. Its sampled one repeats every stack in full, however deep.
#include <inttypes.h>

#include "output/export/export.h"
#include "output/export/stacks.h"
#include "output/json.h"

typedef struct events_t {
  const ws_stacks_t *stacks;
  FILE *stream;
  uint64_t scale;
  uint64_t now;
  size_t count;
  uint32_t open;  // A path, or WS_NONE.
  WS_VECTOR(uint32_t) to_open;
} events_t;

static void put_event(events_t *events, char type, uint32_t path) {
  (void)fprintf(events->stream, "%s\n{\"type\":\"%c\",\"frame\":%" PRIu32 ",\"at\":%" PRIu64 "}",
                events->count++ ? "," : "", type, ws_path_symbol(events->stacks, path),
                events->now);
}

// Makes `path` the stack, and lets `value` pass.
static ws_status_t spend(events_t *events, uint32_t path, uint64_t value) {
  const ws_path_t *paths = events->stacks->paths.items;
  // Of two paths, the one with the higher id is no ancestor of the other.
  for (uint32_t wanted = path; wanted != events->open;) {
    if (wanted == WS_NONE || (events->open != WS_NONE && events->open > wanted)) {
      put_event(events, 'C', events->open);
      events->open = paths[events->open].parent;
    } else {
      WS_TRY(WS_PUSH(&events->to_open, wanted));
      wanted = paths[wanted].parent;
    }
  }
  while (events->to_open.count)
    put_event(events, 'O', events->to_open.items[--events->to_open.count]);
  events->open = path;
  events->now += value * events->scale;
  return WS_OK;
}

static ws_status_t write_events(events_t *events) {
  const ws_stacks_t *stacks = events->stacks;
  const ws_profile_t *profile = stacks->profile;
  for (size_t i = 0; ws_has_timeline(profile->metric) && i < profile->timeline.count; i++) {
    const ws_event_t *event = &profile->timeline.items[i];
    if (!ws_event_counts_for(profile, event, profile->metric)) continue;
    WS_TRY(spend(events, stacks->path_of_node.items[event->node], event->value));
  }
  uint32_t first = ws_has_timeline(profile->metric) ? WS_NONE : stacks->first_root;
  for (uint32_t path = first; path != WS_NONE; path = ws_next_path(stacks, path)) {
    WS_TRY(spend(events, path, stacks->paths.items[path].self));
  }
  return spend(events, WS_NONE, 0);
}

static ws_status_t write_frames(const ws_stacks_t *stacks, FILE *stream) {
  for (size_t i = 0; i < stacks->symbols.count; i++) {
    const ws_symbol_t *symbol = &stacks->symbols.items[i];
    json_t *line = symbol->line ? json_integer(symbol->line) : NULL;
    WS_TRY(ws_put_json(
        stream, i ? ",\n" : "\n",
        json_pack("{s:s, s:s*, s:o*}", "name", symbol->label, "file", symbol->file, "line", line)));
  }
  return WS_OK;
}

static ws_status_t write_file(events_t *events) {
  FILE *stream = events->stream;
  const ws_profile_t *profile = events->stacks->profile;
  const char *title = ws_profile_title(profile);
  uint64_t time = ws_unit_time(profile->metric);
  events->scale = time ? time : 1;
  (void)fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\"", stream);
  WS_TRY(ws_put_json(stream, ",\"exporter\":\"wasmscope\",\"name\":", json_string(title)));
  (void)fputs(",\"shared\":{\"frames\":[", stream);
  WS_TRY(write_frames(events->stacks, stream));
  WS_TRY(ws_put_json(
      stream, "]},\n\"profiles\":[{\"type\":\"evented\",\"name\":",
      time ? json_string(title) : json_sprintf("%s (%s)", title, profile->metric->unit)));
  (void)fprintf(stream, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64 ",\"events\":[",
                time ? "nanoseconds" : "none", profile->metric->total * events->scale);
  WS_TRY(write_events(events));
  (void)fputs("]}]}\n", stream);
  return WS_OK;
}

ws_status_t ws_export_speedscope(const ws_profile_t *profile, const ws_report_options_t *options,
                                 FILE *stream) {
  ws_stacks_t stacks;
  events_t events = {.stacks = &stacks, .stream = stream, .open = WS_NONE};
  ws_stack_shape_t shape = {.detail = WS_DETAIL_FUNCTION};
  ws_status_t status = ws_stacks_make(profile, options, shape, &stacks);
  if (!status) status = write_file(&events);
  if (!status) ws_notice_caveats(profile, options->notices);
  WS_RELEASE(&events.to_open);
  ws_stacks_release(&stacks);
  return status;
}
