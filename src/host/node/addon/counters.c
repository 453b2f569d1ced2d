#include "host/node/addon/counters.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/os/clock.h"
#include "host/node/addon/formats.h"
#include "host/node/addon/peek.h"

// Checksums may take this many nanoseconds, and then one part in so many of the time.
enum { FREE_TIME = 20 * 1000 * 1000, TIME_SHARE = 50 };

typedef struct store_t {
  struct store_t *next;
  uint64_t slice;
  uint8_t *data;
  size_t size;
  bool is_in_heap;  // Its pages go back to malloc.
} store_t;

typedef struct watched_t {
  struct watched_t *next;
  const store_t *store;
  size_t offset;
  size_t size;
  bool has_header;
} watched_t;

typedef struct thread_t {
  store_t *stores;
  watched_t *watched;
  void *before_sleep;  // A uv_prepare_t.
  uint64_t start_time;
  uint64_t time_spent;
} thread_t;

static _Thread_local thread_t thread;

void ws_stores_settle(void) {
  for (const watched_t *watched = thread.watched; watched; watched = watched->next) {
    uint8_t *counters = watched->store->data + watched->offset;
    uint64_t checksum = ws_counters_checksum(
        counters,
        watched->has_header ? ws_counters_used_size(counters, watched->size) : watched->size);
    memcpy(counters + watched->size + offsetof(ws_counters_tail_t, checksum), &checksum,
           sizeof checksum);
  }
}

// The event loop is about to wait. Test runners kill their workers there, with no wasm under way.
static void settle_if_cheap(void *handle) {
  (void)handle;
  uint64_t now = ws_clock_now(CLOCK_MONOTONIC);
  if (thread.time_spent > FREE_TIME + (now - thread.start_time) / TIME_SHARE) return;
  ws_stores_settle();
  thread.time_spent += ws_clock_now(CLOCK_MONOTONIC) - now;
}

// It comes before V8 frees the stores.
static void end_thread(void *context) {
  (void)context;
  for (watched_t *watched; (watched = thread.watched); free(watched))
    thread.watched = watched->next;
  for (store_t *store; (store = thread.stores); free(store)) {
    thread.stores = store->next;
    if (!store->is_in_heap) continue;
    (void)mmap(store->data, store->size, PROT_READ | PROT_WRITE,
               MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  if (thread.before_sleep) uv_close(thread.before_sleep, free);
  thread = (thread_t){0};
}

static bool start_thread(napi_env env) {
  if (napi_add_env_cleanup_hook(env, end_thread, NULL) != 0) return false;
  thread.start_time = ws_clock_now(CLOCK_MONOTONIC);
  void *loop;
  void *handle = calloc(1, uv_handle_size(UV_PREPARE));
  if (!handle || napi_get_uv_event_loop(env, &loop) != 0 || uv_prepare_init(loop, handle) != 0) {
    free(handle);
    return true;
  }
  uv_prepare_start(handle, settle_if_cheap);
  uv_unref(handle);
  thread.before_sleep = handle;
  return true;
}

void *ws_slice_map(const char *path, uint64_t slice, size_t offset, void *address, size_t size) {
  int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return NULL;
  struct stat facts;
  void *mapped = MAP_FAILED;
  if (offset + size <= WS_SLICE_SIZE && fstat(file, &facts) == 0 &&
      fcntl(file, F_GET_SEALS) == WS_COUNTERS_SEALS &&
      (uint64_t)facts.st_size / WS_SLICE_SIZE > slice) {
    mapped = mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | (address ? MAP_FIXED : 0),
                  file, (off_t)(slice * WS_SLICE_SIZE + offset));
  }
  close(file);
  return mapped == MAP_FAILED ? NULL : mapped;
}

uint64_t ws_slice_take(const char *path) {
  uint64_t *last_slice = ws_slice_map(path, 0, 0, NULL, sizeof *last_slice);
  if (!last_slice) return 0;
  uint64_t slice = __atomic_add_fetch(last_slice, 1, __ATOMIC_RELAXED);
  munmap(last_slice, sizeof *last_slice);
  return slice;
}

uint64_t ws_store_create(napi_env env, const char *path) {
  if (!thread.start_time && !start_thread(env)) return 0;
  uint64_t slice = ws_slice_take(path);
  store_t *store = slice ? malloc(sizeof *store) : NULL;
  if (!store) return 0;
  *store = (store_t){.next = thread.stores, .slice = slice};
  thread.stores = store;
  return slice;
}

static store_t *find_store(uint64_t slice) {
  store_t *store = thread.stores;
  while (store && store->slice != slice) store = store->next;
  return store;
}

static size_t page_size(void) {
  return (size_t)sysconf(_SC_PAGESIZE);
}

// Growing may have moved the memory. The file has its contents either way.
bool ws_store_take_memory(const char *path, uint64_t slice, uint8_t *data, size_t size) {
  store_t *store = find_store(slice);
  if (!store || !data) return false;
  store->data = data;
  store->size = size;
  return (uintptr_t)data % page_size() == 0 && size % page_size() == 0 &&
         ws_slice_map(path, slice, 0, data, size);
}

static bool holds(uint64_t address, uint64_t expected) {
  uint64_t value;
  return ws_may_be_pointer(address) && ws_peek(address, &value, sizeof value) && value == expected;
}

enum { FIELD_COUNT = 8 };

// A Global keeps its offset among the values in the upper half of a word.
static uint64_t find_marks(uint64_t values, const uint64_t *fields, uint64_t count, uint64_t mark) {
  for (size_t i = 0; i < FIELD_COUNT && ws_may_be_pointer(values); i++) {
    uint64_t first = values + (fields[i] >> 32);
    uint64_t last = first + (count - 1) * sizeof(uint64_t);
    if ((uint32_t)fields[i] == 0 && holds(first, mark) && holds(last, mark + 1)) return first;
  }
  return 0;
}

// A handle points to the Global, a word of that to an ArrayBuffer, and a word of that to the
// values. Pointers to V8's objects are odd.
static uint64_t find_globals(napi_value first, uint64_t count, uint64_t mark) {
  uint64_t object, fields[FIELD_COUNT], buffer[12];
  if (!ws_peek((uintptr_t)first, &object, sizeof object)) return 0;
  if (!ws_peek(object - 1, fields, sizeof fields)) return 0;
  for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
    if (!ws_may_be_pointer(fields[i] - 1) || !ws_peek(fields[i] - 1, buffer, sizeof buffer))
      continue;
    for (size_t j = 0; j < sizeof buffer / sizeof *buffer; j++) {
      uint64_t found = find_marks(buffer[j], fields, count, mark);
      if (found) return found;
    }
  }
  return 0;
}

int64_t ws_store_take_globals(const char *path, uint64_t slice, napi_value first, uint64_t count,
                              uint64_t mark, uint64_t *out_count) {
  store_t *store = find_store(slice);
  uint64_t values = find_globals(first, count, mark);
  uint64_t start = (values + page_size() - 1) / page_size() * page_size();
  uint64_t end = (values + count * sizeof(uint64_t)) / page_size() * page_size();
  if (!store || !values || end <= start) return -1;
  void *pages = (void *)(uintptr_t)start;  // NOLINT(performance-no-int-to-ptr)
  void *copy = ws_slice_map(path, slice, 0, NULL, end - start);
  if (!copy) return -1;
  memcpy(copy, pages, end - start);
  munmap(copy, end - start);
  store->data = ws_slice_map(path, slice, 0, pages, end - start);
  if (!store->data) return -1;
  store->size = end - start;
  store->is_in_heap = true;
  *out_count = store->size / sizeof(uint64_t);
  return (int64_t)((start - values) / sizeof(uint64_t));
}

void ws_store_watch(uint64_t slice, uint64_t offset, uint64_t size, bool has_header) {
  const store_t *store = find_store(slice);
  if (!store || offset + size + sizeof(ws_counters_tail_t) > store->size) return;
  watched_t *watched = malloc(sizeof *watched);
  if (!watched) return;
  *watched = (watched_t){thread.watched, store, offset, size, has_header};
  thread.watched = watched;
}
