// Samples one thread of this process, from a timer signal. Unlike the sources that watch a command,
// it needs no permission, and it sees waits too. One sampler may run in a process at a time.
#ifndef WS_SAMPLE_SELF_SAMPLER_H
#define WS_SAMPLE_SELF_SAMPLER_H

#include "sample/host.h"

// Samples a second.
#define WS_SAMPLER_RATE_LIMIT 10000

typedef struct ws_sampler_t ws_sampler_t;

// Native code gets no frames, and a stack without a region is given as `engine_name`. That and the
// recorder, which has its modules by now, must outlive the sampler.
WS_MUST_USE ws_status_t ws_sampler_create(ws_recorder_t *recorder, uint32_t rate,
                                          const char *engine_name, ws_sampler_t **out_sampler);

// Before the start. What the region points to must live until the stop. Of its host, only
// `find_live_frame` and `push_frames` are called.
WS_MUST_USE ws_status_t ws_sampler_add_region(ws_sampler_t *sampler, const ws_region_t *region);

// On the thread to sample, which must stay alive until the stop. `stack_top` is the frame of a
// function that calls all the code of interest. Until the stop, only the sampler's own thread calls
// the recorder.
WS_MUST_USE ws_status_t ws_sampler_start(ws_sampler_t *sampler, const void *stack_top);

// On CLOCK_MONOTONIC. The times of samples count from it.
uint64_t ws_sampler_start_time(const ws_sampler_t *sampler);

// The calling thread, as a sampler names it.
ws_thread_t ws_guest_thread(void);

// From any thread, also while the sampled one still runs or is blocked: stops the timer and records
// the rest. Returns the recorder's first error. Does nothing unless the sampler is running.
WS_MUST_USE ws_status_t ws_sampler_stop(ws_sampler_t *sampler);

// Stops first if need be. Accepts NULL.
void ws_sampler_destroy(ws_sampler_t *sampler);

#endif
