// Threads get new numbers in each run, so those of one name and process are compared as one.
#include "analysis/diff/match.h"

static const ws_thread_t *thread_of(const ws_diff_t *diff, int side, const ws_row_t *row) {
  return &diff->sides[side].profile->threads.items[row->group.thread];
}

static bool by_names(const void *context, int side, uint32_t row, ws_match_key_t *out_key) {
  const ws_diff_t *diff = context;
  const ws_thread_t *thread = thread_of(diff, side, &diff->threads.tables[side].rows.items[row]);
  *out_key = (ws_match_key_t){{ws_text_hash(thread->process), ws_text_hash(thread->name),
                               thread->name ? 0 : thread->number}};
  return true;
}

static ws_status_t name_thread(ws_diff_t *diff, ws_change_t *change) {
  int side = ws_change_side(change);
  const ws_thread_t *thread = thread_of(diff, side, change->rows[side]);
  ws_writer_t name = {0};
  ws_write_thread_name(&name, thread);
  change->name = name.failed ? NULL : ws_arena_copy(&diff->text, name.data, name.size);
  ws_writer_release(&name);
  if (thread->process) change->mark = ws_arena_format(&diff->text, "[%s]", thread->process);
  return change->name && (change->mark || !thread->process) ? WS_OK : ws_out_of_memory();
}

ws_status_t ws_diff_threads(ws_diff_t *diff) {
  ws_comparison_t *threads = &diff->threads;
  WS_TRY(ws_match_begin(diff, WS_BY_THREAD, threads));
  WS_TRY(ws_match(threads, diff, &(ws_match_rule_t){by_names, WS_MATCH_ANY}, 1));
  for (size_t i = 0; i < threads->changes.count; i++)
    WS_TRY(name_thread(diff, &threads->changes.items[i]));
  return ws_match_end(diff, threads);
}
