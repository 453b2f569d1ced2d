#include "instrument/dump/wasi.h"

#define PREVIEW_1 "wasi_snapshot_preview1"
#define I32 WS_I32
#define I64 WS_I64

// Each gives an errno.
static const struct {
  const char *name;
  const char *parameters;
} functions[WS_WASI_FUNCTION_COUNT] = {
    [WS_WASI_FD_PRESTAT_GET] = {"fd_prestat_get", I32 I32},
    [WS_WASI_FD_PRESTAT_DIR_NAME] = {"fd_prestat_dir_name", I32 I32 I32},
    [WS_WASI_PATH_OPEN] = {"path_open", I32 I32 I32 I32 I32 I64 I64 I32 I32},
    [WS_WASI_FD_WRITE] = {"fd_write", I32 I32 I32 I32},
    [WS_WASI_FD_CLOSE] = {"fd_close", I32},
    [WS_WASI_PATH_FILESTAT_GET] = {"path_filestat_get", I32 I32 I32 I32 I32},
    [WS_WASI_PATH_RENAME] = {"path_rename", I32 I32 I32 I32 I32 I32},
    [WS_WASI_PATH_UNLINK_FILE] = {"path_unlink_file", I32 I32 I32},
};

const char *const ws_wasi_errno_names[WS_WASI_ERRNO_LIMIT] = {
    NULL,           "E2BIG",           "EACCES",       "EADDRINUSE",   "EADDRNOTAVAIL",
    "EAFNOSUPPORT", "EAGAIN",          "EALREADY",     "EBADF",        "EBADMSG",
    "EBUSY",        "ECANCELED",       "ECHILD",       "ECONNABORTED", "ECONNREFUSED",
    "ECONNRESET",   "EDEADLK",         "EDESTADDRREQ", "EDOM",         "EDQUOT",
    "EEXIST",       "EFAULT",          "EFBIG",        "EHOSTUNREACH", "EIDRM",
    "EILSEQ",       "EINPROGRESS",     "EINTR",        "EINVAL",       "EIO",
    "EISCONN",      "EISDIR",          "ELOOP",        "EMFILE",       "EMLINK",
    "EMSGSIZE",     "EMULTIHOP",       "ENAMETOOLONG", "ENETDOWN",     "ENETRESET",
    "ENETUNREACH",  "ENFILE",          "ENOBUFS",      "ENODEV",       "ENOENT",
    "ENOEXEC",      "ENOLCK",          "ENOLINK",      "ENOMEM",       "ENOMSG",
    "ENOPROTOOPT",  "ENOSPC",          "ENOSYS",       "ENOTCONN",     "ENOTDIR",
    "ENOTEMPTY",    "ENOTRECOVERABLE", "ENOTSOCK",     "ENOTSUP",      "ENOTTY",
    "ENXIO",        "EOVERFLOW",       "EOWNERDEAD",   "EPERM",        "EPIPE",
    "EPROTO",       "EPROTONOSUPPORT", "EPROTOTYPE",   "ERANGE",       "EROFS",
    "ESPIPE",       "ESRCH",           "ESTALE",       "ETIMEDOUT",    "ETXTBSY",
    "EXDEV",        "ENOTCAPABLE",
};

const char *ws_wasi_parameters(ws_wasi_function_t function) {
  return functions[function].parameters;
}

static bool has_type(const ws_module_t *module, uint32_t function, const char *parameters,
                     const char *results) {
  const ws_type_t *type = ws_module_function_type(module, function);
  return ws_bytes_are(type->parameters.bytes, parameters) &&
         ws_bytes_are(type->results.bytes, results);
}

static bool is_named(const ws_import_t *import, const char *name) {
  return import && import->kind == WS_EXTERNAL_FUNCTION &&
         ws_bytes_are(import->module, PREVIEW_1) && ws_bytes_are(import->name, name);
}

bool ws_wasi_is_exit(const ws_module_t *module, uint32_t function) {
  return is_named(ws_module_function_import(module, function), "proc_exit");
}

static ws_status_t check_signature(const ws_module_t *module, const ws_import_t *import,
                                   const char *name, const char *parameters, const char *results) {
  if (!is_named(import, name) || has_type(module, import->index, parameters, results)) return WS_OK;
  return ws_error("the import %s does not have the type that WASI preview 1 gives it", name);
}

static ws_status_t check_import(const ws_module_t *module, const ws_import_t *import) {
  // These have ways to exit of their own, which would go unnoticed.
  static const char *const others[] = {"wasi_unstable", "wasix_32v1", "wasix_64v1"};
  for (size_t i = 0; i < WS_COUNT_OF(others); i++) {
    if (ws_bytes_are(import->module, others[i])) {
      return ws_error("the module imports from %s", others[i]);
    }
  }
  for (size_t i = 0; i < WS_WASI_FUNCTION_COUNT; i++) {
    WS_TRY(check_signature(module, import, functions[i].name, functions[i].parameters, I32));
  }
  return check_signature(module, import, "proc_exit", I32, "");
}

ws_status_t ws_wasi_check_command(const ws_module_t *module) {
  const ws_export_t *start = ws_module_export(module, "_start");
  if (!start || start->kind != WS_EXTERNAL_FUNCTION) {
    return ws_error("the module exports no function _start");
  }
  if (!has_type(module, start->index, "", "")) return ws_error("_start has parameters or results");
  for (size_t i = 0; i < module->imports.count; i++) {
    WS_TRY(check_import(module, &module->imports.items[i]));
  }
  return WS_OK;
}

static uint32_t find_import(const ws_module_t *module, const char *name) {
  for (size_t i = 0; i < module->imports.count; i++) {
    if (is_named(&module->imports.items[i], name)) return module->imports.items[i].index;
  }
  return WS_NONE;
}

uint32_t ws_wasi_import(const ws_module_t *module, ws_editor_t *editor,
                        uint32_t out_functions[WS_WASI_FUNCTION_COUNT], ws_writer_t *added) {
  uint32_t count = 0;
  for (size_t i = 0; i < WS_WASI_FUNCTION_COUNT; i++) {
    out_functions[i] = find_import(module, functions[i].name);
    if (out_functions[i] != WS_NONE) continue;
    ws_writer_t *type = NULL;
    out_functions[i] =
        ws_editor_add_import(editor, PREVIEW_1, functions[i].name, WS_EXTERNAL_FUNCTION, &type);
    ws_write_uleb(type, ws_editor_add_type(editor, functions[i].parameters, I32));
    ws_write_format(added, "%s %s", count++ ? "," : "", functions[i].name);
  }
  return count;
}
