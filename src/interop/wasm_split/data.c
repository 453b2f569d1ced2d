#include "interop/wasm_split/data.h"

#include "base/os/file.h"
#include "base/reader.h"
#include "wasm/split_hash.h"

// What __write_profile can give as a size.
static const size_t size_limit = INT32_MAX;

ws_status_t ws_split_data_read(ws_bytes_t bytes, ws_split_data_t *out_data) {
  *out_data = (ws_split_data_t){0};
  if (ws_bytes_start_with(bytes, (ws_bytes_t){(const uint8_t *)"\0asm\1\0\0\0", 8})) {
    return ws_error("this is a module, not a wasm-split profile");
  }
  if (bytes.size < WS_SPLIT_HASH_SIZE || bytes.size % WS_SPLIT_SLOT_SIZE != 0) {
    return ws_error(
        "not a whole wasm-split profile: it has %zu bytes, and one has 8 and then 4 for each "
        "function",
        bytes.size);
  }
  ws_reader_t reader = ws_reader_of(bytes, 0, NULL);
  out_data->hash = ws_read_fixed(&reader, WS_SPLIT_HASH_SIZE);
  WS_TRY(WS_RESIZE(&out_data->slots, ws_reader_remaining(&reader) / WS_SPLIT_SLOT_SIZE));
  for (size_t i = 0; i < out_data->slots.count; i++) {
    out_data->slots.items[i] = (uint32_t)ws_read_fixed(&reader, WS_SPLIT_SLOT_SIZE);
  }
  return WS_OK;
}

ws_status_t ws_split_data_load(const char *path, ws_split_data_t *out_data) {
  *out_data = (ws_split_data_t){0};
  ws_writer_t file = {0};
  ws_status_t status = ws_file_read(path, size_limit, &file);
  if (!status) {
    status = ws_status_prefix(ws_split_data_read(ws_writer_bytes(&file), out_data), "%s", path);
  }
  out_data->path = path;
  ws_writer_release(&file);
  return status;
}

void ws_split_data_release(ws_split_data_t *data) {
  WS_RELEASE(&data->slots);
}

void ws_split_data_write(const ws_split_data_t *data, ws_writer_t *file) {
  ws_write_fixed(file, data->hash, WS_SPLIT_HASH_SIZE);
  for (size_t i = 0; i < data->slots.count; i++) {
    ws_write_fixed(file, data->slots.items[i], WS_SPLIT_SLOT_SIZE);
  }
}

static ws_status_t check_size(const ws_split_data_t *data, const ws_binary_t *binary) {
  size_t count = binary->module.bodies.count;
  if (data->slots.count == count) return WS_OK;
  return ws_error("the profile %s: it has %zu functions, and %s defines %zu",
                  data->slots.count < count ? "is cut off" : "has extra data", data->slots.count,
                  binary->path, count);
}

ws_status_t ws_split_data_match(const ws_split_data_t *data, ws_binaries_t modules,
                                ws_binary_t **out_binary) {
  for (size_t i = 0; i < modules.count; i++) {
    *out_binary = modules.items[i];
    if (ws_split_hash_matches(ws_binary_as_saved(*out_binary), data->hash)) {
      return check_size(data, *out_binary);
    }
  }
  return ws_error(
      "the checksum in this wasm-split profile does not match %s; give the very file that went "
      "into --instrument, not the instrumented module or another build",
      modules.count == 1 ? modules.items[0]->path : "any --module");
}

ws_status_t ws_split_data_check_alike(const ws_split_data_t *data, const ws_split_data_t *other) {
  if (data->hash != other->hash) {
    return ws_error("%s: its checksum is not that of %s, so they are profiles of different builds",
                    data->path, other->path);
  }
  if (data->slots.count != other->slots.count) {
    return ws_error("%s: it has %zu functions and %s has %zu, so one of them is damaged",
                    data->path, data->slots.count, other->path, other->slots.count);
  }
  return WS_OK;
}
