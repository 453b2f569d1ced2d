#include "sample/go/source.h"

typedef struct wrapper_t {
  ws_source_t source;
  ws_source_t *wrapped;
  ws_source_t *tracer;  // The same, or one beside it, or NULL.
  ws_go_threads_t *threads;
  uint32_t rate;
  ws_queue_t *queue;
} wrapper_t;

static int see_status(ws_source_t *source, pid_t thread, int status) {
  ws_source_t *tracer = ((wrapper_t *)source)->tracer;
  int signal = tracer->see_status(tracer, thread, status);
  source->awaits_status_until = tracer->awaits_status_until;
  return signal;
}

static uint64_t drain(ws_source_t *source) {
  wrapper_t *wrapper = (wrapper_t *)source;
  for (ws_go_thread_t asked; ws_go_threads_take(wrapper->threads, &asked);) {
    if (!wrapper->tracer) wrapper->tracer = ws_ptrace_open_beside(wrapper->rate, wrapper->queue);
    if (!wrapper->tracer) continue;
    source->see_status = see_status;
    ws_ptrace_watch_go(wrapper->tracer, &asked);
  }
  uint64_t due = wrapper->wrapped->drain(wrapper->wrapped);
  if (wrapper->tracer && wrapper->tracer != wrapper->wrapped) {
    uint64_t tracer_due = wrapper->tracer->drain(wrapper->tracer);
    if (tracer_due < due) due = tracer_due;
  }
  if (wrapper->tracer) source->awaits_status_until = wrapper->tracer->awaits_status_until;
  return due;
}

static void close_wrapper(ws_source_t *source) {
  wrapper_t *wrapper = (wrapper_t *)source;
  if (wrapper->tracer && wrapper->tracer != wrapper->wrapped)
    wrapper->tracer->close(wrapper->tracer);
  wrapper->wrapped->close(wrapper->wrapped);
  free(wrapper);
}

ws_status_t ws_go_wrap_source(ws_go_threads_t *threads, uint32_t rate, ws_queue_t *queue,
                              ws_source_t **inout_source) {
  ws_source_t *wrapped = *inout_source;
  wrapper_t *wrapper = malloc(sizeof *wrapper);
  if (!wrapper) return ws_out_of_memory();
  *wrapper =
      (wrapper_t){*wrapped, wrapped, wrapped->see_status ? wrapped : NULL, threads, rate, queue};
  wrapper->source.drain = drain;
  wrapper->source.close = close_wrapper;
  if (wrapper->tracer) wrapper->source.see_status = see_status;
  *inout_source = &wrapper->source;
  return WS_OK;
}
