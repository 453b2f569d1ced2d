// Counts calls and instructions for each calling context.
#include "instrument/passes/pass.h"
#include "instrument/passes/stacks/callers.h"
#include "instrument/passes/stacks/goroutines.h"
#include "instrument/passes/stacks/sites.h"
#include "instrument/resumption.h"

typedef struct stacks_t {
  ws_sites_t sites;
  ws_slot_map_t slots;
  ws_context_table_t table;
  ws_callers_t callers;
  ws_resumption_t resumption;
  ws_goroutines_t goroutines;
} stacks_t;

// The one that is being written.
typedef struct body_t {
  const ws_sites_t *sites;
  const ws_context_table_t *table;
  const ws_callers_t *callers;
  const ws_resumption_t *resumption;
  ws_resumable_t resumable;
  const ws_goroutines_t *goroutines;  // NULL unless Go can resume the function.
  bool resumes_goroutines;
  uint32_t goroutine_local;  // The first for those.
  uint32_t context_local;
  uint32_t destination_local;  // Of an open function.
  uint32_t pending_local;      // This and the next are i64.
  uint32_t key_local;          // Of the call of this function, if a tail call needs it; or WS_NONE.
  uint32_t offset;             // In the module.
  ws_prober_t prober;
  uint32_t next_probe;
} body_t;

static void emit_probe(void *context, uint32_t probe, bool takes_back, ws_writer_t *code) {
  const body_t *body = context;
  ws_probe_effect_t effect = body->sites->effects.items[probe];
  int sign = takes_back ? -1 : 1;
  if (effect.adding == WS_ADDS_TO_PENDING) {
    uint32_t pending = body->pending_local;
    EMIT(code, GET(pending), I64(sign * effect.amount), OP(I64_ADD), SET(pending));
  } else if (effect.adding == WS_ADDS_WITH_PENDING && !takes_back) {
    ws_emit_pending_instructions(body->table, body->context_local, body->pending_local,
                                 effect.amount, code);
  } else if (effect.amount) {
    ws_emit_instructions(body->table, body->context_local, sign * effect.amount, code);
  }
  if (effect.leaves) ws_emit_net_entries(body->table, -sign, code);
  if (!effect.returns) return;
  if (takes_back) {
    ws_emit_receipt(body->callers, body->destination_local, code);
  } else if (effect.is_tail_call) {
    ws_emit_open_tail_call(body->callers, body->destination_local, code);
  } else {
    ws_emit_open_return(body->callers, body->destination_local, code);
  }
}

static bool is_open(const body_t *body) {
  return body->sites->graph.nodes.items[WS_CALLER_NODE].is_boundary;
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
  body->context_local = (uint32_t)count++;
  if (is_open(body)) body->destination_local = (uint32_t)count++;
  body->goroutine_local = (uint32_t)count;
  if (body->goroutines) count += WS_GOROUTINE_LOCAL_COUNT;
  bool keeps_key = has_site(sites, WS_SITE_TAIL_CALL);
  uint32_t long_count = (uint32_t)sites->has_pending + keeps_key;
  prober->may_keep_conditions =
      ws_probes_want_scratch(prober->probes) && count + long_count < WS_LOCAL_LIMIT;
  if (prober->may_keep_conditions || ws_probes_need_scratch(prober->probes)) {
    prober->scratch = (uint32_t)count++;
  }
  body->pending_local = (uint32_t)count;
  body->key_local = keeps_key ? (uint32_t)count + sites->has_pending : WS_NONE;
  if (count + long_count > WS_LOCAL_LIMIT) {
    ws_reader_fail(&prober->reader, "counting its stacks needs more locals than engines allow");
    return ws_body_status(module, defined, &prober->reader);
  }
  ws_list_t own = ws_read_locals(&prober->reader);
  ws_write_uleb(prober->code, own.count + 1 + (long_count > 0));
  ws_write_bytes(prober->code, own.bytes);
  ws_write_uleb(prober->code, count - own_count);
  ws_write_byte(prober->code, WS_TYPE_I32);
  const uint8_t longs[] = {(uint8_t)long_count, WS_TYPE_I64};
  if (long_count) ws_write_bytes(prober->code, (ws_bytes_t){longs, sizeof longs});
  return WS_OK;
}

static void write_probes_before(body_t *body, uint32_t offset) {
  ws_probes_t probes = body->prober.probes;
  while (body->next_probe < probes.count && probes.items[body->next_probe].offset < offset) {
    body->next_probe += ws_prober_write(&body->prober, body->next_probe);
  }
}

// A tail callee takes its caller's place.
static void emit_key(const body_t *body, ws_context_site_t site, ws_writer_t *code) {
  int64_t place = (int64_t)(site.offset - body->offset) * WS_SITE_STRIDE;
  if (body->resumes_goroutines) {
    EMIT(code, I64(WS_RESUMED_BY_LOOP));
  } else if (site.kind == WS_SITE_TAIL_CALL) {
    EMIT(code, GET(body->key_local));
  } else {
    EMIT(code, GET(body->context_local), OP(I64_EXTEND_I32_U));
    EMIT(code, I64(place > INT32_MAX ? 0 : place * WS_SITE_IN_KEY), OP(I64_ADD));
  }
}

// At one offset, an arrival starts an edge, a probe ends it, and the code for a call comes last.
static void write_site(body_t *body, ws_context_site_t site) {
  bool is_call = site.kind == WS_SITE_CALL || site.kind == WS_SITE_TAIL_CALL;
  write_probes_before(body, site.offset + is_call);
  ws_prober_copy_up_to(&body->prober, site.offset);
  ws_writer_t *code = body->prober.code;
  if (is_call) {
    ws_reader_t reader = body->prober.reader;
    ws_instruction_t call = {0};
    ws_read_instruction(&reader, &call);
    EMIT(code, emit_key(body, site, code), WITH(GLOBAL_SET, body->table->key));
    if (ws_call_is_open(body->callers->boundary, &call))
      ws_emit_expectation(body->callers, &call, code);
    if (site.offset == body->resumable.restart)
      ws_emit_calls(body->table, body->context_local, -1, code);
    return;
  }
  if (site.kind == WS_SITE_ARRIVAL) ws_emit_net_entries(body->table, 1, code);
  ws_emit_receipt(body->callers, body->context_local, code);
}

static void write_entry(const body_t *body, uint32_t defined, ws_writer_t *code) {
  uint32_t function = body->sites->flow.outline.module->imported_function_count + defined;
  if (is_open(body)) {
    ws_emit_open_entry(body->callers, function, body->destination_local, code);
    ws_emit_net_entries(body->table, 1, code);
  }
  if (body->key_local != WS_NONE)
    EMIT(code, WITH(GLOBAL_GET, body->table->key), SET(body->key_local));
  if (body->goroutines) {
    ws_emit_goroutine_entry(body->goroutines, body->context_local, body->goroutine_local, defined,
                            code);
  } else {
    ws_emit_context_entry(body->table, body->context_local, defined, code);
  }
  if (!body->goroutines && body->resumable.can_resume) {
    ws_emit_is_resumed(body->resumption, body->prober.editor, code);
    EMIT(code, IF, ws_emit_calls(body->table, body->context_local, -1, code), OP(END));
  }
  if (is_open(body)) ws_emit_arrival(body->callers, code);
}

static ws_status_t write_body(void *context, uint32_t defined, ws_writer_t *code) {
  const ws_rewriter_t *rewriter = context;
  const ws_module_t *module = rewriter->storage.module;
  stacks_t *stacks = rewriter->state;
  ws_sites_t *sites = &stacks->sites;
  WS_TRY(ws_sites_survey(sites, defined));
  body_t body = {.sites = sites, .table = &stacks->table, .callers = &stacks->callers};
  body.offset = module->bodies.items[defined].offset;
  body.resumption = &stacks->resumption;
  body.resumable = ws_resumable(body.resumption, defined);
  const ws_go_table_t *go = stacks->goroutines.go;
  if (go && body.resumable.can_resume) body.goroutines = &stacks->goroutines;
  body.resumes_goroutines =
      go && ws_go_role_of(go, module->imported_function_count + defined) == WS_GO_LOOP;
  body.prober = (ws_prober_t){.emit = emit_probe,
                              .context = &body,
                              .editor = rewriter->storage.editor,
                              .code = code,
                              .probes = {sites->probes.items, (uint32_t)sites->probes.count},
                              .reader = ws_body_reader(module, defined)};
  WS_TRY(write_locals(&body, module, defined));
  write_entry(&body, defined, code);
  if (sites->catches_at_end) ws_emit_outer_block(module, defined, code);
  for (size_t i = 0; i < sites->items.count; i++) write_site(&body, sites->items.items[i]);
  uint32_t end = body.offset + module->bodies.items[defined].size;
  write_probes_before(&body, end);
  if (body.goroutines) {
    ws_prober_copy_up_to(&body.prober, end - 1);
    ws_emit_goroutine_exit(body.goroutines, body.context_local, body.goroutine_local, defined,
                           code);
  }
  ws_prober_copy_up_to(&body.prober, end);
  if (sites->catches_at_end) {
    ws_emit_receipt(body.callers, body.destination_local, code);
    ws_emit_open_return(body.callers, body.destination_local, code);
    ws_emit(code, WS_OP_END);
  }
  return WS_OK;
}

static ws_status_t prepare(ws_rewriter_t *rewriter) {
  stacks_t *stacks = rewriter->state;
  ws_storage_t *storage = &rewriter->storage;
  if (storage->options->storage == WASMSCOPE_STORAGE_GLOBALS) {
    return ws_error("stacks need a memory, and cannot be kept in globals");
  }
  if (storage->module->bodies.count > WS_DEFINITION_LIMIT) {
    return ws_error("the module has more than the %d functions that engines allow",
                    WS_DEFINITION_LIMIT);
  }
  ws_editor_t *editor = storage->editor;
  const ws_boundary_t *boundary = &stacks->sites.flow.boundary;
  ws_editor_expect_rare_ifs(editor);
  ws_editor_skip_code_check(editor);
  WS_TRY(ws_storage_start(storage, WS_PLACEMENT_VERSION, 0));
  WS_TRY(ws_sites_start(storage->module, &stacks->sites));
  stacks->sites.guide = ws_guide_find(storage->options->guide, storage->module);
  WS_TRY(ws_slot_map_find(boundary, &stacks->slots));
  WS_TRY(ws_resumption_find(storage->module, &stacks->resumption));
  const ws_go_table_t *go = &stacks->resumption.go;
  bool has_goroutines = ws_has_goroutines(go);
  uint32_t slots_size = ws_slot_map_size(&stacks->slots);
  stacks->table =
      ws_context_table_add(storage, slots_size + (has_goroutines ? WS_GOROUTINES_SIZE : 0));
  stacks->callers = ws_callers_add(editor, boundary, &stacks->slots, &stacks->table,
                                   storage->options->runs_alone);
  stacks->callers.has_goroutines = has_goroutines;
  ws_context_lookup_add(editor, &stacks->table, stacks->callers.outer, stacks->callers.expected);
  if (has_goroutines) {
    stacks->goroutines =
        ws_goroutines_add(editor, go, &stacks->table, stacks->table.spare + slots_size);
  }
  char name[WS_EXPORT_NAME_SIZE];
  return ws_editor_export_as_free_name(editor, WS_CALLERS_EXPORT, WS_EXTERNAL_FUNCTION,
                                       stacks->callers.host_function, name);
}

static void announce(const ws_rewriter_t *rewriter) {
  const ws_storage_t *storage = &rewriter->storage;
  if (storage->memory != 1 || storage->options->storage == WASMSCOPE_STORAGE_MEMORY) return;
  ws_notice(storage->options->notices,
            "the stacks are kept in a second memory; the engine must support multiple memories "
            "(Node 22 or later)");
}

static void release(void *state) {
  stacks_t *stacks = state;
  ws_sites_release(&stacks->sites);
  WS_RELEASE(&stacks->slots.functions);
  ws_resumption_release(&stacks->resumption);
}

const ws_pass_t ws_stacks_pass = {sizeof(stacks_t), prepare, write_body, announce, release, NULL};
