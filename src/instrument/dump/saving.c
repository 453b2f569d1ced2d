#include "instrument/dump/saving.h"

#include "instrument/counters/query.h"
#include "instrument/dump/opening.h"

enum { WORD = WS_QUERY_WORD_SIZE, MESSAGE_MARGIN = 192, STANDARD_ERROR = 2 };

// What failed.
enum { WRITING, OPENING, SETTING_ASIDE };

uint32_t ws_saving_buffer_size(ws_dump_file_t file) {
  size_t size = WS_SCRATCH_USUAL_END - WS_SCRATCH_BUFFER;
  if (size < ws_opening_buffer_size(file.path)) size = ws_opening_buffer_size(file.path);
  if (size < file.shown.size + MESSAGE_MARGIN) size = file.shown.size + MESSAGE_MARGIN;
  return (uint32_t)((size + WORD - 1) / WORD * WORD);
}

uint64_t ws_saving_page_count(const ws_builder_t *builder) {
  return ws_pages_for(WS_SCRATCH_BUFFER + builder->buffer_size, builder->limits.page_size_log2);
}

// `write(descriptor, size) -> errno` writes so much of the buffer, in as many calls as it takes.
static uint32_t add_write(ws_builder_t *builder) {
  enum { DESCRIPTOR, SIZE, DONE, RESULT, SIZE_FIELD = 4 };
  ws_builder_begin(builder, 2, 0);
  EMIT(builder, OP(LOOP));
  EMIT(builder, GET(DONE), GET(SIZE), OP(I32_GE_U), RETURN_IF(I32(0)));
  EMIT(builder, ORIGIN, GET(DONE), I32(WS_SCRATCH_BUFFER), OP(I32_ADD),
       WITH(I32_STORE, WS_SCRATCH_IOVEC));
  EMIT(builder, ORIGIN, GET(SIZE), GET(DONE), OP(I32_SUB),
       WITH(I32_STORE, WS_SCRATCH_IOVEC + SIZE_FIELD));
  EMIT(builder, GET(DESCRIPTOR), I32(WS_SCRATCH_IOVEC), I32(1), I32(WS_SCRATCH_RESULT));
  EMIT(builder, CALL(builder->wasi[WS_WASI_FD_WRITE]), SET(RESULT));
  EMIT(builder, GET(RESULT), I32(WS_WASI_EINTR), OP(I32_EQ), WITH(BR_IF, 0));
  EMIT(builder, GET(RESULT), RETURN_IF(GET(RESULT)));
  EMIT(builder, ORIGIN, WITH(I32_LOAD, WS_SCRATCH_RESULT), SET(RESULT));
  EMIT(builder, GET(RESULT), OP(I32_EQZ), RETURN_IF(I32(WS_WASI_EIO)));
  EMIT(builder, ADD_TO(DONE, GET(RESULT)), WITH(BR, 0), OP(END), OP(UNREACHABLE));
  return ws_builder_end(builder, 2, 1);
}

// `copy(descriptor) -> errno` writes all that the query function hands over.
static uint32_t add_copy(ws_builder_t *builder, uint32_t query, uint32_t write) {
  enum { DESCRIPTOR, INDEX, SIZE, FILLED, RESULT, LEFT };
  ws_builder_begin(builder, 4, 1);
  EMIT(builder, I32(0), CALL(query), I64(WS_QUERY_FORM_BITS), OP(I64_SHR_U), SET(LEFT));
  EMIT(builder, OP(LOOP));
  EMIT(builder, GET(LEFT), OP(I64_EQZ), RETURN_IF(I32(0)));
  EMIT(builder, GET(LEFT), OP(I32_WRAP_I64), I32(builder->buffer_size));
  EMIT(builder, GET(LEFT), I64(builder->buffer_size), OP(I64_LT_U), OP(SELECT), SET(SIZE));

  EMIT(builder, I32(0), SET(FILLED), OP(LOOP));
  EMIT(builder, ADD_TO(INDEX, I32(1)));
  EMIT(builder, AT(FILLED), GET(INDEX), CALL(query), WITH(I64_STORE, WS_SCRATCH_BUFFER));
  EMIT(builder, ADD_TO(FILLED, I32(WORD)));
  EMIT(builder, GET(FILLED), GET(SIZE), OP(I32_LT_U), WITH(BR_IF, 0), OP(END));

  EMIT(builder, GET(DESCRIPTOR), GET(SIZE), CALL(write), TEE(RESULT), RETURN_IF(GET(RESULT)));
  EMIT(builder, GET(LEFT), GET(SIZE), OP(I64_EXTEND_I32_U), OP(I64_SUB), SET(LEFT));
  EMIT(builder, WITH(BR, 0), OP(END), OP(UNREACHABLE));
  return ws_builder_end(builder, 1, 1);
}

// `complain(errno, step)` writes one line to standard error.
static uint32_t add_complain(ws_builder_t *builder, ws_bytes_t shown, uint32_t write) {
  enum { ERRNO, STEP, SIZE };
  ws_builder_begin(builder, 1, 0);
  EMIT(builder, GET(STEP), I32(SETTING_ASIDE), OP(I32_EQ), OP(IF));
  ws_builder_emit_text(builder, SIZE,
                       ws_bytes_of("wasmscope: until this run ends, earlier counts remain in "));
  EMIT(builder, OP(ELSE));
  ws_builder_emit_text(builder, SIZE, ws_bytes_of("wasmscope: cannot write the counts to "));
  EMIT(builder, OP(END));
  ws_builder_emit_text(builder, SIZE, shown);
  ws_builder_emit_text(builder, SIZE, ws_bytes_of(": "));
  EMIT(builder, OP(BLOCK));
  for (int number = 1; number < WS_WASI_ERRNO_LIMIT; number++) {
    EMIT(builder, GET(ERRNO), I32(number), OP(I32_EQ), OP(IF));
    ws_builder_emit_text(builder, SIZE, ws_bytes_of(ws_wasi_errno_names[number]));
    EMIT(builder, WITH(BR, 1), OP(END));
  }
  ws_builder_emit_text(builder, SIZE, ws_bytes_of("an unknown error"));
  EMIT(builder, OP(END));

  EMIT(builder, GET(STEP), I32(OPENING), OP(I32_EQ), OP(IF));
  EMIT(builder, GET(ERRNO), I32(WS_WASI_EBADF), OP(I32_EQ), OP(IF));
  ws_builder_emit_text(builder, SIZE, ws_bytes_of("; the program closed its directory"));
  EMIT(builder, OP(ELSE));
  ws_builder_emit_text(builder, SIZE,
                       ws_bytes_of("; pass its directory to the engine, with --dir or --volume"));
  EMIT(builder, OP(END), OP(END));
  ws_builder_emit_text(builder, SIZE, ws_bytes_of("\n"));
  EMIT(builder, I32(STANDARD_ERROR), GET(SIZE), CALL(write), OP(DROP));
  return ws_builder_end(builder, 2, 0);
}

static uint32_t add_prepare(ws_builder_t *builder, ws_opening_t opening, uint32_t complain) {
  enum { ERRNO };
  ws_builder_begin(builder, 1, 0);
  EMIT(builder, CALL(opening.set_aside), TEE(ERRNO), I32(0), OP(I32_GT_S));
  EMIT(builder, RETURN_IF(GET(ERRNO), I32(SETTING_ASIDE), CALL(complain)));
  return ws_builder_end(builder, 0, 0);
}

// Wasmer has a root and a /tmp of its own, where a write succeeds and reaches no disk.
static void emit_wasmer_warning(ws_builder_t *builder, ws_dump_file_t file, ws_opening_t opening,
                                uint32_t write, uint32_t size_local) {
  ws_bytes_t name = file.path, tmp = ws_bytes_of("tmp/");
  if (ws_bytes_start_with(name, tmp))
    name = (ws_bytes_t){name.data + tmp.size, name.size - tmp.size};
  if (memchr(name.data, '/', name.size)) return;
  EMIT(builder, CALL(opening.is_on_wasmer), OP(IF));
  ws_builder_emit_text(builder, size_local, ws_bytes_of("wasmscope: the counts in "));
  ws_builder_emit_text(builder, size_local, file.shown);
  if (name.size < file.path.size) {
    ws_builder_emit_text(builder, size_local, ws_bytes_of(", unless /tmp is a volume,"));
  }
  ws_builder_emit_text(builder, size_local,
                       ws_bytes_of(" are lost: Wasmer keeps that directory in memory; use "
                                   "--dump-at-exit /out/FILE with --volume .:/out\n"));
  EMIT(builder, I32(STANDARD_ERROR), GET(size_local), CALL(write), OP(DROP), OP(END));
}

// A part of the new file is removed, or the next run would set it aside over the old one.
static uint32_t add_save(ws_builder_t *builder, ws_dump_file_t file, ws_opening_t opening,
                         uint32_t write, uint32_t copy, uint32_t complain) {
  enum { DESCRIPTOR, ERRNO, IS_NEW, SIZE, COUNT };
  ws_builder_begin(builder, COUNT, 0);
  EMIT(builder, CALL(opening.set_aside), OP(I32_EQZ), SET(IS_NEW));
  EMIT(builder, CALL(opening.open), TEE(ERRNO));
  EMIT(builder, RETURN_IF(GET(ERRNO), I32(OPENING), CALL(complain)));
  EMIT(builder, ORIGIN, WITH(I32_LOAD, WS_SCRATCH_RESULT), TEE(DESCRIPTOR), CALL(copy), TEE(ERRNO));
  EMIT(builder, GET(DESCRIPTOR), CALL(builder->wasi[WS_WASI_FD_CLOSE]), GET(ERRNO), OP(SELECT),
       TEE(ERRNO));
  EMIT(builder, OP(IF), GET(IS_NEW), OP(IF), I32(false), CALL(opening.remove), OP(END));
  EMIT(builder, GET(ERRNO), I32(WRITING), CALL(complain), OP(RETURN), OP(END));
  EMIT(builder, I32(true), CALL(opening.remove));
  emit_wasmer_warning(builder, file, opening, write, SIZE);
  return ws_builder_end(builder, 0, 0);
}

static void emit_return_if_too_small(ws_builder_t *builder, bool may_grow) {
  ws_step_t is_less = {builder->limits.is_64_bit ? WS_OP_I64_LT_U : WS_OP_I32_LT_U, 0};
  uint64_t pages = ws_saving_page_count(builder);
  if (builder->limits.minimum >= pages) return;
  if (may_grow) {
    ws_step_t subtract = {builder->limits.is_64_bit ? WS_OP_I64_SUB : WS_OP_I32_SUB, 0};
    EMIT(builder, OP(MEMORY_SIZE), I32(pages), WIDEN, is_less, OP(IF));
    EMIT(builder, I32(pages), WIDEN, OP(MEMORY_SIZE), subtract, OP(MEMORY_GROW), OP(DROP), OP(END));
  }
  EMIT(builder, OP(MEMORY_SIZE), I32(pages), WIDEN, is_less, WITH(BR_IF, 0));
}

// Calls `work` with the scratch area's contents kept in locals. Threads that end at the same time
// take turns, by a word that holds a mark in the meantime.
static uint32_t add_borrower(ws_builder_t *builder, uint32_t work, bool may_grow) {
  enum { UNDER_LOCK, FIRST_SAVED };
  const int64_t mark = 0x6b636f6c9e3779b9;
  uint32_t words = (WS_SCRATCH_BUFFER + builder->buffer_size - WS_SCRATCH_IOVEC) / WORD;
  ws_builder_begin(builder, 0, FIRST_SAVED + words);
  emit_return_if_too_small(builder, may_grow);
  if (builder->limits.is_shared) {
    EMIT(builder, OP(LOOP), ORIGIN, I64(mark), WITH(I64_ATOMIC_RMW_XCHG, WS_SCRATCH_LOCK));
    EMIT(builder, TEE(UNDER_LOCK), I64(mark), OP(I64_EQ), WITH(BR_IF, 0), OP(END));
  }
  for (uint32_t i = 0; i < words; i++) {
    EMIT(builder, ORIGIN, WITH(I64_LOAD, WS_SCRATCH_IOVEC + i * WORD), SET(FIRST_SAVED + i));
  }
  EMIT(builder, CALL(work));
  for (uint32_t i = 0; i < words; i++) {
    EMIT(builder, ORIGIN, GET(FIRST_SAVED + i), WITH(I64_STORE, WS_SCRATCH_IOVEC + i * WORD));
  }
  if (builder->limits.is_shared) {
    EMIT(builder, ORIGIN, GET(UNDER_LOCK), WITH(I64_ATOMIC_STORE, WS_SCRATCH_LOCK));
  }
  return ws_builder_end(builder, 0, 0);
}

ws_saving_t ws_saving_add(ws_builder_t *builder, ws_dump_file_t file, uint32_t query,
                          uint32_t directory_global) {
  ws_opening_t opening = ws_opening_add(builder, file.path, directory_global);
  uint32_t write = add_write(builder);
  uint32_t copy = add_copy(builder, query, write);
  uint32_t complain = add_complain(builder, file.shown, write);
  uint32_t prepare = add_borrower(builder, add_prepare(builder, opening, complain), false);
  uint32_t save =
      add_borrower(builder, add_save(builder, file, opening, write, copy, complain), true);
  return (ws_saving_t){prepare, save};
}
