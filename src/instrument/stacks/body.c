#include "instrument/stacks/body.h"

typedef struct body_t {
  const ws_sites_t *sites;
  const ws_context_table_t *table;
  ws_context_locals_t locals;
  ws_prober_t prober;
  uint32_t next_probe;
} body_t;

static void emit_probe(const void *context, uint32_t probe, bool takes_back, ws_writer_t *code) {
  const body_t *body = context;
  int64_t amount = body->sites->probe_amounts.items[probe];
  ws_emit_instructions(body->table, body->locals.context, takes_back ? -amount : amount, code);
}

static bool has_site(const ws_sites_t *sites, ws_site_kind_t kind) {
  for (size_t i = 0; i < sites->items.count; i++) {
    if (sites->items.items[i].kind == kind) return true;
  }
  return false;
}

static ws_status_t write_locals(body_t *body, const ws_module_t *module, uint32_t defined) {
  const ws_sites_t *sites = body->sites;
  ws_prober_t *prober = &body->prober;
  uint64_t own_count = ws_local_count(module, defined);
  uint64_t count = own_count;
  body->locals = (ws_context_locals_t){(uint32_t)count++, WS_NONE, WS_NONE};
  if (has_site(sites, WS_SITE_TAIL_CALL)) body->locals.parent = (uint32_t)count++;
  if (has_site(sites, WS_SITE_COMEBACK) || sites->catches_at_end) {
    body->locals.outer = (uint32_t)count++;
  }
  if (ws_probes_need_scratch(prober->probes)) prober->scratch = (uint32_t)count++;
  if (count > WS_LOCAL_LIMIT) {
    ws_reader_fail(&prober->reader, "counting its stacks needs more locals than engines allow");
    return ws_body_status(module, defined, &prober->reader);
  }
  ws_prober_write_locals(prober, (uint32_t)(count - own_count));
  return WS_OK;
}

// A block that takes over the function's label, so that code can follow a catch there. Only the
// function's own type is sure to exist for it, and that takes the parameters too.
static void open_outer_block(const ws_module_t *module, uint32_t defined, ws_writer_t *code) {
  uint32_t type = module->function_types.items[module->imported_function_count + defined];
  uint32_t count = module->types.items[type].parameters.count;
  for (uint32_t i = 0; i < count; i++) ws_emit_indexed(code, WS_OP_LOCAL_GET, i);
  ws_emit(code, WS_OP_BLOCK);
  ws_write_sleb(code, type);
  for (uint32_t i = 0; i < count; i++) ws_emit(code, WS_OP_DROP);
}

static void write_up_to(body_t *body, uint32_t offset) {
  ws_probes_t probes = body->prober.probes;
  while (body->next_probe < probes.count && probes.items[body->next_probe].offset < offset) {
    body->next_probe += ws_prober_write(&body->prober, body->next_probe);
  }
  ws_prober_copy_up_to(&body->prober, offset);
}

static void write_site(body_t *body, ws_site_kind_t kind) {
  uint32_t local = body->locals.context;
  if (kind == WS_SITE_TAIL_CALL) local = body->locals.parent;
  if (kind == WS_SITE_COMEBACK) local = body->locals.outer;
  bool is_outer = kind == WS_SITE_OUTWARD_CALL || kind == WS_SITE_COMEBACK;
  ws_emit_hand_over(body->table, local, is_outer, body->prober.code);
}

ws_status_t ws_write_stacks_body(ws_sites_t *sites, const ws_context_table_t *table,
                                 uint32_t defined, ws_writer_t *code) {
  const ws_module_t *module = sites->outline.module;
  WS_TRY(ws_sites_survey(sites, defined));
  body_t body = {.sites = sites, .table = table};
  body.prober = (ws_prober_t){.emit = emit_probe,
                              .context = &body,
                              .code = code,
                              .probes = {sites->probes.items, (uint32_t)sites->probes.count, 0},
                              .reader = ws_body_reader(module, defined)};
  WS_TRY(write_locals(&body, module, defined));
  ws_emit_context_entry(table, body.locals, defined, sites->entry_cost, code);
  if (sites->catches_at_end) open_outer_block(module, defined, code);
  for (size_t i = 0; i < sites->items.count; i++) {
    write_up_to(&body, sites->items.items[i].offset);
    write_site(&body, sites->items.items[i].kind);
  }
  write_up_to(&body, module->bodies.items[defined].offset + module->bodies.items[defined].size);
  if (sites->catches_at_end) {
    write_site(&body, WS_SITE_COMEBACK);
    ws_emit(code, WS_OP_END);
  }
  return WS_OK;
}
