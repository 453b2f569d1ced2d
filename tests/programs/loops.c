// Two loops that take a quarter and three quarters of the time, behind each kind of entry that
// Wasmtime's command can call. The comments after statements let a test find their lines.
#include <stdint.h>

#define IMPORT(module, name) __attribute__((import_module(module), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))
#define MIX(x) ((x) = ((x) ^ ((x) >> 29)) * 0x9e3779b97f4a7c15U)

static volatile uint64_t state = 1;

// Each loop is far longer than a tick, even one that a busy machine has delayed.
static __attribute__((noinline)) void loops(uint32_t millions) {
  for (int round = 0; round < 2; round++) {
    uint64_t x = state;
    for (uint32_t i = millions * 125000; i > 0; i--) MIX(x);  // quarter
    for (uint32_t i = millions * 375000; i > 0; i--) MIX(x);  // rest
    state = x;
  }
}

#if defined(SERVE)
#define TYPES "wasi:http/types@0.2.0"
IMPORT(TYPES, "[constructor]fields") int32_t new_fields(void);
IMPORT(TYPES, "[constructor]outgoing-response") int32_t new_response(int32_t fields);
IMPORT(TYPES, "[static]response-outparam.set")
void respond(int32_t to, int32_t is_error, int32_t response, int32_t, int64_t, int32_t, int32_t,
             int32_t, int32_t);

EXPORT("wasi:http/incoming-handler@0.2.0#handle") void handle(int32_t request, int32_t to) {
  loops(40);
  respond(to, 0, new_response(new_fields()), 0, 0, 0, 0, 0, 0);
}
#elif defined(THREADS)
IMPORT("wasi", "thread-spawn") int32_t spawn(int32_t argument);
static _Atomic int32_t finished;

// Nothing here needs a stack in memory, so the threads have none.
EXPORT("wasi_thread_start") void thread_start(int32_t id, int32_t millions) {
  loops(millions);
  finished++;
  __builtin_wasm_memory_atomic_notify((int32_t *)&finished, 1);
}

EXPORT("_start") void start(void) {
  spawn(100);
  spawn(200);
  loops(100);
  for (int32_t seen; (seen = finished) < 2;) {
    __builtin_wasm_memory_atomic_wait32((int32_t *)&finished, seen, -1);
  }
}
#else
EXPORT("spin") void spin(uint32_t millions) {
  loops(millions);
}
#endif
