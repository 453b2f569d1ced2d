// Has V8 tell of all the code that it makes, and writes that to the log.
#ifndef WS_HOST_NODE_ADDON_CODE_EVENTS_H
#define WS_HOST_NODE_ADDON_CODE_EVENTS_H

#include <stdbool.h>

// For the calling thread's isolate. Gives 0 or an errno, which is ENOSYS if V8 has no such events.
// It may be called again, to add the code that exists already.
int ws_code_events_start(const char *folder, bool with_existing);

#endif
