// Ending as a child process did.
#ifndef WS_BASE_OS_CHILD_H
#define WS_BASE_OS_CHILD_H

// Ends this process as a child ended that was killed, so that a calling shell stops too.
void ws_die_of(int signal_number);

#endif
