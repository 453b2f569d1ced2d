// A program on Wasmtime: compiled, linked to WASI and run as `wasmtime run` does it.
#ifndef WS_HOST_WASMTIME_EMBEDDED_GUEST_GUEST_H
#define WS_HOST_WASMTIME_EMBEDDED_GUEST_GUEST_H

#include <pthread.h>
#include <stdatomic.h>
#include <wasmtime.h>

#include "host/wasmtime/embedded/guest/memories.h"
#include "host/wasmtime/embedded/program.h"
#include "instrument/counters/history.h"
#include "instrument/mark_hook.h"
#include "instrument/rewrite.h"
#include "profile/profile.h"

// What stopped a call into the guest. Both are NULL if it returned.
typedef struct ws_stop_t {
  wasmtime_error_t *error;
  wasm_trap_t *trap;
} ws_stop_t;

static inline bool ws_stopped(ws_stop_t stop) {
  return stop.error || stop.trap;
}

typedef struct ws_guest_module_t {
  wasmtime_module_t *compiled;
  wasmtime_instance_pre_t *linked;  // From when the guest reaches it.
  ws_rewritten_t rewritten;         // When counting. Its bytes are gone once it is compiled.
  ws_mark_hook_t hook;
} ws_guest_module_t;

typedef struct ws_guest_instance_t {
  size_t module;
  wasmtime_instance_t handle;  // Zero within a component.
  ws_bytes_t counts;           // A counters file that is always current, when counting.
  ws_history_t history;
} ws_guest_instance_t;

// The guest's `instances_lock` guards them.
typedef struct ws_guest_marks_t {
  bool are_wanted;
  bool are_over;        // What the guest does now is no part of the run. Only its thread uses this.
  uint64_t start_time;  // On CLOCK_MONOTONIC. Theirs count from it.
  ws_thread_t thread;
  WS_VECTOR(ws_mark_t) items;
  bool missed_start;  // A start function set one before it could be heard.
  ws_strings_t names;
  uint64_t changed_words;
  uint64_t compared_words;
  uint64_t lost_time;  // Of the first that was not kept, or 0.
} ws_guest_marks_t;

typedef struct ws_counted_module_t {
  uint32_t mark;             // The maximum of its counters' memory, in pages.
  ws_rewritten_t rewritten;  // Without its bytes.
} ws_counted_module_t;

typedef struct ws_guest_component_t {
  wasmtime_component_t *compiled;
  ws_bytes_t elf;
  wasmtime_component_linker_t *linker;
  wasmtime_component_export_index_t *run;
  // When counting.
  ws_writer_t counting;
  WS_VECTOR(ws_counted_module_t) counted;  // In the program's order.
} ws_guest_component_t;

// Set `program` and whether marks are wanted, and leave the rest zero.
typedef struct ws_guest_t {
  const ws_program_t *program;
  wasm_engine_t *engine;
  wasmtime_store_t *store;
  wasmtime_context_t *context;
  wasmtime_linker_t *linker;
  WS_VECTOR(ws_guest_module_t) modules;  // In the program's order. None for a component.
  ws_guest_component_t component;
  const char *entry;  // The export to call, or NULL.
  WS_VECTOR(wasmtime_val_t) entry_arguments;
  WS_VECTOR(wasmtime_val_t) entry_results;
  wasmtime_error_t *inner_error;  // That ended a preloaded command; its caller sees only a trap.
  pthread_mutex_t instances_lock;
  WS_VECTOR(ws_guest_instance_t) instances;  // In order of creation.
  WS_VECTOR(wasmtime_extern_t) memories;     // Their own, unless the watcher measures those.
  ws_memory_watcher_t watcher;
  size_t expected_memories;  // Of the module that is being instantiated.
  ws_arena_t frozen_counts;
  ws_guest_marks_t marks;
  atomic_bool began_program;      // An entry, a start function or a component.
  atomic_bool began_initializer;  // A reactor's _initialize.
} ws_guest_t;

// Compiles, and finds what it can of missing imports and wrong arguments. No guest code runs.
WS_MUST_USE ws_status_t ws_guest_prepare(ws_guest_t *guest, ws_notices_t notices);

// Instantiates and calls. `out_outcome` must be zeroed.
void ws_guest_execute(ws_guest_t *guest, ws_outcome_t *out_outcome);

void ws_guest_release(ws_guest_t *guest);

#endif
