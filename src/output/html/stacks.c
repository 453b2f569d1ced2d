#include "output/html/subject.h"
#include "profile/sources.h"

enum { MILLISECOND = 1000000, MOST_SLICES = 20000 };

typedef struct frame_key_t {
  uint32_t function;
  uint32_t place;
  uint32_t offset;
  uint32_t native_offset;
} frame_key_t;

// Of a stack, its parent and its frame. Of a part of the timeline, its slice and its stack.
typedef struct pair_t {
  uint32_t first;
  uint32_t second;
} pair_t;

typedef struct sums_t {
  ws_key_set_t pairs;
  WS_VECTOR(uint64_t) values;
} sums_t;

typedef struct stacks_t {
  const ws_html_subject_t *subject;
  ws_places_t places;
  ws_key_set_t frames;
  sums_t nodes;
  sums_t moments;
  WS_VECTOR(uint32_t) node_ids;  // By the profile's node.
} stacks_t;

static ws_status_t add_sum(sums_t *sums, pair_t pair, uint64_t value, uint32_t *out_id) {
  WS_TRY(ws_key_set_add(&sums->pairs, &pair, sizeof pair, out_id));
  WS_TRY(WS_RESIZE(&sums->values, sums->pairs.count));
  sums->values.items[*out_id] += value;
  return WS_OK;
}

static json_t *sums_value(const sums_t *sums) {
  json_t *list = json_array();
  const pair_t *pairs = sums->pairs.keys;
  for (size_t id = 0; id < sums->values.count; id++) {
    ws_value_push(&list,
                  json_pack("[ooo]", ws_id_value(pairs[id].first), ws_id_value(pairs[id].second),
                            ws_count_value(sums->values.items[id])));
  }
  return list;
}

// Counts of instructions come with a function's code, so counted frames need no offsets.
static ws_status_t add_frame(stacks_t *stacks, const ws_frame_t *frame, uint32_t *out_id) {
  frame_key_t key = {frame->function, WS_NONE, frame->offset, frame->native_offset};
  if (ws_is_of_executions(stacks->subject->profile, stacks->subject->profile->metric))
    key.offset = WS_NONE;
  WS_TRY(ws_places_add(&stacks->places, frame->position, &key.place));
  return ws_key_set_add(&stacks->frames, &key, sizeof key, out_id);
}

static ws_status_t add_nodes(stacks_t *stacks) {
  const ws_profile_t *profile = stacks->subject->profile;
  WS_TRY(WS_RESIZE(&stacks->node_ids, profile->nodes.count));
  uint32_t *ids = stacks->node_ids.items;
  for (size_t i = 0; i < profile->nodes.count; i++) {
    const ws_node_t *node = &profile->nodes.items[i];
    pair_t pair = {.first = node->parent == WS_NONE ? WS_NONE : ids[node->parent]};
    WS_TRY(add_frame(stacks, &profile->frames.items[node->frame], &pair.second));
    WS_TRY(add_sum(&stacks->nodes, pair, ws_node_value(profile->metric, i), &ids[i]));
  }
  return WS_OK;
}

static json_t *frames_value(const stacks_t *stacks) {
  json_t *list = json_array();
  const frame_key_t *frames = stacks->frames.keys;
  for (size_t id = 0; id < stacks->frames.count; id++) {
    const frame_key_t *frame = &frames[id];
    ws_value_push(&list,
                  json_pack("[oooo]", ws_id_value(frame->function), ws_id_value(frame->place),
                            ws_id_value(frame->offset), ws_id_value(frame->native_offset)));
  }
  return list;
}

static ws_status_t add_timeline(stacks_t *stacks, json_t **inout_data) {
  const ws_profile_t *profile = stacks->subject->profile;
  if (!ws_has_timeline(profile->metric)) return WS_OK;
  uint64_t end = profile->timeline.items[profile->timeline.count - 1].time;
  if (profile->run->wall_time > end) end = profile->run->wall_time;
  uint64_t slice = MILLISECOND;
  while (end / slice >= MOST_SLICES) slice *= 2;
  for (size_t i = 0; ws_has_timeline(profile->metric) && i < profile->timeline.count; i++) {
    const ws_event_t *event = &profile->timeline.items[i];
    if (!ws_event_counts_for(profile, event, profile->metric)) continue;
    pair_t pair = {(uint32_t)(event->time / slice), stacks->node_ids.items[event->node]};
    uint32_t id;
    WS_TRY(add_sum(&stacks->moments, pair, event->value, &id));
  }
  ws_value_set(inout_data, "timeline",
               json_pack("{s:o, s:o, s:o}", "sliceMilliseconds",
                         ws_count_value(slice / MILLISECOND), "sliceCount",
                         ws_count_value(end / slice + 1), "moments", sums_value(&stacks->moments)));
  return WS_OK;
}

static ws_status_t add_statements(const stacks_t *stacks, json_t **inout_data) {
  json_t *list = json_array();
  ws_status_t status = WS_OK;
  size_t count = stacks->subject->without_sources ? 0 : stacks->places.keys.count;
  for (size_t id = 0; id < count && !status; id++) {
    const ws_position_t *position = ws_place_at(&stacks->places, id);
    const char *text;
    status =
        ws_profile_source_line(stacks->subject->profile, position->file, position->line, &text);
    ws_value_push(&list, json_string(text ? text + strspn(text, " \t") : ""));
  }
  ws_value_set(inout_data, "statements", list);
  return status;
}

static ws_status_t add_all(stacks_t *stacks, json_t **inout_data) {
  WS_TRY(add_nodes(stacks));
  ws_value_set(inout_data, "frames", frames_value(stacks));
  ws_value_set(inout_data, "nodes", sums_value(&stacks->nodes));
  ws_value_set(inout_data, "places", ws_places_value(&stacks->places, &stacks->subject->names));
  WS_TRY(add_statements(stacks, inout_data));
  return add_timeline(stacks, inout_data);
}

static void release_sums(sums_t *sums) {
  ws_key_set_release(&sums->pairs);
  WS_RELEASE(&sums->values);
}

ws_status_t ws_add_stacks(const ws_html_subject_t *subject, json_t **inout_data) {
  stacks_t stacks = {.subject = subject};
  ws_status_t status = add_all(&stacks, inout_data);
  ws_key_set_release(&stacks.places.keys);
  ws_key_set_release(&stacks.frames);
  release_sums(&stacks.nodes);
  release_sums(&stacks.moments);
  WS_RELEASE(&stacks.node_ids);
  return status;
}
