// What a function does for a heap, and the descriptions that say so, as in `--allocator`:
//
//   pool_resize(_,ptr,size)
#ifndef WS_INSTRUMENT_PASSES_HEAP_ALLOCATOR_ENTRY_H
#define WS_INSTRUMENT_PASSES_HEAP_ALLOCATOR_ENTRY_H

#include "wasm/module.h"

typedef enum ws_role_t {
  WS_ROLE_NONE,
  WS_ROLE_WRAPS,    // It only passes a request on, so stacks leave it out.
  WS_ROLE_RESUMES,  // Go's scheduler, which calls into the middle of a stack.
  // The rest are entry points. One that another has called counts nothing.
  WS_ROLE_ALLOCATES,
  WS_ROLE_ALLOCATES_IN_GO,  // Its size is on Go's own stack.
  WS_ROLE_COPIES_TEXT,      // Its size is that of the string that it returns.
  WS_ROLE_RESIZES,
  WS_ROLE_FREES,
  WS_ROLE_RELEASES,  // Every block of an arena.
} ws_role_t;

typedef enum ws_operand_t {
  WS_OPERAND_SIZE,
  WS_OPERAND_COUNT,  // Of items of that size.
  WS_OPERAND_PTR,
  WS_OPERAND_OUT,  // Where the block's address is stored, if the function returns 0.
  WS_OPERAND_ARENA,
  WS_OPERAND_KINDS,
} ws_operand_t;

// Zeroed, it is a function like any other.
typedef struct ws_entry_t {
  uint8_t role;
  uint8_t parameter_count;
  uint8_t operands[WS_OPERAND_KINDS];  // For each: its parameter plus 1, or 0.
} ws_entry_t;

static inline bool ws_is_entry_point(ws_entry_t entry) {
  return entry.role >= WS_ROLE_ALLOCATES;
}

static inline bool ws_gives_block(ws_entry_t entry) {
  return entry.role >= WS_ROLE_ALLOCATES && entry.role <= WS_ROLE_RESIZES;
}

// NULL if it is a description, or else what is wrong with it. The name is a part of `text`.
const char *ws_entry_parse(const char *text, ws_bytes_t *out_name, ws_entry_t *out_entry);

// NULL if a function of this type can be that entry point, or else why not.
const char *ws_entry_misfit(const ws_module_t *module, const ws_type_t *type, ws_entry_t entry);

// The code of one of the types, or WS_TYPE_EMPTY past their end.
ws_type_code_t ws_type_at(ws_list_t types, uint32_t index);

#endif
