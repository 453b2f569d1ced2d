#include "host/browser/devtools.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/os/clock.h"
#include "interop/v8/json.h"

enum { READ_SIZE = 1 << 20, MESSAGE_LIMIT = 1 << 30, CALL_SECONDS = 20 };

// The browser reads on a thread of its own, so this never waits for a page.
static void write_all(const ws_devtools_t *devtools, const char *text, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t written = send(devtools->socket, text + done, size - done, MSG_NOSIGNAL);
    if (written < 0 && errno != EINTR) return;
    if (written > 0) done += (size_t)written;
  }
}

void ws_devtools_send(ws_devtools_t *devtools, const char *session, int purpose, const char *method,
                      json_t *parameters) {
  int count = devtools->last_id / WS_PURPOSE_LIMIT % (INT_MAX / WS_PURPOSE_LIMIT - 1) + 1;
  devtools->last_id = count * WS_PURPOSE_LIMIT + purpose;
  json_t *message = json_pack("{si ss ss* so*}", "id", devtools->last_id, "method", method,
                              "sessionId", session, "params", parameters);
  char *text = json_dumps(message, JSON_COMPACT);
  json_decref(message);
  if (text) write_all(devtools, text, strlen(text) + 1);
  devtools->is_short_of_memory |= !text;
  free(text);
}

// False if nothing came.
static bool read_more(ws_devtools_t *devtools, uint64_t deadline) {
  ws_writer_t *input = &devtools->input;
  if (devtools->taken) {
    memmove(input->data, input->data + devtools->taken, input->size -= devtools->taken);
    devtools->scanned -= devtools->taken;
    devtools->taken = 0;
  }
  struct pollfd awaited[] = {{devtools->socket, POLLIN, 0}, {devtools->signals, POLLIN, 0}};
  uint64_t now = ws_clock_now(CLOCK_MONOTONIC);
  struct timespec timeout = ws_timespec_of(deadline > now ? deadline - now : 0);
  if (devtools->is_closed || ppoll(awaited, WS_COUNT_OF(awaited), &timeout, NULL) <= 0 ||
      awaited[1].revents || !ws_writer_reserve(input, READ_SIZE)) {
    return false;
  }
  ssize_t size = recv(devtools->socket, input->data + input->size, READ_SIZE, 0);
  devtools->is_closed = size <= 0;
  if (size > 0) input->size += (size_t)size;
  return size > 0;
}

static ws_status_t read_message(ws_devtools_t *devtools, uint64_t deadline, json_t **out_message) {
  *out_message = NULL;
  if (devtools->is_short_of_memory) return ws_out_of_memory();
  const ws_writer_t *input = &devtools->input;
  do {
    size_t left = input->size - devtools->scanned;
    const uint8_t *end = left ? memchr(input->data + devtools->scanned, 0, left) : NULL;
    if (end) {
      const uint8_t *start = input->data + devtools->taken;
      devtools->taken = devtools->scanned = (size_t)(end + 1 - input->data);
      ws_json_text_t text = {.bytes = {start, (size_t)(end - start)}};
      return ws_status_prefix(ws_json_load(text, out_message), "a message of the browser");
    }
    devtools->scanned = input->size;
    if (input->size - devtools->taken > MESSAGE_LIMIT)
      return ws_error("a message of the browser is over 1 GiB");
  } while (read_more(devtools, deadline));
  return ws_writer_status(input);
}

ws_status_t ws_devtools_next(ws_devtools_t *devtools, uint64_t deadline, json_t **out_message) {
  if (devtools->held_taken < devtools->held.count) {
    *out_message = devtools->held.items[devtools->held_taken++];
    return WS_OK;
  }
  devtools->held.count = devtools->held_taken = 0;
  return read_message(devtools, deadline, out_message);
}

ws_status_t ws_devtools_call(ws_devtools_t *devtools, const char *session, const char *method,
                             json_t *parameters, json_t **out_result) {
  *out_result = NULL;
  ws_devtools_send(devtools, session, 0, method, parameters);
  uint64_t deadline = ws_clock_now(CLOCK_MONOTONIC) + CALL_SECONDS * WS_NANOSECONDS_PER_SECOND;
  while (ws_clock_now(CLOCK_MONOTONIC) < deadline) {
    WS_TRY(WS_RESERVE(&devtools->held, devtools->held.count + 1));
    json_t *message;
    WS_TRY(read_message(devtools, deadline, &message));
    if (!message) break;
    if (ws_number_at(message, "id") == devtools->last_id) {
      *out_result = json_incref(json_object_get(message, "result"));
      json_decref(message);
      break;
    }
    devtools->held.items[devtools->held.count++] = message;
  }
  return WS_OK;
}

int ws_devtools_purpose(const json_t *message) {
  int64_t id;
  return ws_json_whole(json_object_get(message, "id"), &id) ? (int)(id % WS_PURPOSE_LIMIT) : 0;
}

void ws_devtools_release(ws_devtools_t *devtools) {
  for (size_t i = devtools->held_taken; i < devtools->held.count; i++) {
    json_decref(devtools->held.items[i]);
  }
  WS_RELEASE(&devtools->held);
  ws_writer_release(&devtools->input);
}
