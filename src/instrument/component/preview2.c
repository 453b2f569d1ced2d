#include "instrument/component/preview2.h"

#include <stdio.h>

#include "wasm/edit/component_types.h"

#define I32 WS_I32
#define NAME_OF(function) ws_preview2_functions[WS_PREVIEW2_##function].name

enum { VERSION_LIMIT = 64, NAME_SIZE = 64 };

const ws_preview2_function_t ws_preview2_functions[] = {
    [WS_PREVIEW2_GET_STDERR] = {"get-stderr", "", I32},
    [WS_PREVIEW2_WRITE_STREAM] = {"[method]output-stream.blocking-write-and-flush", I32 I32 I32 I32,
                                  ""},
    [WS_PREVIEW2_GET_DIRECTORIES] = {"get-directories", I32, ""},
    [WS_PREVIEW2_OPEN] = {"[method]descriptor.open-at", I32 I32 I32 I32 I32 I32 I32, ""},
    [WS_PREVIEW2_WRITE] = {"[method]descriptor.write", I32 I32 I32 WS_I64 I32, ""},
    [WS_PREVIEW2_STAT] = {"[method]descriptor.stat-at", I32 I32 I32 I32 I32, ""},
    [WS_PREVIEW2_RENAME] = {"[method]descriptor.rename-at", I32 I32 I32 I32 I32 I32 I32, ""},
    [WS_PREVIEW2_UNLINK] = {"[method]descriptor.unlink-file-at", I32 I32 I32 I32, ""},
    [WS_PREVIEW2_DROP] = {"[resource-drop]descriptor", I32, ""},
};

const ws_preview2_error_t ws_preview2_errors[] = {
    {"access", "EACCES"},
    {"would-block", "EAGAIN"},
    {"already", "EALREADY"},
    {"bad-descriptor", "EBADF"},
    {"busy", "EBUSY"},
    {"deadlock", "EDEADLK"},
    {"quota", "EDQUOT"},
    {"exist", "EEXIST"},
    {"file-too-large", "EFBIG"},
    {"illegal-byte-sequence", "EILSEQ"},
    {"in-progress", "EINPROGRESS"},
    {"interrupted", "EINTR"},
    {"invalid", "EINVAL"},
    {"io", "EIO"},
    {"is-directory", "EISDIR"},
    {"loop", "ELOOP"},
    {"too-many-links", "EMLINK"},
    {"message-size", "EMSGSIZE"},
    {"name-too-long", "ENAMETOOLONG"},
    {"no-device", "ENODEV"},
    {"no-entry", "ENOENT"},
    {"no-lock", "ENOLCK"},
    {"insufficient-memory", "ENOMEM"},
    {"insufficient-space", "ENOSPC"},
    {"not-directory", "ENOTDIR"},
    {"not-empty", "ENOTEMPTY"},
    {"not-recoverable", "ENOTRECOVERABLE"},
    {"unsupported", "ENOTSUP"},
    {"no-tty", "ENOTTY"},
    {"no-such-device", "ENXIO"},
    {"overflow", "EOVERFLOW"},
    {"not-permitted", "EPERM"},
    {"pipe", "EPIPE"},
    {"read-only", "EROFS"},
    {"invalid-seek", "ESPIPE"},
    {"text-file-busy", "ETXTBSY"},
    {"cross-device", "EXDEV"},
};

void ws_preview2_note_import(ws_preview2_versions_t *inout_versions, ws_bytes_t name) {
  if (!ws_bytes_start_with(name, ws_bytes_of("wasi:"))) return;
  for (unsigned version = 0; version < VERSION_LIMIT; version++) {
    char end[NAME_SIZE];
    size_t size = (size_t)snprintf(end, sizeof end, "@0.2.%u", version);
    if (name.size >= size && memcmp(name.data + name.size - size, end, size) == 0) {
      *inout_versions |= (uint64_t)1 << version;
    }
  }
}

typedef struct importer_t {
  ws_appender_t *appender;
  int version;
  uint32_t instances[WS_PREVIEW2_DROP];  // That export each function.
} importer_t;

static uint32_t import(const importer_t *importer, ws_interface_t *interface, const char *name) {
  char full[NAME_SIZE];
  (void)snprintf(full, sizeof full, "wasi:%s@0.2.%d", name, importer->version);
  return ws_import_interface(interface, full);
}

static void import_standard_error(importer_t *importer) {
  ws_appender_t *appender = importer->appender;
  ws_interface_t in = ws_begin_interface(appender);
  ws_wit_resource(&in, "error");
  uint32_t type =
      ws_append_alias(appender, WS_ITEM_TYPE, import(importer, &in, "io/error"), "error");

  in = ws_begin_interface(appender);
  ws_wit_t cause = ws_wit_of(&in, WS_WIT_OWN, ws_wit_use(&in, "error", type));
  ws_wit_t error =
      ws_wit_compound(&in, WS_WIT_VARIANT, "stream-error",
                      WS_WIT_FIELDS({"last-operation-failed", cause}, {"closed", WS_WIT_NONE}));
  ws_wit_t self = ws_wit_of(&in, WS_WIT_BORROW, ws_wit_resource(&in, "output-stream"));
  ws_wit_t bytes = ws_wit_of(&in, WS_WIT_LIST, WS_WIT_U8);
  ws_wit_function(&in, NAME_OF(WRITE_STREAM), WS_WIT_FIELDS({"self", self}, {"contents", bytes}),
                  ws_wit_result(&in, WS_WIT_NONE, error));
  uint32_t streams = import(importer, &in, "io/streams");
  importer->instances[WS_PREVIEW2_WRITE_STREAM] = streams;
  type = ws_append_alias(appender, WS_ITEM_TYPE, streams, "output-stream");

  in = ws_begin_interface(appender);
  ws_wit_function(&in, NAME_OF(GET_STDERR), (ws_wit_fields_t){0},
                  ws_wit_of(&in, WS_WIT_OWN, ws_wit_use(&in, "output-stream", type)));
  importer->instances[WS_PREVIEW2_GET_STDERR] = import(importer, &in, "cli/stderr");
}

static ws_wit_t declare_error_code(ws_interface_t *in) {
  ws_wit_field_t cases[WS_PREVIEW2_ERROR_COUNT];
  for (size_t i = 0; i < WS_COUNT_OF(cases); i++) {
    cases[i] = (ws_wit_field_t){.name = ws_preview2_errors[i].name};
  }
  return ws_wit_compound(in, WS_WIT_ENUM, "error-code",
                         (ws_wit_fields_t){cases, WS_COUNT_OF(cases)});
}

static ws_wit_t declare_status(ws_interface_t *in) {
  ws_wit_t type = ws_wit_compound(
      in, WS_WIT_ENUM, "descriptor-type",
      WS_WIT_FIELDS({.name = "unknown"}, {.name = "block-device"}, {.name = "character-device"},
                    {.name = "directory"}, {.name = "fifo"}, {.name = "symbolic-link"},
                    {.name = "regular-file"}, {.name = "socket"}));
  ws_wit_t date =
      ws_wit_compound(in, WS_WIT_RECORD, "datetime",
                      WS_WIT_FIELDS({"seconds", WS_WIT_U64}, {"nanoseconds", WS_WIT_U32}));
  ws_wit_t time = ws_wit_of(in, WS_WIT_OPTION, date);
  return ws_wit_compound(
      in, WS_WIT_RECORD, "descriptor-stat",
      WS_WIT_FIELDS({"type", type}, {"link-count", WS_WIT_U64}, {"size", WS_WIT_U64},
                    {"data-access-timestamp", time}, {"data-modification-timestamp", time},
                    {"status-change-timestamp", time}));
}

static void declare_file_functions(ws_interface_t *in) {
  ws_wit_t descriptor = ws_wit_resource(in, "descriptor");
  ws_wit_field_t self = {"self", ws_wit_of(in, WS_WIT_BORROW, descriptor)};
  ws_wit_field_t path = {"path", WS_WIT_STRING};
  ws_wit_field_t path_flags = {
      "path-flags",
      ws_wit_compound(in, WS_WIT_FLAGS, "path-flags", WS_WIT_FIELDS({.name = "symlink-follow"}))};
  ws_wit_t open_flags = ws_wit_compound(in, WS_WIT_FLAGS, "open-flags",
                                        WS_WIT_FIELDS({.name = "create"}, {.name = "directory"},
                                                      {.name = "exclusive"}, {.name = "truncate"}));
  ws_wit_t flags = ws_wit_compound(
      in, WS_WIT_FLAGS, "descriptor-flags",
      WS_WIT_FIELDS({.name = "read"}, {.name = "write"}, {.name = "file-integrity-sync"},
                    {.name = "data-integrity-sync"}, {.name = "requested-write-sync"},
                    {.name = "mutate-directory"}));
  ws_wit_t bytes = ws_wit_of(in, WS_WIT_LIST, WS_WIT_U8);
  ws_wit_t error = declare_error_code(in);
  ws_wit_t outcome = ws_wit_result(in, WS_WIT_NONE, error);

  ws_wit_function(
      in, NAME_OF(OPEN),
      WS_WIT_FIELDS(self, path_flags, path, {"open-flags", open_flags}, {"flags", flags}),
      ws_wit_result(in, ws_wit_of(in, WS_WIT_OWN, descriptor), error));
  ws_wit_function(in, NAME_OF(WRITE),
                  WS_WIT_FIELDS(self, {"buffer", bytes}, {"offset", WS_WIT_U64}),
                  ws_wit_result(in, WS_WIT_U64, error));
  ws_wit_function(in, NAME_OF(STAT), WS_WIT_FIELDS(self, path_flags, path),
                  ws_wit_result(in, declare_status(in), error));
  ws_wit_function(in, NAME_OF(RENAME),
                  WS_WIT_FIELDS(self, {"old-path", WS_WIT_STRING}, {"new-descriptor", self.type},
                                {"new-path", WS_WIT_STRING}),
                  outcome);
  ws_wit_function(in, NAME_OF(UNLINK), WS_WIT_FIELDS(self, path), outcome);
}

// Gives the type of descriptors.
static uint32_t import_files(importer_t *importer) {
  ws_interface_t in = ws_begin_interface(importer->appender);
  declare_file_functions(&in);
  uint32_t types = import(importer, &in, "filesystem/types");
  for (size_t i = WS_PREVIEW2_OPEN; i <= WS_PREVIEW2_UNLINK; i++) importer->instances[i] = types;
  uint32_t descriptor = ws_append_alias(importer->appender, WS_ITEM_TYPE, types, "descriptor");

  in = ws_begin_interface(importer->appender);
  ws_wit_t own = ws_wit_of(&in, WS_WIT_OWN, ws_wit_use(&in, "descriptor", descriptor));
  ws_wit_t pair =
      ws_wit_compound(&in, WS_WIT_TUPLE, NULL, WS_WIT_FIELDS({NULL, own}, {NULL, WS_WIT_STRING}));
  ws_wit_function(&in, NAME_OF(GET_DIRECTORIES), (ws_wit_fields_t){0},
                  ws_wit_of(&in, WS_WIT_LIST, pair));
  importer->instances[WS_PREVIEW2_GET_DIRECTORIES] = import(importer, &in, "filesystem/preopens");
  return descriptor;
}

ws_status_t ws_preview2_append(ws_appender_t *appender, ws_preview2_versions_t versions,
                               uint32_t memory, uint32_t realloc_function, uint32_t *out_instance) {
  if (versions == UINT64_MAX) return ws_error("it imports too many versions of WASI 0.2");
  importer_t importer = {.appender = appender, .version = __builtin_ctzll(~versions)};
  import_standard_error(&importer);
  uint32_t descriptor = import_files(&importer);

  uint32_t functions[WS_PREVIEW2_FUNCTION_COUNT];
  for (size_t i = 0; i < WS_PREVIEW2_DROP; i++) {
    uint32_t function = ws_append_alias(appender, WS_ITEM_FUNCTION, importer.instances[i],
                                        ws_preview2_functions[i].name);
    functions[i] = ws_append_lower(appender, function, memory, realloc_function);
  }
  ws_writer_t *item = ws_begin_item(appender, WS_COMPONENT_CANONS);
  ws_write_byte(item, WS_CANON_DROP);
  ws_write_uleb(item, descriptor);
  functions[WS_PREVIEW2_DROP] = ws_end_item(appender, WS_ITEM_CORE_FUNCTION);

  item = ws_begin_item(appender, WS_COMPONENT_CORE_INSTANCES);
  ws_write_byte(item, WS_BUNDLES_EXPORTS);
  ws_write_uleb(item, WS_PREVIEW2_FUNCTION_COUNT);
  for (size_t i = 0; i < WS_PREVIEW2_FUNCTION_COUNT; i++) {
    ws_write_sized(item, ws_bytes_of(ws_preview2_functions[i].name));
    ws_write_byte(item, WS_ITEM_CORE_FUNCTION);
    ws_write_uleb(item, functions[i]);
  }
  *out_instance = ws_end_item(appender, WS_ITEM_CORE_INSTANCE);
  return WS_OK;
}
