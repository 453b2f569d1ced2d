#include "base/os/parallel.h"

#include <sched.h>
#include <string.h>

#include "base/os/thread.h"
#include "base/vector.h"

// With the spare slots, a thread can go on while an earlier batch is still under way.
enum { THREAD_LIMIT = 16, SPARE_SLOTS = 2 };

typedef enum slot_state_t { SLOT_FREE, SLOT_IN_USE, SLOT_READY } slot_state_t;

typedef struct slot_t {
  slot_state_t state;
  ws_batch_t batch;
  void *scratch;
  ws_status_t status;
} slot_t;

typedef struct run_t {
  ws_items_t items;
  ws_batch_job_t job;
  size_t slot_count;
  pthread_mutex_t lock;  // Over the rest, but for a slot that is in use.
  pthread_cond_t slot_freed;
  slot_t slots[THREAD_LIMIT + SPARE_SLOTS];
  uint32_t next_thread;
  uint32_t next_to_work;
  uint32_t next_to_keep;
  ws_status_t status;
} run_t;

size_t ws_thread_count(uint64_t size, uint64_t size_worth_a_thread) {
  uint64_t count = 1 + size / size_worth_a_thread;
  cpu_set_t allowed;
  if (count == 1 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  if (count > (uint64_t)CPU_COUNT(&allowed)) count = (uint64_t)CPU_COUNT(&allowed);
  return count < THREAD_LIMIT ? (size_t)count : THREAD_LIMIT;
}

static ws_batch_t next_batch(run_t *run) {
  const ws_items_t *items = &run->items;
  ws_batch_t batch = {.first = run->next_to_work, .end = run->next_to_work};
  for (size_t size = 0; batch.end < items->count && size < items->batch_size; batch.end++) {
    size += items->size_of ? items->size_of(items->context, batch.end) : 1;
  }
  run->next_to_work = batch.end;
  return batch;
}

// NULL when there is nothing more to do. The thread's `last` slot is likely to be in its cache.
static slot_t *take_slot(run_t *run, slot_t *last) {
  while (!run->status && run->next_to_work < run->items.count) {
    slot_t *slot = last;
    for (size_t i = 0; slot->state != SLOT_FREE && i < run->slot_count; i++) slot = &run->slots[i];
    if (slot->state == SLOT_FREE) {
      slot->state = SLOT_IN_USE;
      slot->batch = next_batch(run);
      return slot;
    }
    pthread_cond_wait(&run->slot_freed, &run->lock);
  }
  return NULL;
}

static slot_t *find_due(run_t *run) {
  for (slot_t *slot = run->slots; slot < run->slots + run->slot_count; slot++) {
    if (slot->state == SLOT_READY && slot->batch.first == run->next_to_keep) return slot;
  }
  return NULL;
}

// No other batch is due until this one has been kept.
static void keep(run_t *run, slot_t *slot) {
  slot->state = SLOT_IN_USE;
  if (!run->status && !slot->status && run->job.keep) {
    pthread_mutex_unlock(&run->lock);
    slot->status = run->job.keep(run->job.context, slot->scratch, slot->batch);
    pthread_mutex_lock(&run->lock);
  }
  run->status = ws_status_first(run->status, slot->status);
  run->next_to_keep = slot->batch.end;
  slot->state = SLOT_FREE;
  pthread_cond_broadcast(&run->slot_freed);
}

static void *do_batches(void *shared) {
  run_t *run = shared;
  const ws_batch_job_t *job = &run->job;
  pthread_mutex_lock(&run->lock);
  uint32_t thread = run->next_thread++;
  for (slot_t *slot = run->slots; (slot = take_slot(run, slot));) {
    slot->batch.thread = thread;
    pthread_mutex_unlock(&run->lock);
    if (!slot->scratch) slot->scratch = calloc(1, job->scratch_size + 1);
    slot->status =
        slot->scratch ? job->work(job->context, slot->scratch, slot->batch) : ws_out_of_memory();
    pthread_mutex_lock(&run->lock);
    slot->state = SLOT_READY;
    for (slot_t *due; (due = find_due(run));) keep(run, due);
  }
  pthread_mutex_unlock(&run->lock);
  return NULL;
}

ws_status_t ws_run_in_batches(ws_items_t items, ws_batch_job_t job) {
  size_t count = job.needs_one_thread ? 1 : items.thread_count;
  run_t run = {.items = items,
               .job = job,
               .slot_count = count + SPARE_SLOTS,
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .slot_freed = PTHREAD_COND_INITIALIZER};
  pthread_t threads[THREAD_LIMIT];
  size_t started = 0;
  while (started + 1 < count && ws_thread_start_beside(do_batches, &run, &threads[started])) {
    started++;
  }
  do_batches(&run);
  for (size_t i = 0; i < started; i++) pthread_join(threads[i], NULL);
  for (slot_t *slot = run.slots; slot < run.slots + run.slot_count; slot++) {
    if (slot->scratch && job.release) job.release(slot->scratch);
    free(slot->scratch);
  }
  pthread_cond_destroy(&run.slot_freed);
  pthread_mutex_destroy(&run.lock);
  return run.status;
}

static void *do_aside(void *context) {
  ws_aside_t *aside = context;
  aside->status = aside->work(aside->context);
  return NULL;
}

void ws_aside_start(ws_aside_t *aside, bool is_worth_a_thread) {
  aside->has_thread = is_worth_a_thread && ws_thread_start_beside(do_aside, aside, &aside->thread);
  if (!aside->has_thread) do_aside(aside);
}

void ws_aside_wait(ws_aside_t *aside) {
  if (aside->has_thread) pthread_join(aside->thread, NULL);
  aside->has_thread = false;
}

ws_status_t ws_aside_finish(ws_aside_t *aside) {
  ws_aside_wait(aside);
  ws_status_t status = aside->status;
  aside->status = WS_OK;
  return status;
}

typedef struct sorting_t {
  char *items;
  size_t count;
  size_t item_size;
  int (*compare)(const void *, const void *);
  size_t thread_count;
} sorting_t;

// NOLINTNEXTLINE(misc-no-recursion): each level has half the threads.
static ws_status_t sort_part(void *context) {
  const sorting_t *all = context;
  size_t size = all->item_size;
  sorting_t left = {all->items, all->count / 2, size, all->compare, all->thread_count / 2};
  char *spare = all->thread_count > 1 ? malloc(left.count * size + 1) : NULL;
  if (!spare) {
    ws_sort(all->items, all->count, size, all->compare);
    return WS_OK;
  }
  sorting_t right = {all->items + left.count * size, all->count - left.count, size, all->compare,
                     all->thread_count - left.thread_count};
  ws_aside_t aside = {.work = sort_part, .context = &left};
  ws_aside_start(&aside, true);
  sort_part(&right);
  ws_aside_wait(&aside);
  memcpy(spare, left.items, left.count * size);
  const char *first = spare, *second = right.items, *end = all->items + all->count * size;
  for (char *to = all->items; first < spare + left.count * size; to += size) {
    const char **from = second < end && all->compare(second, first) < 0 ? &second : &first;
    memcpy(to, *from, size);
    *from += size;
  }
  free(spare);
  return WS_OK;
}

void ws_sort_in_threads(void *items, size_t count, size_t item_size,
                        int (*compare)(const void *, const void *)) {
  enum { ITEMS_WORTH_A_THREAD = 20000 };
  sort_part(
      &(sorting_t){items, count, item_size, compare, ws_thread_count(count, ITEMS_WORTH_A_THREAD)});
}
