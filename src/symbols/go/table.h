// The table that Go's runtime keeps in memory for its tracebacks, even in a stripped build. Its
// layouts of Go 1.18 and of Go 1.20 on are read.
//
// Go knows a function by its place in the wasm table, and a point within it by a small number, its
// pc. Going through the element segment keeps the places right after an optimiser has reordered the
// functions.
#ifndef WS_SYMBOLS_GO_TABLE_H
#define WS_SYMBOLS_GO_TABLE_H

#include "wasm/module.h"

enum {
  WS_GO_WORD_SIZE = 8,
  WS_GO_HEADER_SIZE = 9 * WS_GO_WORD_SIZE,
  WS_GO_PC_BITS = 16,  // An address of code is a place, and then so many bits of pc.
  // The table is looked for only if the data ends within so many times the size of its section. The
  // linker leaves runs of zeros out, but they are never most of it.
  WS_GO_MEMORY_PER_DATA_BYTE = 16,
};

// The globals that stand for registers.
enum { WS_GO_SP_GLOBAL = 0, WS_GO_GOROUTINE_GLOBAL = 2 };

#define WS_GO_LOOP_NAME "wasm_pc_f_loop"

// The functions of the runtime that matter for stacks.
typedef enum ws_go_role_t {
  WS_GO_PLAIN,
  WS_GO_LOOP,         // Resumes the innermost frame of a goroutine, again and again.
  WS_GO_EXIT,         // The outermost frame of every goroutine.
  WS_GO_MORESTACK,    // Its caller starts again, on a larger stack or after other goroutines.
  WS_GO_SYSTEMSTACK,  // Calls a function on the scheduler's stack.
  WS_GO_MCALL,        // Leaves the goroutine for the scheduler.
} ws_go_role_t;

typedef struct ws_go_function_t {
  ws_bytes_t name;
  uint64_t address;     // Of its pc 0.
  uint32_t index;       // In the module.
  uint32_t record;      // In the table's `records`.
  uint32_t frame_size;  // Without the return address.
  ws_go_role_t role;
  bool is_exported;
  bool is_resumable;  // Its parameter is the pc to go on at, and its result says whether to unwind.
} ws_go_function_t;

// Zeroed, it is that of a module that Go did not build. It never changes, so threads may share it.
typedef struct ws_go_table_t {
  const ws_module_t *module;
  WS_VECTOR(ws_go_function_t) functions;  // By place, from Go's first.
  WS_VECTOR(uint32_t) places;             // By function index: where it is in those, plus 1.
  WS_VECTOR(uint8_t) memory;              // As the module starts.
  uint32_t address;                       // Of the header.
  bool has_start_lines;                   // From Go 1.20.
  ws_bytes_t names, units, files, values, records;
  ws_bytes_t function_data;  // Empty if it was not found.
} ws_go_table_t;

// Without a whole table of a known layout the result is empty, which is no error. `module` must
// outlive it. Release it also after a failure.
WS_MUST_USE ws_status_t ws_go_table_read(const ws_module_t *module, ws_go_table_t *out_table);
void ws_go_table_release(ws_go_table_t *table);

// These two give NULL if the table has no such function.
const ws_go_function_t *ws_go_function(const ws_go_table_t *table, uint32_t index);
const ws_go_function_t *ws_go_function_at(const ws_go_table_t *table, uint64_t address);

static inline ws_go_role_t ws_go_role_of(const ws_go_table_t *table, uint32_t index) {
  const ws_go_function_t *function = ws_go_function(table, index);
  return function ? function->role : WS_GO_PLAIN;
}

// What a function has for each pc.
typedef enum ws_go_series_t { WS_GO_FILES, WS_GO_LINES, WS_GO_INLINED_CALLS } ws_go_series_t;

// Gives how many pcs the series has, up to `limit`. The values beyond those are -1.
size_t ws_go_read_series(const ws_go_table_t *table, const ws_go_function_t *function,
                         ws_go_series_t which, size_t limit, int32_t *out_values);

// 0 if unknown.
uint32_t ws_go_start_line(const ws_go_table_t *table, const ws_go_function_t *function);

// These two give where a text starts in the table's memory, which it may run to the end of, or
// nothing. `file` and `call` are values of those series.
ws_bytes_t ws_go_file(const ws_go_table_t *table, const ws_go_function_t *function, uint32_t file);
ws_bytes_t ws_go_inlined_callee(const ws_go_table_t *table, const ws_go_function_t *function,
                                uint32_t call, uint32_t *out_pc_of_call);

#endif
