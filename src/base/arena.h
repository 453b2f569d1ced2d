// Memory that is all released at once. A zeroed arena is empty. One thread at a time.
#ifndef WS_BASE_ARENA_H
#define WS_BASE_ARENA_H

#include "base/bytes.h"
#include "base/status.h"

typedef struct ws_arena_t {
  struct ws_arena_block_t *newest;
} ws_arena_t;

// Each of these returns NULL only when memory runs out.

// Zeroed and aligned for any type.
void *ws_arena_array(ws_arena_t *arena, size_t count, size_t item_size);
// The copy is followed by a NUL.
void *ws_arena_copy(ws_arena_t *arena, const void *data, size_t size);
char *ws_arena_format(ws_arena_t *arena, const char *format, ...) WS_PRINTF(2, 3);

// Leaves the arena empty and usable.
void ws_arena_release(ws_arena_t *arena);

#endif
