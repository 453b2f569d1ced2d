// The books that a random program of C or C++ keeps of its heap, by the line that allocated.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_LIMIT = 1024, SLOT_COUNT = 512 };

typedef struct {
  uint64_t allocated, allocations, live, peak, grown;
} account_t;

typedef struct {
  void *volatile block;
  size_t size;
  int line;
} slot_t;

static account_t accounts[LINE_LIMIT];
static uint64_t live, peak;
static size_t pages;
static uint32_t state = SEED;
static volatile size_t too_much = 0x7fff0000;  // For the memory of any of the builds.

static uint32_t below(uint32_t limit) {
  state ^= state << 13;
  state ^= state >> 17;
  state ^= state << 5;
  return state % limit;
}

// Mostly small, and now and then large enough to grow the memory.
__attribute__((noinline)) static size_t any_size(void) {
  return 1 + below(below(16) ? 200 : below(8) ? 9000 : 600000);
}

__attribute__((noinline)) static void lose(slot_t *slot) {
  accounts[slot->line].live -= slot->size;
  live -= slot->size;
  slot->size = 0;
  slot->block = NULL;
}

__attribute__((noinline)) static void gain(slot_t *slot, void *block, size_t size, int line) {
  account_t *account = &accounts[line];
  account->grown += (__builtin_wasm_memory_size(0) - pages) * 65536;
  pages = __builtin_wasm_memory_size(0);
  slot->block = block;
  if (!block) return;
  slot->size = size;
  slot->line = line;
  account->allocated += size;
  account->allocations++;
  account->live += size;
  if ((live += size) <= peak) return;
  peak = live;
  for (int i = 0; i < LINE_LIMIT; i++) accounts[i].peak = accounts[i].live;
}

static void open_books(void) {
  pages = __builtin_wasm_memory_size(0);
}

static void print_books(void) {
  for (int i = 0; i < LINE_LIMIT; i++) {
    account_t of = accounts[i];
    if (!of.allocations) continue;
    printf("%d %llu %llu %llu %llu %llu\n", i, of.allocated, of.allocations, of.live, of.peak,
           of.grown);
  }
}
