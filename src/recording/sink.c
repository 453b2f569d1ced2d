#include "recording/sink.h"

#include <errno.h>
#include <unistd.h>

#include "recording/append.h"

ws_status_t ws_sink_open(const char *path, bool appends, ws_sink_t *out_sink) {
  *out_sink = (ws_sink_t){.lock = PTHREAD_MUTEX_INITIALIZER};
  WS_TRY(ws_output_open(path, &out_sink->output));
  out_sink->output.old_suffix = WS_OLD_SUFFIX;
  out_sink->appends = appends && out_sink->output.target;
  return out_sink->appends ? ws_check_appendable(path) : WS_OK;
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
  if (sink->appends) return;
  pthread_mutex_lock(&sink->lock);
  if (!sink->failure) ws_sink_fail(sink, ws_output_publish(&sink->output, NULL));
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
  if (!sink->output.target || sink->appends) return WS_OK;
  ws_output_t next;
  WS_TRY(ws_output_open(sink->output.target, &next));
  next.name = sink->output.name;
  next.old_suffix = WS_OLD_SUFFIX;
  ws_status_t status = write_all(&next, head);
  for (size_t i = 0; !status && i < part_count; i++) status = write_all(&next, &parts[i]);
  if (!status) status = ws_output_publish(&next, draft_of(sink));
  if (status) return ws_output_close(&next, status);
  abandon(&sink->draft);
  sink->draft = next;
  return WS_OK;
}

void ws_sink_finish(ws_sink_t *sink) {
  if (sink->failure) return;
  ws_output_t *output = &sink->output;
  ws_sink_fail(sink, sink->appends ? ws_append_recording(output->name, fileno(output->stream))
                                   : ws_output_finish(output, draft_of(sink)));
  output->is_finished |= sink->appends && !sink->failure;
}

void ws_sink_release(ws_sink_t *sink) {
  abandon(&sink->output);
  abandon(&sink->draft);
  wasmscope_status_destroy(sink->failure);
  pthread_mutex_destroy(&sink->lock);
}
