// Finding the program of a child process, and ending as one did.
#ifndef WS_BASE_OS_CHILD_H
#define WS_BASE_OS_CHILD_H

#include <stdbool.h>

// Ends this process as a child ended that was killed, so that a calling shell stops too.
void ws_die_of(int signal_number);

// Whether execvp would find it.
bool ws_is_program(const char *name);

#endif
