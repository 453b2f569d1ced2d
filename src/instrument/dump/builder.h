// Writes the added functions in a notation close to the text format, one statement to an EMIT.
#ifndef WS_INSTRUMENT_DUMP_BUILDER_H
#define WS_INSTRUMENT_DUMP_BUILDER_H

#include "instrument/dump/wasi.h"
#include "wasm/opcodes.h"

// WASI reads and writes only the guest's memory, so its start is borrowed. Linkers leave the first
// kilobyte unused, or make it the far end of the stack, which keeps other threads out of it.
enum {
  WS_SCRATCH_LOCK = 8,
  WS_SCRATCH_IOVEC = 16,
  WS_SCRATCH_RESULT = 24,
  WS_SCRATCH_BUFFER = 32,
  WS_SCRATCH_USUAL_END = 1024,
};

typedef struct ws_builder_t {
  ws_editor_t *editor;
  uint32_t added_import_count;
  uint32_t wasi[WS_WASI_FUNCTION_COUNT];
  uint32_t memory;
  ws_limits_t limits;    // Of that memory.
  uint32_t buffer_size;  // A multiple of 8.
  ws_writer_t code;      // Of the function at hand.
} ws_builder_t;

typedef struct ws_step_t {
  unsigned opcode;  // Or WS_STEP_WIDEN.
  int64_t operand;  // An index, a constant, or the offset of an access.
} ws_step_t;

enum { WS_STEP_WIDEN = WS_OPCODE_LIMIT };

// clang-format off
#define OP(name) {WS_OP_##name, 0}
#define WITH(name, operand) {WS_OP_##name, (int64_t)(operand)}
#define WIDEN {WS_STEP_WIDEN, 0}  // Turns an i32 into the memory's type of address.
// clang-format on
#define GET(local) WITH(LOCAL_GET, local)
#define SET(local) WITH(LOCAL_SET, local)
#define TEE(local) WITH(LOCAL_TEE, local)
#define I32(value) WITH(I32_CONST, value)
#define I64(value) WITH(I64_CONST, value)
#define CALL(function) WITH(CALL, function)
#define ADD_TO(local, amount) GET(local), amount, OP(I32_ADD), SET(local)
#define RETURN_IF(...) OP(IF), __VA_ARGS__, OP(RETURN), OP(END)
// The base address of an access.
#define AT(local) GET(local), WIDEN
#define ORIGIN I32(0), WIDEN

#define EMIT(builder, ...)                                   \
  ws_builder_emit(builder, (const ws_step_t[]){__VA_ARGS__}, \
                  sizeof((const ws_step_t[]){__VA_ARGS__}) / sizeof(ws_step_t))

// Blocks have no parameters or results.
void ws_builder_emit(ws_builder_t *builder, const ws_step_t *steps, size_t count);

// Stores `text` in the buffer, as far in as the local `at` says, and moves `at` past it. Up to 7
// more bytes are overwritten.
void ws_builder_emit_text(ws_builder_t *builder, uint32_t at, ws_bytes_t text);

// Starts a function with so many locals after its parameters, the i32 ones first.
void ws_builder_begin(ws_builder_t *builder, uint32_t i32_count, uint32_t i64_count);

// Both add the function and give its final index. The second makes a type of i32 values.
uint32_t ws_builder_end_as(ws_builder_t *builder, uint32_t type);
uint32_t ws_builder_end(ws_builder_t *builder, size_t parameter_count, size_t result_count);

#endif
