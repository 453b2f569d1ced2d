// What the parts of a visit share.
#ifndef WS_HOST_BROWSER_VISITOR_H
#define WS_HOST_BROWSER_VISITOR_H

#include "host/browser/visit.h"

// Why a command was sent.
typedef enum ws_purpose_t {
  WS_FOR_NOTHING,
  WS_FOR_OPENING,
  WS_FOR_ISOLATE,
  WS_FOR_INJECTING,
  WS_FOR_ANSWERING,  // A realm, which stays paused until the answer is in.
  WS_FOR_SAVING,
} ws_purpose_t;

// A page or a frame with the frames of its process, or a worker. It has one thread.
typedef struct ws_target_t {
  struct ws_target_t *parent;  // NULL for the browser.
  const char *session;
  const char *id;
  const char *name;
  const char *isolate;
  bool is_window;
  bool is_page;
  bool is_ready;  // It has the injected script.
  bool is_running;
  bool is_gone;
  bool has_left_workers;  // One of its pages has ended, and could not have them saved once more.
  ws_writer_t received;   // The bytes of the message to come.
  // With the debugger on.
  bool is_paused;
  bool is_in_wasm;  // It is paused there.
  bool has_answer;
  int answer_context;
  ws_writer_t answer;
  size_t unconfirmed_count;  // Of the parts of that.
  // While it is being saved.
  size_t unsaved_count;
  uint64_t asked_time;
  uint64_t next_nudge;
  bool seems_terminated;
  size_t dying_count;  // Of its workers: those that it has terminated, and that are not yet gone.
} ws_target_t;

// A global object, where it has run wasm or set a mark.
typedef struct ws_realm_t {
  ws_target_t *target;
  int context;
  bool has_wasm;
  bool is_gone;
  bool has_workers;
  bool is_whole;        // It has saved itself as it ended.
  uint64_t saved_time;  // 0 for never.
  size_t mark_count;
} ws_realm_t;

// A realm that waits for all workers to be saved, since it is about to end some.
typedef struct ws_waiter_t {
  ws_target_t *target;
  int context;
  bool is_holding;  // Its thread does nothing else.
} ws_waiter_t;

typedef WS_VECTOR(ws_waiter_t) ws_waiters_t;

typedef struct ws_visitor_t {
  const ws_visit_options_t *options;
  ws_visit_result_t *result;
  ws_devtools_t devtools;
  ws_writer_t script;
  bool is_opening;                   // The page has come, but not yet loaded.
  uint64_t start_time;               // Of opening the page, or 0.
  WS_VECTOR(ws_target_t *) targets;  // That are not gone.
  ws_strings_t origins;              // That realms have had.
  ws_key_set_t realm_ids;
  WS_VECTOR(ws_realm_t) realms;
  ws_strings_t lost;   // The names of targets that took data with them.
  bool has_lost_end;   // Of a page that was heard no more once it had begun to leave.
  uint64_t hold_time;  // When a window that was leaving last had the workers saved.
  ws_waiters_t waiting;
  ws_waiters_t served;  // By the saving that is under way.
  uint64_t saving_deadline;
  ws_arena_t arena;
} ws_visitor_t;

static inline void ws_command(ws_visitor_t *visitor, const ws_target_t *target,
                              ws_purpose_t purpose, const char *method, json_t *parameters) {
  ws_devtools_send(&visitor->devtools, target ? target->session : NULL, (int)purpose, method,
                   parameters);
}

static inline ws_page_thread_t ws_thread_of(const ws_target_t *target) {
  return (ws_page_thread_t){target->isolate, target->name};
}

// targets.c

// Has the browser report its targets, and hold each new one until it is prepared.
void ws_watch_targets(ws_visitor_t *visitor, const ws_target_t *parent);
WS_MUST_USE ws_status_t ws_attach(ws_visitor_t *visitor, ws_target_t *parent, const json_t *event);
// The first page that has the script opens the URL.
void ws_take_injected(ws_visitor_t *visitor, ws_target_t *target);
// NULL if it is unknown or gone.
ws_target_t *ws_find_target(const ws_visitor_t *visitor, const char *session);
bool ws_has_any_wasm(const ws_visitor_t *visitor);
// The workers of `owner` end with it, and have run on since they were last saved.
void ws_forget_saves_below(ws_visitor_t *visitor, const ws_target_t *owner);
// Says that a context has ended, or with 0 all of them. A realm counts as lost unless it is whole,
// or was saved after that time.
WS_MUST_USE ws_status_t ws_end_realms(ws_visitor_t *visitor, const ws_target_t *target, int context,
                                      uint64_t saved_after);
WS_MUST_USE ws_status_t ws_detach(ws_visitor_t *visitor, ws_target_t *target, uint64_t saved_after);
// Calls a function of js/browser/main.js. `context` is 0 for a worker's.
void ws_call_script(ws_visitor_t *visitor, const ws_target_t *target, int context,
                    ws_purpose_t purpose, const char *call);

// messages.c

// Takes what js/browser/channel.js sent.
WS_MUST_USE ws_status_t ws_take_message(ws_visitor_t *visitor, ws_target_t *target,
                                        const json_t *event);
// Gives a paused realm the answer that it waits for, if any.
void ws_give_answer(ws_visitor_t *visitor, ws_target_t *target);

// saving.c

// Ends the visit once all is saved. Only the first call counts.
void ws_begin_ending(ws_visitor_t *visitor, const char *ending);
void ws_save_realm(ws_visitor_t *visitor, const ws_realm_t *realm);
WS_MUST_USE ws_status_t ws_take_saved(ws_visitor_t *visitor, ws_target_t *target,
                                      const json_t *result);
// A window has stopped waiting for its workers.
void ws_end_hold(ws_visitor_t *visitor, const ws_target_t *target);
// Does what is due, and gives when to call it again, or 0 if the visit is over.
WS_MUST_USE ws_status_t ws_continue_saving(ws_visitor_t *visitor, uint64_t *out_due);

// console.c

// Takes an event that may be for the console.
void ws_take_console(ws_visitor_t *visitor, const char *method, const json_t *event);

// downloads.c

WS_MUST_USE ws_status_t ws_add_origin(ws_visitor_t *visitor, const char *url);
// With the browser's own loader. It refuses plain HTTP from an origin that no realm has had.
WS_MUST_USE ws_status_t ws_download(ws_visitor_t *visitor, const char *url,
                                    ws_writer_t *inout_contents, bool *out_is_whole);

#endif
