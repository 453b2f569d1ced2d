// Steps for EMIT, in the memory and on the globals of `runtime`.
#ifndef WS_INSTRUMENT_PASSES_HEAP_RUNTIME_STEPS_H
#define WS_INSTRUMENT_PASSES_HEAP_RUNTIME_STEPS_H

#include "instrument/passes/heap/runtime/runtime.h"

#define READ(global) WITH(GLOBAL_GET, runtime->global)
#define WRITE(global) WITH(GLOBAL_SET, runtime->global)

#define LOAD(offset) ACCESS(I32_LOAD, runtime->memory, offset)
#define STORE(offset) ACCESS(I32_STORE, runtime->memory, offset)
#define LOAD64(offset) ACCESS(I64_LOAD, runtime->memory, offset)
#define STORE64(offset) ACCESS(I64_STORE, runtime->memory, offset)

// At a fixed address.
#define WORD(address) I32(0), LOAD(address)
#define WORD64(address) I32(0), LOAD64(address)
#define SET_WORD(address, ...) I32(0), __VA_ARGS__, STORE(address)
#define SET_WORD64(address, ...) I32(0), __VA_ARGS__, STORE64(address)

// At the address in a local.
#define FIELD(local, offset) GET(local), LOAD(offset)
#define FIELD64(local, offset) GET(local), LOAD64(offset)
#define SET_FIELD(local, offset, ...) GET(local), __VA_ARGS__, STORE(offset)
#define SET_FIELD64(local, offset, ...) GET(local), __VA_ARGS__, STORE64(offset)
#define ADD_TO_FIELD64(local, offset, ...) \
  SET_FIELD64(local, offset, FIELD64(local, offset), __VA_ARGS__, OP(I64_ADD))

#define PLUS(value) I32(value), OP(I32_ADD)
#define MASKED(mask) I32(mask), OP(I32_AND)
#define AT_RETURNED (runtime->sharing == WS_TOGETHER ? WS_AT_OWN_RETURNED : WS_AT_RETURNED)
#define NOTE_MISSED(trait) SET_WORD(WS_AT_MISSED, WORD(WS_AT_MISSED), I32(trait), OP(I32_OR))

#endif
