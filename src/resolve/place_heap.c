// Makes metrics of heaps, with the frames and stacks that views read.
#include "resolve/resolve.h"

enum { PEAK, LIVE, ALLOCATED, ALLOCATIONS, GROWN, BAD_FREES, UNMATCHED, METRIC_COUNT };

static const struct {
  const char *name;
  const char *unit;
  ws_aggregation_t aggregation;
} declarations[METRIC_COUNT] = {
    [PEAK] = {"peak", WS_BYTES_UNIT, WS_PEAK},
    [LIVE] = {"live", WS_BYTES_UNIT, WS_LEVEL},
    [ALLOCATED] = {"allocated", WS_BYTES_UNIT, WS_SUM},
    [ALLOCATIONS] = {"allocations", "allocations", WS_SUM},
    [GROWN] = {"grown", WS_BYTES_UNIT, WS_SUM},
    [BAD_FREES] = {"bad-frees", "frees", WS_SUM},
    [UNMATCHED] = {"unmatched-frees", "frees", WS_SUM},
};

static const struct {
  const char *marker;
  const char *note;
} marker_notes[] = {
    {WS_HEAP_UNKNOWN,
     "Blocks under " WS_HEAP_UNKNOWN
     " were allocated after a suspension or a stack overflow, or by a call from "
     "outside while an earlier one had not returned. The module cannot tell a callback from a call "
     "after a failure; `wasmscope record` and watchInstances() can, for JavaScript imports."},
    {WS_HEAP_TOO_MANY,
     "A heap reached its limit of stacks. Blocks on any further stack are under " WS_HEAP_TOO_MANY
     ": their own lines are exact, but their callers' inclusive values lack them."},
    {WS_HEAP_ANY_THREAD,
     "Several threads used the addresses of the live blocks under " WS_HEAP_ANY_THREAD
     ", and it is unknown which was last. Each counts with the smallest size that it can have."},
};

typedef struct placer_t {
  ws_profile_t *profile;
  uint32_t metrics[METRIC_COUNT];  // WS_NONE for those that no heap knows.
  WS_VECTOR(uint32_t) nodes;       // By stack, of the module that is being placed.
} placer_t;

static bool knows(uint32_t traits, int metric) {
  if (metric == ALLOCATIONS) return traits & (WS_HEAP_HAS_SIZES | WS_HEAP_HAS_OBJECTS);
  if (metric == ALLOCATED || metric == GROWN) return traits & WS_HEAP_HAS_SIZES;
  if (metric == BAD_FREES && traits & WS_HEAP_WAS_APART) return false;
  if (metric == UNMATCHED) return traits & WS_HEAP_HAS_UNMATCHED;
  if (metric == PEAK && traits & WS_HEAP_LACKS_PEAK) return false;
  return traits & WS_HEAP_HAS_FREES;
}

static ws_status_t declare(placer_t *placer, uint32_t traits) {
  ws_profile_t *profile = placer->profile;
  for (int i = 0; i < METRIC_COUNT; i++) {
    placer->metrics[i] = WS_NONE;
    if (!knows(traits, i) && i != ALLOCATIONS) continue;
    ws_metric_t metric = {.name = declarations[i].name,
                          .unit = declarations[i].unit,
                          .method = ws_count_kind_names[WS_COUNT_HEAP],
                          .aggregation = declarations[i].aggregation,
                          .resolution = WS_RESOLUTION_INSTRUCTION,
                          .has_stacks = true,
                          .counts_faults = i == BAD_FREES};
    WS_TRY(ws_profile_add_metric(profile, metric, &placer->metrics[i]));
    ws_metric_t *added = &profile->metrics.items[placer->metrics[i]];
    bool has_missed = traits & (WS_HEAP_MISSED_FREES | WS_HEAP_MISSED_BLOCKS);
    if ((has_missed && (i == PEAK || i == LIVE || i >= BAD_FREES)) ||
        (i == BAD_FREES && knows(traits, UNMATCHED)) || traits & WS_HEAP_MISSED_CALL ||
        profile->runs.items[added->run].has_gaps) {
      added->accuracy = WS_BOUNDED;
    }
  }
  return WS_OK;
}

static ws_status_t note_marker(placer_t *placer, const char *name) {
  if (!strcmp(name, WS_HEAP_ANY_THREAD) && placer->metrics[LIVE] != WS_NONE) {
    placer->profile->metrics.items[placer->metrics[LIVE]].accuracy = WS_BOUNDED;
  }
  for (size_t i = 0; i < WS_COUNT_OF(marker_notes); i++) {
    if (strcmp(name, marker_notes[i].marker) != 0) continue;
    return ws_profile_add_note(placer->profile, "%s", marker_notes[i].note);
  }
  return WS_OK;
}

static ws_status_t add_frame(placer_t *placer, uint32_t module, const ws_heap_stack_t *stack,
                             uint32_t *out_frame) {
  ws_profile_t *profile = placer->profile;
  if (stack->kind == WS_FUNCTION_MARKER) WS_TRY(note_marker(placer, stack->name));
  if (stack->name) return ws_profile_add_named_frame(profile, stack->kind, stack->name, out_frame);
  uint32_t index = profile->modules.items[module].imported_function_count + stack->function;
  ws_frame_t frame = ws_frame_of(ws_profile_find_function(profile, module, index));
  const ws_function_t *function = &profile->functions.items[frame.function];
  if (function->isa != WS_ISA_NONE && stack->site >= function->code.size) {
    return ws_error("the recording is damaged: a call lies outside function %u of %s", index,
                    profile->modules.items[module].name);
  }
  if (function->isa != WS_ISA_NONE) {
    frame.offset = function->code_offset + stack->site;
    frame.position = ws_line_table_find(function->lines, frame.offset);
  }
  return ws_profile_add_frame(profile, frame, out_frame);
}

static bool is_marker(const ws_heap_stack_t *stack, const char *name) {
  return stack->kind == WS_FUNCTION_MARKER && stack->name && !strcmp(stack->name, name);
}

// An unmatched free stands where its caller does.
static ws_status_t add_node(placer_t *placer, uint32_t module, ws_heap_stack_t stack,
                            uint32_t parent, uint32_t *out_node) {
  *out_node = parent;
  if (is_marker(&stack, WS_HEAP_UNMATCHED)) {
    if (parent != WS_NONE) return WS_OK;
    stack.name = WS_HEAP_OUTSIDE;
  }
  uint32_t frame = 0;
  WS_TRY(add_frame(placer, module, &stack, &frame));
  return ws_profile_add_node(placer->profile, parent, frame, WS_ANY_THREAD, out_node);
}

static ws_status_t add_values(placer_t *placer, uint32_t traits, const ws_heap_stack_t *stack,
                              uint32_t node) {
  const uint64_t *counts = stack->counts;
  uint64_t allocated = counts[WS_HEAP_ALLOCATED], freed = counts[WS_HEAP_FREED];
  // The marker holds bytes that it did not allocate, which are stored as if it had.
  bool only_holds = is_marker(stack, WS_HEAP_ANY_THREAD);
  // Past the last record, a heap cannot keep the two kinds apart.
  bool is_unmatched = is_marker(stack, WS_HEAP_UNMATCHED) ||
                      (is_marker(stack, WS_HEAP_TOO_MANY) && knows(traits, UNMATCHED));
  const uint64_t values[METRIC_COUNT] = {
      [PEAK] = stack->peak,
      [LIVE] = allocated > freed ? allocated - freed : 0,
      [ALLOCATED] = only_holds ? 0 : allocated,
      [ALLOCATIONS] = counts[WS_HEAP_ALLOCATIONS],
      [GROWN] = counts[WS_HEAP_GROWN],
      [BAD_FREES] = is_unmatched ? 0 : counts[WS_HEAP_BAD_FREES],
      [UNMATCHED] = is_unmatched ? counts[WS_HEAP_BAD_FREES] : 0,
  };
  for (int i = 0; i < METRIC_COUNT; i++) {
    if (placer->metrics[i] == WS_NONE || (i != GROWN && !knows(traits, i))) continue;
    WS_TRY(ws_profile_add_value(placer->profile, placer->metrics[i], node, values[i]));
  }
  if (freed <= allocated || !knows(traits, LIVE)) return WS_OK;
  return ws_profile_add_fall(placer->profile, placer->metrics[LIVE], node, freed - allocated);
}

static ws_status_t note_limits(const placer_t *placer, const ws_module_counts_t *counts,
                               uint32_t all_traits) {
  ws_profile_t *profile = placer->profile;
  const char *name = profile->modules.items[counts->module].name;
  uint32_t traits = counts->heap.heap.traits;
  if (traits & WS_HEAP_MISSED_FREES) {
    WS_TRY(ws_profile_add_warning(
        profile,
        "Inexact: the allocator gave out the address of a block that was still live, so some frees "
        "were not seen, and live and peak may be too high. Describe what frees with --allocator."));
  }
  if (traits & WS_HEAP_MISSED_BLOCKS) {
    WS_TRY(ws_profile_add_warning(profile,
                                  "Inexact: there was no room to remember all blocks. The others "
                                  "count as never freed, so live and peak may be too high."));
  }
  if (traits & WS_HEAP_MISSED_CALL) {
    WS_TRY(ws_profile_add_warning(profile,
                                  "Inexact: the allocator was cut short, as by a stack overflow. "
                                  "If the host called it again at once, that call is missing."));
  }
  if (traits & WS_HEAP_HAS_UNMATCHED) {
    WS_TRY(ws_profile_add_warning(
        profile,
        "The program freed addresses that nobody saw allocated: see --metric unmatched-frees. They "
        "are bad frees, unless it started with a heap in use, as after Wizer or -sEVAL_CTORS. Such "
        "a heap's earlier blocks are in no metric."));
  }
  if (traits & WS_HEAP_WAS_APART) {
    WS_TRY(ws_profile_add_note(
        profile,
        "The threads of %s counted apart, so live is right only with the counters of them all, and "
        "%sunknown. Under `wasmscope record` they count together.",
        name, traits & WS_HEAP_LACKS_PEAK ? "the peak and bad frees are " : "bad frees are "));
  }
  if (traits & WS_HEAP_HAS_SIZES && !(traits & WS_HEAP_HAS_FREES)) {
    WS_TRY(ws_profile_add_note(
        profile, "%s frees no block by a call, so what is live in it is unknown.", name));
  }
  if (!(traits & WS_HEAP_HAS_OBJECTS && all_traits & WS_HEAP_HAS_SIZES)) return WS_OK;
  return ws_profile_add_note(profile, "The WasmGC objects of %s count in allocations alone.", name);
}

static ws_status_t place_module(placer_t *placer, const ws_module_counts_t *counts) {
  ws_profile_t *profile = placer->profile;
  const ws_heap_t *heap = &counts->heap.heap;
  WS_TRY(WS_RESIZE(&placer->nodes, heap->stacks.count));
  uint32_t *nodes = placer->nodes.items;
  uint32_t peak = placer->metrics[PEAK];
  uint64_t others_peak = peak == WS_NONE ? 0 : profile->metrics.items[peak].total;
  for (size_t i = 0; i < heap->stacks.count; i++) {
    const ws_heap_stack_t *stack = &heap->stacks.items[i];
    uint32_t parent = stack->parent == WS_NONE ? WS_NONE : nodes[stack->parent];
    WS_TRY(add_node(placer, counts->module, *stack, parent, &nodes[i]));
    WS_TRY(add_values(placer, heap->traits, stack, nodes[i]));
  }
  for (int i = PEAK; i <= LIVE; i++) {
    if (placer->metrics[i] == WS_NONE || !knows(heap->traits, i)) continue;
    uint64_t *parts = &profile->metrics.items[placer->metrics[i]].part_count;
    if (counts->instance_count > *parts) *parts = counts->instance_count;
  }
  if (others_peak && profile->metrics.items[peak].total > others_peak) {
    profile->metrics.items[peak].adds_peaks = true;
  }
  return WS_OK;
}

static ws_status_t place(placer_t *placer, const ws_recording_t *recording) {
  const ws_module_counts_t *all = recording->counts.items;
  uint32_t traits = 0;
  bool has_heap = false;
  for (size_t i = 0; i < recording->counts.count; i++) {
    has_heap |= all[i].kind == WS_COUNT_HEAP;
    traits |= all[i].heap.heap.traits;
  }
  if (has_heap) WS_TRY(declare(placer, traits));
  for (size_t i = 0; i < recording->counts.count; i++) {
    if (all[i].kind != WS_COUNT_HEAP) continue;
    WS_TRY(place_module(placer, &all[i]));
    WS_TRY(note_limits(placer, &all[i], traits));
  }
  return WS_OK;
}

ws_status_t ws_place_heaps(ws_recording_t *recording) {
  placer_t placer = {.profile = recording->profile};
  ws_status_t status = place(&placer, recording);
  WS_RELEASE(&placer.nodes);
  return status;
}
