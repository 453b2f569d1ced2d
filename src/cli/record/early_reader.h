// Reads a recording while it is written, so that the summary need not wait for that at the end.
#ifndef WS_CLI_RECORD_EARLY_READER_H
#define WS_CLI_RECORD_EARLY_READER_H

#include "profile/profile.h"

typedef struct ws_early_reader_t ws_early_reader_t;

// Takes the descriptor, which may be -1. Gives NULL if it cannot start.
ws_early_reader_t *ws_early_reader_start(const char *path, int descriptor);

// Reads the rest, and frees the reader, which may be NULL. Gives NULL if it has no profile.
ws_profile_t *ws_early_reader_finish(ws_early_reader_t *reader);

#endif
