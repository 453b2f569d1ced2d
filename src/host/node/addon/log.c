#include "host/node/addon/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/os/clock.h"
#include "host/node/addon/peek.h"

enum {
  WINDOW_SIZE = 256 * 1024,
  PIECE_SIZE = 64 * 1024,
  SAMPLE_SIZE = 2048,
  SAMPLE_COUNT = 4,
  REMEMBERED = 64
};

typedef struct module_t {
  uint64_t fingerprint;
  uint64_t hash;
} module_t;

static char folder_path[PATH_MAX - 64];
static char log_path[PATH_MAX];
static int open_error = -1;
static ws_log_header_t *header;
static uint8_t *window;  // Holds the byte at `written`, unless that starts the next one.
static uint64_t written;
static uint8_t piece[PIECE_SIZE];
static module_t modules[REMEMBERED];

// A store to a hole on a full disk would raise SIGBUS. Unlike fallocate, this leaves a short-lived
// file without blocks, which are slow to free.
static int take_space(int file, uint64_t offset) {
  static uint8_t zeros[WINDOW_SIZE];
  for (size_t done = 0; done < sizeof zeros;) {
    ssize_t part = pwrite(file, zeros, sizeof zeros - done, (off_t)(offset + done));
    if (part < 0 && errno != EINTR) return errno;
    if (part > 0) done += (size_t)part;
  }
  return 0;
}

static int map_window(uint64_t offset, int flags, void **out_window) {
  int file = open(log_path, O_RDWR | O_CLOEXEC | flags, 0600);
  if (file < 0) return errno;
  int error = take_space(file, offset);
  if (!error) {
    *out_window = mmap(NULL, WINDOW_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
    if (*out_window == MAP_FAILED) error = errno;
  }
  close(file);
  return error;
}

int ws_log_open(const char *folder) {
  if (open_error >= 0) return open_error;
  if (strlen(folder) >= sizeof folder_path) return open_error = ENAMETOOLONG;
  snprintf(folder_path, sizeof folder_path, "%s", folder);
  snprintf(log_path, sizeof log_path, "%s/%d.code", folder_path, getpid());
  unlink(log_path);  // Of the program before an exec.
  void *first = NULL;
  if ((open_error = map_window(0, O_CREAT | O_EXCL, &first)) || !first) return open_error;
  header = first;
  window = first;
  header->start_time = ws_clock_now(CLOCK_MONOTONIC);
  written = sizeof *header;
  ws_log_commit();
  return 0;
}

void ws_log_fail(int error) {
  if (!header->error) header->error = (uint64_t)error;
}

void ws_log_write(const void *bytes, size_t size) {
  for (const uint8_t *rest = bytes; size > 0 && !header->error;) {
    size_t at = written % WINDOW_SIZE;
    if (at == 0) {
      if (window != (uint8_t *)header) munmap(window, WINDOW_SIZE);
      ws_log_fail(map_window(written, 0, (void **)&window));
      if (header->error) return;
    }
    size_t part = size < WINDOW_SIZE - at ? size : WINDOW_SIZE - at;
    memcpy(window + at, rest, part);
    rest += part;
    size -= part;
    written += part;
  }
}

void ws_log_commit(void) {
  if (!header->error) __atomic_store_n(&header->size, written, __ATOMIC_RELEASE);
}

// Hashes `most` bytes of every `stride`, and the last ones.
static uint64_t hash_pieces(uint64_t address, uint64_t size, size_t most, uint64_t stride,
                            uint64_t hash) {
  size_t part = size < most ? size : most;
  for (uint64_t at = 0;; at += stride) {
    bool is_last = at + part >= size;
    if (!ws_peek(address + (is_last ? size - part : at), piece, part)) return 0;
    hash = XXH64(piece, part, hash);
    if (is_last) return hash;
  }
}

// A module that was freed leaves its address to the next one, so the address alone cannot tell
// them apart. This covers all of a small module, parts of a large one, and where its code is.
static uint64_t fingerprint_of(uint64_t address, uint64_t size, uint64_t code) {
  const uint64_t place[] = {address, size, code >> 24};
  uint64_t seed = XXH64(place, sizeof place, 0);
  if (size <= PIECE_SIZE) return hash_pieces(address, size, PIECE_SIZE, PIECE_SIZE, seed);
  return hash_pieces(address, size, SAMPLE_SIZE, size / SAMPLE_COUNT, seed);
}

static int save_module(uint64_t address, uint64_t size, uint64_t hash) {
  char path[PATH_MAX], temporary[PATH_MAX];
  snprintf(path, sizeof path, "%s/%016" PRIx64 ".wasm", folder_path, hash);
  snprintf(temporary, sizeof temporary, "%s/%d.module", folder_path, getpid());
  if (access(path, F_OK) == 0) return 0;
  int file = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (file < 0) return errno;
  int error = 0;
  for (uint64_t at = 0; at < size && !error;) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    ssize_t part = write(file, (const void *)(uintptr_t)(address + at), size - at);
    if (part < 0 && errno != EINTR) error = errno;
    if (part > 0) at += (uint64_t)part;
  }
  close(file);
  if (!error && rename(temporary, path) != 0) error = errno;
  if (error) unlink(temporary);
  return error;
}

uint64_t ws_log_module(uint64_t address, uint64_t size, uint64_t code) {
  uint64_t fingerprint = header->error ? 0 : fingerprint_of(address, size, code);
  if (fingerprint == 0) return 0;
  module_t *known = &modules[fingerprint % REMEMBERED];
  if (known->fingerprint == fingerprint) return known->hash;
  uint64_t hash = hash_pieces(address, size, PIECE_SIZE, PIECE_SIZE, size);
  if (hash) ws_log_fail(save_module(address, size, hash));
  *known = (module_t){fingerprint, hash};
  return hash;
}
