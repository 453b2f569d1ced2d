#include "analysis/filter/own.h"

#include "analysis/filter/standard.h"
#include "analysis/metrics.h"
#include "analysis/split.h"
#include "analysis/walk.h"

typedef struct owner_t {
  const ws_key_set_t *files;
  ws_key_set_t inlined;  // The names of inlined functions, by their address.
  // For each: its lines in those files, less its others. Compilers give a few to the wrong
  // function.
  WS_VECTOR(int64_t) balances;
} owner_t;

static void release_owner(owner_t *owner) {
  ws_key_set_release(&owner->inlined);
  WS_RELEASE(&owner->balances);
}

// The file of a place without a line means nothing: it is that of the row before.
static bool is_own_line(const owner_t *owner, const ws_position_t *position) {
  return ws_has_line(position) &&
         ws_key_set_find(owner->files, &position->file, sizeof position->file) != WS_NONE;
}

static ws_status_t find_inlined(const ws_profile_t *profile, owner_t *owner) {
  for (size_t i = 0; i < profile->positions.all.count; i++) {
    const ws_position_t *at = profile->positions.all.items[i];
    uint32_t id;
    if (!at->inlined_at || !at->function || !ws_has_line(at)) continue;
    WS_TRY(ws_key_set_add(&owner->inlined, &at->function, sizeof at->function, &id));
    if (id == owner->balances.count) WS_TRY(WS_PUSH(&owner->balances, 0));
    owner->balances.items[id] += is_own_line(owner, at) ? 1 : -1;
  }
  return WS_OK;
}

// Code without a line belongs to whoever wrote its function.
static bool is_own_level(const owner_t *owner, const ws_function_t *function,
                         const ws_position_t *position) {
  if (ws_has_line(position)) return is_own_line(owner, position);
  if (!position || !position->inlined_at) return is_own_line(owner, ws_first_position(function));
  uint32_t id = ws_key_set_find(&owner->inlined, &position->function, sizeof position->function);
  return id < owner->balances.count && owner->balances.items[id] > 0;
}

typedef enum ownership_t { NOT_OWN, OWN_CALLER, OWN } ownership_t;

// OWN_CALLER is for library code that was inlined into the user's.
static ownership_t ownership_of(const ws_profile_t *profile, const owner_t *owner,
                                const ws_frame_t *frame) {
  const ws_function_t *function = &profile->functions.items[frame->function];
  const ws_position_t *position = frame->position;
  if (is_own_level(owner, function, position)) return OWN;
  while (position && (position = position->inlined_at)) {
    if (is_own_level(owner, function, position)) return OWN_CALLER;
  }
  // A source map does not say what was inlined.
  return is_own_level(owner, function, NULL) ? OWN_CALLER : NOT_OWN;
}

static ws_status_t find_shares(const ws_profile_t *profile, owner_t *owner,
                               ws_own_shares_t *out_shares) {
  WS_TRY(find_inlined(profile, owner));
  uint8_t *of_frames = calloc(profile->frames.count + profile->nodes.count + 1, 1);
  if (!of_frames) return ws_out_of_memory();
  uint8_t *has_own = of_frames + profile->frames.count;
  for (size_t id = 0; id < profile->frames.count; id++) {
    of_frames[id] = (uint8_t)ownership_of(profile, owner, &profile->frames.items[id]);
  }
  for (size_t id = 0; id < profile->nodes.count; id++) {
    const ws_node_t *node = &profile->nodes.items[id];
    has_own[id] =
        of_frames[node->frame] != NOT_OWN || (node->parent != WS_NONE && has_own[node->parent]);
    uint64_t *share = has_own[id] ? &out_shares->charged : &out_shares->uncharged;
    if (of_frames[node->frame] == OWN) share = &out_shares->own;
    *share += ws_node_value(profile->metric, id);
  }
  free(of_frames);
  return WS_OK;
}

ws_status_t ws_own_shares_find(const ws_profile_t *profile, const ws_key_set_t *files,
                               ws_own_shares_t *out_shares) {
  *out_shares = (ws_own_shares_t){0};
  owner_t owner = {.files = files};
  ws_status_t status = find_shares(profile, &owner, out_shares);
  release_owner(&owner);
  return status;
}

typedef struct holder_t {
  bool is_own;    // The stack has own code. If not:
  uint32_t node;  // what it has become without the standard libraries, or WS_NONE,
  bool is_found;  // and whether more than markers are left.
} holder_t;

// The profile's frames and nodes as they were, and what each has become.
typedef struct rebuilder_t {
  ws_profile_t *profile;
  owner_t owner;
  const ws_frame_t *frames;
  ws_node_t *nodes;
  WS_VECTOR(uint32_t) new_frames;  // WS_NONE for one that is left out.
  WS_VECTOR(uint32_t) new_nodes;   // WS_NONE for one without a frame that is kept.
  WS_VECTOR(bool) is_unsure;       // By node: its nearest own caller may have been folded away.
  WS_VECTOR(bool) holds_wasm;      // By node: it or a caller is wasm.
  WS_VECTOR(holder_t) holders;     // By node, for memory.
} rebuilder_t;

// The outermost level stays, since it is that of the function whose code the frame is in.
static ws_status_t keep_own_levels(ws_profile_t *profile, const owner_t *owner,
                                   const ws_function_t *function,
                                   const ws_position_t **inout_position) {
  const ws_position_t *first = ws_first_position(function);
  const ws_position_t *levels[WS_CHAIN_LIMIT + 1];
  size_t depth = 0;
  for (const ws_position_t *at = *inout_position; at && depth < WS_COUNT_OF(levels);
       at = at->inlined_at) {
    if (!at->inlined_at || is_own_level(owner, function, at)) levels[depth++] = at;
  }
  for (*inout_position = NULL; depth > 0;) {
    ws_position_t level = *levels[--depth];
    if (!*inout_position && first && !is_own_line(owner, &level) &&
        (!ws_has_line(&level) || is_own_line(owner, first))) {
      level = (ws_position_t){.file = first->file, .function = first->function};
    }
    level.inlined_at = *inout_position;
    WS_TRY(ws_positions_intern(&profile->positions, level, inout_position));
  }
  return WS_OK;
}

static ws_status_t add_frames(rebuilder_t *rebuilder) {
  ws_profile_t *profile = rebuilder->profile;
  for (size_t id = 0; id < rebuilder->new_frames.count; id++) {
    ws_frame_t frame = rebuilder->frames[id];
    uint32_t *new_id = &rebuilder->new_frames.items[id];
    *new_id = WS_NONE;
    ws_function_kind_t kind = profile->functions.items[frame.function].kind;
    bool is_no_code = kind == WS_FUNCTION_MARKER || kind == WS_FUNCTION_SECTION;
    if (!is_no_code && ownership_of(profile, &rebuilder->owner, &frame) == NOT_OWN) continue;
    WS_TRY(keep_own_levels(profile, &rebuilder->owner, &profile->functions.items[frame.function],
                           &frame.position));
    WS_TRY(ws_profile_add_frame(profile, frame, new_id));
  }
  return WS_OK;
}

// Counted stacks leave out the repeats of a recursion. Where that runs through both own code and a
// library, those may hold the own call that was really the nearest. It does if a function of the
// library's frames since the last own one is also on the stack at that one, or above it.
typedef struct recursion_t {
  WS_VECTOR(bool) is_folded;        // By function.
  WS_VECTOR(uint32_t) outermost;    // By function: its first node on the stack, plus 1; or 0.
  WS_VECTOR(uint32_t) nearest_own;  // By node, plus 1; or 0.
  WS_VECTOR(uint32_t) reach;        // By node: the least `outermost` since that one.
  ws_sums_t is_counted;             // By node: 1 if it has a value that is not sampled.
  ws_tour_t tour;
} recursion_t;

static void enter_node(rebuilder_t *rebuilder, recursion_t *recursion, uint32_t id) {
  const ws_node_t *node = &rebuilder->nodes[id];
  uint32_t function = rebuilder->frames[node->frame].function;
  uint32_t *outermost = &recursion->outermost.items[function];
  uint32_t *nearest_own = recursion->nearest_own.items, *reach = recursion->reach.items;
  if (!*outermost) *outermost = id + 1;
  bool is_own = rebuilder->new_frames.items[node->frame] != WS_NONE;
  nearest_own[id] = is_own ? id + 1 : 0;
  reach[id] = WS_NONE;
  if (is_own || node->parent == WS_NONE) return;
  nearest_own[id] = nearest_own[node->parent];
  reach[id] = *outermost < reach[node->parent] ? *outermost : reach[node->parent];
  rebuilder->is_unsure.items[id] =
      recursion->is_folded.items[function] && reach[id] <= nearest_own[id];
}

static ws_status_t find_unsure_nodes(rebuilder_t *rebuilder, recursion_t *recursion) {
  const ws_profile_t *profile = rebuilder->profile;
  size_t count = rebuilder->new_nodes.count;
  WS_TRY(WS_RESIZE(&rebuilder->is_unsure, count));
  for (size_t i = 0; i < profile->metrics.count; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    if (!metric->has_stacks || ws_is_sampled(metric)) continue;
    WS_TRY(WS_RESIZE(&recursion->is_counted, count));
    for (size_t id = 0; id < metric->values.count; id++)
      recursion->is_counted.items[id] |= metric->values.items[id] != 0;
  }
  if (!recursion->is_counted.count) return WS_OK;
  WS_TRY(WS_RESIZE(&recursion->is_folded, profile->functions.count));
  WS_TRY(WS_RESIZE(&recursion->outermost, profile->functions.count));
  WS_TRY(WS_RESIZE(&recursion->nearest_own, count));
  WS_TRY(WS_RESIZE(&recursion->reach, count));
  for (size_t id = 0; id < count; id++) {
    const ws_node_t *node = &rebuilder->nodes[id];
    recursion->is_folded.items[rebuilder->frames[node->frame].function] |= node->is_recursive;
  }
  ws_nodes_t nodes = {.items = rebuilder->nodes, .count = count};
  WS_TRY(ws_tour_make(&nodes, &recursion->is_counted, &recursion->tour));
  for (ws_step_t step = {0}; ws_tour_next(&recursion->tour, &step);) {
    uint32_t *outermost = &recursion->outermost.items[rebuilder->frames[step.frame].function];
    if (step.value) enter_node(rebuilder, recursion, step.node);
    if (!step.value && *outermost == step.node + 1) *outermost = 0;
  }
  return WS_OK;
}

static ws_status_t mark_unsure_nodes(rebuilder_t *rebuilder) {
  recursion_t recursion = {0};
  ws_status_t status = find_unsure_nodes(rebuilder, &recursion);
  WS_RELEASE(&recursion.is_folded);
  WS_RELEASE(&recursion.outermost);
  WS_RELEASE(&recursion.nearest_own);
  WS_RELEASE(&recursion.reach);
  WS_RELEASE(&recursion.is_counted);
  ws_tour_release(&recursion.tour);
  return status;
}

// For the old node `id`. `*inout_node` is its caller before, or WS_NONE.
static ws_status_t add_uncharged_node(rebuilder_t *rebuilder, size_t id, uint32_t *inout_node) {
  static const ws_function_t library = {
      .kind = WS_FUNCTION_FOREIGN, .name = WS_LIBRARY_FUNCTION, .origin = "library"};
  static const ws_function_t outside = {
      .kind = WS_FUNCTION_FOREIGN, .name = WS_OUTSIDE_FUNCTION, .origin = "host"};
  ws_profile_t *profile = rebuilder->profile;
  uint32_t function, frame, thread = rebuilder->nodes[id].thread;
  WS_TRY(ws_profile_add_function(profile, rebuilder->holds_wasm.items[id] ? library : outside,
                                 &function));
  WS_TRY(ws_profile_add_frame(profile, ws_frame_of(function), &frame));
  if (*inout_node != WS_NONE && profile->nodes.items[*inout_node].frame == frame) return WS_OK;
  return ws_profile_add_node(profile, *inout_node, frame, thread, inout_node);
}

static ws_status_t add_nodes(rebuilder_t *rebuilder) {
  ws_profile_t *profile = rebuilder->profile;
  uint32_t *new_nodes = rebuilder->new_nodes.items;
  bool *holds_wasm = rebuilder->holds_wasm.items;
  for (size_t id = 0; id < rebuilder->new_nodes.count; id++) {
    const ws_node_t *node = &rebuilder->nodes[id];
    uint32_t frame = rebuilder->new_frames.items[node->frame];
    new_nodes[id] = node->parent == WS_NONE ? WS_NONE : new_nodes[node->parent];
    holds_wasm[id] =
        ws_is_wasm(profile->functions.items[rebuilder->frames[node->frame].function].kind) ||
        (node->parent != WS_NONE && holds_wasm[node->parent]);
    if (rebuilder->is_unsure.items[id]) {
      WS_TRY(add_uncharged_node(rebuilder, id, &new_nodes[id]));
      WS_TRY(ws_profile_add_note(
          profile,
          "Where a recursion runs through both your code and a library, counted stacks cannot tell "
          "your nearest line, and show " WS_LIBRARY_FUNCTION "."));
    }
    if (frame == WS_NONE) continue;
    WS_TRY(ws_profile_add_node(profile, new_nodes[id], frame, node->thread, &new_nodes[id]));
    profile->nodes.items[new_nodes[id]].is_recursive |= node->is_recursive;
    profile->nodes.items[new_nodes[id]].lacks_callers |= node->lacks_callers;
  }
  return WS_OK;
}

static ws_status_t charged_node(rebuilder_t *rebuilder, size_t id, uint32_t *out_node) {
  *out_node = rebuilder->new_nodes.items[id];
  if (*out_node != WS_NONE) return WS_OK;
  return add_uncharged_node(rebuilder, id, out_node);
}

// Below the new node `*inout_node`, the whole function of the old node `id`.
static ws_status_t add_foreign_node(rebuilder_t *rebuilder, size_t id, uint32_t *inout_node) {
  const ws_node_t *node = &rebuilder->nodes[id];
  ws_frame_t whole = rebuilder->frames[node->frame];
  whole.position = ws_outermost_position(whole.position);
  uint32_t frame;
  WS_TRY(ws_profile_add_frame(rebuilder->profile, whole, &frame));
  return ws_profile_add_node(rebuilder->profile, *inout_node, frame, node->thread, inout_node);
}

static ws_status_t find_holders(rebuilder_t *rebuilder) {
  const ws_profile_t *profile = rebuilder->profile;
  WS_TRY(WS_RESIZE(&rebuilder->holders, rebuilder->new_nodes.count));
  for (uint32_t id = 0; id < rebuilder->holders.count; id++) {
    const ws_node_t *node = &rebuilder->nodes[id];
    const ws_function_t *function =
        &profile->functions.items[rebuilder->frames[node->frame].function];
    bool is_marker = function->kind == WS_FUNCTION_MARKER;
    holder_t *holder = &rebuilder->holders.items[id];
    *holder = node->parent == WS_NONE ? (holder_t){.node = WS_NONE}
                                      : rebuilder->holders.items[node->parent];
    holder->is_own |= !is_marker && rebuilder->new_frames.items[node->frame] != WS_NONE;
    if (holder->is_own || ws_is_standard_function(function->name)) continue;
    holder->is_found |= !is_marker;
    WS_TRY(add_foreign_node(rebuilder, id, &holder->node));
  }
  return WS_OK;
}

// Memory that no own line asked for stays with whoever did, such as a function of the host.
static ws_status_t holding_node(rebuilder_t *rebuilder, size_t id, uint32_t *out_node) {
  if (!rebuilder->holders.count) WS_TRY(find_holders(rebuilder));
  holder_t holder = rebuilder->holders.items[id];
  if (holder.is_own) return charged_node(rebuilder, id, out_node);
  *out_node = holder.node;
  bool is_marker = rebuilder->new_frames.items[rebuilder->nodes[id].frame] != WS_NONE;
  return holder.is_found || is_marker ? WS_OK : add_foreign_node(rebuilder, id, out_node);
}

static ws_status_t move_values(rebuilder_t *rebuilder, ws_metric_t *metric) {
  bool is_no_cost = strcmp(metric->unit, WS_CALLS_UNIT) == 0 ||
                    strcmp(metric->unit, WS_FUNCTIONS_UNIT) == 0 ||
                    strcmp(metric->unit, WS_COVERED_UNIT) == 0;
  bool is_of_memory = ws_is_of_memory(rebuilder->profile, metric) && !metric->timed_total;
  uint64_t *values = metric->values.items;
  size_t count = metric->values.count;
  memset(&metric->values, 0, sizeof metric->values);
  ws_status_t status = WS_OK;
  for (size_t id = 0; !status && id < count; id++) {
    if (is_no_cost && rebuilder->new_frames.items[rebuilder->nodes[id].frame] == WS_NONE) {
      metric->total -= values[id];
    } else if (values[id]) {
      uint32_t node;
      status = (is_of_memory ? holding_node : charged_node)(rebuilder, id, &node);
      if (!status) status = WS_RESIZE(&metric->values, rebuilder->profile->nodes.count);
      if (!status) metric->values.items[node] += values[id];
    }
  }
  free(values);
  return status;
}

static ws_status_t rebuild(rebuilder_t *rebuilder, size_t frame_count, size_t node_count) {
  ws_profile_t *profile = rebuilder->profile;
  WS_TRY(WS_RESIZE(&rebuilder->new_frames, frame_count));
  WS_TRY(WS_RESIZE(&rebuilder->new_nodes, node_count));
  WS_TRY(WS_RESIZE(&rebuilder->holds_wasm, node_count));
  WS_TRY(find_inlined(profile, &rebuilder->owner));
  WS_TRY(add_frames(rebuilder));
  WS_TRY(mark_unsure_nodes(rebuilder));
  WS_TRY(add_nodes(rebuilder));
  for (size_t i = 0; i < profile->metrics.count; i++)
    WS_TRY(move_values(rebuilder, &profile->metrics.items[i]));
  for (size_t i = 0; i < profile->timeline.count; i++) {
    ws_event_t *event = &profile->timeline.items[i];
    WS_TRY(charged_node(rebuilder, event->node, &event->node));
  }
  for (size_t id = 0; id < profile->functions.count; id++) {
    ws_function_t *function = &profile->functions.items[id];
    function->has_counts &= is_own_level(&rebuilder->owner, function, NULL);
  }
  return WS_OK;
}

ws_status_t ws_keep_own_code(ws_profile_t *profile, ws_key_set_t *files) {
  profile->own_files = *files;
  *files = (ws_key_set_t){0};
  ws_frame_t *frames = profile->frames.items;
  ws_node_t *nodes = profile->nodes.items;
  size_t frame_count = profile->frames.count, node_count = profile->nodes.count;
  memset(&profile->frames, 0, sizeof profile->frames);
  memset(&profile->nodes, 0, sizeof profile->nodes);
  ws_index_release(&profile->frame_index);
  ws_index_release(&profile->node_index);
  profile->frame_index = profile->node_index = (ws_index_t){0};
  rebuilder_t rebuilder = {
      .profile = profile, .owner.files = &profile->own_files, .frames = frames, .nodes = nodes};
  ws_status_t status = rebuild(&rebuilder, frame_count, node_count);
  WS_RELEASE(&rebuilder.new_frames);
  WS_RELEASE(&rebuilder.new_nodes);
  WS_RELEASE(&rebuilder.is_unsure);
  WS_RELEASE(&rebuilder.holds_wasm);
  WS_RELEASE(&rebuilder.holders);
  release_owner(&rebuilder.owner);
  free(frames);
  free(nodes);
  return status;
}
