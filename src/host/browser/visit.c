#include <sys/signalfd.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "host/browser/assets.h"
#include "host/browser/visitor.h"

// How many seconds may pass between saving a realm and its end, as a page loads its successor, or
// as the browser closes.
enum { LEAVING_GRACE = 30, CLOSING_GRACE = 5, START_SECONDS = 120 };

static uint64_t ago(unsigned seconds) {
  uint64_t now = ws_clock_now(CLOCK_MONOTONIC), time = seconds * WS_NANOSECONDS_PER_SECOND;
  return now > time ? now - time : 0;
}

// The browser may stop a shared worker or a service worker when no window is leaving. It was then
// saved only for the sake of another.
static uint64_t oldest_useful_save(const ws_visitor_t *visitor, const ws_target_t *target) {
  uint64_t oldest = ago(LEAVING_GRACE);
  bool has_owner = target->is_window || target->parent;
  return has_owner || visitor->result->ending || visitor->hold_time > oldest ? oldest : ago(0);
}

static ws_status_t take_detached(ws_visitor_t *visitor, const json_t *event) {
  ws_target_t *target = ws_find_target(visitor, ws_text_at(event, "sessionId"));
  if (!target) return WS_OK;
  WS_TRY(ws_detach(visitor, target, oldest_useful_save(visitor, target)));
  for (size_t i = 0; i < visitor->targets.count; i++) {
    if (visitor->targets.items[i]->is_page) return WS_OK;
  }
  ws_begin_ending(visitor, "closed");
  return WS_OK;
}

// Without a window, nobody could load the page again.
static ws_status_t take_crash(ws_visitor_t *visitor, ws_target_t *target) {
  ws_forget_saves_below(visitor, target);
  WS_TRY(ws_end_realms(visitor, target, 0, ago(0)));
  if (!target->is_page || !visitor->options->print) return WS_OK;
  WS_TRY(ws_detach(visitor, target, ago(0)));
  ws_begin_ending(visitor, "the page crashed");
  return WS_OK;
}

static ws_status_t take_context(ws_visitor_t *visitor, const ws_target_t *target,
                                const json_t *event) {
  // So the page was not closed, and its workers ran on while the next one loaded.
  if (target->has_left_workers) visitor->has_lost_end |= ws_has_any_wasm(visitor);
  // A page may have moved to another process.
  if (visitor->options->samples && target->is_window)
    ws_command(visitor, target, WS_FOR_ISOLATE, "Runtime.getIsolateId", NULL);
  return ws_add_origin(visitor, ws_text_at(json_object_get(event, "context"), "origin"));
}

static void take_pause(ws_visitor_t *visitor, ws_target_t *target, const json_t *event) {
  const json_t *frame = json_array_get(json_object_get(event, "callFrames"), 0);
  const json_t *scopes = json_object_get(frame, "scopeChain");
  target->is_paused = true;
  target->is_in_wasm = ws_has_text(json_array_get(scopes, 0), "type", "wasm-expression-stack");
  ws_give_answer(visitor, target);
}

static ws_status_t take_event(ws_visitor_t *visitor, ws_target_t *target, const char *method,
                              const json_t *event) {
  if (strcmp(method, "Target.attachedToTarget") == 0) return ws_attach(visitor, target, event);
  if (strcmp(method, "Target.detachedFromTarget") == 0) return take_detached(visitor, event);
  if (!target) return WS_OK;
  if (strcmp(method, "Runtime.bindingCalled") == 0) return ws_take_message(visitor, target, event);
  if (strcmp(method, "Profiler.consoleProfileFinished") == 0 && visitor->options->samples) {
    return ws_page_samples_add(visitor->options->samples, ws_thread_of(target),
                               json_object_get(event, "profile"));
  }
  if (strcmp(method, "Runtime.executionContextCreated") == 0)
    return take_context(visitor, target, event);
  if (strcmp(method, "Runtime.executionContextDestroyed") == 0 ||
      strcmp(method, "Runtime.executionContextsCleared") == 0) {
    return ws_end_realms(visitor, target, (int)ws_number_at(event, "executionContextId"),
                         oldest_useful_save(visitor, target));
  }
  if (strcmp(method, "Inspector.targetCrashed") == 0 && target->is_window)
    return take_crash(visitor, target);
  // A page can close its window only if that has shown no other, such as the blank one.
  if (strcmp(method, "Page.frameStoppedLoading") == 0 && target->is_page && visitor->is_opening) {
    visitor->is_opening = false;
    ws_command(visitor, target, WS_FOR_NOTHING, "Page.resetNavigationHistory", NULL);
  }
  if (strcmp(method, "Debugger.paused") == 0) take_pause(visitor, target, event);
  if (strcmp(method, "Page.javascriptDialogOpening") == 0 && visitor->options->print) {
    ws_command(visitor, target, WS_FOR_NOTHING, "Page.handleJavaScriptDialog",
               json_pack("{sb}", "accept", true));
  }
  ws_take_console(visitor, method, event);
  return WS_OK;
}

static ws_status_t take_opening(const ws_visitor_t *visitor, const json_t *answer) {
  const char *failure = ws_text_at(json_object_get(answer, "result"), "errorText");
  if (!*failure) failure = ws_text_at(json_object_get(answer, "error"), "message");
  if (!*failure || visitor->result->ending) return WS_OK;
  return ws_error("%s: the browser cannot open it: %s", visitor->options->url, failure);
}

static ws_status_t take_answer(ws_visitor_t *visitor, ws_target_t *target, const json_t *answer) {
  const json_t *result = json_object_get(answer, "result");
  switch (ws_devtools_purpose(answer)) {
    case WS_FOR_OPENING:
      visitor->is_opening = true;
      return take_opening(visitor, answer);
    case WS_FOR_ISOLATE:
      if (result)
        target->isolate = ws_arena_format(&visitor->arena, "%s", ws_text_at(result, "id"));
      return target->isolate ? WS_OK : ws_out_of_memory();
    case WS_FOR_INJECTING:
      ws_take_injected(visitor, target);
      return WS_OK;
    case WS_FOR_ANSWERING:
      if (target->unconfirmed_count) target->unconfirmed_count--;
      return WS_OK;
    case WS_FOR_SAVING:
      return ws_take_saved(visitor, target, result);
    default:
      return WS_OK;
  }
}

static ws_status_t take(ws_visitor_t *visitor, const json_t *message) {
  ws_target_t *target = ws_find_target(visitor, ws_text_at(message, "sessionId"));
  const char *method = ws_text_at(message, "method");
  if (*method) return take_event(visitor, target, method, json_object_get(message, "params"));
  return target ? take_answer(visitor, target, message) : WS_OK;
}

// A second signal gives up on what is not yet saved.
static void take_signal(ws_visitor_t *visitor) {
  struct signalfd_siginfo received;
  if (read(visitor->options->signals, &received, sizeof received) != sizeof received) return;
  if (visitor->result->signal) visitor->saving_deadline = 0;
  visitor->result->signal = (int)received.ssi_signo;
  ws_begin_ending(visitor, "interrupted");
}

static ws_status_t take_closing(ws_visitor_t *visitor) {
  if (!visitor->start_time) return ws_browser_failure(visitor->options->browser);
  while (visitor->targets.count)
    WS_TRY(ws_detach(visitor, visitor->targets.items[0], ago(CLOSING_GRACE)));
  ws_begin_ending(visitor, visitor->lost.all.count ? "the browser ended" : "closed");
  return WS_OK;
}

static ws_status_t follow(ws_visitor_t *visitor) {
  const ws_visit_options_t *options = visitor->options;
  uint64_t start_deadline =
      ws_clock_now(CLOCK_MONOTONIC) + START_SECONDS * WS_NANOSECONDS_PER_SECOND;
  for (;;) {
    take_signal(visitor);
    uint64_t due, now = ws_clock_now(CLOCK_MONOTONIC);
    uint64_t end = options->duration ? visitor->start_time + options->duration : UINT64_MAX;
    if (!visitor->start_time && now >= start_deadline) return ws_browser_failure(options->browser);
    if (visitor->start_time && now >= end) ws_begin_ending(visitor, "time was up");
    WS_TRY(ws_continue_saving(visitor, &due));
    if (!due) return WS_OK;
    if (visitor->start_time && !visitor->result->ending && end < due) due = end;
    json_t *message;
    WS_TRY(ws_devtools_next(&visitor->devtools, due, &message));
    ws_status_t status = message ? take(visitor, message) : WS_OK;
    if (!message && visitor->devtools.is_closed) status = take_closing(visitor);
    json_decref(message);
    WS_TRY(status);
  }
}

static ws_status_t note_losses(ws_visitor_t *visitor) {
  for (size_t i = 0; i < visitor->targets.count; i++) {
    const ws_target_t *target = visitor->targets.items[i];
    uint64_t end = visitor->start_time + visitor->result->wall_time;
    WS_TRY(ws_end_realms(visitor, target, 0, target->seems_terminated ? 0 : end));
  }
  if (visitor->has_lost_end) {
    WS_TRY(ws_add_note(&visitor->result->gaps,
                       "A page was left. Whatever it or its workers ran after its beforeunload "
                       "listeners is missing."));
  }
  size_t count = visitor->lost.all.count;
  if (count == 0) return WS_OK;
  return ws_add_note(&visitor->result->gaps,
                     "%s are missing from the %s%s, which ended before wasmscope could save them.",
                     visitor->options->counts ? "Counts" : "Samples", visitor->lost.all.items[0],
                     count > 1 ? " and others" : "");
}

static void release(ws_visitor_t *visitor) {
  for (size_t i = 0; i < visitor->targets.count; i++) {
    ws_writer_release(&visitor->targets.items[i]->received);
    ws_writer_release(&visitor->targets.items[i]->answer);
  }
  ws_devtools_release(&visitor->devtools);
  ws_writer_release(&visitor->script);
  WS_RELEASE(&visitor->targets);
  ws_strings_release(&visitor->origins);
  ws_key_set_release(&visitor->realm_ids);
  WS_RELEASE(&visitor->realms);
  ws_strings_release(&visitor->lost);
  WS_RELEASE(&visitor->waiting);
  WS_RELEASE(&visitor->served);
  ws_arena_release(&visitor->arena);
}

ws_status_t ws_visit(const ws_visit_options_t *options, ws_visit_result_t *out_result) {
  *out_result = (ws_visit_result_t){0};
  ws_visitor_t visitor = {
      .options = options,
      .result = out_result,
      .devtools = {.socket = options->browser->devtools, .signals = options->signals}};
  ws_write_format(&visitor.script,
                  "(countKind => {'use strict';%.*s})('%s') //# sourceURL=wasmscope:injected",
                  WS_BYTES_ARGUMENTS(ws_asset_injected),
                  options->counts ? ws_count_kind_names[options->counts->copier.kind] : "");
  ws_status_t status = ws_writer_status(&visitor.script);
  if (options->print) {
    ws_command(&visitor, NULL, WS_FOR_NOTHING, "Browser.setDownloadBehavior",
               json_pack("{ss}", "behavior", "deny"));
  }
  ws_watch_targets(&visitor, NULL);
  if (!status) status = follow(&visitor);
  if (!status) status = note_losses(&visitor);
  release(&visitor);
  return status;
}
