// Adds the flags and counters from which it follows whether each block and branch ran.
#include "instrument/passes/coverage/plan.h"
#include "instrument/passes/pass.h"

typedef struct coverage_t {
  ws_coverage_plan_t *plan;
} coverage_t;

// Of the body that is being written.
typedef struct probing_t {
  const ws_storage_t *storage;
  ws_coverage_probes_t planned;
  uint32_t next_slot;
} probing_t;

static ws_status_t prepare(ws_rewriter_t *rewriter) {
  coverage_t *coverage = rewriter->state;
  ws_storage_t *storage = &rewriter->storage;
  WS_TRY(ws_coverage_plan_create(storage->module, &coverage->plan));
  ws_coverage_plan_shrink(coverage->plan);
  ws_editor_skip_code_check(storage->editor);
  ws_editor_allow_threads(storage->editor);
  storage->most_in_a_function = ws_coverage_plan_most_slots(coverage->plan);
  return ws_storage_add(storage, WS_COVERAGE_VERSION, ws_coverage_plan_slot_count(coverage->plan));
}

static void emit_probe(void *context, uint32_t probe, bool takes_back, ws_writer_t *code) {
  probing_t *probing = context;
  const ws_storage_t *storage = probing->storage;
  unsigned actions = probing->planned.actions[probe];
  int64_t amount = takes_back ? -1 : 1;
  if (actions & (WS_SETS_FLAG | WS_COUNTS) && !takes_back) probing->next_slot++;
  if (actions & WS_SETS_FLAG) ws_emit_flag(storage, probing->next_slot - 1, code);
  if (actions & WS_COUNTS) ws_emit_slot_change(storage, probing->next_slot - 1, amount, code);
  if (actions & WS_ENTERS) ws_emit_slot_change(storage, WS_NET_ENTRIES_SLOT, amount, code);
  if (actions == WS_LEAVES) ws_emit_slot_change(storage, WS_NET_ENTRIES_SLOT, -amount, code);
}

static ws_status_t write_body(void *context, uint32_t defined, ws_writer_t *code) {
  const ws_rewriter_t *rewriter = context;
  const coverage_t *coverage = rewriter->state;
  const ws_module_t *module = rewriter->storage.module;
  ws_coverage_probes_t planned = ws_coverage_plan_probes(coverage->plan, defined);
  probing_t probing = {&rewriter->storage, planned, planned.first_slot};
  ws_prober_t prober = {.emit = emit_probe,
                        .context = &probing,
                        .editor = rewriter->storage.editor,
                        .code = code,
                        .probes = planned.probes,
                        .reader = ws_body_reader(module, defined)};
  WS_TRY(ws_prober_write_locals(&prober, module, defined));
  for (uint32_t next = 0; next < prober.probes.count;) next += ws_prober_write(&prober, next);
  ws_editor_copy_code(prober.editor, ws_reader_rest(&prober.reader), code);
  return WS_OK;
}

static void release(void *coverage) {
  ws_coverage_plan_destroy(((coverage_t *)coverage)->plan);
}

const ws_pass_t ws_coverage_pass = {sizeof(coverage_t), prepare, write_body, .release = release};
