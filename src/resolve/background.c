#include "resolve/background.h"

#include <signal.h>

#include "recording/writer.h"

typedef struct job_t {
  const ws_described_module_t *module;
  uint32_t index;
} job_t;

struct ws_background_t {
  ws_description_t *description;
  ws_sink_t *sink;
  pthread_t thread;
  pthread_mutex_t lock;  // For what follows.
  pthread_cond_t changed;
  WS_VECTOR(job_t) jobs;
  size_t jobs_taken;
  bool finishing;
};

static bool take_job(ws_background_t *background, job_t *out_job) {
  pthread_mutex_lock(&background->lock);
  while (background->jobs_taken == background->jobs.count && !background->finishing) {
    pthread_cond_wait(&background->changed, &background->lock);
  }
  bool found = background->jobs_taken < background->jobs.count;
  if (found) *out_job = background->jobs.items[background->jobs_taken++];
  pthread_mutex_unlock(&background->lock);
  return found;
}

static ws_status_t do_job(ws_description_t *found, job_t job, ws_chunk_writer_t *writer) {
  WS_TRY(job.index == WS_NONE ? ws_describe_dropped(found, job.module)
                              : ws_describe_function(found, job.module, job.index));
  if (found->excerpts.note) ws_put_note(writer, found->excerpts.note);
  for (size_t i = 0; i < found->names.count; i++) ws_put_name(writer, &found->names.items[i]);
  ws_put_source_lines(writer, found->excerpts.lines.items, found->excerpts.lines.count);
  ws_put_dropped(writer, job.module->id, &found->dropped);
  if (job.index != WS_NONE) ws_put_code(writer, &found->function, job.module->module.code_offset);
  return WS_OK;
}

static void *do_jobs(void *argument) {
  ws_background_t *background = argument;
  ws_chunk_writer_t writer = {0};
  for (job_t job; take_job(background, &job) && !background->sink->failure;) {
    ws_status_t status = do_job(background->description, job, &writer);
    ws_sink_fail(background->sink, ws_status_prefix(status, "%s", background->sink->output.name));
    ws_sink_write(background->sink, &writer.chunks);
  }
  ws_chunk_writer_release(&writer);
  return NULL;
}

ws_status_t ws_background_start(ws_description_t *description, ws_sink_t *sink,
                                ws_background_t **out_background) {
  *out_background = NULL;
  ws_background_t *background = malloc(sizeof *background);
  if (!background) return ws_out_of_memory();
  *background = (ws_background_t){.description = description,
                                  .sink = sink,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
  // The thread inherits this mask, so that signals go to the threads that expect them.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error_number = pthread_create(&background->thread, NULL, do_jobs, background);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (error_number) {
    free(background);
    return ws_system_error(error_number, "%s: cannot start a thread", sink->output.name);
  }
  *out_background = background;
  return WS_OK;
}

ws_status_t ws_background_describe(ws_background_t *background, const ws_described_module_t *module,
                                   uint32_t index) {
  pthread_mutex_lock(&background->lock);
  ws_status_t status = WS_PUSH(&background->jobs, (job_t){module, index});
  pthread_cond_signal(&background->changed);
  pthread_mutex_unlock(&background->lock);
  return status;
}

void ws_background_finish(ws_background_t *background) {
  if (!background) return;
  pthread_mutex_lock(&background->lock);
  background->finishing = true;
  pthread_cond_signal(&background->changed);
  pthread_mutex_unlock(&background->lock);
  pthread_join(background->thread, NULL);
  pthread_cond_destroy(&background->changed);
  pthread_mutex_destroy(&background->lock);
  WS_RELEASE(&background->jobs);
  free(background);
}
