// The profiles that V8 gives of pages and workers, joined.
#ifndef WS_HOST_BROWSER_SAMPLES_H
#define WS_HOST_BROWSER_SAMPLES_H

#include "host/browser/modules.h"
#include "interop/v8/data.h"
#include "recording/recording.h"

// Set the rate, and leave the rest zero.
typedef struct ws_page_samples_t {
  uint32_t rate;
  ws_v8_profile_t profile;
  ws_key_set_t isolates;  // Those of the threads.
  WS_VECTOR(struct ws_covered_time_t) covered;
} ws_page_samples_t;

// A thread is known by V8's id of its isolate, and keeps the first name that it is given.
typedef struct ws_page_thread_t {
  const char *isolate;
  const char *name;
} ws_page_thread_t;

// Profiles of one thread may overlap, and each moment then counts once.
WS_MUST_USE ws_status_t ws_page_samples_add(ws_page_samples_t *samples, ws_page_thread_t thread,
                                            const json_t *cpuprofile);

// The time is on CLOCK_MONOTONIC.
WS_MUST_USE ws_status_t ws_page_samples_mark(ws_page_samples_t *samples, ws_page_thread_t thread,
                                             uint64_t time, const char *name);

// Finds the module of each function, and gives whether any sample is in wasm.
WS_MUST_USE ws_status_t ws_page_samples_match(ws_page_samples_t *samples,
                                              const ws_page_modules_t *modules, bool *out_has_wasm);

// After that: adds them to a recording that has begun a file, with names, code and notes.
WS_MUST_USE ws_status_t ws_page_samples_record(ws_page_samples_t *samples,
                                               const ws_page_modules_t *modules, ws_run_t run,
                                               bool without_sources, ws_recording_t *recording);

void ws_page_samples_release(ws_page_samples_t *samples);

#endif
