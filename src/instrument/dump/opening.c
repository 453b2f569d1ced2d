#include "instrument/dump/opening.h"

// The buffer holds the path, then the name of a directory, which may be longer by its dots and
// slashes. The margin also takes what is stored or loaded past a name's end.
enum { NAME_MARGIN = 64, NAME_OVERRUN = 8 };

enum { FIRST_PREOPEN = 3 };

// Where `find` leaves a descriptor, and how much of the path that stands for.
enum { FOUND_DIRECTORY = WS_SCRATCH_IOVEC, FOUND_SIZE = WS_SCRATCH_IOVEC + 4 };

// WASI's `filestat`.
enum { DEVICE_FIELD = 0, TYPE_FIELD = 16, FILE_SIZE_FIELD = 32, STATUS_SIZE = 64 };
enum { TYPE_DIRECTORY = 3, TYPE_REGULAR = 4, TYPE_LINK = 7 };

size_t ws_opening_buffer_size(ws_bytes_t path) {
  return 2 * path.size + NAME_MARGIN;
}

static size_t name_address(ws_bytes_t path) {
  return WS_SCRATCH_BUFFER + path.size;
}

// `identify(size)`: a hash of the name, never 0.
static uint32_t add_identify(ws_builder_t *builder, ws_bytes_t path) {
  enum { SIZE, HASH, FNV_PRIME = 16777619 };
  ws_builder_begin(builder, 1, 0);
  EMIT(builder, OP(LOOP));
  EMIT(builder, GET(SIZE), OP(I32_EQZ), RETURN_IF(GET(HASH), I32(1), OP(I32_OR)));
  EMIT(builder, ADD_TO(SIZE, I32(-1)));
  EMIT(builder, AT(SIZE), WITH(I32_LOAD8_U, name_address(path)), GET(HASH), OP(I32_XOR));
  EMIT(builder, I32(FNV_PRIME), OP(I32_MUL), I32(1), OP(I32_ROTL), SET(HASH));
  EMIT(builder, WITH(BR, 0), OP(END), OP(UNREACHABLE));
  return ws_builder_end(builder, 1, 1);
}

// `match(size)`: how many bytes of the path the name stands for, or -1.
static uint32_t add_match(ws_builder_t *builder, ws_bytes_t path) {
  enum { SIZE, NEXT, MATCHED, BYTE, DOT_SLASH = '.' | '/' << 8 };
  size_t name = name_address(path);
  ws_builder_begin(builder, 3, 0);

  // Make the name end in one slash. Some engines count a final NUL.
  EMIT(builder, OP(LOOP), GET(SIZE), OP(IF));
  EMIT(builder, AT(SIZE), WITH(I32_LOAD8_U, name - 1), TEE(BYTE), OP(I32_EQZ));
  EMIT(builder, GET(BYTE), I32('/'), OP(I32_EQ), OP(I32_OR));
  EMIT(builder, OP(IF), ADD_TO(SIZE, I32(-1)), WITH(BR, 2), OP(END));
  EMIT(builder, OP(END), OP(END));
  EMIT(builder, AT(SIZE), I32('/'), WITH(I32_STORE8, name));

  EMIT(builder, OP(LOOP));
  EMIT(builder, GET(NEXT), GET(SIZE), OP(I32_GT_U), RETURN_IF(GET(MATCHED)));
  EMIT(builder, AT(NEXT), WITH(I32_LOAD8_U, name), SET(BYTE));
  // Any "/" and "./" at its start stand for nothing.
  EMIT(builder, GET(BYTE), I32('/'), OP(I32_NE));
  EMIT(builder, AT(NEXT), WITH(I32_LOAD16_U, name), I32(DOT_SLASH), OP(I32_NE), OP(I32_AND));
  EMIT(builder, GET(MATCHED), OP(I32_OR), OP(IF));
  EMIT(builder, GET(MATCHED), I32(path.size), OP(I32_EQ), RETURN_IF(I32(-1)));
  EMIT(builder, AT(MATCHED), WITH(I32_LOAD8_U, WS_SCRATCH_BUFFER), GET(BYTE), OP(I32_NE));
  EMIT(builder, RETURN_IF(I32(-1)));
  EMIT(builder, ADD_TO(MATCHED, I32(1)), OP(END));
  EMIT(builder, ADD_TO(NEXT, I32(1)), WITH(BR, 0), OP(END), OP(UNREACHABLE));
  return ws_builder_end(builder, 1, 1);
}

// `read_name(descriptor)`: the size of a preopened directory's name, or -1.
static uint32_t add_read_name(ws_builder_t *builder, ws_bytes_t path) {
  enum { DESCRIPTOR, SIZE, SIZE_FIELD = 4 };
  ws_builder_begin(builder, 1, 0);
  EMIT(builder, GET(DESCRIPTOR), I32(WS_SCRATCH_RESULT),
       CALL(builder->wasi[WS_WASI_FD_PRESTAT_GET]));
  EMIT(builder, ORIGIN, WITH(I32_LOAD8_U, WS_SCRATCH_RESULT), OP(I32_OR), RETURN_IF(I32(-1)));
  EMIT(builder, ORIGIN, WITH(I32_LOAD, WS_SCRATCH_RESULT + SIZE_FIELD), TEE(SIZE));
  EMIT(builder, I32(builder->buffer_size - path.size - NAME_OVERRUN), OP(I32_GT_U),
       RETURN_IF(I32(-1)));
  EMIT(builder, GET(DESCRIPTOR), I32(name_address(path)), GET(SIZE));
  EMIT(builder, CALL(builder->wasi[WS_WASI_FD_PRESTAT_DIR_NAME]), RETURN_IF(I32(-1)));
  EMIT(builder, GET(SIZE));
  return ws_builder_end(builder, 1, 1);
}

// `find() -> errno` also leaves the path in the buffer, with the old file's suffix after it.
static uint32_t add_find(ws_builder_t *builder, ws_bytes_t path, uint32_t directory_global) {
  enum { SEARCHED_DESCRIPTORS = 1024 };
  enum { DESCRIPTOR, SIZE, IDENTITY, MATCHED, BEST, BEST_IDENTITY, BEST_MATCHED, COUNT };
  uint32_t read_name = add_read_name(builder, path);
  uint32_t identify = add_identify(builder, path);
  uint32_t match = add_match(builder, path);
  ws_builder_begin(builder, COUNT, 0);
  ws_builder_emit_text(builder, SIZE, path);

  // The longest name wins, and the last of equal ones. The search goes on past a gap, because the
  // guest may have closed or renumbered descriptors.
  EMIT(builder, I32(FIRST_PREOPEN), SET(DESCRIPTOR), OP(LOOP), OP(BLOCK));
  EMIT(builder, GET(DESCRIPTOR), CALL(read_name), TEE(SIZE), I32(0), OP(I32_LT_S), WITH(BR_IF, 0));
  EMIT(builder, GET(SIZE), CALL(identify), SET(IDENTITY));
  EMIT(builder, WITH(GLOBAL_GET, directory_global), OP(IF));
  EMIT(builder, WITH(GLOBAL_GET, directory_global), GET(IDENTITY), OP(I32_NE), WITH(BR_IF, 1),
       OP(END));
  EMIT(builder, GET(SIZE), CALL(match), TEE(MATCHED), GET(BEST_MATCHED), OP(I32_LT_S),
       WITH(BR_IF, 0));
  EMIT(builder, GET(DESCRIPTOR), SET(BEST), GET(IDENTITY), SET(BEST_IDENTITY));
  EMIT(builder, GET(MATCHED), SET(BEST_MATCHED), OP(END));
  EMIT(builder, ADD_TO(DESCRIPTOR, I32(1)));
  EMIT(builder, GET(DESCRIPTOR), I32(SEARCHED_DESCRIPTORS), OP(I32_LT_U));
  EMIT(builder, GET(SIZE), I32(0), OP(I32_GE_S), OP(I32_OR), WITH(BR_IF, 0), OP(END));

  EMIT(builder, GET(BEST), OP(I32_EQZ));
  EMIT(builder, RETURN_IF(I32(WS_WASI_EBADF), I32(WS_WASI_ENOTCAPABLE),
                          WITH(GLOBAL_GET, directory_global), OP(SELECT)));
  EMIT(builder, GET(BEST_IDENTITY), WITH(GLOBAL_SET, directory_global));
  EMIT(builder, ORIGIN, GET(BEST), WITH(I32_STORE, FOUND_DIRECTORY));
  EMIT(builder, ORIGIN, GET(BEST_MATCHED), WITH(I32_STORE, FOUND_SIZE));
  EMIT(builder, I32(path.size), SET(SIZE));
  ws_builder_emit_text(builder, SIZE, ws_bytes_of(WS_OLD_SUFFIX));
  EMIT(builder, I32(0));
  return ws_builder_end(builder, 0, 1);
}

#define DIRECTORY ORIGIN, WITH(I32_LOAD, FOUND_DIRECTORY)
// The address and size of the rest of a path that has `size` bytes in all.
#define REST_OF(size)                                                                         \
  I32(WS_SCRATCH_BUFFER), ORIGIN, WITH(I32_LOAD, FOUND_SIZE), OP(I32_ADD), I32(size), ORIGIN, \
      WITH(I32_LOAD, FOUND_SIZE), OP(I32_SUB)

static uint32_t add_open(ws_builder_t *builder, ws_bytes_t path, uint32_t find) {
  enum { ERRNO, FOLLOW_LINKS = 1, CREATE = 1, TRUNCATE = 8, RIGHT_TO_WRITE = 64 };
  ws_builder_begin(builder, 1, 0);
  EMIT(builder, CALL(find), TEE(ERRNO), RETURN_IF(GET(ERRNO)));
  EMIT(builder, DIRECTORY, I32(FOLLOW_LINKS), REST_OF(path.size), I32(CREATE | TRUNCATE));
  EMIT(builder, I64(RIGHT_TO_WRITE), I64(0), I32(0), I32(WS_SCRATCH_RESULT));
  EMIT(builder, CALL(builder->wasi[WS_WASI_PATH_OPEN]));
  return ws_builder_end(builder, 0, 1);
}

static uint32_t status_address(const ws_builder_t *builder) {
  return WS_SCRATCH_BUFFER + builder->buffer_size - STATUS_SIZE;
}

static uint32_t add_set_aside(ws_builder_t *builder, ws_bytes_t path, uint32_t find) {
  enum { ERRNO, TYPE };
  uint32_t status = status_address(builder);
  ws_builder_begin(builder, 2, 0);
  EMIT(builder, CALL(find), RETURN_IF(I32(WS_LEFT_IN_PLACE)));
  EMIT(builder, DIRECTORY, I32(0), REST_OF(path.size), I32(status));
  EMIT(builder, CALL(builder->wasi[WS_WASI_PATH_FILESTAT_GET]), TEE(ERRNO));
  EMIT(builder, I32(WS_WASI_ENOENT), OP(I32_EQ), RETURN_IF(I32(0)));
  EMIT(builder, GET(ERRNO), RETURN_IF(I32(WS_LEFT_IN_PLACE)));
  // Renaming a link would leave its target as it is, and cut it off from later runs.
  EMIT(builder, ORIGIN, WITH(I32_LOAD8_U, status + TYPE_FIELD), TEE(TYPE));
  EMIT(builder, I32(TYPE_LINK), OP(I32_EQ), RETURN_IF(I32(WS_WASI_ELOOP)));
  EMIT(builder, GET(TYPE), I32(TYPE_REGULAR), OP(I32_NE));
  EMIT(builder, ORIGIN, WITH(I64_LOAD, status + FILE_SIZE_FIELD), OP(I64_EQZ), OP(I32_OR));
  EMIT(builder, RETURN_IF(I32(WS_LEFT_IN_PLACE)));
  EMIT(builder, DIRECTORY, REST_OF(path.size));
  EMIT(builder, DIRECTORY, REST_OF(path.size + strlen(WS_OLD_SUFFIX)));
  EMIT(builder, CALL(builder->wasi[WS_WASI_PATH_RENAME]));
  return ws_builder_end(builder, 0, 1);
}

static uint32_t add_remove(ws_builder_t *builder, ws_bytes_t path, uint32_t find) {
  enum { IS_OLD };
  ws_builder_begin(builder, 0, 0);
  EMIT(builder, CALL(find), WITH(BR_IF, 0), DIRECTORY, REST_OF(path.size));
  EMIT(builder, GET(IS_OLD), I32(strlen(WS_OLD_SUFFIX)), OP(I32_MUL), OP(I32_ADD));
  EMIT(builder, CALL(builder->wasi[WS_WASI_PATH_UNLINK_FILE]), OP(DROP));
  return ws_builder_end(builder, 1, 0);
}

// WASI does not name the engine, but Wasmer's root has this folder, on no device.
static uint32_t add_is_on_wasmer(ws_builder_t *builder) {
  enum { SIZE };
  uint32_t status = status_address(builder);
  ws_builder_begin(builder, 1, 0);
  ws_builder_emit_text(builder, SIZE, ws_bytes_of(".private"));
  EMIT(builder, I32(FIRST_PREOPEN), I32(0), I32(WS_SCRATCH_BUFFER), GET(SIZE), I32(status));
  EMIT(builder, CALL(builder->wasi[WS_WASI_PATH_FILESTAT_GET]), RETURN_IF(I32(false)));
  EMIT(builder, ORIGIN, WITH(I32_LOAD8_U, status + TYPE_FIELD), I32(TYPE_DIRECTORY), OP(I32_EQ));
  EMIT(builder, ORIGIN, WITH(I64_LOAD, status + DEVICE_FIELD), OP(I64_EQZ), OP(I32_AND));
  return ws_builder_end(builder, 0, 1);
}

ws_opening_t ws_opening_add(ws_builder_t *builder, ws_bytes_t path, uint32_t directory_global) {
  uint32_t find = add_find(builder, path, directory_global);
  ws_opening_t opening = {.open = add_open(builder, path, find)};
  opening.set_aside = add_set_aside(builder, path, find);
  opening.remove = add_remove(builder, path, find);
  opening.is_on_wasmer = add_is_on_wasmer(builder);
  return opening;
}
