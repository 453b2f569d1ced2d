// Has V8 tell of all the code that it makes, and writes that to the log.
#ifndef WS_HOST_NODE_ADDON_CODE_EVENTS_H
#define WS_HOST_NODE_ADDON_CODE_EVENTS_H

// For the calling thread's isolate. Gives 0 or an errno, which is ENOSYS if V8 has no such events.
int ws_code_events_start(const char *folder);

#endif
