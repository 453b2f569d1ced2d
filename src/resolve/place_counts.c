// Makes metrics of counts, with the frames and stacks that views read.
#include <inttypes.h>

#include "resolve/resolve.h"
#include "wasm/executed.h"
#include "wasm/instruction.h"

// Where several kinds have a metric of one name, the first of these gets it, and the others get
// NAME:KIND. The first also says how often the code ran.
static const ws_count_kind_t kinds[] = {WS_COUNT_BLOCKS, WS_COUNT_COVERAGE, WS_COUNT_STACKS,
                                        WS_COUNT_CALLS, WS_COUNT_ORDER};

typedef struct placer_t {
  ws_profile_t *profile;
  const ws_module_counts_t *counts;
  const ws_profile_module_t *module;
  bool has_sites;
  uint32_t instructions;  // The metric, if the kind has it.
  uint32_t entries;       // The metric of calls or, for order, of functions that ran.
} placer_t;

static ws_status_t add_leaf(ws_profile_t *profile, uint32_t metric, ws_frame_t frame,
                            uint64_t count, uint64_t times) {
  if (count == 0 || times == 0) return WS_OK;
  uint32_t frame_id, node;
  WS_TRY(ws_profile_add_frame(profile, frame, &frame_id));
  WS_TRY(ws_profile_add_node(profile, WS_NONE, frame_id, WS_ANY_THREAD, &node));
  uint64_t value;
  if (__builtin_mul_overflow(count, times, &value)) value = UINT64_MAX;
  return ws_profile_add_value(profile, metric, node, value);
}

// `*inout_row` is the first line row after the instructions that were placed so far.
static ws_status_t place_block(const placer_t *placer, uint32_t id, const ws_block_count_t *block,
                               size_t *inout_row) {
  const ws_function_t *function = &placer->profile->functions.items[id];
  ws_line_table_t lines = function->lines;
  ws_bytes_t code = {function->code.data + (block->offset - function->code_offset),
                     block->end - block->offset};
  ws_reader_t reader = ws_reader_of(code, block->offset, "the counted code");
  ws_frame_t frame = ws_frame_of(id);
  uint64_t length = 0;
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    if (!ws_counts_as_instruction(instruction.opcode)) continue;
    while (*inout_row < lines.count && lines.rows[*inout_row].offset <= instruction.offset) {
      ++*inout_row;
    }
    const ws_position_t *position = *inout_row ? lines.rows[*inout_row - 1].position : NULL;
    if (length == 0 || position != frame.position) {
      WS_TRY(add_leaf(placer->profile, placer->instructions, frame, block->count, length));
      frame.offset = instruction.offset;
      frame.position = position;
      length = 0;
    }
    length++;
  }
  WS_TRY(ws_reader_status(&reader));
  return add_leaf(placer->profile, placer->instructions, frame, block->count, length);
}

static ws_status_t place_blocks(const placer_t *placer, uint32_t id, const ws_counts_t *counts) {
  const ws_function_t *function = &placer->profile->functions.items[id];
  if (counts->block_count == 0) return WS_OK;
  if (function->isa == WS_ISA_NONE) {
    return ws_error(
        "the recording lacks the code of %s, without which blocks give no instructions, and the "
        "module is outside the project, has changed or is gone: pass that build with --module",
        placer->module->name);
  }
  if (counts->blocks[0].offset < function->code_offset ||
      counts->blocks[counts->block_count - 1].end != function->code_offset + function->code.size) {
    return ws_error("the recording is damaged: its blocks do not fit function %u of %s",
                    function->index, placer->module->name);
  }
  size_t row = 0;
  for (size_t i = 0; i < counts->block_count; i++) {
    if (counts->blocks[i].count) WS_TRY(place_block(placer, id, &counts->blocks[i], &row));
  }
  return WS_OK;
}

static uint32_t function_of(const placer_t *placer, uint32_t defined) {
  return ws_profile_find_function(placer->profile, placer->counts->module,
                                  placer->module->imported_function_count + defined);
}

// For the callers that a context's parent stands for.
static ws_status_t place_marker(const placer_t *placer, uint32_t parent, uint32_t *out_node) {
  ws_profile_t *profile = placer->profile;
  const char *name = parent == WS_CONTEXT_OVERFLOW ? "[too many stacks]" : "[unknown caller]";
  uint32_t frame;
  WS_TRY(ws_profile_add_named_frame(profile, WS_FUNCTION_MARKER, name, &frame));
  WS_TRY(ws_profile_add_node(profile, WS_NONE, frame, WS_ANY_THREAD, out_node));
  if (parent == WS_CONTEXT_UNKNOWN) {
    return ws_profile_add_note(
        profile,
        "Calls under %s came from outside while an earlier call had not returned, or look like one "
        "that overflowed the stack. The module cannot tell a callback from a call after a failure "
        "or a suspension; `wasmscope record` and the collector's watchInstances() can, for "
        "JavaScript imports.",
        name);
  }
  return ws_profile_add_note(profile,
                             "%s reached the limit of %d stacks. Calls on any further stack are "
                             "under %s: their own counts are exact, but their callers' inclusive "
                             "counts lack them.",
                             placer->module->name, WS_CONTEXT_SITE_LIMIT + WS_CONTEXT_LIMIT, name);
}

// Turns the node of a whole function into that of one of its calls.
static ws_status_t place_site(const placer_t *placer, uint32_t site, uint32_t *inout_node) {
  ws_profile_t *profile = placer->profile;
  ws_node_t node = profile->nodes.items[*inout_node];
  ws_frame_t frame = profile->frames.items[node.frame];
  const ws_function_t *function = &profile->functions.items[frame.function];
  if (function->isa == WS_ISA_NONE) return WS_OK;
  if (site >= function->code.size) {
    return ws_error("the recording is damaged: a call lies outside function %u of %s",
                    function->index, placer->module->name);
  }
  frame.offset = function->code_offset + site;
  frame.position = ws_line_table_find(function->lines, frame.offset);
  WS_TRY(ws_profile_add_frame(profile, frame, &node.frame));
  return ws_profile_add_node(profile, node.parent, node.frame, WS_ANY_THREAD, inout_node);
}

// `nodes` has an item for each context's number.
static ws_status_t place_context(const placer_t *placer, size_t index, uint32_t *nodes,
                                 bool *inout_lacks_sites) {
  ws_profile_t *profile = placer->profile;
  const ws_context_t *context = &placer->counts->contexts.list.items[index];
  uint32_t *parent = &nodes[context->parent], *id = &nodes[WS_FIRST_CONTEXT + index], frame;
  if (*parent == WS_NONE && context->parent != WS_CONTEXT_HOST) {
    WS_TRY(place_marker(placer, context->parent, parent));
  }
  uint32_t function = function_of(placer, context->function), caller = *parent;
  if (context->site) WS_TRY(place_site(placer, context->site, &caller));
  WS_TRY(ws_profile_add_frame(profile, ws_frame_of(function), &frame));
  WS_TRY(ws_profile_add_node(profile, caller, frame, WS_ANY_THREAD, id));
  profile->nodes.items[*id].is_recursive |= (context->flags & WS_CONTEXT_RECURSION) != 0;
  profile->nodes.items[*id].lacks_callers |=
      (context->flags & (WS_CONTEXT_CALLS_ITSELF | WS_CONTEXT_IS_REENTERED)) != 0;
  if (!profile->executions.has_blocks)
    profile->functions.items[function].counts.calls += context->calls;
  WS_TRY(ws_profile_add_value(profile, placer->entries, *id, context->calls));
  WS_TRY(ws_profile_add_value(profile, placer->instructions, *id, context->instructions));
  *inout_lacks_sites |= (context->flags & WS_CONTEXT_LACKS_SITES) != 0;
  if (!(context->flags & WS_CONTEXT_IS_REENTERED)) return WS_OK;
  return ws_profile_add_note(profile,
                             "wasmscope 0.1 counted a recursive call with its function's outermost "
                             "call, so the inclusive counts of the functions in between lack it.");
}

static ws_status_t place_contexts(const placer_t *placer) {
  size_t count = placer->counts->contexts.list.count;
  uint32_t *nodes = calloc(WS_FIRST_CONTEXT + count, sizeof *nodes);
  if (!nodes) return ws_out_of_memory();
  for (size_t i = 0; i < WS_FIRST_CONTEXT; i++) nodes[i] = WS_NONE;
  ws_status_t status = WS_OK;
  bool lacks_sites = false;
  for (size_t i = 0; i < count && !status; i++)
    status = place_context(placer, i, nodes, &lacks_sites);
  free(nodes);
  if (status || !lacks_sites) return status;
  return ws_profile_add_note(
      placer->profile,
      "%s has over %d stacks that differ in the places of their calls. Later "
      "ones are counted by function alone, so their calls have no line.",
      placer->module->name, WS_CONTEXT_SITE_LIMIT);
}

static ws_status_t add_metric(const placer_t *placer, const char *unit, uint32_t *out_id) {
  ws_profile_t *profile = placer->profile;
  ws_count_kind_t kind = placer->counts->kind;
  bool is_instructions = out_id == &placer->instructions;
  ws_metric_t metric = {.name = kind == WS_COUNT_COVERAGE ? "covered" : unit,
                        .unit = unit,
                        .method = ws_count_kind_names[kind],
                        .has_stacks = kind == WS_COUNT_STACKS,
                        .is_complete = true};
  metric.knows_only_calls = kind == WS_COUNT_STACKS && placer->has_sites;
  if (metric.knows_only_calls || (is_instructions && ws_has_blocks(kind))) {
    metric.resolution = WS_RESOLUTION_INSTRUCTION;
  }
  const ws_metric_t *known = ws_profile_find_metric(profile, unit);
  if (known && strcmp(known->method, metric.method) != 0) {
    metric.name = ws_arena_format(&profile->arena, "%s:%s", unit, metric.method);
    if (!metric.name) return ws_out_of_memory();
  }
  WS_TRY(ws_profile_add_metric(profile, metric, out_id));
  ws_metric_t *added = &profile->metrics.items[*out_id];
  if ((is_instructions && placer->counts->is_inexact) || profile->runs.items[added->run].has_gaps) {
    added->accuracy = WS_BOUNDED;
  }
  return WS_OK;
}

static ws_status_t note_limits(const placer_t *placer) {
  const ws_module_counts_t *counts = placer->counts;
  if (counts->shares_memory) {
    WS_TRY(ws_profile_add_note(placer->profile,
                               "%s shares its memory, and each thread counts in an instance of its "
                               "own: this profile holds %" PRIu64 " instance%s.",
                               placer->module->name, counts->instance_count,
                               counts->instance_count == 1 ? "" : "s"));
  }
  if (!counts->is_inexact) return WS_OK;
  if (counts->kind == WS_COUNT_COVERAGE) {
    return ws_profile_add_warning(
        placer->profile,
        "Inexact: a trap or an interruption left code unfinished. All that is shown as run did "
        "run, but the functions that were running may be missed, wholly or in part.");
  }
  WS_TRY(ws_profile_add_warning(
      placer->profile,
      "Inexact: a trap or an interruption left code unfinished. Only what is certain is counted, "
      "so some counts may be too low. Calls are exact."));
  if (!counts->may_be_too_high) return WS_OK;
  return ws_profile_add_note(placer->profile,
                             "%s was instrumented by wasmscope 0.1, so after a trap its counts "
                             "can also be too high.",
                             placer->module->name);
}

// Without the code that only those runs reached, a tracefile or a gate would be wrong.
static ws_status_t note_unused_coverage(ws_profile_t *profile) {
  static const char reason[] =
      "the recording has runs with --count blocks and with --count coverage, which do not add "
      "up; record all in one way";
  if (!profile->mixed_builds) profile->mixed_builds = reason;
  return ws_profile_add_warning(profile,
                                "What ran is told from the runs with --count blocks. Those with "
                                "--count coverage give only the metric 'covered'.");
}

static ws_status_t add_metrics(placer_t *placer) {
  ws_count_kind_t kind = placer->counts->kind;
  if (kind == WS_COUNT_COVERAGE) {
    return add_metric(placer, WS_COVERED_UNIT, &placer->instructions);
  }
  if (kind >= WS_COUNT_BLOCKS) WS_TRY(add_metric(placer, "instructions", &placer->instructions));
  return add_metric(placer, kind == WS_COUNT_ORDER ? WS_FUNCTIONS_UNIT : WS_CALLS_UNIT,
                    &placer->entries);
}

static ws_status_t place_module(ws_profile_t *profile, const ws_module_counts_t *counts,
                                bool has_sites) {
  placer_t placer = {profile,   counts,  &profile->modules.items[counts->module],
                     has_sites, WS_NONE, WS_NONE};
  ws_count_kind_t kind = counts->kind;
  ws_executions_t *executions = &profile->executions;
  if (!executions->method) {
    *executions =
        (ws_executions_t){.method = ws_count_kind_names[kind],
                          .has_calls = kind != WS_COUNT_ORDER && kind != WS_COUNT_COVERAGE,
                          .has_blocks = ws_has_blocks(kind),
                          .lacks_counts = kind == WS_COUNT_COVERAGE,
                          .lacks_order = kind == WS_COUNT_COVERAGE};
  }
  bool gives_executions = executions->method == ws_count_kind_names[kind];
  executions->is_inexact |= gives_executions && counts->is_inexact;
  WS_TRY(add_metrics(&placer));
  if (gives_executions && ws_has_blocks(kind)) executions->instruction_metric = placer.instructions;
  if (!gives_executions && kind == WS_COUNT_COVERAGE) WS_TRY(note_unused_coverage(profile));
  for (uint32_t defined = 0; defined < counts->functions.count; defined++) {
    const ws_counts_t *own = &counts->functions.items[defined];
    uint32_t id = function_of(&placer, defined);
    if (gives_executions) {
      profile->functions.items[id].counts = *own;
      profile->functions.items[id].has_counts = true;
    }
    WS_TRY(place_blocks(&placer, id, own));
    WS_TRY(add_leaf(profile, placer.entries, ws_frame_of(id),
                    kind == WS_COUNT_ORDER ? own->first_call != 0 : own->calls, 1));
  }
  WS_TRY(place_contexts(&placer));
  return note_limits(&placer);
}

// Those of wasmscope 0.1 have none.
static bool has_sites(const ws_recording_t *recording) {
  for (size_t i = 0; i < recording->counts.count; i++) {
    const ws_context_list_t *list = &recording->counts.items[i].contexts.list;
    for (size_t at = 0; at < list->count; at++) {
      if (list->items[at].site) return true;
    }
  }
  return false;
}

ws_status_t ws_place_counts(ws_recording_t *recording) {
  ws_profile_t *profile = recording->profile;
  bool with_sites = has_sites(recording);
  for (size_t kind = 0; kind < WS_COUNT_OF(kinds); kind++) {
    for (size_t i = 0; i < recording->counts.count; i++) {
      const ws_module_counts_t *counts = &recording->counts.items[i];
      if (counts->kind == kinds[kind]) WS_TRY(place_module(profile, counts, with_sites));
    }
  }
  for (size_t i = 0; i < profile->functions.count; i++) {
    ws_function_t *function = &profile->functions.items[i];
    function->has_counts |= function->kind == WS_FUNCTION_DROPPED && profile->executions.method;
  }
  return WS_OK;
}
