#include "recording/sink.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/writer.h"

// The number is random, since that of a process or an inode comes again after a kill.
static ws_status_t prepare_to_append(ws_sink_t *sink) {
  enum { NUMBER_BITS = 40 };
  ws_output_t *output = &sink->output;
  WS_TRY(ws_check_appendable(output->name));
  uint64_t number;
  if (getentropy(&number, sizeof number) != 0)
    return ws_system_error(errno, "%s: cannot append", output->name);
  number &= (UINT64_C(1) << NUMBER_BITS) - 1;
  char *aside;
  if (asprintf(&aside, "%s" WS_ASIDE_SUFFIX "%" PRIu64, output->target, number) < 0)
    return ws_out_of_memory();
  free(output->target);
  output->target = aside;
  sink->announcement = ws_announce_run(output->name, number);
  return WS_OK;
}

ws_status_t ws_sink_open(const char *path, bool appends, ws_sink_t *out_sink) {
  *out_sink = (ws_sink_t){.lock = PTHREAD_MUTEX_INITIALIZER};
  WS_TRY(ws_output_open(path, &out_sink->output));
  out_sink->appends = appends && out_sink->output.target;
  if (out_sink->appends) return prepare_to_append(out_sink);
  out_sink->output.old_suffix = WS_OLD_SUFFIX;
  return WS_OK;
}

void ws_sink_identify(const ws_sink_t *sink, ws_writer_t *chunks) {
  if (sink->appends) ws_write_ticket(chunks, sink->announcement.number, false);
}

void ws_sink_fail(ws_sink_t *sink, ws_status_t status) {
  ws_status_t none = WS_OK;
  if (!atomic_compare_exchange_strong(&sink->failure, &none, status)) {
    wasmscope_status_destroy(status);
  }
}

ws_status_t ws_sink_status(ws_sink_t *sink) {
  ws_status_t failure = sink->failure;
  return failure ? ws_error("%s", wasmscope_status_message(failure)) : WS_OK;
}

// Past stdio, which would try again later with whatever it had buffered.
static ws_status_t write_all(const ws_output_t *output, const ws_writer_t *chunks) {
  WS_TRY(ws_status_prefix(ws_writer_status(chunks), "%s", output->name));
  for (size_t done = 0; done < chunks->size;) {
    ssize_t written = write(fileno(output->stream), chunks->data + done, chunks->size - done);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return ws_system_error(errno, "%s: cannot write", output->name);
    done += (size_t)written;
  }
  return WS_OK;
}

void ws_sink_write(ws_sink_t *sink, ws_writer_t *inout_chunks) {
  pthread_mutex_lock(&sink->lock);
  if (!sink->failure) ws_sink_fail(sink, write_all(&sink->output, inout_chunks));
  pthread_mutex_unlock(&sink->lock);
  inout_chunks->size = 0;
}

void ws_sink_publish(ws_sink_t *sink) {
  pthread_mutex_lock(&sink->lock);
  ws_status_t status = sink->failure ? WS_OK : ws_output_publish(&sink->output, NULL);
  // A run can be appended without ever having had a name.
  if (sink->appends) {
    wasmscope_status_destroy(status);
  } else {
    ws_sink_fail(sink, status);
  }
  pthread_mutex_unlock(&sink->lock);
}

static const ws_output_t *draft_of(const ws_sink_t *sink) {
  return sink->draft.stream ? &sink->draft : NULL;
}

static void abandon(ws_output_t *output) {
  wasmscope_status_destroy(ws_output_close(output, ws_error("abandoned")));
}

ws_status_t ws_sink_write_draft(ws_sink_t *sink, const ws_writer_t *head, const ws_writer_t *parts,
                                size_t part_count) {
  if (!sink->output.target) return WS_OK;
  ws_output_t next;
  WS_TRY(ws_output_open(sink->output.target, &next));
  next.name = sink->output.name;
  next.old_suffix = sink->output.old_suffix;
  struct stat own;
  if (sink->appends && fstat(fileno(sink->output.stream), &own) == 0)
    (void)fchmod(fileno(next.stream), own.st_mode & ACCESSPERMS);
  ws_status_t status = write_all(&next, head);
  for (size_t i = 0; !status && i < part_count; i++) status = write_all(&next, &parts[i]);
  if (!status) status = ws_output_publish(&next, draft_of(sink));
  if (status) return ws_output_close(&next, status);
  abandon(&sink->draft);
  sink->draft = next;
  return WS_OK;
}

// Consumes the cause for which the run could not be appended.
static ws_status_t keep_aside(ws_sink_t *sink, ws_status_t cause) {
  ws_status_t status = ws_output_finish(&sink->output, draft_of(sink));
  if (status) return ws_status_first(cause, status);
  status = ws_error("%s; this run is in %s", wasmscope_status_message(cause), sink->output.target);
  wasmscope_status_destroy(cause);
  return status;
}

static ws_status_t append(ws_sink_t *sink) {
  ws_output_t *output = &sink->output;
  ws_status_t status = ws_append_recording(output->name, fileno(output->stream));
  if (status) return keep_aside(sink, status);
  ws_output_withdraw(output);
  ws_output_withdraw(&sink->draft);
  sink->announcement = (ws_announcement_t){0};
  output->is_finished = true;
  return WS_OK;
}

void ws_sink_finish(ws_sink_t *sink) {
  if (sink->failure) return;
  ws_sink_fail(sink,
               sink->appends ? append(sink) : ws_output_finish(&sink->output, draft_of(sink)));
}

void ws_sink_release(ws_sink_t *sink) {
  ws_call_off_run(sink->output.name, &sink->announcement);
  abandon(&sink->output);
  abandon(&sink->draft);
  wasmscope_status_destroy(sink->failure);
  pthread_mutex_destroy(&sink->lock);
}
