#include "host/wasmtime/embedded/guest/marks.h"

#include "base/os/clock.h"
#include "host/wasmtime/embedded/guest/errors.h"
#include "wasm/markers.h"

// The hook takes fuel and a table, and a preloaded command has an instance for each call.
static bool could_change_the_run(const ws_program_t *program, size_t index) {
  bool is_preloaded = index + 1 < program->modules.count;
  return ws_setting_given(&program->settings, "fuel") ||
         ws_setting_given(&program->settings, "max-tables") ||
         ws_setting_given(&program->settings, "max-table-elements") ||
         (is_preloaded &&
          ws_module_export(&program->modules.items[index].binary->module, "_start"));
}

// Without a hook the profile gets a note, and any error is about the user's own module.
void ws_guest_hook_marks(ws_guest_t *guest, size_t index, ws_bytes_t bytes,
                         ws_writer_t *inout_copy) {
  const ws_module_t *original = &guest->program->modules.items[index].binary->module;
  ws_mark_hook_t *hook = &guest->modules.items[index].hook;
  if (!guest->marks.are_wanted || !ws_has_markers(original)) return;
  if (could_change_the_run(guest->program, index)) return;
  ws_status_t status = ws_add_mark_hook(original, bytes, inout_copy, hook);
  if (!status) {
    status = ws_engine_error(
        wasmtime_module_validate(guest->engine, inout_copy->data, inout_copy->size));
  }
  if (!status) return;
  wasmscope_status_destroy(status);
  ws_mark_hook_release(hook);
  inout_copy->size = 0;
}

static uint64_t last_time(const ws_guest_marks_t *marks) {
  return marks->items.count ? marks->items.items[marks->items.count - 1].time : 0;
}

static ws_status_t add_mark(ws_guest_t *guest, uint64_t time, ws_bytes_t name) {
  ws_guest_marks_t *marks = &guest->marks;
  ws_mark_t mark = {.time = time};
  WS_TRY(ws_strings_intern(&marks->names, name, &mark.name));
  for (size_t i = 0; i < guest->instances.count; i++) {
    ws_history_t *history = &guest->instances.items[i].history;
    size_t known = history->changes.count;
    WS_TRY(ws_history_add(history, guest->instances.items[i].counts, last_time(marks)));
    marks->changed_words += history->changes.count - known;
    marks->compared_words += history->words.count;
  }
  return WS_PUSH(&marks->items, mark);
}

// Counters that a failure left half read would give wrong counts.
static void forget_unfinished_mark(ws_guest_t *guest) {
  for (size_t i = 0; i < guest->instances.count; i++) {
    ws_history_t *history = &guest->instances.items[i].history;
    while (history->changes.count &&
           history->changes.items[history->changes.count - 1].since == last_time(&guest->marks)) {
      history->changes.count--;
    }
  }
}

static void see_mark(ws_guest_t *guest, ws_bytes_t name) {
  ws_guest_marks_t *marks = &guest->marks;
  if (marks->lost_time || marks->are_over) return;
  uint64_t time = ws_clock_now(CLOCK_MONOTONIC) - marks->start_time;
  if (time <= last_time(marks)) time = last_time(marks) + 1;
  bool has_room = marks->items.count < WS_MARK_LIMIT &&
                  marks->changed_words < WS_CHANGED_WORD_LIMIT &&
                  marks->compared_words < WS_COMPARED_WORD_LIMIT;
  ws_status_t status = has_room ? add_mark(guest, time, name) : WS_OK;
  if (status) forget_unfinished_mark(guest);
  if (status || !has_room) marks->lost_time = time;
  wasmscope_status_destroy(status);
}

typedef struct listener_t {
  ws_guest_t *guest;
  wasmtime_extern_t memory;
} listener_t;

static ws_bytes_t memory_of(wasmtime_context_t *context, const wasmtime_extern_t *memory) {
  if (memory->kind == WASMTIME_EXTERN_SHAREDMEMORY) {
    return (ws_bytes_t){wasmtime_sharedmemory_data(memory->of.sharedmemory),
                        wasmtime_sharedmemory_data_size(memory->of.sharedmemory)};
  }
  return (ws_bytes_t){wasmtime_memory_data(context, &memory->of.memory),
                      wasmtime_memory_data_size(context, &memory->of.memory)};
}

static wasm_trap_t *on_mark(void *environment, wasmtime_caller_t *caller,
                            wasmtime_val_raw_t *values, size_t count) {
  (void)count;
  const listener_t *listener = environment;
  ws_reader_t name = ws_reader_at(memory_of(wasmtime_caller_context(caller), &listener->memory),
                                  (uint32_t)values[0].i32);
  size_t size = (uint32_t)values[1].i32;
  if (size > WS_MARK_NAME_LIMIT) size = WS_MARK_NAME_LIMIT;
  if (size > ws_reader_remaining(&name)) size = ws_reader_remaining(&name);
  pthread_mutex_lock(&listener->guest->instances_lock);
  see_mark(listener->guest, ws_read_bytes(&name, size));
  pthread_mutex_unlock(&listener->guest->instances_lock);
  return NULL;
}

static void destroy_listener(void *listener) {
  wasmtime_extern_delete(&((listener_t *)listener)->memory);
  free(listener);
}

wasmtime_error_t *ws_guest_listen_for_marks(ws_guest_t *guest, wasmtime_context_t *context,
                                            size_t index, const wasmtime_instance_t *instance) {
  const ws_mark_hook_t *hook = &guest->modules.items[index].hook;
  if (!*hook->table_export) return NULL;
  listener_t *listener = calloc(1, sizeof *listener);
  if (!listener) return wasmtime_error_new("out of memory");
  listener->guest = guest;
  wasmtime_extern_t table;
  wasmtime_instance_export_get(context, instance, hook->table_export, strlen(hook->table_export),
                               &table);
  wasmtime_instance_export_get(context, instance, hook->memory_export, strlen(hook->memory_export),
                               &listener->memory);
  if (wasmtime_table_size(context, &table.of.table) > 1) guest->marks.missed_start = true;
  wasm_functype_t *type = wasm_functype_new_2_0(wasm_valtype_new_i32(), wasm_valtype_new_i32());
  wasmtime_val_t function = {.kind = WASMTIME_FUNCREF};
  wasmtime_func_new_unchecked(context, type, on_mark, listener, destroy_listener,
                              &function.of.funcref);
  wasm_functype_delete(type);
  return wasmtime_table_set(context, &table.of.table, 0, &function);
}

ws_status_t ws_record_guest_marks(ws_guest_t *guest, ws_recorder_t *recorder) {
  const ws_program_t *program = guest->program;
  const ws_guest_marks_t *marks = &guest->marks;
  for (size_t i = 0; marks->are_wanted && i < program->modules.count; i++) {
    if (i < guest->modules.count && *guest->modules.items[i].hook.table_export) continue;
    WS_TRY(ws_recorder_note_unseen_marks(recorder, program->modules.items[i].binary));
  }
  if (marks->missed_start) {
    WS_TRY(ws_recorder_add_note(
        recorder, "Marks set in a start function were not seen: that takes `run --count`."));
  }
  if (!marks->items.count && !marks->lost_time) return WS_OK;
  uint32_t thread;
  WS_TRY(ws_recorder_find_thread(recorder, &marks->thread, &thread));
  for (size_t i = 0; i < guest->instances.count; i++) {
    guest->instances.items[i].history.thread = thread;
    guest->instances.items[i].history.last_mark = last_time(marks);
  }
  for (size_t i = 0; i < marks->items.count; i++) {
    const ws_mark_t *mark = &marks->items.items[i];
    WS_TRY(ws_recorder_add_mark(recorder, program->count_kind, thread, mark->time, mark->name));
  }
  if (!marks->lost_time) return WS_OK;
  return ws_recorder_add_mark(recorder, program->count_kind, thread, marks->lost_time,
                              WS_LOST_MARKS);
}
