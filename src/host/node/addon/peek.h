// Reads this process's memory at addresses that are only guesses. A wrong one cannot fault.
#ifndef WS_HOST_NODE_ADDON_PEEK_H
#define WS_HOST_NODE_ADDON_PEEK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>
#include <unistd.h>

static inline bool ws_peek(uint64_t address, void *out_bytes, size_t size) {
  struct iovec to = {out_bytes, size};
  struct iovec from = {(void *)(uintptr_t)address, size};  // NOLINT(performance-no-int-to-ptr)
  return size == 0 || process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

// Saves a system call for most words that are no pointer to a struct.
static inline bool ws_may_be_pointer(uint64_t word) {
  return word >= 0x10000 && word < UINT64_C(1) << 56 && word % sizeof word == 0;
}

#endif
