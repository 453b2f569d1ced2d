#include "wasm/flow/graph.h"

// No instruction but br_table and try_table adds more edges, nodes, stretches or arms than this.
enum { MOST_ADDED = 2 };

// A construct that is open.
typedef struct ws_scope_t {
  uint32_t target;      // The node of its label; WS_NONE until live code branches there.
  uint32_t else_node;   // Of a live `if`, until its else-branch starts; otherwise WS_NONE.
  uint32_t last_table;  // The offset of the last br_table that named its label.
  uint8_t opcode;       // What opened it, or last divided it.
  bool is_live;
  bool label_has_values;
} scope_t;

// It holds the graph's arrays and counts itself, and is passed to nothing that is not inlined, so
// that it can stay in registers.
typedef struct builder_t {
  ws_graph_t *graph;
  const ws_module_flow_t *flow;
  ws_reader_t *reader;
  ws_instruction_t *instruction;
  uint32_t offset;  // Of the instruction.
  uint32_t edge;    // The one that it lies on, or WS_NONE in dead code.
  uint32_t loop_depth;
  bool maps_code;
  size_t room;  // For so many nodes, edges, stretches and arms.
  ws_graph_node_t *nodes;
  ws_edge_t *edges;
  scope_t *scopes;
  uint32_t node_count;
  uint32_t edge_count;
  uint32_t scope_count;
} builder_t;

static void fail(builder_t *builder, const char *cause) {
  ws_reader_fail_at(builder->reader, builder->offset, cause);
}

// Everything below adds without checking, after this.
static ws_status_t make_room(builder_t *builder, size_t extra) {
  ws_graph_t *graph = builder->graph;
  builder->room += extra;
  WS_TRY(WS_RESERVE(&graph->nodes, builder->room));
  WS_TRY(WS_RESERVE(&graph->edges, builder->room));
  builder->nodes = graph->nodes.items;
  builder->edges = graph->edges.items;
  if (!builder->maps_code) return WS_OK;
  WS_TRY(WS_RESERVE(&graph->stretches, builder->room));
  return WS_RESERVE(&graph->arms, builder->room);
}

static uint32_t add_node(builder_t *builder, ws_node_kind_t kind) {
  builder->nodes[builder->node_count] =
      (ws_graph_node_t){.kind = (uint8_t)kind, .is_boundary = kind != WS_NODE_BALANCED};
  return builder->node_count++;
}

// An edge from WS_NONE would be dead, and is WS_NONE itself.
static uint32_t add_edge(builder_t *builder, ws_edge_kind_t kind, uint32_t from, uint32_t offset) {
  if (from == WS_NONE) return WS_NONE;
  builder->edges[builder->edge_count] =
      (ws_edge_t){.from = from, .offset = offset, .end = offset, .kind = (uint8_t)kind};
  return builder->edge_count++;
}

static void add_arm(builder_t *builder, uint32_t arm, uint32_t edge) {
  ws_graph_t *graph = builder->graph;
  if (!builder->maps_code) return;
  graph->arms.items[graph->arms.count++] = (ws_arm_t){builder->offset, arm, edge};
}

static void start_stretch(builder_t *builder) {
  ws_graph_t *graph = builder->graph;
  if (!builder->maps_code) return;
  graph->stretches.items[graph->stretches.count++] =
      (ws_stretch_t){(uint32_t)ws_reader_offset(builder->reader), builder->edge};
}

// The code after the instruction is reached from `node`, or is dead if that is WS_NONE.
static void continue_from(builder_t *builder, uint32_t node) {
  uint32_t offset = (uint32_t)ws_reader_offset(builder->reader);
  builder->edge = add_edge(builder, WS_EDGE_CODE, node, offset);
  start_stretch(builder);
}

// Ends the current edge at a new node, which it gives; in dead code, WS_NONE.
static uint32_t arrive(builder_t *builder, ws_node_kind_t kind) {
  if (builder->edge == WS_NONE) return WS_NONE;
  return builder->edges[builder->edge].to = add_node(builder, kind);
}

static uint32_t target_of(builder_t *builder, scope_t *scope) {
  // Without a branch, which could not be predicted: the node is made, and kept if it is needed.
  bool has_target = scope->target != WS_NONE;
  uint32_t node = add_node(builder, WS_NODE_BALANCED);
  builder->node_count -= has_target;
  return scope->target = has_target ? scope->target : node;
}

static void lead_to_label(builder_t *builder, uint32_t edge, scope_t *scope) {
  if (edge != WS_NONE) builder->edges[edge].to = target_of(builder, scope);
}

// After an error it gives the innermost scope, so that callers need not check.
static scope_t *scope_of(builder_t *builder, uint32_t label) {
  size_t count = builder->scope_count;
  if (label < count) return &builder->scopes[count - 1 - label];
  fail(builder, "unknown label");
  return &builder->scopes[count - 1];
}

static void add_branch(builder_t *builder, ws_edge_kind_t kind, uint32_t from, uint32_t label,
                       bool carries_values) {
  uint32_t edge = add_edge(builder, kind, from, builder->offset);
  add_arm(builder, kind == WS_EDGE_TABLE_ARM ? label : 0, edge);
  if (edge == WS_NONE) return;
  lead_to_label(builder, edge, scope_of(builder, label));
  builder->edges[edge].label = label;
  builder->edges[edge].carries_values = carries_values;
}

static bool label_has_values(builder_t *builder) {
  const ws_module_t *module = builder->flow->outline.module;
  ws_value_type_t type = builder->instruction->type;
  bool is_loop = builder->instruction->opcode == WS_OP_LOOP;
  if (type.code != WS_TYPE_INDEXED) return !is_loop && type.code != WS_TYPE_EMPTY;
  const ws_type_t *definition = &module->types.items[type.index];
  return (is_loop ? definition->parameters : definition->results).count > 0;
}

static ws_status_t add_catch_clauses(builder_t *builder) {
  ws_list_t clauses = builder->instruction->list;
  WS_TRY(make_room(builder, clauses.count));
  ws_reader_t reader = ws_reader_of(clauses.bytes, 0, NULL);
  for (uint32_t i = 0; i < clauses.count; i++) {
    scope_t *scope = scope_of(builder, ws_read_catch(&reader).label);
    if (builder->edge == WS_NONE || scope->target == WS_CALLER_NODE) continue;
    ws_graph_node_t *target = &builder->nodes[target_of(builder, scope)];
    target->kind = WS_NODE_HANDLER;
    target->is_boundary = true;
  }
  return WS_OK;
}

static void open_loop(builder_t *builder, scope_t *scope) {
  uint32_t depth = ++builder->loop_depth;
  scope->target = arrive(builder, WS_NODE_BALANCED);
  continue_from(builder, scope->target);
  if (!scope->is_live) return;
  builder->nodes[scope->target].loop_depth = (uint16_t)(depth < UINT16_MAX ? depth : UINT16_MAX);
}

static void open_if(builder_t *builder, scope_t *scope) {
  uint32_t node = arrive(builder, WS_NODE_BALANCED);
  uint32_t false_edge = add_edge(builder, WS_EDGE_FALSE, node, builder->offset);
  if (scope->is_live) {
    scope->else_node = builder->edges[false_edge].to = add_node(builder, WS_NODE_BALANCED);
  }
  continue_from(builder, node);
  add_arm(builder, 0, builder->edge);
  add_arm(builder, 1, false_edge);
}

static ws_status_t open_scope(builder_t *builder) {
  ws_opcode_t opcode = builder->instruction->opcode;
  if (builder->scope_count > WS_HIGHEST_LABEL) fail(builder, "nested too deeply");
  if (opcode == WS_OP_TRY_TABLE) WS_TRY(add_catch_clauses(builder));
  scope_t scope = {.target = WS_NONE,
                   .else_node = WS_NONE,
                   .opcode = (uint8_t)opcode,
                   .is_live = builder->edge != WS_NONE,
                   .label_has_values = label_has_values(builder)};
  if (opcode == WS_OP_LOOP) open_loop(builder, &scope);
  if (opcode == WS_OP_IF) open_if(builder, &scope);
  builder->scopes[builder->scope_count++] = scope;
  return WS_OK;
}

static void divide_scope(builder_t *builder) {
  ws_opcode_t opcode = builder->instruction->opcode;
  scope_t *scope = scope_of(builder, 0);
  lead_to_label(builder, builder->edge, scope);
  if (opcode == WS_OP_ELSE) {
    if (scope->opcode != WS_OP_IF) fail(builder, "else without if");
    continue_from(builder, scope->else_node);
    scope->else_node = WS_NONE;
  } else {
    if (scope->opcode != WS_OP_TRY && scope->opcode != WS_OP_CATCH) {
      fail(builder, "catch without try");
    }
    continue_from(builder, scope->is_live ? add_node(builder, WS_NODE_HANDLER) : WS_NONE);
  }
  scope->opcode = (uint8_t)opcode;
}

static void close_scope(builder_t *builder) {
  scope_t *scope = &builder->scopes[--builder->scope_count];
  if (builder->instruction->opcode == WS_OP_DELEGATE && scope->opcode != WS_OP_TRY) {
    fail(builder, "delegate without try");
  }
  if (scope->opcode == WS_OP_LOOP) {
    builder->loop_depth--;
    return;
  }
  if (scope->else_node != WS_NONE) {
    uint32_t offset = builder->offset;
    lead_to_label(builder, add_edge(builder, WS_EDGE_MISSING_ELSE, scope->else_node, offset),
                  scope);
  }
  if (scope->target == WS_NONE) return;
  lead_to_label(builder, builder->edge, scope);
  if (builder->scope_count > 0) continue_from(builder, scope->target);
}

static void add_conditional_branch(builder_t *builder) {
  uint32_t label = builder->instruction->index;
  bool carries_values =
      scope_of(builder, label)->label_has_values || builder->instruction->opcode != WS_OP_BR_IF;
  uint32_t node = arrive(builder, WS_NODE_BALANCED);
  add_branch(builder, WS_EDGE_TAKEN, node, label, carries_values);
  continue_from(builder, node);
  add_arm(builder, 1, builder->edge);
}

static ws_status_t add_table(builder_t *builder) {
  ws_graph_t *graph = builder->graph;
  const ws_instruction_t *table = builder->instruction;
  ws_reader_t reader = ws_reader_of(table->list.bytes, 0, NULL);
  bool carries_values = false;
  bool is_sorted = true;
  graph->labels.count = 0;
  for (uint32_t i = 0, previous = 0; i <= table->list.count; i++) {
    uint32_t label = i < table->list.count ? ws_read_u32(&reader) : table->index;
    scope_t *scope = scope_of(builder, label);
    if (scope->last_table == table->offset) continue;
    scope->last_table = table->offset;
    carries_values |= scope->label_has_values;
    is_sorted &= label >= previous;
    previous = label;
    WS_TRY(WS_PUSH(&graph->labels, label));
  }
  if (builder->reader->error) return WS_OK;
  if (!is_sorted) WS_SORT(&graph->labels, ws_compare_u32);
  WS_TRY(make_room(builder, graph->labels.count + 1));
  uint32_t node = arrive(builder, WS_NODE_BALANCED);
  for (size_t i = 0; i < graph->labels.count; i++) {
    add_branch(builder, WS_EDGE_TABLE_ARM, node, graph->labels.items[i], carries_values);
  }
  continue_from(builder, WS_NONE);
  return WS_OK;
}

static void add_jump(builder_t *builder) {
  lead_to_label(builder, builder->edge, scope_of(builder, builder->instruction->index));
  if (builder->edge != WS_NONE) {
    builder->edges[builder->edge].jump_offset = builder->offset;
  }
  continue_from(builder, WS_NONE);
}

static void add_call(builder_t *builder) {
  if (ws_call_always_returns(&builder->flow->returns, builder->instruction)) {
    start_stretch(builder);
    return;
  }
  uint32_t node = arrive(builder, WS_NODE_CALL);
  // Calling any other code dead would move the ends of blocks, which stored counts rely on.
  bool is_last = ws_reader_remaining(builder->reader) > 0 &&
                 *builder->reader->at == WS_OP_UNREACHABLE &&
                 ws_call_never_returns(&builder->flow->returns, builder->instruction);
  continue_from(builder, is_last ? WS_NONE : node);
  if (node == WS_NONE) return;
  builder->nodes[node].is_boundary =
      ws_call_is_open(&builder->flow->boundary, builder->instruction);
}

static void leave(builder_t *builder, uint32_t outside) {
  if (builder->edge != WS_NONE) {
    ws_edge_t *edge = &builder->edges[builder->edge];
    edge->to = outside;
    if (builder->instruction->opcode == WS_OP_UNREACHABLE && edge->offset == builder->offset &&
        builder->nodes[edge->from].kind == WS_NODE_CALL) {
      edge->kind = WS_EDGE_NO_RETURN;
    }
  }
  continue_from(builder, WS_NONE);
}

static builder_t *decode(builder_t *builder) {
  ws_read_outlined(builder->reader, builder->offset, builder->instruction);
  return builder;
}

// Each case decodes for itself, so that the processor has to guess only once what comes next.
static ws_status_t add_instruction(builder_t *builder, ws_flow_t flow) {
  if (builder->edge != WS_NONE) builder->edges[builder->edge].end = builder->offset;
  // That is also the flow of a prefix.
  if (flow == WS_FLOW_CONTINUES) flow = ws_opcodes[decode(builder)->instruction->opcode].flow;
  switch (flow) {
    case WS_FLOW_CONTINUES:
      break;
    case WS_FLOW_CALLS:
      add_call(decode(builder));
      break;
    case WS_FLOW_OPENS:
      return open_scope(decode(builder));
    case WS_FLOW_DIVIDES:
      divide_scope(decode(builder));
      break;
    case WS_FLOW_CLOSES:
      close_scope(decode(builder));
      break;
    case WS_FLOW_BRANCHES:
      add_conditional_branch(decode(builder));
      break;
    case WS_FLOW_JUMPS:
      if (decode(builder)->instruction->opcode == WS_OP_BR_TABLE) return add_table(builder);
      add_jump(builder);
      break;
    case WS_FLOW_RETURNS:
    case WS_FLOW_TAIL_CALLS:
      leave(decode(builder), WS_CALLER_NODE);
      break;
    case WS_FLOW_THROWS:
    case WS_FLOW_TRAPS:
      leave(decode(builder), WS_FAILURE_NODE);
      break;
  }
  return WS_OK;
}

static ws_status_t open_function(builder_t *builder, uint32_t defined, size_t instruction_count) {
  ws_graph_t *graph = builder->graph;
  const ws_module_t *module = builder->flow->outline.module;
  graph->nodes.count = graph->edges.count = graph->stretches.count = graph->arms.count = 0;
  WS_TRY(make_room(builder, MOST_ADDED * (instruction_count + 2)));
  WS_TRY(WS_RESERVE(&graph->scopes, instruction_count + 1));
  builder->scopes = graph->scopes.items;
  add_node(builder, WS_NODE_OUTSIDE);
  add_node(builder, WS_NODE_OUTSIDE);
  uint32_t function = module->imported_function_count + defined;
  builder->nodes[WS_CALLER_NODE].is_boundary =
      ws_function_is_open(&builder->flow->boundary, function);
  ws_read_locals(builder->reader);
  continue_from(builder, WS_CALLER_NODE);
  const ws_type_t *type = ws_module_function_type(module, function);
  builder->scopes[builder->scope_count++] = (scope_t){.target = WS_CALLER_NODE,
                                                      .else_node = WS_NONE,
                                                      .opcode = WS_OP_BLOCK,
                                                      .is_live = true,
                                                      .label_has_values = type->results.count > 0};
  return WS_OK;
}

__attribute__((flatten)) ws_status_t ws_graph_build(ws_graph_t *graph, const ws_module_flow_t *flow,
                                                    uint32_t defined) {
  const ws_outline_t *outline = &flow->outline;
  const uint8_t *file = outline->module->bytes.data;
  ws_reader_t reader = ws_body_reader(outline->module, defined);
  ws_instruction_t instruction = {0};
  builder_t builder = {graph, flow, &reader, &instruction, .maps_code = graph->maps_code};
  graph->body_end = (uint32_t)(ws_reader_offset(&reader) + ws_reader_remaining(&reader));
  const uint32_t *next = outline->offsets.items + outline->starts.items[defined];
  const uint32_t *end = outline->offsets.items + outline->starts.items[defined + 1];
  WS_TRY(open_function(&builder, defined, (size_t)(end - next)));
  // Looking one instruction ahead lets the processor find out sooner that it has guessed wrong.
  ws_flow_t coming = next < end ? ws_opcodes[file[*next]].flow : WS_FLOW_CONTINUES;
  while (next < end && builder.scope_count > 0 && !reader.error) {
    ws_flow_t current = coming;
    builder.offset = *next++;
    if (next < end) coming = ws_opcodes[file[*next]].flow;
    WS_TRY(add_instruction(&builder, current));
  }
  graph->nodes.count = builder.node_count;
  graph->edges.count = builder.edge_count;
  if (builder.scope_count > 0) ws_reader_fail_at(&reader, graph->body_end, "unexpected end");
  if (ws_reader_remaining(&reader) > 0) ws_reader_fail(&reader, "code after the function's end");
  return ws_body_status(outline->module, defined, &reader);
}

void ws_graph_release(ws_graph_t *graph) {
  WS_RELEASE(&graph->nodes);
  WS_RELEASE(&graph->edges);
  WS_RELEASE(&graph->stretches);
  WS_RELEASE(&graph->arms);
  WS_RELEASE(&graph->scopes);
  WS_RELEASE(&graph->labels);
}
