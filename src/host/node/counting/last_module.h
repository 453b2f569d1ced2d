// The module that was instrumented last, on its way to the results, which then need not read it
// again. Threads may share it.
#ifndef WS_HOST_NODE_COUNTING_LAST_MODULE_H
#define WS_HOST_NODE_COUNTING_LAST_MODULE_H

#include <pthread.h>

#include "host/node/folder.h"

typedef struct ws_last_module_t {
  pthread_mutex_t lock;
  char id[WS_NODE_ID_SIZE];
  ws_writer_t file;
  uint64_t split_hash;  // Or 0.
} ws_last_module_t;

#define WS_NO_LAST_MODULE \
  { .lock = PTHREAD_MUTEX_INITIALIZER }

// Takes the bytes, and leaves `inout_file` empty. The split hash is slow to find, and costs least
// now, while Node loads the copy on one processor.
void ws_last_module_put(ws_last_module_t *last, const char *id, bool needs_split_hash,
                        ws_writer_t *inout_file);

// False if it is another module. The caller releases the file.
bool ws_last_module_take(ws_last_module_t *last, ws_bytes_t id, ws_writer_t *out_file,
                         uint64_t *out_split_hash);

void ws_last_module_release(ws_last_module_t *last);

#endif
