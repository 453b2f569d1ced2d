// Copies the stack of the goroutine that a thread is running, while the thread stands still.
//
// That stack is in linear memory, and its pointer in a global. Engines keep both behind a pointer
// to the instance, which wasm code holds in a register or in its frame. Their layouts are private,
// so the memory is known by Go's table in it, and the globals by the goroutine that they describe.
#ifndef WS_SAMPLE_GO_COPY_H
#define WS_SAMPLE_GO_COPY_H

#include <sys/types.h>

#include "symbols/go/table.h"

// What finding the instances of one module takes.
typedef struct ws_go_layout_t {
  uint32_t table_address;
  uint32_t current_offset;  // Where the runtime's record of a thread has the running goroutine.
  uint32_t import_count;
  uint8_t header[WS_GO_HEADER_SIZE];
} ws_go_layout_t;

// False if the runtime is of an unknown kind.
bool ws_go_layout_of(const ws_go_table_t *table, ws_go_layout_t *out_layout);

// A copy is this, and then the stack from one word below `sp`, as far as the limit allows.
typedef struct ws_goroutine_t {
  uint32_t sp;  // Where the goroutine was left, if the scheduler's stack is in use. 0 if none runs.
  uint32_t top;
  uint64_t may_be_idle;  // The thread may be running another instance.
} ws_goroutine_t;

enum { WS_GOROUTINE_COPY_LIMIT = 4 << 20, WS_GO_LAYOUT_LIMIT = 32 };

// For one thread.
typedef struct ws_goroutine_reader_t ws_goroutine_reader_t;

// Creates the reader, to be freed, if there is none. Layouts past the limit are ignored.
WS_MUST_USE ws_status_t ws_goroutine_reader_add(ws_goroutine_reader_t **inout_reader,
                                                const ws_go_layout_t *layout);

// A thread's general registers.
typedef struct ws_register_words_t {
  const void *words;
  size_t count;
  uint64_t sp;
  uint64_t fp;
} ws_register_words_t;

// Async-signal-safe. Gives the size of the copy, a whole number of words, or 0 if there is none.
size_t ws_goroutine_copy(ws_goroutine_reader_t *reader, pid_t thread, ws_register_words_t registers,
                         uint8_t out_copy[WS_GOROUTINE_COPY_LIMIT]);

// The same for the thread of a signal handler, whose third argument is `context`.
size_t ws_goroutine_copy_own(ws_goroutine_reader_t *reader, const void *context,
                             uint8_t out_copy[WS_GOROUTINE_COPY_LIMIT]);

#endif
