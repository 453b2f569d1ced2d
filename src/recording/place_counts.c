// Gives counts the frames and nodes that views read.
#include <inttypes.h>

#include "recording/loader.h"
#include "wasm/executed.h"
#include "wasm/instruction.h"

static const char *const units[] = {[WS_COUNT_ORDER] = "functions",
                                    [WS_COUNT_CALLS] = "calls",
                                    [WS_COUNT_BLOCKS] = "instructions",
                                    [WS_COUNT_STACKS] = "instructions"};

static ws_status_t add_leaf(ws_profile_t *profile, ws_frame_t frame, uint64_t count,
                            uint64_t times) {
  if (count == 0 || times == 0) return WS_OK;
  uint32_t frame_id, node;
  WS_TRY(ws_profile_add_frame(profile, frame, &frame_id));
  WS_TRY(ws_profile_add_node(profile, WS_NONE, frame_id, &node));
  uint64_t value;
  if (__builtin_mul_overflow(count, times, &value)) value = UINT64_MAX;
  return ws_profile_add_value(profile, node, value);
}

// The function's first line of its own, not that of something inlined into it.
static const ws_position_t *entry_position(ws_line_table_t lines) {
  for (size_t i = 0; i < lines.count; i++) {
    const ws_position_t *position = lines.rows[i].position;
    while (position && position->inlined_at) position = position->inlined_at;
    if (position && position->line) return position;
  }
  return NULL;
}

static ws_status_t place_entries(ws_profile_t *profile, uint32_t id) {
  const ws_function_t *function = &profile->functions.items[id];
  uint64_t count = profile->counted == WS_COUNT_ORDER ? function->counts.first_call != 0
                                                      : function->counts.calls;
  return add_leaf(profile, (ws_frame_t){id, WS_NONE, WS_NONE, entry_position(function->lines)},
                  count, 1);
}

// `*inout_row` is the first line row after the instructions that were placed so far.
static ws_status_t place_block(ws_profile_t *profile, uint32_t id, const ws_block_count_t *block,
                               size_t *inout_row) {
  const ws_function_t *function = &profile->functions.items[id];
  ws_line_table_t lines = function->lines;
  ws_bytes_t code = {function->code.data + (block->offset - function->code_offset),
                     block->end - block->offset};
  ws_reader_t reader = ws_reader_of(code, block->offset, "the counted code");
  ws_frame_t frame = {0};
  uint64_t length = 0;
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    if (!ws_counts_as_instruction(instruction.opcode)) continue;
    while (*inout_row < lines.count && lines.rows[*inout_row].offset <= instruction.offset) {
      ++*inout_row;
    }
    const ws_position_t *position = *inout_row ? lines.rows[*inout_row - 1].position : NULL;
    if (length == 0 || position != frame.position) {
      WS_TRY(add_leaf(profile, frame, block->count, length));
      frame = (ws_frame_t){id, instruction.offset, WS_NONE, position};
      length = 0;
    }
    length++;
  }
  WS_TRY(ws_reader_status(&reader));
  return add_leaf(profile, frame, block->count, length);
}

static ws_status_t place_blocks(ws_profile_t *profile, uint32_t id) {
  const ws_function_t *function = &profile->functions.items[id];
  const ws_counts_t *counts = &function->counts;
  if (counts->block_count == 0) return WS_OK;
  const char *module = profile->modules.items[function->module].name;
  if (function->isa == WS_ISA_NONE) {
    return ws_error(
        "the recording lacks the code of %s, without which blocks give no instructions, and the "
        "module is outside the project, has changed or is gone: pass that build with --module",
        module);
  }
  if (counts->blocks[0].offset < function->code_offset ||
      counts->blocks[counts->block_count - 1].end != function->code_offset + function->code.size) {
    return ws_error("the recording is damaged: its blocks do not fit function %u of %s",
                    function->index, module);
  }
  size_t row = 0;
  for (size_t i = 0; i < counts->block_count; i++) {
    if (counts->blocks[i].count) WS_TRY(place_block(profile, id, &counts->blocks[i], &row));
  }
  return WS_OK;
}

// For the callers that a context's parent stands for. `*inout_node` is WS_NONE until it is needed.
static ws_status_t place_marker(ws_profile_t *profile, const char *module, uint32_t parent,
                                uint32_t *inout_node) {
  if (*inout_node != WS_NONE) return WS_OK;
  const char *name = parent == WS_CONTEXT_OVERFLOW ? "[too many stacks]" : "[unknown caller]";
  uint32_t function, frame;
  WS_TRY(ws_profile_add_function(profile, (ws_function_t){.kind = WS_FUNCTION_MARKER, .name = name},
                                 &function));
  WS_TRY(ws_profile_add_frame(profile, (ws_frame_t){function, WS_NONE, WS_NONE, NULL}, &frame));
  WS_TRY(ws_profile_add_node(profile, WS_NONE, frame, inout_node));
  if (parent == WS_CONTEXT_UNKNOWN) {
    return ws_profile_add_note(
        profile,
        "Calls under %s came from outside while an earlier call had not returned. The module "
        "cannot tell a callback from a call after a failure or a suspension; `wasmscope node` and "
        "the collector's watchInstances() can, for JavaScript imports.",
        name);
  }
  return ws_profile_add_note(profile,
                             "%s reached the limit of %d stacks. Calls on any further stack are "
                             "under %s: their own counts are exact, "
                             "but their callers' inclusive counts lack them.",
                             module, WS_CONTEXT_LIMIT, name);
}

static ws_status_t place_context(ws_profile_t *profile, uint32_t module,
                                 const ws_context_t *context, uint32_t parent, uint32_t *out_node) {
  uint32_t index = profile->modules.items[module].imported_function_count + context->function;
  uint32_t id = ws_profile_find_function(profile, module, index);
  ws_function_t *function = &profile->functions.items[id];
  function->counts.calls += context->calls;
  size_t frame_count = profile->frames.count;
  uint32_t frame;
  WS_TRY(ws_profile_add_frame(profile, (ws_frame_t){id, WS_NONE, WS_NONE, NULL}, &frame));
  if (frame == frame_count) profile->frames.items[frame].position = entry_position(function->lines);
  WS_TRY(ws_profile_add_node(profile, parent, frame, out_node));
  WS_TRY(WS_RESIZE(&profile->node_calls, profile->nodes.count));
  profile->node_calls.items[*out_node] =
      (ws_node_calls_t){.count = context->calls,
                        .is_recursive = context->flags != 0,
                        .lacks_callers = (context->flags & ~(uint32_t)WS_CONTEXT_REPEATS) != 0};
  return ws_profile_add_value(profile, *out_node, context->instructions);
}

static ws_status_t place_contexts(ws_profile_t *profile, uint32_t module,
                                  const ws_context_list_t *list) {
  uint32_t *nodes = calloc(WS_FIRST_CONTEXT + list->count, sizeof *nodes);
  if (!nodes) return ws_out_of_memory();
  nodes[WS_CONTEXT_OVERFLOW] = nodes[WS_CONTEXT_HOST] = nodes[WS_CONTEXT_UNKNOWN] = WS_NONE;
  ws_status_t status = WS_OK;
  uint32_t flags = 0;
  for (size_t i = 0; i < list->count && !status; i++) {
    const ws_context_t *context = &list->items[i];
    uint32_t *parent = &nodes[context->parent];
    flags |= context->flags;
    if (context->parent == WS_CONTEXT_OVERFLOW || context->parent == WS_CONTEXT_UNKNOWN) {
      status = place_marker(profile, profile->modules.items[module].name, context->parent, parent);
    }
    if (!status)
      status = place_context(profile, module, context, *parent, &nodes[WS_FIRST_CONTEXT + i]);
  }
  free(nodes);
  if (status || !(flags & WS_CONTEXT_IS_REENTERED)) return status;
  return ws_profile_add_note(profile,
                             "wasmscope 0.1 counted a recursive call with its function's outermost "
                             "call, so the inclusive counts of the functions in between lack it.");
}

static ws_status_t place_all(ws_loader_t *loader) {
  ws_profile_t *profile = loader->profile;
  if (profile->counted == WS_COUNT_STACKS) {
    for (uint32_t module = 0; module < loader->contexts.count; module++) {
      WS_TRY(place_contexts(profile, module, &loader->contexts.items[module].list));
    }
    return WS_OK;
  }
  for (uint32_t id = 0; id < profile->functions.count; id++) {
    if (profile->functions.items[id].kind != WS_FUNCTION_GUEST) continue;
    WS_TRY(profile->counted == WS_COUNT_BLOCKS ? place_blocks(profile, id)
                                               : place_entries(profile, id));
  }
  return WS_OK;
}

static ws_status_t note_limits(ws_profile_t *profile, const char *module,
                               const ws_counted_t *counted) {
  if (counted->shares_memory) {
    WS_TRY(ws_profile_add_note(profile,
                               "%s shares its memory, and each thread counts in an instance of its "
                               "own: this profile holds %" PRIu64 " instance%s.",
                               module, counted->instance_count,
                               counted->instance_count == 1 ? "" : "s"));
  }
  profile->blocks_inexact |= counted->blocks_inexact;
  if (!counted->blocks_inexact || !counted->may_be_too_high) return WS_OK;
  return ws_profile_add_note(profile,
                             "%s was instrumented by wasmscope 0.1, so after a trap its counts "
                             "can also be too high.",
                             module);
}

ws_status_t ws_loader_place_counts(ws_loader_t *loader) {
  ws_profile_t *profile = loader->profile;
  bool has_instructions = profile->counted >= WS_COUNT_BLOCKS;
  profile->unit = units[profile->counted];
  profile->has_stacks = profile->counted == WS_COUNT_STACKS;
  WS_TRY(ws_status_prefix(place_all(loader), "%s", loader->path));
  for (size_t i = 0; i < loader->counted.count; i++) {
    ws_counted_t *counted = &loader->counted.items[i];
    counted->blocks_inexact = has_instructions && (counted->blocks_inexact || loader->trapped);
    WS_TRY(note_limits(profile, profile->modules.items[i].name, counted));
  }
  return WS_OK;
}
