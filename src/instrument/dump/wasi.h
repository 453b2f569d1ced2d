// The part of WASI preview 1 that writing a file takes.
#ifndef WS_INSTRUMENT_DUMP_WASI_H
#define WS_INSTRUMENT_DUMP_WASI_H

#include "wasm/edit/editor.h"

typedef enum ws_wasi_function_t {
  WS_WASI_FD_PRESTAT_GET,
  WS_WASI_FD_PRESTAT_DIR_NAME,
  WS_WASI_PATH_OPEN,
  WS_WASI_FD_WRITE,
  WS_WASI_FD_CLOSE,
  WS_WASI_PATH_FILESTAT_GET,
  WS_WASI_PATH_RENAME,
  WS_WASI_PATH_UNLINK_FILE,
  WS_WASI_FUNCTION_COUNT,
} ws_wasi_function_t;

enum {
  WS_WASI_EBADF = 8,
  WS_WASI_EINTR = 27,
  WS_WASI_EIO = 29,
  WS_WASI_ELOOP = 32,
  WS_WASI_ENOENT = 44,
  WS_WASI_ENOTCAPABLE = 76,
  WS_WASI_ERRNO_LIMIT,
};

// The fields of a `filestat`, and the types of file in it.
enum { WS_WASI_DEVICE_FIELD = 0, WS_WASI_TYPE_FIELD = 16, WS_WASI_SIZE_FIELD = 32 };
enum { WS_WASI_DIRECTORY = 3, WS_WASI_REGULAR = 4, WS_WASI_LINK = 7 };

// Each function returns an errno.
const char *ws_wasi_parameters(ws_wasi_function_t function);

// By number; NULL for success.
extern const char *const ws_wasi_errno_names[WS_WASI_ERRNO_LIMIT];

// Fails unless the module is a command that uses no other WASI than preview 1.
WS_MUST_USE ws_status_t ws_wasi_check_command(const ws_module_t *module);

bool ws_wasi_is_exit(const ws_module_t *module, uint32_t function);

// Gives each function's index, and how many had to be imported. Appends the names of those to
// `added`, as in " fd_write, fd_close".
uint32_t ws_wasi_import(const ws_module_t *module, ws_editor_t *editor,
                        uint32_t out_functions[WS_WASI_FUNCTION_COUNT], ws_writer_t *added);

#endif
