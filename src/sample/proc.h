// What /proc says of processes and threads. They may be gone at any time.
#ifndef WS_SAMPLE_PROC_H
#define WS_SAMPLE_PROC_H

#include <sys/types.h>

#include "base/writer.h"

enum { WS_THREAD_NAME_SIZE = 16 };

// Executable memory.
typedef struct ws_mapping_t {
  uint64_t start;
  uint64_t size;
  uint64_t file_offset;
  uint64_t inode;
  const char *path;  // As the kernel gives it, such as "[vdso]". "" for anonymous memory.
} ws_mapping_t;

// Opens one of a thread's files, such as "stat". -1 if it cannot.
int ws_proc_open(pid_t thread, const char *name);

// Puts the target of one of a thread's links, such as "exe", in `path`, and gives that. It is empty
// on failure.
const char *ws_proc_link(pid_t thread, const char *name, char *path, size_t size);

typedef struct ws_thread_state_t {
  char name[WS_THREAD_NAME_SIZE];
  bool is_running;       // Or it waits for a processor.
  int processor;         // The last that it had, or the one that it waits for.
  uint64_t kernel_time;  // In nanoseconds, but only as fine as the kernel's own tick.
} ws_thread_state_t;

// From "stat", which may be read again and again.
bool ws_proc_read_state(int descriptor, ws_thread_state_t *out_state);

typedef struct ws_thread_time_t {
  uint64_t cpu_time;     // While the thread runs, it lags by up to one of the kernel's ticks.
  uint64_t queued_time;  // Spent waiting for a processor, counted when it gets one.
  uint64_t turns;        // How often it was given a processor.
} ws_thread_time_t;

// From "schedstat", likewise.
bool ws_proc_read_time(int descriptor, ws_thread_time_t *out_time);

// Replaces `text` by that of one of a thread's files, with a NUL after it. It is empty on failure.
char *ws_proc_read(pid_t thread, const char *name, ws_writer_t *text);

// The number after a label such as "\nTgid:" in such a text, or 0.
uint64_t ws_proc_number(const char *text, const char *label, int base);

// Takes the next executable mapping from the text of "maps", which it changes and borrows from.
bool ws_proc_next_mapping(char **inout_text, ws_mapping_t *out_mapping);

#endif
