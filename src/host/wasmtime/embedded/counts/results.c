#include "host/wasmtime/embedded/counts/results.h"

#include <inttypes.h>

#include "host/wasmtime/embedded/guest/errors.h"
#include "host/wasmtime/embedded/guest/instances.h"
#include "instrument/counters/data.h"
#include "instrument/counters/decode.h"
#include "instrument/counters/query.h"
#include "recording/chunk.h"

typedef struct query_t {
  wasmtime_context_t *context;
  const ws_module_t *module;
  const wasmtime_instance_t *instance;
  wasmtime_func_t function;
  ws_writer_t data;
} query_t;

static ws_status_t ask(const query_t *query, uint64_t index, uint64_t *out_word) {
  wasmtime_val_t argument = {.kind = WASMTIME_I32, .of.i32 = (int32_t)index};
  wasmtime_val_t result;
  wasm_trap_t *trap = NULL;
  WS_TRY(ws_engine_error(
      wasmtime_func_call(query->context, &query->function, &argument, 1, &result, 1, &trap)));
  WS_TRY(ws_engine_trap(trap));
  *out_word = (uint64_t)result.of.i64;
  bool is_word = result.kind == WASMTIME_I64;
  wasmtime_val_unroot(&result);
  return is_word ? WS_OK : ws_error("it must take an i32 and return an i64");
}

static ws_status_t too_much(void) {
  return ws_error("it returns more than the limit of %" PRIu64 " bytes", WS_INSTRUMENT_SIZE_LIMIT);
}

static ws_status_t read_words(query_t *query, uint64_t size) {
  if (size > WS_INSTRUMENT_SIZE_LIMIT) return too_much();
  for (uint64_t index = 1; size > 0; index++) {
    uint64_t word = 0;
    size_t part = size < WS_QUERY_WORD_SIZE ? size : WS_QUERY_WORD_SIZE;
    WS_TRY(ask(query, index, &word));
    ws_write_fixed(&query->data, word, part);
    size -= part;
  }
  return WS_OK;
}

static const ws_export_t *exported_memory(const ws_module_t *module) {
  const ws_export_t *named = ws_module_export(module, "memory");
  if (named && named->kind == WS_EXTERNAL_MEMORY) return named;
  for (size_t i = 0; i < module->exports.count; i++) {
    if (module->exports.items[i].kind == WS_EXTERNAL_MEMORY) return &module->exports.items[i];
  }
  return NULL;
}

// Valid until the guest runs again, since its memory can move as it grows.
static ws_bytes_t memory_bytes(const query_t *query, const ws_export_t *export) {
  wasmtime_extern_t item;
  wasmtime_instance_export_get(query->context, query->instance, (const char *)export->name.data,
                               export->name.size, &item);
  ws_bytes_t bytes = item.kind == WASMTIME_EXTERN_SHAREDMEMORY
                         ? (ws_bytes_t){wasmtime_sharedmemory_data(item.of.sharedmemory),
                                        wasmtime_sharedmemory_data_size(item.of.sharedmemory)}
                         : (ws_bytes_t){wasmtime_memory_data(query->context, &item.of.memory),
                                        wasmtime_memory_data_size(query->context, &item.of.memory)};
  wasmtime_extern_delete(&item);
  return bytes;
}

static ws_status_t read_ranges(query_t *query, uint64_t count) {
  enum { RANGE_LIMIT = 1 << 20 };
  if (count == 0) return WS_OK;
  if (count > RANGE_LIMIT)
    return ws_error("it lists more than the limit of %d ranges", RANGE_LIMIT);
  const ws_export_t *export = exported_memory(query->module);
  if (!export) return ws_error("it lists ranges, but the module exports no memory");
  for (uint64_t i = 0; i < count; i++) {
    uint64_t address = 0;
    uint64_t size = 0;
    WS_TRY(ask(query, 2 * i + 1, &address));
    WS_TRY(ask(query, 2 * i + 2, &size));
    ws_bytes_t memory = memory_bytes(query, export);
    if (address > memory.size || size > memory.size - address) {
      return ws_error("its range of %" PRIu64 " bytes at 0x%" PRIx64 " lies outside the memory",
                      size, address);
    }
    if (size > WS_INSTRUMENT_SIZE_LIMIT - query->data.size) return too_much();
    ws_write_bytes(&query->data, (ws_bytes_t){memory.data + address, size});
  }
  return WS_OK;
}

static ws_status_t read_data(query_t *query) {
  uint64_t first = 0;
  WS_TRY(ask(query, 0, &first));
  switch (ws_query_form(first)) {
    case WS_QUERY_NOTHING:
      return WS_OK;
    case WS_QUERY_BYTES:
      return read_words(query, ws_query_amount(first));
    case WS_QUERY_RANGES:
      return read_ranges(query, ws_query_amount(first));
    default:
      return ws_error("its form %u is unknown", ws_query_form(first));
  }
}

static ws_status_t query_export(const ws_guest_t *guest, ws_guest_instance_t instance,
                                const ws_export_t *export, bool is_generated, ws_writer_t *chunks) {
  const ws_binary_t *binary = guest->program->modules.items[instance.module].binary;
  query_t query = {
      .context = guest->context, .module = &binary->module, .instance = &instance.handle};
  if (!export ||
      !ws_instance_function(query.context, query.instance, export->name, &query.function)) {
    return WS_OK;
  }
  ws_status_t status = read_data(&query);
  if (!status) status = ws_writer_status(&query.data);
  if (!status && is_generated) {
    ws_write_bytes(chunks, ws_writer_bytes(&query.data));
  } else if (!status && query.data.size > 0) {
    ws_write_opaque_recording(chunks, binary->name, ws_writer_bytes(&query.data));
  }
  ws_writer_release(&query.data);
  return ws_status_prefix(status, "%s: %.*s", binary->path, WS_BYTES_ARGUMENTS(export->name));
}

// It has a suffix if the guest took the usual name.
static const ws_export_t *generated_export(const ws_module_t *module) {
  if (!ws_module_custom_section(module, WS_INSTRUMENTED_SECTION)) return NULL;
  for (size_t i = module->exports.count; i-- > 0;) {
    const ws_export_t *export = &module->exports.items[i];
    if (ws_bytes_start_with(export->name, ws_bytes_of(WS_QUERY_EXPORT))) return export;
  }
  return NULL;
}

static ws_status_t query_instance(const ws_guest_t *guest, ws_guest_instance_t instance,
                                  ws_writer_t *chunks) {
  const ws_module_t *module = &guest->program->modules.items[instance.module].binary->module;
  const ws_export_t *generated = generated_export(module);
  const ws_export_t *own = ws_module_export(module, WS_QUERY_EXPORT);
  // The counts come first, because the guest's own export adds to them.
  ws_status_t status = query_export(guest, instance, generated, true, chunks);
  if (own == generated) return status;
  return ws_status_first(status, query_export(guest, instance, own, false, chunks));
}

// So that the guest's own exports, which are counted too, do not add to the run's counts.
static ws_status_t freeze_counts(ws_guest_t *guest) {
  bool copied = true;
  pthread_mutex_lock(&guest->instances_lock);
  for (size_t i = 0; i < guest->instances.count && copied; i++) {
    ws_bytes_t *counts = &guest->instances.items[i].counts;
    if (!counts->size) continue;
    ws_writer_t data = {0};
    ws_counters_copy(*counts, &data);
    const uint8_t *copy =
        data.failed ? NULL : ws_arena_copy(&guest->frozen_counts, data.data, data.size);
    copied = copy != NULL;
    if (copied) *counts = (ws_bytes_t){copy, data.size};
    ws_writer_release(&data);
  }
  pthread_mutex_unlock(&guest->instances_lock);
  return copied ? WS_OK : ws_out_of_memory();
}

static void notice_lost_instance(const ws_guest_t *guest, size_t module, ws_notices_t notices) {
  const ws_binary_t *binary = guest->program->modules.items[module].binary;
  if (!ws_module_export(&binary->module, WS_QUERY_EXPORT)) return;
  for (size_t i = 0; i < guest->instances.count; i++) {
    if (guest->instances.items[i].module == module) return;
  }
  ws_notice(notices,
            "%s has no instance to ask for instruments: it was never called, or its start function "
            "did not finish",
            binary->path);
}

ws_status_t ws_query_instruments(ws_guest_t *guest, ws_notices_t notices, ws_writer_t *chunks) {
  for (size_t i = 0; i < guest->modules.count; i++) notice_lost_instance(guest, i, notices);
  // A query can run destructors, which must not add to the guest's output or files.
  WS_TRY(ws_engine_error(wasmtime_context_set_wasi(guest->context, wasi_config_new())));
  // The guest may have ended for want of fuel.
  if (ws_setting_given(&guest->program->settings, "fuel")) {
    WS_TRY(ws_engine_error(wasmtime_context_set_fuel(guest->context, UINT64_MAX)));
  }
  WS_TRY(freeze_counts(guest));
  ws_status_t status = WS_OK;
  // A query can make instances, which are no part of the run.
  size_t count = guest->instances.count;
  for (size_t i = 0; i < count; i++) {
    status = ws_status_first(status, query_instance(guest, guest->instances.items[i], chunks));
  }
  return ws_status_first(status, ws_writer_status(chunks));
}

ws_status_t ws_record_guest_counts(const ws_guest_t *guest, size_t module, bool cut_short,
                                   ws_recorder_t *recorder, uint32_t recorded_module) {
  WS_VECTOR(ws_bytes_t) data = {0};
  WS_VECTOR(ws_history_t) histories = {0};  // Borrowed.
  ws_status_t status = WS_OK;
  for (size_t i = 0; i < guest->instances.count && !status; i++) {
    const ws_guest_instance_t *instance = &guest->instances.items[i];
    if (instance->module != module) continue;
    status = WS_PUSH(&data, instance->counts);
    if (!status) status = WS_PUSH(&histories, instance->history);
  }
  const ws_program_t *program = guest->program;
  if (!status && program->count_kind == WS_COUNT_HEAP) {
    status = ws_record_heaps(recorder, recorded_module, program->modules.items[module].binary,
                             data.items, histories.items, data.count, NULL, cut_short);
  } else if (!status) {
    status = ws_record_counts(recorder, recorded_module, program->modules.items[module].binary,
                              program->count_kind, data.items, histories.items, data.count,
                              data.count, cut_short);
  }
  WS_RELEASE(&histories);
  WS_RELEASE(&data);
  return status;
}
