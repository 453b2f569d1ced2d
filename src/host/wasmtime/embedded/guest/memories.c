#include "host/wasmtime/embedded/guest/memories.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// Compiled code relies on a fault at any address from `size` to the end of the guard.
typedef struct memory_t {
  uint8_t *start;
  size_t size;
  size_t capacity;
  size_t guard_size;      // After the capacity.
  _Atomic uint64_t *sum;  // That holds its size, or NULL.
} memory_t;

// More than any machine can map, and so little that no sum here overflows.
#define SIZE_LIMIT (SIZE_MAX / 8)

static size_t whole_pages(size_t size) {
  size_t page = (size_t)getpagesize();
  return (size + page - 1) / page * page;
}

static size_t mapped_size(const memory_t *memory) {
  return whole_pages(memory->capacity + memory->guard_size + 1);
}

static bool map(memory_t *memory) {
  memory->start = mmap(NULL, mapped_size(memory), PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory->start == MAP_FAILED) return false;
  if (mprotect(memory->start, whole_pages(memory->size), PROT_READ | PROT_WRITE) == 0) return true;
  munmap(memory->start, mapped_size(memory));
  return false;
}

// Only a 64-bit memory outgrows what Wasmtime asks to have reserved.
static bool move(memory_t *memory, size_t size) {
  memory_t larger = {NULL, size, whole_pages(size + size / 2), memory->guard_size, memory->sum};
  if (!map(&larger)) return false;
  size_t used = whole_pages(memory->size);
  if (used > 0 && mremap(memory->start, used, used, MREMAP_MAYMOVE | MREMAP_FIXED, larger.start) ==
                      MAP_FAILED) {
    munmap(larger.start, mapped_size(&larger));
    return false;
  }
  munmap(memory->start + used, mapped_size(memory) - used);
  *memory = larger;
  return true;
}

static bool resize(memory_t *memory, size_t size) {
  if (size > SIZE_LIMIT) return false;
  if (size > memory->capacity) return move(memory, size);
  if (mprotect(memory->start, whole_pages(size), PROT_READ | PROT_WRITE) != 0) return false;
  memory->size = size;
  return true;
}

static wasmtime_error_t *grow(void *context, size_t size) {
  memory_t *memory = context;
  size_t before = memory->size;
  if (!resize(memory, size)) return wasmtime_error_new("cannot grow a memory");
  if (memory->sum) *memory->sum += size - before;
  return NULL;
}

static uint8_t *describe(void *context, size_t *out_size, size_t *out_capacity) {
  const memory_t *memory = context;
  *out_size = memory->size;
  *out_capacity = memory->capacity;
  return memory->start;
}

static void destroy(void *context) {
  memory_t *memory = context;
  munmap(memory->start, mapped_size(memory));
  free(memory);
}

static wasmtime_error_t *create(void *context, const wasm_memorytype_t *type, size_t minimum,
                                size_t maximum, size_t reserved, size_t guard_size,
                                wasmtime_linear_memory_t *out_memory) {
  ws_memory_watcher_t *watcher = context;
  size_t capacity = whole_pages(minimum > reserved ? minimum : reserved);
  memory_t *memory = malloc(sizeof *memory);
  if (memory) *memory = (memory_t){NULL, minimum, capacity, guard_size, NULL};
  if (!memory || minimum > SIZE_LIMIT || !map(memory)) {
    free(memory);
    return wasmtime_error_new("cannot map a memory");
  }
  ws_status_t status =
      watcher->see ? watcher->see(watcher->context, memory->start, maximum) : WS_OK;
  if (status) {
    wasmtime_error_t *error = wasmtime_error_new(wasmscope_status_message(status));
    wasmscope_status_destroy(status);
    destroy(memory);
    return error;
  }
  if (watcher->is_measured(watcher->context, type)) {
    memory->sum = &watcher->bytes;
    watcher->bytes += minimum;
    watcher->count++;
  }
  *out_memory = (wasmtime_linear_memory_t){memory, describe, grow, destroy};
  return NULL;
}

void ws_watch_memories(wasm_config_t *config, ws_memory_watcher_t *watcher) {
  wasmtime_memory_creator_t creator = {.env = watcher, .new_memory = create};
  wasmtime_config_host_memory_creator_set(config, &creator);
  // Wasmtime can map a module's data only into memories of its own making.
  wasmtime_config_memory_init_cow_set(config, false);
}
