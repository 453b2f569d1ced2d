// wasmscope/instrument.h.
#include "base/versioned.h"
#include "instrument/component/component.h"
#include "wasmscope/instrument.h"

static ws_status_t read_options(const wasmscope_instrument_options_t *given,
                                ws_rewrite_options_t *out_options) {
  *out_options = (ws_rewrite_options_t){.kind = WS_COUNT_BLOCKS};
  if (!given) return WS_OK;
  wasmscope_instrument_options_t known = {0};
  WS_TRY(ws_copy_versioned(given, "wasmscope_instrument_options_t", &known, sizeof known));
  if ((unsigned)known.kind > WASMSCOPE_COUNT_COVERAGE) {
    return ws_error("unknown kind of counting %d", (int)known.kind);
  }
  if ((unsigned)known.storage > WASMSCOPE_STORAGE_MEMORY) {
    return ws_error("unknown storage %d", (int)known.storage);
  }
  out_options->storage = known.storage;
  if (known.kind != WASMSCOPE_COUNT_DEFAULT) out_options->kind = (ws_count_kind_t)known.kind;
  out_options->heap.allocators = known.allocators;
  while (known.allocators && known.allocators[out_options->heap.allocator_count]) {
    out_options->heap.allocator_count++;
  }
  out_options->notices = (ws_notices_t){known.notice, known.notice_context};
  return WS_OK;
}

wasmscope_status_t wasmscope_instrument(const uint8_t *bytes, size_t size,
                                        const wasmscope_instrument_options_t *options,
                                        uint8_t **out_bytes, size_t *out_size) {
  *out_bytes = NULL;
  *out_size = 0;
  ws_rewrite_options_t rewrite_options;
  WS_TRY(read_options(options, &rewrite_options));
  ws_rewritten_t rewritten;
  ws_status_t status = ws_rewrite_file((ws_bytes_t){bytes, size}, &rewrite_options,
                                       options ? options->dump_at_exit : NULL, &rewritten);
  if (status) {
    ws_rewritten_release(&rewritten);
    return status;
  }
  uint8_t *trimmed = realloc(rewritten.bytes.data, rewritten.bytes.size);
  *out_bytes = trimmed ? trimmed : rewritten.bytes.data;
  *out_size = rewritten.bytes.size;
  rewritten.bytes = (ws_writer_t){0};
  ws_rewritten_release(&rewritten);
  return WS_OK;
}
