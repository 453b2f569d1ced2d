// Lets a component write its counts with the code that a core module does. That code writes one
// buffer at a time, to standard error or to the one file that it has open.
#include "instrument/component/layout.h"
#include "instrument/component/preview2.h"
#include "wasm/edit/emit.h"

// Descriptors.
enum { OPEN_FILE = 1, FIRST_PREOPEN = 3 };
// The fields of a preopened directory.
enum { HANDLE = 0, NAME = 4, NAME_SIZE = 8, DIRECTORY_SIZE = 12 };

typedef struct adapter_t {
  ws_editor_t *editor;
  uint32_t first_import;
  uint32_t find_directory;
  // Globals, of the open file.
  uint32_t file;
  uint32_t position;
} adapter_t;

// Steps for EMIT, where there is an `adapter`.
#define WASI(name) CALL(adapter->first_import + WS_PREVIEW2_##name)
#define LOAD(offset) ACCESS(I32_LOAD, 0, offset)
#define STORE(offset) ACCESS(I32_STORE, 0, offset)
#define RETURNED(access, offset) I32(0), ACCESS(access, 0, WS_GATHERER_RETURNED + (offset))
#define HANDLE_OF(local) GET(local), CALL(adapter->find_directory), LOAD(HANDLE)
// Calls a function that returns a `result` with its value at that offset, and returns any errno.
#define TRY(name, offset)                                          \
  I32(WS_GATHERER_RETURNED), WASI(name), RETURNED(I32_LOAD8_U, 0), \
      RETURN_IF(RETURNED(I32_LOAD8_U, offset), ACCESS(I32_LOAD8_U, 0, WS_GATHERER_ERRNOS))

static void add_errnos(ws_editor_t *editor) {
  uint8_t errnos[WS_PREVIEW2_ERROR_COUNT] = {0};
  for (size_t i = 0; i < WS_PREVIEW2_ERROR_COUNT; i++) {
    for (size_t number = 1; number < WS_WASI_ERRNO_LIMIT; number++) {
      if (strcmp(ws_wasi_errno_names[number], ws_preview2_errors[i].errno_name) != 0) continue;
      errnos[i] = (uint8_t)number;
    }
  }
  ws_editor_add_data(editor, 0, WS_GATHERER_ERRNOS, (ws_bytes_t){errnos, sizeof errnos});
}

// `find_directory(descriptor) -> address`, or 0 for none.
static uint32_t add_find_directory(const adapter_t *adapter) {
  enum { DESCRIPTOR, LIST = WS_GATHERER_DIRECTORIES };
  uint32_t is_listed = ws_editor_add_i32_global(adapter->editor, false);
  ws_writer_t *code = ws_editor_begin_function(adapter->editor, 0, 0);
  EMIT(code, WITH(GLOBAL_GET, is_listed), OP(I32_EQZ), IF, I32(LIST), WASI(GET_DIRECTORIES));
  EMIT(code, I32(true), WITH(GLOBAL_SET, is_listed), OP(END));
  EMIT(code, ADD_TO(DESCRIPTOR, I32(-FIRST_PREOPEN)), GET(DESCRIPTOR));
  EMIT(code, I32(LIST), LOAD(WS_LIST_LENGTH), OP(I32_GE_U), RETURN_IF(I32(0)));
  EMIT(code, I32(LIST), LOAD(WS_LIST_ADDRESS));
  EMIT(code, GET(DESCRIPTOR), I32(DIRECTORY_SIZE), OP(I32_MUL), OP(I32_ADD));
  return ws_editor_end_function(adapter->editor, WS_I32, WS_I32);
}

static void write_prestat_get(const adapter_t *adapter, ws_writer_t *code) {
  enum { DESCRIPTOR, OUT, SIZE_FIELD = 4 };
  EMIT(code, GET(DESCRIPTOR), CALL(adapter->find_directory), TEE(DESCRIPTOR), OP(I32_EQZ));
  EMIT(code, RETURN_IF(I32(WS_WASI_EBADF)), GET(OUT), I32(0), STORE(0));
  EMIT(code, GET(OUT), GET(DESCRIPTOR), LOAD(NAME_SIZE), STORE(SIZE_FIELD));
}

static void write_prestat_dir_name(const adapter_t *adapter, ws_writer_t *code) {
  enum { DESCRIPTOR, OUT, SIZE };
  EMIT(code, GET(OUT), GET(DESCRIPTOR), CALL(adapter->find_directory), LOAD(NAME), GET(SIZE));
  EMIT(code, WITH(MEMORY_COPY, 0), ws_write_uleb(code, 0));
}

// Both versions give the flags for the path and for opening the same bits.
static void write_path_open(const adapter_t *adapter, ws_writer_t *code) {
  enum { DIRECTORY, PATH_FLAGS, PATH, PATH_SIZE, OPEN_FLAGS, OUT = 8 };
  enum { FOR_WRITING = 2, VALUE = 4 };
  EMIT(code, HANDLE_OF(DIRECTORY), GET(PATH_FLAGS), GET(PATH), GET(PATH_SIZE), GET(OPEN_FLAGS));
  EMIT(code, I32(FOR_WRITING), TRY(OPEN, VALUE));
  EMIT(code, RETURNED(I32_LOAD, VALUE), WITH(GLOBAL_SET, adapter->file));
  EMIT(code, I64(0), WITH(GLOBAL_SET, adapter->position), GET(OUT), I32(OPEN_FILE), STORE(0));
}

static void write_fd_write(const adapter_t *adapter, ws_writer_t *code) {
  enum { DESCRIPTOR, BUFFER, SIZE, OUT };
  enum { VALUE = 8, STREAM_LIMIT = 4096 };
  EMIT(code, GET(BUFFER), LOAD(WS_LIST_LENGTH), SET(SIZE));
  EMIT(code, GET(BUFFER), LOAD(WS_LIST_ADDRESS), SET(BUFFER));
  EMIT(code, GET(DESCRIPTOR), I32(OPEN_FILE), OP(I32_EQ), IF);
  EMIT(code, WITH(GLOBAL_GET, adapter->file), GET(BUFFER), GET(SIZE));
  EMIT(code, WITH(GLOBAL_GET, adapter->position), TRY(WRITE, VALUE));
  EMIT(code, WITH(GLOBAL_GET, adapter->position), RETURNED(I64_LOAD, VALUE), OP(I64_ADD));
  EMIT(code, WITH(GLOBAL_SET, adapter->position), RETURNED(I32_LOAD, VALUE), SET(SIZE), OP(ELSE));
  EMIT(code, GET(SIZE), I32(STREAM_LIMIT), GET(SIZE), I32(STREAM_LIMIT), OP(I32_LT_U), OP(SELECT));
  EMIT(code, SET(SIZE), WASI(GET_STDERR), GET(BUFFER), GET(SIZE), I32(WS_GATHERER_RETURNED));
  EMIT(code, WASI(WRITE_STREAM), RETURNED(I32_LOAD8_U, 0), RETURN_IF(I32(WS_WASI_EIO)), OP(END));
  EMIT(code, GET(OUT), GET(SIZE), STORE(0));
}

static void write_fd_close(const adapter_t *adapter, ws_writer_t *code) {
  EMIT(code, WITH(GLOBAL_GET, adapter->file), WASI(DROP));
}

// It gives the size, and tells only files and links from all else.
static void write_path_filestat_get(const adapter_t *adapter, ws_writer_t *code) {
  enum { DIRECTORY, PATH_FLAGS, PATH, PATH_SIZE, OUT };
  enum { TYPE = 8, SIZE = 24, IS_LINK = 5, IS_FILE = 6 };
  EMIT(code, HANDLE_OF(DIRECTORY), GET(PATH_FLAGS), GET(PATH), GET(PATH_SIZE), TRY(STAT, TYPE));
  EMIT(code, GET(OUT), RETURNED(I64_LOAD, SIZE), ACCESS(I64_STORE, 0, WS_WASI_SIZE_FIELD));
  EMIT(code, GET(OUT), I32(WS_WASI_REGULAR), I32(WS_WASI_LINK), I32(0));
  EMIT(code, RETURNED(I32_LOAD8_U, TYPE), I32(IS_LINK), OP(I32_EQ), OP(SELECT));
  EMIT(code, RETURNED(I32_LOAD8_U, TYPE), I32(IS_FILE), OP(I32_EQ), OP(SELECT));
  EMIT(code, STORE(WS_WASI_TYPE_FIELD));
}

static void write_path_rename(const adapter_t *adapter, ws_writer_t *code) {
  enum { DIRECTORY, PATH, PATH_SIZE, NEW_DIRECTORY, NEW_PATH, NEW_PATH_SIZE };
  EMIT(code, HANDLE_OF(DIRECTORY), GET(PATH), GET(PATH_SIZE));
  EMIT(code, HANDLE_OF(NEW_DIRECTORY), GET(NEW_PATH), GET(NEW_PATH_SIZE), TRY(RENAME, 1));
}

static void write_path_unlink_file(const adapter_t *adapter, ws_writer_t *code) {
  enum { DIRECTORY, PATH, PATH_SIZE };
  EMIT(code, HANDLE_OF(DIRECTORY), GET(PATH), GET(PATH_SIZE), TRY(UNLINK, 1));
}

void ws_preview1_add(ws_editor_t *editor, uint32_t first_import,
                     uint32_t out_functions[WS_WASI_FUNCTION_COUNT]) {
  // Each writes a function's code up to its success.
  static void (*const writers[WS_WASI_FUNCTION_COUNT])(const adapter_t *, ws_writer_t *) = {
      [WS_WASI_FD_PRESTAT_GET] = write_prestat_get,
      [WS_WASI_FD_PRESTAT_DIR_NAME] = write_prestat_dir_name,
      [WS_WASI_PATH_OPEN] = write_path_open,
      [WS_WASI_FD_WRITE] = write_fd_write,
      [WS_WASI_FD_CLOSE] = write_fd_close,
      [WS_WASI_PATH_FILESTAT_GET] = write_path_filestat_get,
      [WS_WASI_PATH_RENAME] = write_path_rename,
      [WS_WASI_PATH_UNLINK_FILE] = write_path_unlink_file,
  };
  adapter_t adapter = {.editor = editor, .first_import = first_import};
  adapter.file = ws_editor_add_i32_global(editor, 0);
  adapter.position = ws_editor_add_globals(editor, WS_TYPE_I64, 1);
  adapter.find_directory = add_find_directory(&adapter);
  add_errnos(editor);
  for (ws_wasi_function_t function = 0; function < WS_WASI_FUNCTION_COUNT; function++) {
    ws_writer_t *code = ws_editor_begin_function(editor, 0, 0);
    EMIT(code, writers[function](&adapter, code), I32(0));
    out_functions[function] = ws_editor_end_function(editor, ws_wasi_parameters(function), WS_I32);
  }
}
