// Writes this process's code log, as formats.h describes it. It keeps no descriptor open, which
// the program could close or count, and it never waits for the reader. Calls must not overlap.
#ifndef WS_HOST_NODE_ADDON_LOG_H
#define WS_HOST_NODE_ADDON_LOG_H

#include "host/node/addon/formats.h"

// Gives 0 or an errno. Later calls give the first one's result.
int ws_log_open(const char *folder);

// Appends a part of an event. After a failure nothing more is written, and the header says why.
void ws_log_write(const void *bytes, size_t size);
// Lets the reader see all that was appended.
void ws_log_commit(void);
void ws_log_fail(int error);

// Copies a module to the folder, unless it is there, and gives the hash that names it, or 0.
// `code` is the address of any of its machine code.
uint64_t ws_log_module(uint64_t address, uint64_t size, uint64_t code);

#endif
