// Threads that work in the background.
#ifndef WS_BASE_OS_THREAD_H
#define WS_BASE_OS_THREAD_H

#include <pthread.h>
#include <stdbool.h>

#include "base/status.h"

// It has all signals blocked, so that they go to the threads that expect them.
WS_MUST_USE ws_status_t ws_thread_start(void *(*work)(void *), void *context,
                                        pthread_t *out_thread);

// The same for work that is to go on beside the caller's from the first moment. False if it failed.
bool ws_thread_start_beside(void *(*work)(void *), void *context, pthread_t *out_thread);

#endif
