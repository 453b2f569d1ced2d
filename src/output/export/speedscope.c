// speedscope's evented profile, one for each thread. Its sampled one repeats every stack in full.
#include <inttypes.h>

#include "output/export/export.h"
#include "output/export/stacks.h"
#include "output/json.h"

typedef struct events_t {
  ws_stacks_t stacks;
  FILE *stream;
  uint64_t now;
  uint32_t open;  // A node, or WS_NONE.
  const char *separator;
  WS_VECTOR(uint32_t) to_open;
} events_t;

static void put_event(events_t *events, char type, uint32_t node) {
  uint32_t site = events->stacks.tree.nodes.items[node].frame;
  (void)fprintf(events->stream, "%s\n{\"type\":\"%c\",\"frame\":%" PRIu32 ",\"at\":%" PRIu64 "}",
                events->separator, type, ws_stacks_site(&events->stacks, site)->symbol,
                events->now);
  events->separator = ",";
}

// Closes and opens frames until `node` is the stack.
static ws_status_t move_to(events_t *events, uint32_t node) {
  const ws_node_t *nodes = events->stacks.tree.nodes.items;
  // Of two nodes, the one with the higher id is no ancestor of the other.
  for (uint32_t wanted = node; wanted != events->open;) {
    if (wanted == WS_NONE || (events->open != WS_NONE && events->open > wanted)) {
      put_event(events, 'C', events->open);
      events->open = nodes[events->open].parent;
    } else {
      WS_TRY(WS_PUSH(&events->to_open, wanted));
      wanted = nodes[wanted].parent;
    }
  }
  while (events->to_open.count)
    put_event(events, 'O', events->to_open.items[--events->to_open.count]);
  events->open = node;
  return WS_OK;
}

// Takes the samples of one thread, from `*inout_at` on.
static ws_status_t write_thread(events_t *events, size_t *inout_at) {
  const ws_profile_t *profile = events->stacks.profile;
  const ws_stack_samples_t *samples = &events->stacks.tree.samples;
  uint32_t thread = samples->items[*inout_at].thread;
  uint64_t time = ws_unit_time(profile->metric);
  events->now = 0;
  events->separator = "";
  ws_writer_t name = {0};
  ws_write_thread_label(&name, profile, thread);
  if (!time) ws_write_format(&name, " (%s)", ws_metric_title(profile, profile->metric));
  WS_TRY(ws_put_json(events->stream,
                     *inout_at ? ",\n{\"name\":" : "{\"name\":", ws_text_value(&name)));
  const char *unit = ws_is_in_bytes(profile->metric) ? "bytes" : "none";
  (void)fprintf(events->stream, ",\"type\":\"evented\",\"unit\":\"%s\",\"events\":[",
                time ? "nanoseconds" : unit);
  for (; *inout_at < samples->count && samples->items[*inout_at].thread == thread; ++*inout_at) {
    WS_TRY(move_to(events, samples->items[*inout_at].node));
    events->now += samples->items[*inout_at].value * (time ? time : 1);
  }
  WS_TRY(move_to(events, WS_NONE));
  (void)fprintf(events->stream, "],\"startValue\":0,\"endValue\":%" PRIu64 "}", events->now);
  return WS_OK;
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
  const ws_profile_t *profile = events->stacks.profile;
  WS_TRY(ws_stack_tree_add(&events->stacks.tree, profile, profile->metric));
  (void)fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\"", stream);
  WS_TRY(ws_put_json(
      stream, ",\"exporter\":\"wasmscope\",\"name\":", json_string(ws_profile_title(profile))));
  (void)fputs(",\"shared\":{\"frames\":[", stream);
  WS_TRY(write_frames(&events->stacks, stream));
  (void)fputs("]},\n\"profiles\":[", stream);
  for (size_t at = 0; at < events->stacks.tree.samples.count;) WS_TRY(write_thread(events, &at));
  (void)fputs("]}\n", stream);
  return WS_OK;
}

ws_status_t ws_export_speedscope(const ws_profile_t *profile, const ws_report_options_t *options,
                                 FILE *stream) {
  events_t events = {.stream = stream, .open = WS_NONE};
  ws_status_t status =
      ws_stacks_make(profile, options, WS_WITH_THREADS | WS_WITH_TIMES, &events.stacks);
  if (!status) status = write_file(&events);
  if (!status) ws_notice_caveats(profile, options->notices);
  ws_stacks_release(&events.stacks);
  WS_RELEASE(&events.to_open);
  return status;
}
