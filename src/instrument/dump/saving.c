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

uint64_t ws_saving_page_count(const ws_scratch_t *scratch) {
  return ws_pages_for(WS_SCRATCH_BUFFER + scratch->buffer_size, scratch->limits.page_size_log2);
}

// `write(descriptor, size) -> errno` writes so much of the buffer, in as many calls as it takes.
static uint32_t add_write(const ws_scratch_t *scratch) {
  enum { DESCRIPTOR, SIZE, DONE, RESULT, SIZE_FIELD = 4 };
  ws_writer_t *code = ws_editor_begin_function(scratch->editor, 2, 0);
  EMIT(code, LOOP);
  EMIT(code, GET(DONE), GET(SIZE), OP(I32_GE_U), RETURN_IF(I32(0)));
  EMIT(code, ORIGIN, GET(DONE), I32(WS_SCRATCH_BUFFER), OP(I32_ADD),
       MEMORY(I32_STORE, WS_SCRATCH_IOVEC));
  EMIT(code, ORIGIN, GET(SIZE), GET(DONE), OP(I32_SUB),
       MEMORY(I32_STORE, WS_SCRATCH_IOVEC + SIZE_FIELD));
  EMIT(code, GET(DESCRIPTOR), I32(WS_SCRATCH_IOVEC), I32(1), I32(WS_SCRATCH_RESULT));
  EMIT(code, WASI(FD_WRITE), SET(RESULT));
  EMIT(code, GET(RESULT), I32(WS_WASI_EINTR), OP(I32_EQ), WITH(BR_IF, 0));
  EMIT(code, GET(RESULT), RETURN_IF(GET(RESULT)));
  EMIT(code, ORIGIN, MEMORY(I32_LOAD, WS_SCRATCH_RESULT), SET(RESULT));
  EMIT(code, GET(RESULT), OP(I32_EQZ), RETURN_IF(I32(WS_WASI_EIO)));
  EMIT(code, ADD_TO(DONE, GET(RESULT)), WITH(BR, 0), OP(END), OP(UNREACHABLE));
  return ws_editor_end_function(scratch->editor, WS_I32 WS_I32, WS_I32);
}

// `copy(descriptor) -> errno` writes all the bytes that the query function gives.
static uint32_t add_copy(const ws_scratch_t *scratch, uint32_t query, uint32_t write) {
  enum { DESCRIPTOR, INDEX, SIZE, FILLED, RESULT, LEFT };
  ws_writer_t *code = ws_editor_begin_function(scratch->editor, 4, 1);
  EMIT(code, I32(0), CALL(query), I64(WS_QUERY_FORM_BITS), OP(I64_SHR_U), SET(LEFT));
  EMIT(code, LOOP);
  EMIT(code, GET(LEFT), OP(I64_EQZ), RETURN_IF(I32(0)));
  EMIT(code, GET(LEFT), OP(I32_WRAP_I64), I32(scratch->buffer_size));
  EMIT(code, GET(LEFT), I64(scratch->buffer_size), OP(I64_LT_U), OP(SELECT), SET(SIZE));

  EMIT(code, I32(0), SET(FILLED), LOOP);
  EMIT(code, ADD_TO(INDEX, I32(1)));
  EMIT(code, AT(FILLED), GET(INDEX), CALL(query), MEMORY(I64_STORE, WS_SCRATCH_BUFFER));
  EMIT(code, ADD_TO(FILLED, I32(WORD)));
  EMIT(code, GET(FILLED), GET(SIZE), OP(I32_LT_U), WITH(BR_IF, 0), OP(END));

  EMIT(code, GET(DESCRIPTOR), GET(SIZE), CALL(write), TEE(RESULT), RETURN_IF(GET(RESULT)));
  EMIT(code, GET(LEFT), GET(SIZE), OP(I64_EXTEND_I32_U), OP(I64_SUB), SET(LEFT));
  EMIT(code, WITH(BR, 0), OP(END), OP(UNREACHABLE));
  return ws_editor_end_function(scratch->editor, WS_I32, WS_I32);
}

// `complain(errno, step)` writes one line to standard error.
static uint32_t add_complain(const ws_scratch_t *scratch, ws_bytes_t shown, uint32_t write) {
  enum { ERRNO, STEP, SIZE };
  ws_writer_t *code = ws_editor_begin_function(scratch->editor, 1, 0);
  EMIT(code, GET(STEP), I32(SETTING_ASIDE), OP(I32_EQ));
  EMIT(code, IF, TEXT(SIZE, "wasmscope: until this run ends, earlier counts remain in "));
  EMIT(code, OP(ELSE), TEXT(SIZE, "wasmscope: cannot write the counts to "), OP(END));
  EMIT(code, ws_emit_text(scratch, SIZE, shown, code), TEXT(SIZE, ": "), BLOCK);
  for (int number = 1; number < WS_WASI_ERRNO_LIMIT; number++) {
    EMIT(code, GET(ERRNO), I32(number), OP(I32_EQ));
    EMIT(code, IF, TEXT(SIZE, ws_wasi_errno_names[number]), WITH(BR, 1), OP(END));
  }
  EMIT(code, TEXT(SIZE, "an unknown error"), OP(END));

  EMIT(code, GET(STEP), I32(OPENING), OP(I32_EQ), IF, GET(ERRNO), I32(WS_WASI_EBADF), OP(I32_EQ));
  EMIT(code, IF, TEXT(SIZE, "; the program closed its directory"));
  EMIT(code, OP(ELSE), TEXT(SIZE, "; pass its directory to the engine, with --dir or --volume"));
  EMIT(code, OP(END), OP(END), TEXT(SIZE, "\n"));
  EMIT(code, I32(STANDARD_ERROR), GET(SIZE), CALL(write), OP(DROP));
  return ws_editor_end_function(scratch->editor, WS_I32 WS_I32, "");
}

static uint32_t add_prepare(const ws_scratch_t *scratch, ws_opening_t opening, uint32_t complain) {
  enum { ERRNO };
  ws_writer_t *code = ws_editor_begin_function(scratch->editor, 1, 0);
  EMIT(code, CALL(opening.set_aside), TEE(ERRNO), I32(0), OP(I32_GT_S));
  EMIT(code, RETURN_IF(GET(ERRNO), I32(SETTING_ASIDE), CALL(complain)));
  return ws_editor_end_function(scratch->editor, "", "");
}

// Wasmer has a root and a /tmp of its own, where a write succeeds and reaches no disk.
static void emit_wasmer_warning(const ws_scratch_t *scratch, ws_dump_file_t file,
                                ws_opening_t opening, uint32_t write, uint32_t size_local,
                                ws_writer_t *code) {
  ws_bytes_t name = file.path, tmp = ws_bytes_of("tmp/");
  if (ws_bytes_start_with(name, tmp))
    name = (ws_bytes_t){name.data + tmp.size, name.size - tmp.size};
  if (memchr(name.data, '/', name.size)) return;
  EMIT(code, CALL(opening.is_on_wasmer), IF);
  EMIT(code, TEXT(size_local, "wasmscope: the counts in "));
  ws_emit_text(scratch, size_local, file.shown, code);
  if (name.size < file.path.size) {
    EMIT(code, TEXT(size_local, ", unless /tmp is a volume,"));
  }
  EMIT(code, TEXT(size_local,
                  " are lost: Wasmer keeps that directory in memory; use "
                  "--dump-at-exit /out/FILE with --volume .:/out\n"));
  EMIT(code, I32(STANDARD_ERROR), GET(size_local), CALL(write), OP(DROP), OP(END));
}

// A part of the new file is removed, or the next run would set it aside over the old one.
static uint32_t add_save(const ws_scratch_t *scratch, ws_dump_file_t file, ws_opening_t opening,
                         uint32_t write, uint32_t copy, uint32_t complain) {
  enum { DESCRIPTOR, ERRNO, IS_NEW, SIZE, COUNT };
  ws_writer_t *code = ws_editor_begin_function(scratch->editor, COUNT, 0);
  EMIT(code, CALL(opening.set_aside), OP(I32_EQZ), SET(IS_NEW));
  EMIT(code, CALL(opening.open), TEE(ERRNO));
  EMIT(code, RETURN_IF(GET(ERRNO), I32(OPENING), CALL(complain)));
  EMIT(code, ORIGIN, MEMORY(I32_LOAD, WS_SCRATCH_RESULT), TEE(DESCRIPTOR), CALL(copy), TEE(ERRNO));
  EMIT(code, GET(DESCRIPTOR), WASI(FD_CLOSE), GET(ERRNO), OP(SELECT), TEE(ERRNO));
  EMIT(code, IF, GET(IS_NEW), IF, I32(false), CALL(opening.remove), OP(END));
  EMIT(code, GET(ERRNO), I32(WRITING), CALL(complain), OP(RETURN), OP(END));
  EMIT(code, I32(true), CALL(opening.remove));
  emit_wasmer_warning(scratch, file, opening, write, SIZE, code);
  return ws_editor_end_function(scratch->editor, "", "");
}

static void emit_return_if_too_small(const ws_scratch_t *scratch, bool may_grow,
                                     ws_writer_t *code) {
  uint64_t pages = ws_saving_page_count(scratch);
  if (scratch->limits.minimum >= pages) return;
  bool is_64_bit = scratch->limits.is_64_bit;
  uint32_t memory = scratch->memory;
  EMIT(code, WITH(MEMORY_SIZE, memory), I32(pages), WIDEN(is_64_bit), ADDRESS_OP(is_64_bit, LT_U));
  if (may_grow) {
    EMIT(code, IF, I32(pages), WIDEN(is_64_bit), WITH(MEMORY_SIZE, memory));
    EMIT(code, ADDRESS_OP(is_64_bit, SUB), WITH(MEMORY_GROW, memory), OP(DROP), OP(END));
    EMIT(code, WITH(MEMORY_SIZE, memory), I32(pages), WIDEN(is_64_bit),
         ADDRESS_OP(is_64_bit, LT_U));
  }
  EMIT(code, WITH(BR_IF, 0));
}

// Calls `work` with the scratch area's contents kept in locals. Threads that end at the same time
// take a lock: a word that holds a mark while one of them is at work.
static uint32_t add_borrower(const ws_scratch_t *scratch, uint32_t work, bool may_grow) {
  enum { UNDER_LOCK, FIRST_SAVED };
  const int64_t mark = 0x6b636f6c9e3779b9;
  uint32_t words = (WS_SCRATCH_BUFFER + scratch->buffer_size - WS_SCRATCH_IOVEC) / WORD;
  ws_writer_t *code = ws_editor_begin_function(scratch->editor, 0, FIRST_SAVED + words);
  emit_return_if_too_small(scratch, may_grow, code);
  if (scratch->limits.is_shared) {
    EMIT(code, LOOP, ORIGIN, I64(mark), MEMORY(I64_ATOMIC_RMW_XCHG, WS_SCRATCH_LOCK));
    EMIT(code, TEE(UNDER_LOCK), I64(mark), OP(I64_EQ), WITH(BR_IF, 0), OP(END));
  }
  for (uint32_t i = 0; i < words; i++) {
    EMIT(code, ORIGIN, MEMORY(I64_LOAD, WS_SCRATCH_IOVEC + i * WORD), SET(FIRST_SAVED + i));
  }
  EMIT(code, CALL(work));
  for (uint32_t i = 0; i < words; i++) {
    EMIT(code, ORIGIN, GET(FIRST_SAVED + i), MEMORY(I64_STORE, WS_SCRATCH_IOVEC + i * WORD));
  }
  if (scratch->limits.is_shared) {
    EMIT(code, ORIGIN, GET(UNDER_LOCK), MEMORY(I64_ATOMIC_STORE, WS_SCRATCH_LOCK));
  }
  return ws_editor_end_function(scratch->editor, "", "");
}

ws_saving_t ws_saving_add(const ws_scratch_t *scratch, ws_dump_file_t file, uint32_t query,
                          uint32_t directory_global) {
  ws_opening_t opening = ws_opening_add(scratch, file.path, directory_global);
  uint32_t write = add_write(scratch);
  uint32_t copy = add_copy(scratch, query, write);
  uint32_t complain = add_complain(scratch, file.shown, write);
  uint32_t prepare = add_borrower(scratch, add_prepare(scratch, opening, complain), false);
  uint32_t save =
      add_borrower(scratch, add_save(scratch, file, opening, write, copy, complain), true);
  return (ws_saving_t){prepare, save};
}
