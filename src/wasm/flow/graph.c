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

typedef struct builder_t {
  ws_graph_t *graph;
  const ws_module_flow_t *flow;
  ws_reader_t reader;
  ws_instruction_t instruction;
  uint32_t edge;  // The one that the instruction lies on, or WS_NONE in dead code.
  uint32_t loop_depth;
} builder_t;

static void fail(builder_t *builder, const char *cause) {
  ws_reader_fail_at(&builder->reader, builder->instruction.offset, cause);
}

// Everything below adds without checking, after this.
static inline ws_status_t make_room(ws_graph_t *graph, size_t extra) {
  WS_TRY(WS_RESERVE(&graph->nodes, graph->nodes.count + extra));
  WS_TRY(WS_RESERVE(&graph->edges, graph->edges.count + extra));
  if (!graph->maps_code) return WS_OK;
  WS_TRY(WS_RESERVE(&graph->stretches, graph->stretches.count + extra));
  return WS_RESERVE(&graph->arms, graph->arms.count + extra);
}

static uint32_t add_node(ws_graph_t *graph, ws_node_kind_t kind) {
  graph->nodes.items[graph->nodes.count] =
      (ws_graph_node_t){.kind = (uint8_t)kind, .is_boundary = kind != WS_NODE_BALANCED};
  return (uint32_t)graph->nodes.count++;
}

// An edge from WS_NONE would be dead, and is WS_NONE itself.
static uint32_t add_edge(ws_graph_t *graph, ws_edge_kind_t kind, uint32_t from, uint32_t offset) {
  if (from == WS_NONE) return WS_NONE;
  graph->edges.items[graph->edges.count] =
      (ws_edge_t){.from = from, .offset = offset, .end = offset, .kind = (uint8_t)kind};
  return (uint32_t)graph->edges.count++;
}

static void add_arm(builder_t *builder, uint32_t arm, uint32_t edge) {
  ws_graph_t *graph = builder->graph;
  if (!graph->maps_code) return;
  graph->arms.items[graph->arms.count++] = (ws_arm_t){builder->instruction.offset, arm, edge};
}

static void start_stretch(builder_t *builder) {
  ws_graph_t *graph = builder->graph;
  if (!graph->maps_code) return;
  graph->stretches.items[graph->stretches.count++] =
      (ws_stretch_t){(uint32_t)ws_reader_offset(&builder->reader), builder->edge};
}

// The code after the instruction is reached from `node`, or is dead if that is WS_NONE.
static inline void continue_from(builder_t *builder, uint32_t node) {
  uint32_t offset = (uint32_t)ws_reader_offset(&builder->reader);
  builder->edge = add_edge(builder->graph, WS_EDGE_CODE, node, offset);
  start_stretch(builder);
}

// Ends the current edge at a new node, which it gives; in dead code, WS_NONE.
static uint32_t arrive(builder_t *builder, ws_node_kind_t kind) {
  if (builder->edge == WS_NONE) return WS_NONE;
  return builder->graph->edges.items[builder->edge].to = add_node(builder->graph, kind);
}

static uint32_t target_of(ws_graph_t *graph, scope_t *scope) {
  if (scope->target == WS_NONE) scope->target = add_node(graph, WS_NODE_BALANCED);
  return scope->target;
}

static void lead_to_label(ws_graph_t *graph, uint32_t edge, scope_t *scope) {
  if (edge != WS_NONE) graph->edges.items[edge].to = target_of(graph, scope);
}

// After an error it gives the innermost scope, so that callers need not check.
static scope_t *scope_of(builder_t *builder, uint32_t label) {
  size_t count = builder->graph->scopes.count;
  if (label < count) return &builder->graph->scopes.items[count - 1 - label];
  fail(builder, "unknown label");
  return &builder->graph->scopes.items[count - 1];
}

static inline void add_branch(builder_t *builder, ws_edge_kind_t kind, uint32_t from,
                              uint32_t label, bool carries_values) {
  ws_graph_t *graph = builder->graph;
  uint32_t edge = add_edge(graph, kind, from, builder->instruction.offset);
  add_arm(builder, kind == WS_EDGE_TABLE_ARM ? label : 0, edge);
  if (edge == WS_NONE) return;
  lead_to_label(graph, edge, scope_of(builder, label));
  graph->edges.items[edge].label = label;
  graph->edges.items[edge].carries_values = carries_values;
}

static bool label_has_values(builder_t *builder) {
  const ws_module_t *module = builder->flow->outline.module;
  ws_value_type_t type = builder->instruction.type;
  bool is_loop = builder->instruction.opcode == WS_OP_LOOP;
  if (type.code != WS_TYPE_INDEXED) return !is_loop && type.code != WS_TYPE_EMPTY;
  const ws_type_t *definition = &module->types.items[type.index];
  return (is_loop ? definition->parameters : definition->results).count > 0;
}

static ws_status_t add_catch_clauses(builder_t *builder) {
  ws_graph_t *graph = builder->graph;
  ws_list_t clauses = builder->instruction.list;
  WS_TRY(make_room(graph, clauses.count));
  ws_reader_t reader = ws_reader_of(clauses.bytes, 0, NULL);
  for (uint32_t i = 0; i < clauses.count; i++) {
    scope_t *scope = scope_of(builder, ws_read_catch(&reader).label);
    if (builder->edge == WS_NONE || scope->target == WS_CALLER_NODE) continue;
    ws_graph_node_t *target = &graph->nodes.items[target_of(graph, scope)];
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
  builder->graph->nodes.items[scope->target].loop_depth =
      (uint16_t)(depth < UINT16_MAX ? depth : UINT16_MAX);
}

static void open_if(builder_t *builder, scope_t *scope) {
  ws_graph_t *graph = builder->graph;
  uint32_t node = arrive(builder, WS_NODE_BALANCED);
  uint32_t false_edge = add_edge(graph, WS_EDGE_FALSE, node, builder->instruction.offset);
  if (scope->is_live) {
    scope->else_node = graph->edges.items[false_edge].to = add_node(graph, WS_NODE_BALANCED);
  }
  continue_from(builder, node);
  add_arm(builder, 0, builder->edge);
  add_arm(builder, 1, false_edge);
}

static ws_status_t open_scope(builder_t *builder) {
  ws_opcode_t opcode = builder->instruction.opcode;
  if (builder->graph->scopes.count > WS_HIGHEST_LABEL) fail(builder, "nested too deeply");
  if (opcode == WS_OP_TRY_TABLE) WS_TRY(add_catch_clauses(builder));
  scope_t scope = {.target = WS_NONE,
                   .else_node = WS_NONE,
                   .opcode = (uint8_t)opcode,
                   .is_live = builder->edge != WS_NONE,
                   .label_has_values = label_has_values(builder)};
  if (opcode == WS_OP_LOOP) open_loop(builder, &scope);
  if (opcode == WS_OP_IF) open_if(builder, &scope);
  return WS_PUSH(&builder->graph->scopes, scope);
}

static void divide_scope(builder_t *builder) {
  ws_opcode_t opcode = builder->instruction.opcode;
  scope_t *scope = scope_of(builder, 0);
  lead_to_label(builder->graph, builder->edge, scope);
  if (opcode == WS_OP_ELSE) {
    if (scope->opcode != WS_OP_IF) fail(builder, "else without if");
    continue_from(builder, scope->else_node);
    scope->else_node = WS_NONE;
  } else {
    if (scope->opcode != WS_OP_TRY && scope->opcode != WS_OP_CATCH) {
      fail(builder, "catch without try");
    }
    continue_from(builder, scope->is_live ? add_node(builder->graph, WS_NODE_HANDLER) : WS_NONE);
  }
  scope->opcode = (uint8_t)opcode;
}

static void close_scope(builder_t *builder) {
  ws_graph_t *graph = builder->graph;
  scope_t *scope = &graph->scopes.items[--graph->scopes.count];
  if (builder->instruction.opcode == WS_OP_DELEGATE && scope->opcode != WS_OP_TRY) {
    fail(builder, "delegate without try");
  }
  if (scope->opcode == WS_OP_LOOP) {
    builder->loop_depth--;
    return;
  }
  if (scope->else_node != WS_NONE) {
    uint32_t offset = builder->instruction.offset;
    lead_to_label(graph, add_edge(graph, WS_EDGE_MISSING_ELSE, scope->else_node, offset), scope);
  }
  if (scope->target == WS_NONE) return;
  lead_to_label(graph, builder->edge, scope);
  if (graph->scopes.count > 0) continue_from(builder, scope->target);
}

static void add_conditional_branch(builder_t *builder) {
  uint32_t label = builder->instruction.index;
  bool carries_values =
      scope_of(builder, label)->label_has_values || builder->instruction.opcode != WS_OP_BR_IF;
  uint32_t node = arrive(builder, WS_NODE_BALANCED);
  add_branch(builder, WS_EDGE_TAKEN, node, label, carries_values);
  continue_from(builder, node);
  add_arm(builder, 1, builder->edge);
}

static ws_status_t add_table(builder_t *builder) {
  ws_graph_t *graph = builder->graph;
  const ws_instruction_t *table = &builder->instruction;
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
  if (builder->reader.error) return WS_OK;
  if (!is_sorted) WS_SORT(&graph->labels, ws_compare_u32);
  WS_TRY(make_room(graph, graph->labels.count + 1));
  uint32_t node = arrive(builder, WS_NODE_BALANCED);
  for (size_t i = 0; i < graph->labels.count; i++) {
    add_branch(builder, WS_EDGE_TABLE_ARM, node, graph->labels.items[i], carries_values);
  }
  continue_from(builder, WS_NONE);
  return WS_OK;
}

static void add_jump(builder_t *builder) {
  ws_graph_t *graph = builder->graph;
  lead_to_label(graph, builder->edge, scope_of(builder, builder->instruction.index));
  if (builder->edge != WS_NONE) {
    graph->edges.items[builder->edge].jump_offset = builder->instruction.offset;
  }
  continue_from(builder, WS_NONE);
}

static void add_call(builder_t *builder) {
  if (ws_call_always_returns(&builder->flow->returns, &builder->instruction)) {
    start_stretch(builder);
    return;
  }
  uint32_t node = arrive(builder, WS_NODE_CALL);
  // Calling any other code dead would move the ends of blocks, which stored counts rely on.
  ws_reader_t next = builder->reader;
  bool is_last = ws_call_never_returns(&builder->flow->returns, &builder->instruction) &&
                 ws_read_byte(&next) == WS_OP_UNREACHABLE;
  continue_from(builder, is_last ? WS_NONE : node);
  if (node == WS_NONE) return;
  builder->graph->nodes.items[node].is_boundary =
      ws_call_is_open(&builder->flow->boundary, &builder->instruction);
}

static void leave(builder_t *builder, uint32_t outside) {
  if (builder->edge != WS_NONE) {
    ws_edge_t *edge = &builder->graph->edges.items[builder->edge];
    edge->to = outside;
    if (builder->instruction.opcode == WS_OP_UNREACHABLE &&
        edge->offset == builder->instruction.offset &&
        builder->graph->nodes.items[edge->from].kind == WS_NODE_CALL) {
      edge->kind = WS_EDGE_NO_RETURN;
    }
  }
  continue_from(builder, WS_NONE);
}

static ws_status_t add_instruction(builder_t *builder) {
  if (builder->edge != WS_NONE) {
    builder->graph->edges.items[builder->edge].end = builder->instruction.offset;
  }
  switch ((ws_flow_t)ws_opcodes[builder->instruction.opcode].flow) {
    case WS_FLOW_CONTINUES:
      break;
    case WS_FLOW_CALLS:
      add_call(builder);
      break;
    case WS_FLOW_OPENS:
      return open_scope(builder);
    case WS_FLOW_DIVIDES:
      divide_scope(builder);
      break;
    case WS_FLOW_CLOSES:
      close_scope(builder);
      break;
    case WS_FLOW_BRANCHES:
      add_conditional_branch(builder);
      break;
    case WS_FLOW_JUMPS:
      if (builder->instruction.opcode == WS_OP_BR_TABLE) return add_table(builder);
      add_jump(builder);
      break;
    case WS_FLOW_RETURNS:
    case WS_FLOW_TAIL_CALLS:
      leave(builder, WS_CALLER_NODE);
      break;
    case WS_FLOW_THROWS:
    case WS_FLOW_TRAPS:
      leave(builder, WS_FAILURE_NODE);
      break;
  }
  return WS_OK;
}

static ws_status_t open_function(builder_t *builder, uint32_t defined) {
  ws_graph_t *graph = builder->graph;
  const ws_module_t *module = builder->flow->outline.module;
  graph->nodes.count = graph->edges.count = graph->scopes.count = 0;
  graph->stretches.count = graph->arms.count = 0;
  WS_TRY(make_room(graph, MOST_ADDED));
  add_node(graph, WS_NODE_OUTSIDE);
  add_node(graph, WS_NODE_OUTSIDE);
  uint32_t function = module->imported_function_count + defined;
  graph->nodes.items[WS_CALLER_NODE].is_boundary =
      ws_function_is_open(&builder->flow->boundary, function);
  ws_read_locals(&builder->reader);
  continue_from(builder, WS_CALLER_NODE);
  const ws_type_t *type = ws_module_function_type(module, function);
  scope_t scope = {.target = WS_CALLER_NODE,
                   .else_node = WS_NONE,
                   .opcode = WS_OP_BLOCK,
                   .is_live = true,
                   .label_has_values = type->results.count > 0};
  return WS_PUSH(&graph->scopes, scope);
}

ws_status_t ws_graph_build(ws_graph_t *graph, const ws_module_flow_t *flow, uint32_t defined) {
  const ws_outline_t *outline = &flow->outline;
  builder_t builder = {
      .graph = graph, .flow = flow, .reader = ws_body_reader(outline->module, defined)};
  ws_reader_t *reader = &builder.reader;
  graph->body_end = (uint32_t)(ws_reader_offset(reader) + ws_reader_remaining(reader));
  WS_TRY(open_function(&builder, defined));
  uint32_t next = outline->starts.items[defined];
  uint32_t end = outline->starts.items[defined + 1];
  for (; next < end && graph->scopes.count > 0 && !reader->error; next++) {
    ws_read_outlined(reader, outline->offsets.items[next], &builder.instruction);
    WS_TRY(make_room(graph, MOST_ADDED));
    WS_TRY(add_instruction(&builder));
  }
  if (graph->scopes.count > 0) ws_reader_fail_at(reader, graph->body_end, "unexpected end");
  if (ws_reader_remaining(reader) > 0) ws_reader_fail(reader, "code after the function's end");
  return ws_body_status(outline->module, defined, reader);
}

void ws_graph_release(ws_graph_t *graph) {
  WS_RELEASE(&graph->nodes);
  WS_RELEASE(&graph->edges);
  WS_RELEASE(&graph->stretches);
  WS_RELEASE(&graph->arms);
  WS_RELEASE(&graph->scopes);
  WS_RELEASE(&graph->labels);
}
