#include "base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef WS_ARENA_BLOCK_SIZE
#define WS_ARENA_BLOCK_SIZE (64 * 1024)
#endif
// Blocks double up to this size, since many arenas stay small.
enum { BLOCK_SIZE = WS_ARENA_BLOCK_SIZE, FIRST_BLOCK_SIZE = BLOCK_SIZE / 64 };

typedef struct ws_arena_block_t {
  struct ws_arena_block_t *older;
  size_t used;
  size_t size;
  alignas(max_align_t) uint8_t data[];
} block_t;

static void *allocate(ws_arena_t *arena, size_t size, size_t alignment) {
  block_t *current = arena->newest;
  if (current) {
    size_t start = (current->used + alignment - 1) & ~(alignment - 1);
    if (start <= current->size && size <= current->size - start) {
      current->used = start + size;
      return current->data + start;
    }
  }
  if (size > SIZE_MAX / 2) return NULL;
  size_t usual = current ? 2 * current->size : FIRST_BLOCK_SIZE;
  if (usual > BLOCK_SIZE) usual = BLOCK_SIZE;
  bool large = size > BLOCK_SIZE / 4;
  size_t block_size = large || size > usual ? size : usual;
  block_t *block = calloc(1, sizeof *block + block_size);
  if (!block) return NULL;
  block->used = size;
  block->size = block_size;
  // A large item goes behind the current block, whose free space then stays in use.
  block_t **link = large && current ? &current->older : &arena->newest;
  block->older = *link;
  *link = block;
  return block->data;
}

void *ws_arena_array(ws_arena_t *arena, size_t count, size_t item_size) {
  size_t size;
  if (__builtin_mul_overflow(count, item_size, &size)) return NULL;
  return allocate(arena, size, alignof(max_align_t));
}

void *ws_arena_copy(ws_arena_t *arena, const void *data, size_t size) {
  void *copy = allocate(arena, size + 1, alignof(uint64_t));
  if (copy && size) memcpy(copy, data, size);
  return copy;
}

char *ws_arena_format(ws_arena_t *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text;
  int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (size < 0) return NULL;
  char *copy = ws_arena_copy(arena, text, (size_t)size);
  free(text);
  return copy;
}

void ws_arena_release(ws_arena_t *arena) {
  while (arena->newest) {
    block_t *block = arena->newest;
    arena->newest = block->older;
    free(block);
  }
}
