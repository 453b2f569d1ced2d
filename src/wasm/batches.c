#include "wasm/batches.h"

#include <pthread.h>
#include <sched.h>

enum { THREAD_LIMIT = 4, BYTES_WORTH_A_THREAD = 2 << 20, BATCH_SIZE = 256 << 10 };

typedef struct run_t {
  const ws_module_t *module;
  ws_batch_job_t job;
  pthread_mutex_t lock;  // Over the rest.
  pthread_cond_t turn_passed;
  uint32_t next_to_work;
  uint32_t next_to_keep;
  ws_status_t status;
} run_t;

// Empty when there is nothing more to do.
static ws_body_batch_t take_batch(run_t *run) {
  const ws_module_t *module = run->module;
  pthread_mutex_lock(&run->lock);
  ws_body_batch_t batch = {run->next_to_work, run->next_to_work};
  for (size_t size = 0; !run->status && batch.end < module->bodies.count && size < BATCH_SIZE;) {
    size += module->bodies.items[batch.end++].size;
  }
  run->next_to_work = batch.end;
  pthread_mutex_unlock(&run->lock);
  return batch;
}

// False if an earlier batch failed.
static bool await_turn(run_t *run, ws_body_batch_t batch) {
  pthread_mutex_lock(&run->lock);
  while (run->next_to_keep != batch.first) pthread_cond_wait(&run->turn_passed, &run->lock);
  bool is_wanted = !run->status;
  pthread_mutex_unlock(&run->lock);
  return is_wanted;
}

static void pass_turn(run_t *run, ws_body_batch_t batch, ws_status_t status) {
  pthread_mutex_lock(&run->lock);
  run->status = ws_status_first(run->status, status);
  run->next_to_keep = batch.end;
  pthread_mutex_unlock(&run->lock);
  pthread_cond_broadcast(&run->turn_passed);
}

static void *do_batches(void *shared) {
  run_t *run = shared;
  const ws_batch_job_t *job = &run->job;
  void *scratch = calloc(1, job->scratch_size);
  for (ws_body_batch_t batch = take_batch(run); batch.first < batch.end; batch = take_batch(run)) {
    ws_status_t status = scratch ? job->work(job->context, scratch, batch) : ws_out_of_memory();
    if (await_turn(run, batch) && !status && job->keep) {
      status = job->keep(job->context, scratch, batch);
    }
    pass_turn(run, batch, status);
  }
  if (scratch) job->release(scratch);
  free(scratch);
  return NULL;
}

size_t ws_batch_thread_count(const ws_module_t *module) {
  const ws_section_t *code = ws_module_section(module, WS_SECTION_CODE);
  size_t count = 1 + (code ? code->payload.size : 0) / BYTES_WORTH_A_THREAD;
  cpu_set_t allowed;
  size_t processors =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
  if (count > processors) count = processors;
  return count < THREAD_LIMIT ? count : THREAD_LIMIT;
}

ws_status_t ws_run_batches(const ws_module_t *module, ws_batch_job_t job) {
  run_t run = {.module = module,
               .job = job,
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .turn_passed = PTHREAD_COND_INITIALIZER};
  size_t count = job.needs_one_thread ? 1 : ws_batch_thread_count(module);
  pthread_t threads[THREAD_LIMIT];
  size_t started = 0;
  while (started + 1 < count && pthread_create(&threads[started], NULL, do_batches, &run) == 0) {
    started++;
  }
  do_batches(&run);
  for (size_t i = 0; i < started; i++) pthread_join(threads[i], NULL);
  pthread_cond_destroy(&run.turn_passed);
  pthread_mutex_destroy(&run.lock);
  return run.status;
}
