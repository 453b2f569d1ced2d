// Keeps the contexts of Go's frames while they are not on the engine's stack.
//
// To switch goroutines or grow a stack, every function returns with the result 1. A loop then
// enters the innermost frame of some goroutine, and its caller when that returns. So a function
// that unwinds saves its context, under its goroutine and its distance from the top of that one's
// stack, which stays the same when the stack moves. When the loop enters it, it takes the context
// back.
#ifndef WS_INSTRUMENT_PASSES_STACKS_GOROUTINES_H
#define WS_INSTRUMENT_PASSES_STACKS_GOROUTINES_H

#include "instrument/passes/stacks/table.h"
#include "symbols/go/table.h"

// The bytes of memory that saved contexts take. That holds some 250,000 suspended frames; beyond
// those, some lose their context and go on under the unknown caller.
enum { WS_GOROUTINES_SIZE = 16 << 20 };

// What the loop gives as the key. No call has it.
enum { WS_RESUMED_BY_LOOP = 1 };

typedef struct ws_goroutines_t {
  const ws_go_table_t *go;  // NULL if the module has none.
  const ws_context_table_t *table;
  uint32_t sp;  // Go's globals.
  uint32_t goroutine;
  uint32_t save_function;
  uint32_t resume_function;
} ws_goroutines_t;

bool ws_has_goroutines(const ws_go_table_t *go);

// After the table's lookup function. Saved contexts go to `address`, a multiple of 4.
ws_goroutines_t ws_goroutines_add(ws_editor_t *editor, const ws_go_table_t *go,
                                  const ws_context_table_t *table, uint32_t address);

// The rest is for a function that Go can resume. It has so many i32 locals for this, from
// `goroutine_local` on.
enum { WS_GOROUTINE_LOCAL_COUNT = 3 };

// Instead of ws_emit_context_entry.
void ws_emit_goroutine_entry(const ws_goroutines_t *goroutines, uint32_t context_local,
                             uint32_t goroutine_local, uint32_t defined, ws_writer_t *code);

// Before the last `end`. It leaves the result on the operand stack.
void ws_emit_goroutine_exit(const ws_goroutines_t *goroutines, uint32_t context_local,
                            uint32_t goroutine_local, uint32_t defined, ws_writer_t *code);

#endif
