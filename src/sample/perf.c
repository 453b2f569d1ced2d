// Ticks from perf_event_open. The kernel copies registers and stack at each period of a thread's
// CPU time. Events that children inherit can only be read from a ring for each processor.
#include <errno.h>
#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/reader.h"
#include "sample/source.h"

#if defined(__x86_64__)
// bp, sp, ip and flags.
#define SAMPLED_REGISTERS (UINT64_C(0xf) << 6)
#elif defined(__aarch64__)
// x29, x30, sp and pc.
#define SAMPLED_REGISTERS (UINT64_C(0xf) << 29)
#else
#define SAMPLED_REGISTERS 0
#endif

enum {
  RECORD_LIMIT = 1 << 16,
  LARGEST_STACK = RECORD_LIMIT - 256,
  SMALLEST_STACK = 16 << 10,
  // A ring holds at least so many ticks, and so many milliseconds of them.
  TICKS_IN_RING = 16,
  LARGEST_RING = 4 << 20,
  SMALLEST_RING = 128 << 10,
  ALL_RINGS_LIMIT = 64 << 20,
  READ_LOST = 1 << 4,  // PERF_FORMAT_LOST, from Linux 6.0.
  ID_SIZE = 16,        // The ids and the time that end each record but a sample.
  BUSY_INTERVAL = 10 * 1000 * 1000,
  IDLE_INTERVAL = 20 * 1000 * 1000,
};

typedef struct ring_t {
  int descriptor;
  struct perf_event_mmap_page *page;  // NULL until it is mapped.
  size_t size;                        // Of the data after that page.
  bool has_ticks;
  uint64_t lost;  // As far as records have said.
  uint64_t head;
  uint64_t next_time;  // Of the record at the tail, or WS_NEVER.
} ring_t;

typedef struct perf_t {
  ws_source_t source;
  ws_queue_t *queue;
  size_t page_size;
  uint64_t read_format;
  WS_VECTOR(ring_t) rings;
  uint8_t record[RECORD_LIMIT];  // One that wraps around the end of its ring.
} perf_t;

static const uint8_t *data_of(const perf_t *perf, const ring_t *ring) {
  return (const uint8_t *)ring->page + perf->page_size;
}

// Records are made of aligned words, which never wrap.
static uint64_t word_at(const perf_t *perf, const ring_t *ring, uint64_t offset) {
  uint64_t word;
  memcpy(&word, data_of(perf, ring) + (ring->page->data_tail + offset) % ring->size, sizeof word);
  return word;
}

static struct perf_event_header header_of(const perf_t *perf, const ring_t *ring) {
  struct perf_event_header header;
  uint64_t word = word_at(perf, ring, 0);
  memcpy(&header, &word, sizeof header);
  return header;
}

static void peek(const perf_t *perf, ring_t *ring) {
  ring->next_time = WS_NEVER;
  if (ring->page->data_tail >= ring->head) return;
  struct perf_event_header header = header_of(perf, ring);
  ring->next_time = word_at(perf, ring, header.type == PERF_RECORD_SAMPLE ? 16 : header.size - 8u);
}

static void read_ids(ws_reader_t *reader, ws_tick_t *tick) {
  tick->process = (pid_t)ws_read_fixed(reader, 4);
  tick->thread = (pid_t)ws_read_fixed(reader, 4);
}

static bool read_tick(ws_reader_t *reader, bool is_in_kernel, ws_tick_t *tick) {
  read_ids(reader, tick);
  ws_read_fixed(reader, 8);
  if (ws_read_fixed(reader, 8) == PERF_SAMPLE_REGS_ABI_NONE) return false;
  uintptr_t values[4];
  for (size_t i = 0; i < WS_COUNT_OF(values); i++) values[i] = ws_read_fixed(reader, 8);
#if defined(__x86_64__)
  tick->registers = (ws_registers_t){.isa = WS_ISA_X86_64,
                                     .fp = values[0],
                                     .sp = values[1],
                                     .pc = values[2],
                                     .is_retrying = values[3] & WS_X86_RESUME_FLAG};
  (void)is_in_kernel;
#else
  tick->registers = (ws_registers_t){.isa = WS_ISA_AARCH64,
                                     .fp = values[0],
                                     .link = values[1],
                                     .sp = values[2],
                                     .pc = values[3],
                                     .is_retrying = is_in_kernel};
#endif
  tick->stack = ws_read_bytes(reader, ws_read_fixed(reader, 8));
  uint64_t filled = tick->stack.size ? ws_read_fixed(reader, 8) : 0;
  if (filled < tick->stack.size) tick->stack.size = filled;
  tick->running = 1;
  return true;
}

// The kernel pads it with at least one NUL.
static const char *read_text(ws_reader_t *reader) {
  ws_bytes_t text = ws_read_bytes(reader, ws_reader_remaining(reader) - ID_SIZE);
  return text.size && memchr(text.data, 0, text.size) ? (const char *)text.data : "";
}

static void read_mapping(ws_reader_t *reader, ws_mapping_t *mapping) {
  mapping->start = ws_read_fixed(reader, 8);
  mapping->size = ws_read_fixed(reader, 8);
  mapping->file_offset = ws_read_fixed(reader, 8);
  ws_read_fixed(reader, 8);  // The device.
  mapping->inode = ws_read_fixed(reader, 8);
  ws_read_bytes(reader, 16);  // The inode's generation, the protection and the flags.
  mapping->path = read_text(reader);
  if (strcmp(mapping->path, "//anon") == 0) mapping->path = "";
}

static bool read_event(ring_t *ring, struct perf_event_header header, ws_reader_t *reader,
                       ws_source_event_t *event) {
  switch (header.type) {
    case PERF_RECORD_SAMPLE:
      event->kind = WS_EVENT_TICK;
      return read_tick(reader,
                       (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
                       &event->tick);
    case PERF_RECORD_MMAP2:
      event->kind = WS_EVENT_MAPPING;
      read_ids(reader, &event->tick);
      read_mapping(reader, &event->mapping);
      return true;
    case PERF_RECORD_COMM:
      event->kind = header.misc & PERF_RECORD_MISC_COMM_EXEC ? WS_EVENT_EXEC : WS_EVENT_NAME;
      read_ids(reader, &event->tick);
      snprintf(event->name, sizeof event->name, "%s", read_text(reader));
      return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      event->kind = header.type == PERF_RECORD_FORK ? WS_EVENT_START : WS_EVENT_EXIT;
      event->tick.process = (pid_t)ws_read_fixed(reader, 4);
      event->parent.process = (pid_t)ws_read_fixed(reader, 4);
      event->tick.thread = (pid_t)ws_read_fixed(reader, 4);
      event->parent.thread = (pid_t)ws_read_fixed(reader, 4);
      return true;
    case PERF_RECORD_LOST:
      event->kind = ring->has_ticks ? WS_EVENT_LOST_TICKS : WS_EVENT_LOST_EVENTS;
      ws_read_fixed(reader, 8);
      if (ring->has_ticks) event->tick.running = (uint32_t)ws_read_fixed(reader, 8);
      ring->lost += event->tick.running;
      return true;
    default:
      return false;
  }
}

// Gives whether it was a mapping, which a host may have to read before the process ends.
static bool queue_next(perf_t *perf, ring_t *ring) {
  struct perf_event_header header = header_of(perf, ring);
  size_t start = ring->page->data_tail % ring->size;
  ws_bytes_t record = {data_of(perf, ring) + start, header.size};
  if (header.size > ring->size - start) {
    size_t first = ring->size - start;
    memcpy(perf->record, record.data, first);
    memcpy(perf->record + first, data_of(perf, ring), header.size - first);
    record.data = perf->record;
  }
  ws_reader_t reader = ws_reader_of(record, 0, NULL);
  ws_read_bytes(&reader, sizeof header);
  ws_source_event_t event = {.tick.time = ring->next_time};
  if (read_event(ring, header, &reader, &event) && !reader.error) ws_queue_add(perf->queue, &event);
  __atomic_store_n(&ring->page->data_tail, ring->page->data_tail + header.size, __ATOMIC_RELEASE);
  peek(perf, ring);
  return event.kind == WS_EVENT_MAPPING;
}

// A ring stays readable for good once its threads have ended, so only changes are waited for.
static void clear_wake_ups(const perf_t *perf) {
  struct epoll_event events[64];
  while (epoll_wait(perf->source.descriptor, events, WS_COUNT_OF(events), 0) ==
         (int)WS_COUNT_OF(events)) {
  }
}

// Whatever led to a record from before `now` is in its own ring by `now`. Later records wait.
static uint64_t drain(ws_source_t *source) {
  perf_t *perf = (perf_t *)source;
  clear_wake_ups(perf);
  uint64_t now = ws_clock_now(CLOCK_MONOTONIC);
  for (size_t i = 0; i < perf->rings.count; i++) {
    ring_t *ring = &perf->rings.items[i];
    ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    peek(perf, ring);
  }
  bool is_urgent = false;
  for (uint64_t interval = IDLE_INTERVAL;; interval = BUSY_INTERVAL) {
    ring_t *first = perf->rings.items;
    for (size_t i = 1; i < perf->rings.count; i++) {
      if (perf->rings.items[i].next_time < first->next_time) first = &perf->rings.items[i];
    }
    // In a time namespace the kernel's clock may be far ahead of ours.
    bool is_later = first->next_time > now && first->next_time - now < WS_NANOSECONDS_PER_SECOND;
    if (first->next_time == WS_NEVER || is_later) {
      if (is_urgent) ws_queue_hurry(perf->queue);
      return is_later ? first->next_time : now + interval;
    }
    is_urgent |= queue_next(perf, first);
  }
}

static void close_rings(perf_t *perf) {
  for (size_t i = 0; i < perf->rings.count; i++) {
    ring_t *ring = &perf->rings.items[i];
    if (ring->page) munmap(ring->page, perf->page_size + ring->size);
    close(ring->descriptor);
  }
  WS_RELEASE(&perf->rings);
}

static void release(perf_t *perf) {
  close_rings(perf);
  if (perf->source.descriptor >= 0) close(perf->source.descriptor);
  free(perf);
}

// The record of a loss comes only with the next tick that fits.
static void queue_last_losses(const perf_t *perf) {
  for (size_t i = 0; i < perf->rings.count; i++) {
    const ring_t *ring = &perf->rings.items[i];
    uint64_t counts[2];
    if (!ring->has_ticks || read(ring->descriptor, counts, sizeof counts) != sizeof counts)
      continue;
    ws_source_event_t event = {.kind = WS_EVENT_LOST_TICKS,
                               .tick.running = (uint32_t)(counts[1] - ring->lost)};
    if (counts[1] > ring->lost) ws_queue_add(perf->queue, &event);
  }
}

static void close_perf(ws_source_t *source) {
  drain(source);
  queue_last_losses((perf_t *)source);
  release((perf_t *)source);
}

// These give 0 or an error number.

static int open_ring(perf_t *perf, struct perf_event_attr *attributes, pid_t process, int processor,
                     size_t size) {
  if (!WS_VECTOR_HAS_ROOM(&perf->rings, perf->rings.count + 1)) return ENOMEM;
  int descriptor =
      (int)syscall(SYS_perf_event_open, attributes, process, processor, -1, PERF_FLAG_FD_CLOEXEC);
  if (descriptor < 0) return errno;
  ring_t *ring = &perf->rings.items[perf->rings.count++];
  *ring = (ring_t){.descriptor = descriptor, .size = size, .has_ticks = !attributes->task};
  void *page =
      mmap(NULL, perf->page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  // Past the limit of locked memory.
  if (page == MAP_FAILED) return errno == EPERM ? ENOMEM : errno;
  ring->page = page;
  struct epoll_event wanted = {.events = EPOLLIN | EPOLLET};
  return epoll_ctl(perf->source.descriptor, EPOLL_CTL_ADD, descriptor, &wanted) == 0 ? 0 : errno;
}

static int open_rings(perf_t *perf, pid_t process, uint32_t rate, size_t size) {
  struct perf_event_attr ticks = {.type = PERF_TYPE_SOFTWARE,
                                  .size = sizeof ticks,
                                  .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                                  .disabled = true,
                                  .enable_on_exec = true,
                                  .inherit = true,
                                  .exclude_kernel = perf->source.misses_kernel,
                                  .exclude_hv = true,
                                  .sample_id_all = true,
                                  .watermark = true,
                                  .use_clockid = true,
                                  .clockid = CLOCK_MONOTONIC};
  // These have rings of their own, which wake the reader at once and which ticks cannot fill.
  struct perf_event_attr others = ticks;
  others.config = PERF_COUNT_SW_DUMMY;
  others.wakeup_watermark = 1;
  others.mmap = others.mmap2 = others.comm = others.comm_exec = others.task = true;

  size_t stack = size / TICKS_IN_RING / (rate > 1000 ? rate / 1000 : 1);
  stack = stack < SMALLEST_STACK ? SMALLEST_STACK : stack - stack % sizeof(uint64_t);
  ticks.config = PERF_COUNT_SW_CPU_CLOCK;
  ticks.read_format = perf->read_format;
  ticks.sample_period = rate ? WS_NANOSECONDS_PER_SECOND / rate : 0;
  ticks.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  ticks.sample_regs_user = SAMPLED_REGISTERS;
  ticks.sample_stack_user = (uint32_t)(stack > LARGEST_STACK ? LARGEST_STACK : stack);
  ticks.wakeup_watermark = (uint32_t)(size / 4);

  size_t other_size = size / 8 < perf->page_size ? perf->page_size : size / 8;
  long processors = sysconf(_SC_NPROCESSORS_CONF);
  for (int processor = 0; processor < processors; processor++) {
    int error = rate ? open_ring(perf, &ticks, process, processor, size) : 0;
    if (!error) error = open_ring(perf, &others, process, processor, other_size);
    if (error == ENODEV) continue;  // It is offline.
    if (error) return error;
  }
  return perf->rings.count ? 0 : ENODEV;
}

static int open_largest_rings(perf_t *perf, pid_t process, uint32_t rate) {
  size_t size = LARGEST_RING;
  size_t processors = (size_t)sysconf(_SC_NPROCESSORS_CONF);
  while (size > 4 * (size_t)SMALLEST_RING && size * processors > ALL_RINGS_LIMIT) size /= 2;
  for (;; size /= 2) {
    int error = open_rings(perf, process, rate, size);
    if (error) close_rings(perf);
    if (error != ENOMEM || size == SMALLEST_RING) return error;
  }
}

ws_status_t ws_perf_open(pid_t process, uint32_t rate, ws_queue_t *queue,
                         ws_source_t **out_source) {
  perf_t *perf = calloc(1, sizeof *perf);
  if (!perf) return ws_out_of_memory();
  perf->source = (ws_source_t){.descriptor = epoll_create1(EPOLL_CLOEXEC),
                               .drain = drain,
                               .close = close_perf,
                               .reports_mappings = true};
  perf->queue = queue;
  perf->page_size = (size_t)sysconf(_SC_PAGESIZE);
  perf->read_format = READ_LOST;
  int error = perf->source.descriptor < 0 ? errno : open_largest_rings(perf, process, rate);
  if (error == EINVAL) {
    perf->read_format = 0;
    error = open_largest_rings(perf, process, rate);
  }
  if (error == EACCES || error == EPERM) {
    perf->source.misses_kernel = true;
    error = open_largest_rings(perf, process, rate);
  }
  if (error) {
    release(perf);
    return ws_system_error(error, "perf events");
  }
  *out_source = &perf->source;
  return WS_OK;
}
