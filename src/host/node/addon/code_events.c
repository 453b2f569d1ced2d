#include "host/node/addon/code_events.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/os/clock.h"
#include "host/node/addon/log.h"
#include "host/node/addon/peek.h"
#include "host/node/addon/wasm_code.h"

// v8::JitCodeEvent, of V8's public API.
enum { ADDED, MOVED, REMOVED, POSITION, POSITIONS_START, POSITIONS_END };
enum { BYTECODE, JIT_CODE, WASM_CODE };
enum { PLAIN_POSITION, STATEMENT_POSITION };
enum { WITH_EXISTING_CODE = 1 };

typedef struct event_t {
  int type;
  int code_type;
  uint64_t start;
  size_t size;
  void *script;
  void *user_data;
  void *wasm_source_info;
  union {
    struct {
      const char *text;
      size_t size;
    } name;
    struct {
      size_t native_offset;
      size_t offset;
      int type;
    } position;
    uint64_t new_start;
  };
} event_t;

// Of the wasm function that this thread is announcing.
typedef struct positions_t {
  ws_log_position_t *items;
  uint32_t count;
  uint32_t capacity;
  uint64_t code_start;  // Once they are complete.
} positions_t;

static _Thread_local positions_t positions;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void forget_positions(void) {
  free(positions.items);
  positions = (positions_t){0};
}

// One that finds no room is left out, so that the rest cannot be proved.
static void add_position(const event_t *event) {
  if (positions.count == positions.capacity) {
    uint32_t capacity = 2 * positions.capacity + 64;
    ws_log_position_t *items = realloc(positions.items, capacity * sizeof *items);
    if (!items) return;
    positions.items = items;
    positions.capacity = capacity;
  }
  positions.items[positions.count++] = (ws_log_position_t){
      (uint32_t)event->position.native_offset, {.offset = (uint32_t)event->position.offset}};
}

// Of "JS:NAME-INDEX-TIER".
static uint32_t index_in(const char *name, size_t size) {
  enum { LONGEST_TAIL = 32 };
  char tail[LONGEST_TAIL + 1] = {0};
  size_t start = size > LONGEST_TAIL ? size - LONGEST_TAIL : 0;
  memcpy(tail, name + start, size - start);
  char *tier = strrchr(tail, '-');
  if (!tier || (strcmp(tier, "-liftoff") != 0 && strcmp(tier, "-turbofan") != 0)) return WS_NONE;
  *tier = 0;
  const char *index = strrchr(tail, '-');
  return index && isdigit(index[1]) ? (uint32_t)strtoul(index + 1, NULL, 10) : WS_NONE;
}

// What cannot be read becomes zeros.
static void log_memory(uint64_t address, size_t size) {
  static uint8_t piece[16 * 1024];
  for (size_t at = 0; at < size; at += sizeof piece) {
    size_t part = size - at < sizeof piece ? size - at : sizeof piece;
    if (!ws_peek(address + at, piece, part)) memset(piece, 0, part);
    ws_log_write(piece, part);
  }
}

static void log_wasm(ws_log_event_t *head, const char *name) {
  ws_wasm_code_t code = {.start = head->start,
                         .size = head->code_size,
                         .named_function = index_in(name, head->name_size)};
  if (positions.code_start == head->start) {
    code.positions = positions.items;
    code.position_count = positions.count;
  }
  ws_wasm_code_read(&code);
  head->kind = WS_LOG_WASM_CODE;
  if (code.module_size)
    head->module = ws_log_module(code.module_address, code.module_size, code.start);
  if (code.is_proved) {
    head->is_proved = true;
    head->function = code.function;
    head->position_count = code.position_count;
    head->call_count = code.call_count;
    head->accesses_size = code.accesses_size;
  }
  size_t positions_size = head->position_count * sizeof *code.positions;
  size_t calls_size = head->call_count * sizeof *code.calls;
  head->size += (uint32_t)(positions_size + calls_size + head->accesses_size + code.size);
  ws_log_write(head, sizeof *head);
  ws_log_write(name, head->name_size);
  ws_log_write(code.positions, positions_size);
  ws_log_write(code.calls, calls_size);
  log_memory(code.accesses, head->accesses_size);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): V8 itself gave this address.
  ws_log_write((const void *)(uintptr_t)code.start, code.size);
  free(code.calls);
  forget_positions();
}

static void log_code(const event_t *event) {
  pthread_mutex_lock(&lock);
  ws_log_event_t head = {.size = sizeof head,
                         .time = ws_clock_now(CLOCK_MONOTONIC),
                         .start = event->start,
                         .code_size = (uint32_t)event->size};
  if (event->type == MOVED) {
    head.kind = event->code_type == BYTECODE ? WS_LOG_MOVED_BYTECODE : WS_LOG_MOVED_CODE;
    head.new_start = event->new_start;
    ws_log_write(&head, sizeof head);
  } else {
    head.name_size = (uint32_t)event->name.size;
    head.size += head.name_size;
    if (event->code_type == WASM_CODE) {
      log_wasm(&head, event->name.text);
    } else {
      head.kind = event->code_type == BYTECODE ? WS_LOG_BYTECODE : WS_LOG_OTHER_CODE;
      ws_log_write(&head, sizeof head);
      ws_log_write(event->name.text, head.name_size);
    }
  }
  ws_log_commit();
  pthread_mutex_unlock(&lock);
}

static void see_event(const event_t *event) {
  __builtin_unwind_init();  // The WasmCode may be in a register, which this puts on the stack.
  int saved_errno = errno;
  if (event->type == ADDED || event->type == MOVED) {
    log_code(event);
  } else if (event->code_type == WASM_CODE) {
    if (event->type == POSITIONS_START) forget_positions();
    if (event->type == POSITION && event->position.type == PLAIN_POSITION) add_position(event);
    if (event->type == POSITIONS_END) positions.code_start = event->start;
  }
  errno = saved_errno;
}

int ws_code_events_start(const char *folder, bool with_existing) {
  void *(*current_isolate)(void);
  void (*set_handler)(void *isolate, int options, void (*handler)(const event_t *event));
  *(void **)&current_isolate = dlsym(RTLD_DEFAULT, "_ZN2v87Isolate10GetCurrentEv");
  *(void **)&set_handler = dlsym(
      RTLD_DEFAULT,
      "_ZN2v87Isolate22SetJitCodeEventHandlerENS_19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE");
  if (!current_isolate || !set_handler) return ENOSYS;
  pthread_mutex_lock(&lock);
  int error = ws_log_open(folder);
  pthread_mutex_unlock(&lock);
  if (!error) set_handler(current_isolate(), with_existing ? WITH_EXISTING_CODE : 0, see_event);
  return error;
}
