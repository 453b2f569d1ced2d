// Gets the samples or the counters of a thread before it ends. A window or a worker that ends
// itself sends them unasked. One that is about to end workers waits until all workers are saved.
#include "base/os/clock.h"
#include "host/browser/visitor.h"

// A thread that has not answered for so many milliseconds is taken to be busy.
enum { PAUSE_DELAY = 50, STOP_DELAY = 1000, SAVING_LIMIT = 30 * 1000 };

static uint64_t after(uint64_t milliseconds) {
  return ws_clock_now(CLOCK_MONOTONIC) + milliseconds * (WS_NANOSECONDS_PER_SECOND / 1000);
}

static void await(const ws_visitor_t *visitor, ws_target_t *target) {
  target->unsaved_count++;
  target->asked_time = after(0);
  target->next_nudge = after(visitor->options->counts ? PAUSE_DELAY : STOP_DELAY);
}

static void save_context(ws_visitor_t *visitor, ws_target_t *target, int context) {
  ws_call_script(visitor, target, context, WS_FOR_SAVING, "save()");
  await(visitor, target);
}

void ws_save_realm(ws_visitor_t *visitor, const ws_realm_t *realm) {
  if (visitor->options->counts && realm->target->is_window && realm->has_wasm && !realm->is_gone)
    save_context(visitor, realm->target, realm->context);
}

static void save_target(ws_visitor_t *visitor, ws_target_t *target) {
  if (!target->is_ready) return;
  if (visitor->options->samples) {
    ws_command(visitor, target, WS_FOR_SAVING, "Profiler.stop", NULL);
    await(visitor, target);
    if (!visitor->result->ending)
      ws_command(visitor, target, WS_FOR_NOTHING, "Profiler.start", NULL);
  } else if (!target->is_window) {
    save_context(visitor, target, 0);
  }
  for (size_t i = 0; i < visitor->realms.count && target->is_window; i++) {
    if (visitor->realms.items[i].target == target)
      ws_save_realm(visitor, &visitor->realms.items[i]);
  }
}

void ws_begin_ending(ws_visitor_t *visitor, const char *ending) {
  if (visitor->result->ending) return;
  visitor->result->ending = ending;
  if (visitor->start_time)
    visitor->result->wall_time = ws_clock_now(CLOCK_MONOTONIC) - visitor->start_time;
  visitor->saving_deadline = after(SAVING_LIMIT);
  for (size_t i = 0; i < visitor->targets.count; i++) {
    ws_target_t *target = visitor->targets.items[i];
    if (target->is_page) {
      ws_command(visitor, target, WS_FOR_NOTHING, "Page.handleJavaScriptDialog",
                 json_pack("{sb}", "accept", false));
    }
    save_target(visitor, target);
  }
}

static void resume(ws_visitor_t *visitor, ws_target_t *target) {
  if (target->is_paused) ws_command(visitor, target, WS_FOR_NOTHING, "Debugger.resume", NULL);
  target->is_paused = target->is_in_wasm = false;
}

ws_status_t ws_take_saved(ws_visitor_t *visitor, ws_target_t *target, const json_t *result) {
  if (target->unsaved_count) target->unsaved_count--;
  target->seems_terminated = false;
  // It was paused while it sent something else, and saves once that is done.
  if (json_is_false(json_object_get(json_object_get(result, "result"), "value"))) {
    if (target->unconfirmed_count == 0) resume(visitor, target);
    save_target(visitor, target);
  }
  const json_t *profile = json_object_get(result, "profile");
  if (!profile) return WS_OK;
  for (size_t i = 0; i < visitor->realms.count; i++) {
    ws_realm_t *realm = &visitor->realms.items[i];
    if (realm->target == target) realm->saved_time = ws_clock_now(CLOCK_MONOTONIC);
  }
  return ws_page_samples_add(visitor->options->samples, ws_thread_of(target), profile);
}

// Hardly anything reaches a window's thread while it runs, unless the debugger is on. This setting
// does, and a media query shows it. No script is due meanwhile, since ours has the thread.
static void signal_window(ws_visitor_t *visitor, const ws_target_t *target, bool is_raised) {
  ws_command(visitor, target, WS_FOR_NOTHING, "Emulation.setScriptExecutionDisabled",
             json_pack("{sb}", "value", is_raised));
}

static void forget_hold(ws_waiters_t *waiters, const ws_target_t *target) {
  for (size_t i = 0; i < waiters->count; i++) {
    if (waiters->items[i].target == target && waiters->items[i].is_holding)
      waiters->items[i].target = NULL;
  }
}

void ws_end_hold(ws_visitor_t *visitor, const ws_target_t *target) {
  forget_hold(&visitor->waiting, target);
  forget_hold(&visitor->served, target);
  signal_window(visitor, target, false);
}

static void release_waiters(ws_visitor_t *visitor) {
  for (size_t i = 0; i < visitor->served.count; i++) {
    ws_waiter_t waiter = visitor->served.items[i];
    if (!waiter.target || waiter.target->is_gone) continue;
    if (waiter.is_holding) {
      signal_window(visitor, waiter.target, true);
    } else {
      ws_call_script(visitor, waiter.target, waiter.context, WS_FOR_NOTHING, "endWorker()");
      waiter.target->dying_count++;
    }
  }
  visitor->served.count = 0;
}

static void serve_waiters(ws_visitor_t *visitor) {
  ws_waiters_t empty = visitor->served;
  visitor->served = visitor->waiting;
  visitor->waiting = empty;
  if (visitor->result->ending) return;
  visitor->saving_deadline = after(SAVING_LIMIT);
  for (size_t i = 0; i < visitor->targets.count; i++) {
    if (!visitor->targets.items[i]->is_window) save_target(visitor, visitor->targets.items[i]);
  }
}

// A busy worker gives its profile all the same. A window's script has to be ended for that.
static void nudge(ws_visitor_t *visitor, ws_target_t *target) {
  if (visitor->options->counts && !target->is_paused) {
    ws_command(visitor, target, WS_FOR_NOTHING, "Debugger.pause", NULL);
  } else if (visitor->options->samples && target->is_window) {
    ws_command(visitor, target, WS_FOR_NOTHING, "Runtime.terminateExecution", NULL);
  }
  target->next_nudge = after(STOP_DELAY);
}

// A worker that was terminated while busy answers nothing, and stays until its parent's thread is
// free to stop it. Nothing says which one it is, but it was saved before.
static bool seems_terminated(const ws_visitor_t *visitor, const ws_target_t *target) {
  if (target->is_window || !target->parent ||
      after(0) - target->asked_time < WS_NANOSECONDS_PER_SECOND)
    return false;
  size_t silent_count = 0;
  for (size_t i = 0; i < visitor->targets.count; i++) {
    const ws_target_t *other = visitor->targets.items[i];
    silent_count += other->parent == target->parent && !other->is_window &&
                    (other->unsaved_count || other->seems_terminated);
  }
  return silent_count <= target->parent->dying_count;
}

static ws_status_t give_up(ws_visitor_t *visitor, ws_target_t *target) {
  target->unsaved_count = 0;
  return ws_add_note(&visitor->result->gaps,
                     "The %s did not answer, so the last of what it ran may be missing.",
                     target->name);
}

ws_status_t ws_continue_saving(ws_visitor_t *visitor, uint64_t *out_due) {
  uint64_t now = ws_clock_now(CLOCK_MONOTONIC);
  bool is_ending = visitor->result->ending, awaits_any = false, awaits_workers = false;
  *out_due = after(SAVING_LIMIT);
  for (size_t i = 0; i < visitor->targets.count; i++) {
    ws_target_t *target = visitor->targets.items[i];
    if (target->unsaved_count && seems_terminated(visitor, target)) {
      target->seems_terminated = true;
      target->unsaved_count = 0;
    }
    if (target->unsaved_count && now >= visitor->saving_deadline) WS_TRY(give_up(visitor, target));
    if (target->unsaved_count) {
      if (now >= target->next_nudge) nudge(visitor, target);
      if (target->next_nudge < *out_due) *out_due = target->next_nudge;
      awaits_any = true;
      awaits_workers |= !target->is_window;
    } else if (target->unconfirmed_count == 0 && !is_ending) {
      resume(visitor, target);
    }
  }
  if (!awaits_workers && (visitor->served.count || visitor->waiting.count)) {
    release_waiters(visitor);
    if (visitor->waiting.count) serve_waiters(visitor);
    *out_due = now;
  }
  if (is_ending && !awaits_any) *out_due = 0;
  return WS_OK;
}
