// WASI reads and writes only the guest's memory, so the added functions borrow its start. Linkers
// leave the first kilobyte unused, or make it the far end of the stack, which keeps other threads
// out of it.
#ifndef WS_INSTRUMENT_DUMP_SCRATCH_H
#define WS_INSTRUMENT_DUMP_SCRATCH_H

#include "instrument/dump/wasi.h"
#include "wasm/edit/emit.h"

enum {
  WS_SCRATCH_LOCK = 8,
  WS_SCRATCH_IOVEC = 16,
  WS_SCRATCH_RESULT = 24,
  WS_SCRATCH_BUFFER = 32,
  WS_SCRATCH_USUAL_END = 1024,
};

typedef struct ws_scratch_t {
  ws_editor_t *editor;
  uint32_t wasi[WS_WASI_FUNCTION_COUNT];
  uint32_t memory;
  ws_limits_t limits;    // Of that memory.
  uint32_t buffer_size;  // A multiple of 8.
} ws_scratch_t;

// Steps for EMIT, where there is a `scratch`. AT and ORIGIN push the base address for MEMORY.
#define AT(local) GET(local), WIDEN(scratch->limits.is_64_bit)
#define ORIGIN I32(0), WIDEN(scratch->limits.is_64_bit)
#define MEMORY(name, offset) ACCESS(name, scratch->memory, offset)
#define WASI(name) CALL(scratch->wasi[WS_WASI_##name])
#define TEXT(at, text) ws_emit_text(scratch, at, ws_bytes_of(text), ws_output)

// Stores `text` in the buffer, as far in as the local `at` says, and moves `at` past it. Up to 7
// more bytes are overwritten. A passive data segment would need bulk memory operations.
static inline void ws_emit_text(const ws_scratch_t *scratch, uint32_t at, ws_bytes_t text,
                                ws_writer_t *code) {
  ws_reader_t reader = ws_reader_of(text, 0, NULL);
  for (size_t left; (left = ws_reader_remaining(&reader)) > 0;) {
    size_t offset = WS_SCRATCH_BUFFER + ws_reader_offset(&reader);
    uint64_t word = ws_read_fixed(&reader, left < sizeof word ? left : sizeof word);
    EMIT(code, AT(at), I64(word), MEMORY(I64_STORE, offset));
  }
  EMIT(code, ADD_TO(at, I32(text.size)));
}

#endif
