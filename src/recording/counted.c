#include "recording/counted.h"

#include "profile/same_code.h"
#include "resolve/describer.h"

size_t ws_counts_chunk_begin(ws_writer_t *chunks, uint32_t module, const ws_counted_t *counted,
                             size_t function_count) {
  size_t start = ws_chunk_begin(chunks, WS_CHUNK_COUNTS);
  ws_write_uleb(chunks, module);
  ws_write_uleb(chunks, counted->kind);
  ws_write_uleb(chunks, (counted->blocks_inexact ? WS_COUNTS_INEXACT : 0U) |
                            (counted->may_be_too_high ? WS_COUNTS_MAY_BE_TOO_HIGH : 0U) |
                            (counted->shares_memory ? WS_COUNTS_SHARE_MEMORY : 0U));
  ws_write_uleb(chunks, counted->instance_count);
  ws_write_fixed(chunks, counted->split_hash, sizeof counted->split_hash);
  ws_write_uleb(chunks, function_count);
  return start;
}

void ws_counts_chunk_add(ws_writer_t *chunks, ws_count_kind_t kind, const ws_counts_t *counts,
                         uint32_t code_offset) {
  ws_write_uleb(chunks, counts->first_call);
  if (kind == WS_COUNT_ORDER || kind == WS_COUNT_STACKS) return;
  ws_write_uleb(chunks, counts->calls);
  if (kind == WS_COUNT_CALLS) return;
  uint32_t previous = counts->block_count ? counts->blocks[0].offset : code_offset;
  ws_write_uleb(chunks, previous - code_offset);
  ws_write_uleb(chunks, counts->block_count);
  for (size_t i = 0; i < counts->block_count; i++) {
    ws_write_uleb(chunks, counts->blocks[i].end - counts->blocks[i].offset);
    ws_write_uleb(chunks, counts->blocks[i].count);
  }
  ws_write_uleb(chunks, counts->branch_count);
  for (size_t i = 0; i < counts->branch_count; i++) {
    ws_write_uleb(chunks, counts->branches[i].offset - previous);
    ws_write_uleb(chunks, counts->branches[i].arm);
    ws_write_uleb(chunks, counts->branches[i].count);
    previous = counts->branches[i].offset;
  }
}

ws_status_t ws_write_order_recording(const ws_binary_t *binary, uint64_t split_hash,
                                     const uint32_t *ranks, const char *note,
                                     ws_writer_t *recording) {
  ws_subject_t subject = {.module = ws_profile_module_of(binary)};
  ws_counted_t counted = {.kind = WS_COUNT_ORDER, .instance_count = 1, .split_hash = split_hash};
  ws_chunk_write_header(recording);
  ws_describe_module(&subject, recording);
  size_t start = ws_counts_chunk_begin(recording, 0, &counted, binary->module.bodies.count);
  for (size_t i = 0; i < binary->module.bodies.count; i++) {
    ws_counts_chunk_add(recording, counted.kind, &(ws_counts_t){.first_call = ranks[i]}, 0);
  }
  ws_chunk_end(recording, start);
  if (note) ws_chunk_write_note(recording, note);
  ws_chunk_write_end(recording, 0, &(ws_run_t){0});
  return ws_writer_status(recording);
}
