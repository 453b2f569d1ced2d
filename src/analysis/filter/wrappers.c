#include "analysis/filter/wrappers.h"

#include <strings.h>

#include "analysis/table.h"

enum { MANY_STACKS = 4 };

typedef struct candidate_t {
  const char *name;
  size_t stack_count;
  uint64_t self;
} candidate_t;

typedef struct skipper_t {
  ws_profile_t *profile;
  ws_key_set_t names;  // By their address.
  WS_VECTOR(candidate_t) candidates;
  WS_VECTOR(uint32_t) holders;  // By node.
} skipper_t;

// Types and parameters do not count, since those of C++ are full of std::allocator.
static bool is_named_like_one(const char *name) {
  size_t size = strcspn(name, "<(");
  for (size_t i = 0; i < size; i++) {
    if (!strncasecmp(name + i, "alloc", strlen("alloc"))) return true;
    if (!strncasecmp(name + i, "strdup", strlen("strdup"))) return true;
  }
  return false;
}

static ws_status_t count_stacks(skipper_t *skipper) {
  const ws_profile_t *profile = skipper->profile;
  for (size_t node = 0; node < profile->nodes.count; node++) {
    const ws_frame_t *frame = &profile->frames.items[profile->nodes.items[node].frame];
    const ws_position_t *at = frame->position;
    do {
      const char *name = ws_innermost_name(&profile->functions.items[frame->function], at);
      uint32_t id;
      if (!name || !is_named_like_one(name)) break;
      WS_TRY(ws_key_set_add(&skipper->names, &name, sizeof name, &id));
      WS_TRY(WS_RESIZE(&skipper->candidates, skipper->names.count));
      candidate_t *candidate = &skipper->candidates.items[id];
      candidate->name = name;
      candidate->stack_count++;
      if (at == frame->position) candidate->self += ws_node_value(profile->metric, node);
    } while (at && (at = at->inlined_at));
  }
  return WS_OK;
}

static bool is_wrapper(const skipper_t *skipper, const ws_frame_t *frame) {
  const char *name =
      ws_innermost_name(&skipper->profile->functions.items[frame->function], frame->position);
  uint32_t id = ws_key_set_find(&skipper->names, &name, sizeof name);
  return id != WS_NONE && skipper->candidates.items[id].stack_count >= MANY_STACKS;
}

static ws_status_t skip(skipper_t *skipper) {
  ws_profile_t *profile = skipper->profile;
  WS_TRY(count_stacks(skipper));
  const candidate_t *most = NULL;
  for (size_t id = 0; id < skipper->candidates.count; id++) {
    const candidate_t *next = &skipper->candidates.items[id];
    if (next->stack_count >= MANY_STACKS && (!most || next->self > most->self)) most = next;
  }
  if (!most) return WS_OK;
  for (size_t id = 0; id < profile->frames.count; id++) {
    ws_frame_t *frame = &profile->frames.items[id];
    while (frame->position && frame->position->inlined_at && is_wrapper(skipper, frame))
      frame->position = frame->position->inlined_at;
  }
  WS_TRY(WS_RESIZE(&skipper->holders, profile->nodes.count));
  uint32_t *holders = skipper->holders.items;
  for (uint32_t id = 0; id < profile->nodes.count; id++) {
    const ws_node_t *node = &profile->nodes.items[id];
    bool moves =
        node->parent != WS_NONE && is_wrapper(skipper, &profile->frames.items[node->frame]);
    holders[id] = moves ? holders[node->parent] : id;
    for (size_t i = 0; moves && i < profile->metrics.count; i++) {
      ws_sums_t *values = &profile->metrics.items[i].values;
      if (id >= values->count) continue;
      values->items[holders[id]] += values->items[id];
      values->items[id] = 0;
    }
  }
  return ws_profile_add_note(profile,
                             "Here, and not in a report, functions that seem to wrap the allocator "
                             "are charged to their callers, as %s is.",
                             most->name);
}

ws_status_t ws_skip_wrappers(ws_profile_t *profile) {
  skipper_t skipper = {.profile = profile};
  ws_status_t status = skip(&skipper);
  ws_key_set_release(&skipper.names);
  WS_RELEASE(&skipper.candidates);
  WS_RELEASE(&skipper.holders);
  return status;
}
