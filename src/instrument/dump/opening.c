#include "instrument/dump/opening.h"

// The buffer holds the path, then the name of a directory, which may be longer by its dots and
// slashes. The margin also takes what is stored or loaded past a name's end.
enum { NAME_MARGIN = 64, NAME_OVERRUN = 8 };

enum { FIRST_PREOPEN = 3 };

// Where `find` leaves a descriptor, and how much of the path that stands for.
enum { FOUND_DIRECTORY = WS_SCRATCH_IOVEC, FOUND_SIZE = WS_SCRATCH_IOVEC + 4 };

enum { STATUS_SIZE = 64 };  // Of WASI's `filestat`.

size_t ws_opening_buffer_size(ws_bytes_t path) {
  return 2 * path.size + NAME_MARGIN;
}

static size_t name_address(ws_bytes_t path) {
  return WS_SCRATCH_BUFFER + path.size;
}

// `identify(size)`: a hash of the name, never 0.
static uint32_t add_identify(const ws_scratch_t *scratch, ws_bytes_t path) {
  enum { SIZE, HASH, FNV_PRIME = 16777619 };
  ws_writer_t *code = ws_editor_begin_function(scratch->editor, 1, 0);
  EMIT(code, LOOP);
  EMIT(code, GET(SIZE), OP(I32_EQZ), RETURN_IF(GET(HASH), I32(1), OP(I32_OR)));
  EMIT(code, ADD_TO(SIZE, I32(-1)));
  EMIT(code, AT(SIZE), MEMORY(I32_LOAD8_U, name_address(path)), GET(HASH), OP(I32_XOR));
  EMIT(code, I32(FNV_PRIME), OP(I32_MUL), I32(1), OP(I32_ROTL), SET(HASH));
  EMIT(code, WITH(BR, 0), OP(END), OP(UNREACHABLE));
  return ws_editor_end_function(scratch->editor, WS_I32, WS_I32);
}

// `match(size)`: how many bytes of the path the name stands for, or -1.
static uint32_t add_match(const ws_scratch_t *scratch, ws_bytes_t path) {
  enum { SIZE, NEXT, MATCHED, BYTE, DOT_SLASH = '.' | '/' << 8 };
  size_t name = name_address(path);
  ws_writer_t *code = ws_editor_begin_function(scratch->editor, 3, 0);

  // Make the name end in one slash. Some engines count a final NUL.
  EMIT(code, LOOP, GET(SIZE), IF);
  EMIT(code, AT(SIZE), MEMORY(I32_LOAD8_U, name - 1), TEE(BYTE), OP(I32_EQZ));
  EMIT(code, GET(BYTE), I32('/'), OP(I32_EQ), OP(I32_OR));
  EMIT(code, IF, ADD_TO(SIZE, I32(-1)), WITH(BR, 2), OP(END));
  EMIT(code, OP(END), OP(END));
  EMIT(code, AT(SIZE), I32('/'), MEMORY(I32_STORE8, name));

  EMIT(code, LOOP);
  EMIT(code, GET(NEXT), GET(SIZE), OP(I32_GT_U), RETURN_IF(GET(MATCHED)));
  EMIT(code, AT(NEXT), MEMORY(I32_LOAD8_U, name), SET(BYTE));
  // Any "/" and "./" at its start stand for nothing.
  EMIT(code, GET(BYTE), I32('/'), OP(I32_NE));
  EMIT(code, AT(NEXT), MEMORY(I32_LOAD16_U, name), I32(DOT_SLASH), OP(I32_NE), OP(I32_AND));
  EMIT(code, GET(MATCHED), OP(I32_OR), IF);
  EMIT(code, GET(MATCHED), I32(path.size), OP(I32_EQ), RETURN_IF(I32(-1)));
  EMIT(code, AT(MATCHED), MEMORY(I32_LOAD8_U, WS_SCRATCH_BUFFER), GET(BYTE), OP(I32_NE));
  EMIT(code, RETURN_IF(I32(-1)));
  EMIT(code, ADD_TO(MATCHED, I32(1)), OP(END));
  EMIT(code, ADD_TO(NEXT, I32(1)), WITH(BR, 0), OP(END), OP(UNREACHABLE));
  return ws_editor_end_function(scratch->editor, WS_I32, WS_I32);
}

// `read_name(descriptor)`: the size of a preopened directory's name, or -1.
static uint32_t add_read_name(const ws_scratch_t *scratch, ws_bytes_t path) {
  enum { DESCRIPTOR, SIZE, SIZE_FIELD = 4 };
  ws_writer_t *code = ws_editor_begin_function(scratch->editor, 1, 0);
  EMIT(code, GET(DESCRIPTOR), I32(WS_SCRATCH_RESULT), WASI(FD_PRESTAT_GET));
  EMIT(code, ORIGIN, MEMORY(I32_LOAD8_U, WS_SCRATCH_RESULT), OP(I32_OR), RETURN_IF(I32(-1)));
  EMIT(code, ORIGIN, MEMORY(I32_LOAD, WS_SCRATCH_RESULT + SIZE_FIELD), TEE(SIZE));
  EMIT(code, I32(scratch->buffer_size - path.size - NAME_OVERRUN), OP(I32_GT_U),
       RETURN_IF(I32(-1)));
  EMIT(code, GET(DESCRIPTOR), I32(name_address(path)), GET(SIZE));
  EMIT(code, WASI(FD_PRESTAT_DIR_NAME), RETURN_IF(I32(-1)));
  EMIT(code, GET(SIZE));
  return ws_editor_end_function(scratch->editor, WS_I32, WS_I32);
}

// `find() -> errno` also leaves the path in the buffer, with the old file's suffix after it.
static uint32_t add_find(const ws_scratch_t *scratch, ws_bytes_t path, uint32_t directory_global) {
  enum { SEARCHED_DESCRIPTORS = 1024 };
  enum { DESCRIPTOR, SIZE, IDENTITY, MATCHED, BEST, BEST_IDENTITY, BEST_MATCHED, COUNT };
  uint32_t read_name = add_read_name(scratch, path);
  uint32_t identify = add_identify(scratch, path);
  uint32_t match = add_match(scratch, path);
  ws_writer_t *code = ws_editor_begin_function(scratch->editor, COUNT, 0);
  ws_emit_text(scratch, SIZE, path, code);

  // The longest name wins, and the last of equal ones. The search goes on past a gap, because the
  // guest may have closed or renumbered descriptors.
  EMIT(code, I32(FIRST_PREOPEN), SET(DESCRIPTOR), LOOP, BLOCK);
  EMIT(code, GET(DESCRIPTOR), CALL(read_name), TEE(SIZE), I32(0), OP(I32_LT_S), WITH(BR_IF, 0));
  EMIT(code, GET(SIZE), CALL(identify), SET(IDENTITY));
  EMIT(code, WITH(GLOBAL_GET, directory_global), IF);
  EMIT(code, WITH(GLOBAL_GET, directory_global), GET(IDENTITY), OP(I32_NE), WITH(BR_IF, 1),
       OP(END));
  EMIT(code, GET(SIZE), CALL(match), TEE(MATCHED), GET(BEST_MATCHED), OP(I32_LT_S), WITH(BR_IF, 0));
  EMIT(code, GET(DESCRIPTOR), SET(BEST), GET(IDENTITY), SET(BEST_IDENTITY));
  EMIT(code, GET(MATCHED), SET(BEST_MATCHED), OP(END));
  EMIT(code, ADD_TO(DESCRIPTOR, I32(1)));
  EMIT(code, GET(DESCRIPTOR), I32(SEARCHED_DESCRIPTORS), OP(I32_LT_U));
  EMIT(code, GET(SIZE), I32(0), OP(I32_GE_S), OP(I32_OR), WITH(BR_IF, 0), OP(END));

  EMIT(code, GET(BEST), OP(I32_EQZ));
  EMIT(code, RETURN_IF(I32(WS_WASI_EBADF), I32(WS_WASI_ENOTCAPABLE),
                       WITH(GLOBAL_GET, directory_global), OP(SELECT)));
  EMIT(code, GET(BEST_IDENTITY), WITH(GLOBAL_SET, directory_global));
  EMIT(code, ORIGIN, GET(BEST), MEMORY(I32_STORE, FOUND_DIRECTORY));
  EMIT(code, ORIGIN, GET(BEST_MATCHED), MEMORY(I32_STORE, FOUND_SIZE));
  EMIT(code, I32(path.size), SET(SIZE));
  EMIT(code, TEXT(SIZE, WS_ASIDE_SUFFIX));
  EMIT(code, I32(0));
  return ws_editor_end_function(scratch->editor, "", WS_I32);
}

#define DIRECTORY ORIGIN, MEMORY(I32_LOAD, FOUND_DIRECTORY)
// The address and size of the rest of a path that has `size` bytes in all.
#define REST_OF(size)                                                                           \
  I32(WS_SCRATCH_BUFFER), ORIGIN, MEMORY(I32_LOAD, FOUND_SIZE), OP(I32_ADD), I32(size), ORIGIN, \
      MEMORY(I32_LOAD, FOUND_SIZE), OP(I32_SUB)

static uint32_t add_open(const ws_scratch_t *scratch, ws_bytes_t path, uint32_t find) {
  enum { ERRNO, FOLLOW_LINKS = 1, CREATE = 1, TRUNCATE = 8, RIGHT_TO_WRITE = 64 };
  ws_writer_t *code = ws_editor_begin_function(scratch->editor, 1, 0);
  EMIT(code, CALL(find), TEE(ERRNO), RETURN_IF(GET(ERRNO)));
  EMIT(code, DIRECTORY, I32(FOLLOW_LINKS), REST_OF(path.size), I32(CREATE | TRUNCATE));
  EMIT(code, I64(RIGHT_TO_WRITE), I64(0), I32(0), I32(WS_SCRATCH_RESULT));
  EMIT(code, WASI(PATH_OPEN));
  return ws_editor_end_function(scratch->editor, "", WS_I32);
}

static uint32_t status_address(const ws_scratch_t *scratch) {
  return WS_SCRATCH_BUFFER + scratch->buffer_size - STATUS_SIZE;
}

static uint32_t add_set_aside(const ws_scratch_t *scratch, ws_bytes_t path, uint32_t find) {
  enum { ERRNO, TYPE };
  uint32_t status = status_address(scratch);
  ws_writer_t *code = ws_editor_begin_function(scratch->editor, 2, 0);
  EMIT(code, CALL(find), RETURN_IF(I32(WS_LEFT_IN_PLACE)));
  EMIT(code, DIRECTORY, I32(0), REST_OF(path.size), I32(status));
  EMIT(code, WASI(PATH_FILESTAT_GET), TEE(ERRNO));
  EMIT(code, I32(WS_WASI_ENOENT), OP(I32_EQ), RETURN_IF(I32(0)));
  EMIT(code, GET(ERRNO), RETURN_IF(I32(WS_LEFT_IN_PLACE)));
  // Renaming a link would leave its target as it is, and cut it off from later runs.
  EMIT(code, ORIGIN, MEMORY(I32_LOAD8_U, status + WS_WASI_TYPE_FIELD), TEE(TYPE));
  EMIT(code, I32(WS_WASI_LINK), OP(I32_EQ), RETURN_IF(I32(WS_WASI_ELOOP)));
  EMIT(code, GET(TYPE), I32(WS_WASI_REGULAR), OP(I32_NE));
  EMIT(code, ORIGIN, MEMORY(I64_LOAD, status + WS_WASI_SIZE_FIELD), OP(I64_EQZ), OP(I32_OR));
  EMIT(code, RETURN_IF(I32(WS_LEFT_IN_PLACE)));
  EMIT(code, DIRECTORY, REST_OF(path.size));
  EMIT(code, DIRECTORY, REST_OF(path.size + strlen(WS_ASIDE_SUFFIX)));
  EMIT(code, WASI(PATH_RENAME));
  return ws_editor_end_function(scratch->editor, "", WS_I32);
}

static uint32_t add_remove(const ws_scratch_t *scratch, ws_bytes_t path, uint32_t find) {
  enum { IS_OLD };
  ws_writer_t *code = ws_editor_begin_function(scratch->editor, 0, 0);
  EMIT(code, CALL(find), WITH(BR_IF, 0), DIRECTORY, REST_OF(path.size));
  EMIT(code, GET(IS_OLD), I32(strlen(WS_ASIDE_SUFFIX)), OP(I32_MUL), OP(I32_ADD));
  EMIT(code, WASI(PATH_UNLINK_FILE), OP(DROP));
  return ws_editor_end_function(scratch->editor, WS_I32, "");
}

// WASI does not name the engine, but Wasmer's root has this folder, on no device.
static uint32_t add_is_on_wasmer(const ws_scratch_t *scratch) {
  enum { SIZE };
  uint32_t status = status_address(scratch);
  ws_writer_t *code = ws_editor_begin_function(scratch->editor, 1, 0);
  EMIT(code, TEXT(SIZE, ".private"));
  EMIT(code, I32(FIRST_PREOPEN), I32(0), I32(WS_SCRATCH_BUFFER), GET(SIZE), I32(status));
  EMIT(code, WASI(PATH_FILESTAT_GET), RETURN_IF(I32(false)));
  EMIT(code, ORIGIN, MEMORY(I32_LOAD8_U, status + WS_WASI_TYPE_FIELD), I32(WS_WASI_DIRECTORY),
       OP(I32_EQ));
  EMIT(code, ORIGIN, MEMORY(I64_LOAD, status + WS_WASI_DEVICE_FIELD), OP(I64_EQZ), OP(I32_AND));
  return ws_editor_end_function(scratch->editor, "", WS_I32);
}

ws_opening_t ws_opening_add(const ws_scratch_t *scratch, ws_bytes_t path,
                            uint32_t directory_global) {
  uint32_t find = add_find(scratch, path, directory_global);
  ws_opening_t opening = {.open = add_open(scratch, path, find)};
  opening.set_aside = add_set_aside(scratch, path, find);
  opening.remove = add_remove(scratch, path, find);
  opening.is_on_wasmer = add_is_on_wasmer(scratch);
  return opening;
}
