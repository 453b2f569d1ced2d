#include "sample/queue.h"

#include <stdatomic.h>

#include "base/os/clock.h"
#include "base/os/thread.h"

enum {
  SIZE_LIMIT = 64 << 20,
  BATCH_SIZE = 1 << 20,
  BATCH_TIME = 10 * 1000 * 1000,
  REST_INTERVAL = 100 * 1000 * 1000,
};

typedef struct item_t {
  struct item_t *next;
  size_t size;
  ws_source_event_t event;
  uint8_t bytes[];  // The stacks or the path.
} item_t;

struct ws_queue_t {
  ws_queue_reader_t reader;
  pthread_t thread;
  bool has_thread;
  atomic_size_t size;
  _Atomic uint64_t read_count;
  _Atomic uint64_t lost_ticks;
  atomic_bool has_lost_events;
  pthread_mutex_t lock;  // Of the rest.
  pthread_cond_t wake;
  item_t *first;
  item_t **end;
  uint64_t added_count;
  bool is_asleep;  // Until the next rest, unless it is woken.
  bool is_hurried;
  bool is_stopping;
};

static void read_items(ws_queue_t *queue, item_t *item) {
  const ws_queue_reader_t *reader = &queue->reader;
  while (item) {
    reader->receive(reader->context, &item->event);
    queue->size -= item->size;
    queue->read_count++;
    item_t *next = item->next;
    for (size_t i = 0; i < WS_HOST_LIMIT; i++) free(item->event.captures[i]);
    free(item);
    item = next;
  }
  uint32_t lost = (uint32_t)atomic_exchange(&queue->lost_ticks, 0);
  if (lost) {
    reader->receive(reader->context,
                    &(ws_source_event_t){.kind = WS_EVENT_LOST_TICKS, .tick.running = lost});
  }
  if (atomic_exchange(&queue->has_lost_events, false)) {
    reader->receive(reader->context, &(ws_source_event_t){.kind = WS_EVENT_LOST_EVENTS});
  }
}

static void *read_queue(void *context) {
  ws_queue_t *queue = context;
  uint64_t next_rest = 0;
  for (bool is_last = false, was_busy = false; !is_last;) {
    uint64_t now = ws_clock_now(CLOCK_MONOTONIC);
    if (now >= next_rest) {
      queue->reader.rest(queue->reader.context);
      next_rest = now + REST_INTERVAL;
    }
    pthread_mutex_lock(&queue->lock);
    queue->is_asleep = !was_busy && !queue->first;
    struct timespec until = ws_timespec_of(queue->is_asleep ? next_rest : now + BATCH_TIME);
    if (!queue->is_hurried) pthread_cond_timedwait(&queue->wake, &queue->lock, &until);
    item_t *items = queue->first;
    queue->first = NULL;
    queue->end = &queue->first;
    queue->is_hurried = queue->is_asleep = false;
    is_last = queue->is_stopping;
    pthread_mutex_unlock(&queue->lock);
    was_busy = items != NULL;
    read_items(queue, items);
  }
  return NULL;
}

ws_status_t ws_queue_create(ws_queue_t **out_queue) {
  ws_queue_t *queue = *out_queue = calloc(1, sizeof *queue);
  if (!queue) return ws_out_of_memory();
  queue->end = &queue->first;
  pthread_mutex_init(&queue->lock, NULL);
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&queue->wake, &attributes);
  pthread_condattr_destroy(&attributes);
  return WS_OK;
}

ws_status_t ws_queue_start(ws_queue_t *queue, ws_queue_reader_t reader) {
  queue->reader = reader;
  WS_TRY(ws_thread_start(read_queue, queue, &queue->thread));
  queue->has_thread = true;
  return WS_OK;
}

static item_t *copy_of(const ws_queue_t *queue, const ws_source_event_t *event) {
  ws_bytes_t bytes = event->tick.stack;
  if (event->kind == WS_EVENT_MAPPING) {
    bytes = ws_bytes_of(event->mapping.path);
    bytes.size++;
  }
  // Other events are small, and cost more to lose.
  size_t limit = event->kind == WS_EVENT_TICK ? SIZE_LIMIT : 2 * SIZE_LIMIT;
  ws_bytes_t goroutine = event->tick.goroutine;
  size_t size = sizeof(item_t) + bytes.size + goroutine.size;
  item_t *item = queue->size + size <= limit ? malloc(size) : NULL;
  if (!item) return NULL;
  *item = (item_t){.size = size, .event = *event};
  if (bytes.size) memcpy(item->bytes, bytes.data, bytes.size);
  if (goroutine.size) memcpy(item->bytes + bytes.size, goroutine.data, goroutine.size);
  item->event.tick.stack.data = item->bytes;
  item->event.tick.goroutine.data = item->bytes + bytes.size;
  if (event->kind == WS_EVENT_MAPPING) item->event.mapping.path = (const char *)item->bytes;
  return item;
}

uint64_t ws_queue_add(ws_queue_t *queue, const ws_source_event_t *event) {
  item_t *item = copy_of(queue, event);
  if (!item) {
    queue->lost_ticks += event->tick.running;
    if (event->tick.running == 0) queue->has_lost_events = true;
    return 0;
  }
  if (event->kind == WS_EVENT_MAPPING && queue->reader.capture) {
    queue->reader.capture(queue->reader.context, &item->event);
  }
  bool is_large = atomic_fetch_add(&queue->size, item->size) >= BATCH_SIZE;
  pthread_mutex_lock(&queue->lock);
  *queue->end = item;
  queue->end = &item->next;
  uint64_t number = ++queue->added_count;
  bool wakes = queue->is_asleep || is_large;
  pthread_mutex_unlock(&queue->lock);
  if (wakes) ws_queue_hurry(queue);
  return number;
}

void ws_queue_hurry(ws_queue_t *queue) {
  pthread_mutex_lock(&queue->lock);
  queue->is_hurried = true;
  pthread_mutex_unlock(&queue->lock);
  pthread_cond_signal(&queue->wake);
}

bool ws_queue_has_read(const ws_queue_t *queue, uint64_t number) {
  return queue->read_count >= number;
}

void ws_queue_destroy(ws_queue_t *queue) {
  pthread_mutex_lock(&queue->lock);
  queue->is_stopping = true;
  pthread_mutex_unlock(&queue->lock);
  ws_queue_hurry(queue);
  if (queue->has_thread) pthread_join(queue->thread, NULL);
  pthread_cond_destroy(&queue->wake);
  pthread_mutex_destroy(&queue->lock);
  free(queue);
}
