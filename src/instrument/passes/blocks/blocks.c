// Counts calls, and the edges from which every block's and branch's count follows.
#include "instrument/passes/blocks/plan.h"
#include "instrument/passes/pass.h"
#include "instrument/placement/guide.h"
#include "instrument/resumption.h"
#include "wasm/batches.h"

typedef struct blocks_t {
  ws_block_plan_t *plan;
  ws_resumption_t resumption;
  WS_VECTOR(bool) is_open;  // For each function, if any can resume.
} blocks_t;

// Of the body that is being written.
typedef struct counting_t {
  const ws_storage_t *storage;
  ws_probes_t probes;
  uint32_t next_counter;
  uint32_t entry_counter;  // That of the entries that are no calls, or WS_NONE.
} counting_t;

static ws_status_t find_resumption(void *context) {
  ws_rewriter_t *rewriter = context;
  ws_resumption_t *resumption = &((blocks_t *)rewriter->state)->resumption;
  ws_status_t status = ws_resumption_find(rewriter->storage.module, resumption);
  ws_go_table_release(&resumption->go);  // It holds a copy of all the data.
  return status;
}

static ws_status_t prepare(ws_rewriter_t *rewriter) {
  blocks_t *blocks = rewriter->state;
  ws_storage_t *storage = &rewriter->storage;
  ws_block_rules_t rules = {WS_PLACEMENT_VERSION, .only_places = true,
                            .guide = ws_guide_find(storage->options->guide, storage->module)};
  ws_aside_t resumption = {.work = find_resumption, .context = rewriter};
  ws_aside_start(&resumption, ws_batch_thread_count(storage->module) > 1);
  ws_status_t status = ws_block_plan_create(storage->module, rules, &blocks->plan);
  WS_TRY(ws_status_first(status, ws_aside_finish(&resumption)));
  WS_TRY(WS_RESIZE(&blocks->is_open, blocks->resumption.functions.count));
  for (uint32_t i = 0; i < blocks->is_open.count; i++) {
    blocks->is_open.items[i] = ws_block_plan_is_open(blocks->plan, i);
  }
  ws_block_plan_shrink(blocks->plan);
  ws_editor_expect_rare_ifs(storage->editor);
  ws_editor_skip_code_check(storage->editor);
  ws_editor_allow_threads(storage->editor);
  storage->choices = ws_block_plan_choices(blocks->plan);
  storage->most_in_a_function = ws_block_plan_most_counters(blocks->plan);
  return ws_storage_add(storage, WS_PLACEMENT_VERSION, ws_block_plan_counter_count(blocks->plan));
}

static void emit_count(void *context, uint32_t probe, bool takes_back, ws_writer_t *code) {
  counting_t *counting = context;
  bool is_arrival = counting->probes.items[probe].is_arrival;
  if (!is_arrival && !takes_back) counting->next_counter++;
  ws_emit_block_count(counting->storage,
                      is_arrival ? WS_ARRIVAL_COUNTER : counting->next_counter - 1,
                      takes_back ? -1 : 1, code);
}

// Control comes into the module at each entry of an open function. One that is not counted as a
// call is counted as an arrival.
static void count_other_entry(const blocks_t *blocks, const counting_t *counting, uint32_t defined,
                              ws_writer_t *code) {
  const ws_storage_t *storage = counting->storage;
  if (blocks->is_open.items[defined]) ws_emit_block_count(storage, WS_ARRIVAL_COUNTER, 1, code);
  if (counting->entry_counter != WS_NONE)
    ws_emit_block_count(storage, counting->entry_counter, 1, code);
}

static void write_entry(const blocks_t *blocks, const counting_t *counting, uint32_t defined,
                        ws_writer_t *code) {
  const ws_storage_t *storage = counting->storage;
  if (!ws_resumable(&blocks->resumption, defined).can_resume) {
    ws_emit_call_count(storage, defined, code);
    return;
  }
  // A function can run without a call: Go makes a goroutine return to one.
  ws_emit_rank(storage, defined, code);
  ws_emit_is_resumed(&blocks->resumption, storage->editor, code);
  EMIT(code, OP(I32_EQZ), IF, ws_emit_call_change(storage, defined, 1, code));
  if (blocks->is_open.items[defined] || counting->entry_counter != WS_NONE) {
    EMIT(code, OP(ELSE), count_other_entry(blocks, counting, defined, code));
  }
  EMIT(code, OP(END));
}

// Gives the next probe.
static uint32_t write_restart(const blocks_t *blocks, const counting_t *counting, uint32_t defined,
                              ws_prober_t *prober) {
  uint32_t restart = ws_resumable(&blocks->resumption, defined).restart, next = 0;
  if (!restart) return next;
  while (next < prober->probes.count && prober->probes.items[next].offset <= restart) {
    next += ws_prober_write(prober, next);
  }
  ws_prober_copy_up_to(prober, restart);
  ws_emit_call_change(counting->storage, defined, -1, prober->code);
  count_other_entry(blocks, counting, defined, prober->code);
  return next;
}

static ws_status_t write_body(void *context, uint32_t defined, ws_writer_t *code) {
  const ws_rewriter_t *rewriter = context;
  const blocks_t *blocks = rewriter->state;
  const ws_module_t *module = rewriter->storage.module;
  counting_t counting = {.storage = &rewriter->storage};
  counting.probes = ws_block_plan_probes(blocks->plan, defined, &counting.next_counter);
  counting.entry_counter =
      ws_block_plan_entry_is_calls(blocks->plan, defined) ? counting.next_counter++ : WS_NONE;
  ws_prober_t prober = {.emit = emit_count,
                        .context = &counting,
                        .editor = rewriter->storage.editor,
                        .code = code,
                        .probes = counting.probes,
                        .reader = ws_body_reader(module, defined)};
  WS_TRY(ws_prober_write_locals(&prober, module, defined));
  write_entry(blocks, &counting, defined, code);
  uint32_t next = write_restart(blocks, &counting, defined, &prober);
  while (next < prober.probes.count) next += ws_prober_write(&prober, next);
  ws_editor_copy_code(prober.editor, ws_reader_rest(&prober.reader), code);
  return WS_OK;
}

static void release(void *state) {
  blocks_t *blocks = state;
  ws_block_plan_destroy(blocks->plan);
  ws_resumption_release(&blocks->resumption);
  WS_RELEASE(&blocks->is_open);
}

const ws_pass_t ws_blocks_pass = {sizeof(blocks_t), prepare, write_body, .release = release};
