#include "sample/follow.h"

#include "base/os/clock.h"
#include "sample/go/source.h"

typedef struct follower_t {
  const ws_follow_options_t *options;
  ws_followed_t *result;
  ws_queue_t *queue;
  ws_tracker_t *tracker;
  ws_go_threads_t go_threads;
  ws_status_t failure;
} follower_t;

static void receive(void *context, const ws_source_event_t *event) {
  follower_t *follower = context;
  if (!follower->failure) follower->failure = ws_tracker_add_event(follower->tracker, event);
}

static void rest(void *context) {
  follower_t *follower = context;
  if (!follower->failure) follower->failure = ws_tracker_flush(follower->tracker);
}

static void capture(void *context, ws_source_event_t *event) {
  ws_host_t *const *hosts = ((const follower_t *)context)->options->hosts;
  for (size_t i = 0; i < WS_HOST_LIMIT && hosts[i]; i++) {
    if (!hosts[i]->capture_mapping) continue;
    event->captures[i] = hosts[i]->capture_mapping(event->tick.thread, &event->mapping);
  }
}

static ws_status_t open_first_allowed(follower_t *follower, pid_t process,
                                      ws_source_t **out_source) {
  static ws_source_open_t *const sources[] = {
      [WS_METHOD_PERF] = ws_perf_open, [WS_METHOD_PTRACE] = ws_ptrace_open};
  const ws_follow_options_t *options = follower->options;
  ws_writer_t causes = {0};
  for (ws_method_t method = 0; method < WS_METHOD_ANY && !*out_source; method++) {
    if (options->method != method && options->method != WS_METHOD_ANY) continue;
    follower->result->method = method;
    ws_status_t refusal = sources[method](process, options->rate, follower->queue, out_source);
    if (!refusal) break;
    ws_write_format(&causes, "%s%s", causes.size ? "; " : "", wasmscope_status_message(refusal));
    wasmscope_status_destroy(refusal);
  }
  follower->result->is_refused = !*out_source;
  ws_status_t status = *out_source ? WS_OK : ws_error("%s", ws_writer_text(&causes));
  ws_writer_release(&causes);
  return status;
}

static ws_status_t start_reading(follower_t *follower, const ws_source_t *source) {
  const ws_follow_options_t *options = follower->options;
  ws_tracker_options_t tracking = {
      .recorder = options->recorder,
      .start_time = ws_clock_now(CLOCK_MONOTONIC),
      .is_told_of_mappings = source->reports_mappings,
      .kernel_period = source->misses_kernel ? WS_NANOSECONDS_PER_SECOND / options->rate : 0};
  memcpy((void *)tracking.hosts, (const void *)options->hosts, sizeof tracking.hosts);
  if (options->method != WS_METHOD_PERF) tracking.go_threads = &follower->go_threads;
  WS_TRY(ws_tracker_create(&tracking, &follower->tracker));
  return ws_queue_start(follower->queue, (ws_queue_reader_t){receive, rest, capture, follower});
}

static ws_status_t open_source(void *context, pid_t process, ws_source_t **out_source) {
  ws_status_t status = open_first_allowed(context, process, out_source);
  if (!*out_source) return status;
  follower_t *follower = context;
  status = ws_go_wrap_source(&follower->go_threads, follower->options->rate, follower->queue,
                             out_source);
  if (!status) status = start_reading(follower, *out_source);
  if (status) (*out_source)->close(*out_source);
  return status;
}

ws_status_t ws_follow(const ws_follow_options_t *options, ws_followed_t *out_result) {
  *out_result = (ws_followed_t){0};
  follower_t follower = {
      .options = options, .result = out_result, .go_threads.lock = PTHREAD_MUTEX_INITIALIZER};
  WS_TRY(ws_queue_create(&follower.queue));
  ws_command_options_t command = {options->argv, options->folder, open_source, &follower};
  ws_status_t status = ws_run_to_end(&command, &out_result->ending);
  ws_queue_destroy(follower.queue);
  status = ws_status_first(status, follower.failure);
  if (!status) status = ws_tracker_finish(follower.tracker);
  if (follower.tracker) out_result->totals = ws_tracker_totals(follower.tracker);
  ws_tracker_destroy(follower.tracker);
  WS_RELEASE(&follower.go_threads.asked);
  return status;
}
