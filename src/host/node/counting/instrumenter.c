#include "host/node/counting/instrumenter.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/index.h"
#include "base/os/file.h"
#include "base/os/thread.h"
#include "host/node/addon/formats.h"
#include "host/node/folder.h"
#include "instrument/hosted_copy.h"

_Static_assert(sizeof(ws_counters_tail_t) == WS_HOST_TAIL_SIZE, "counters leave room for a tail");

enum { REQUEST_SIZE = WS_NODE_ID_SIZE + 1 };

struct ws_node_instrumenter_t {
  const char *folder;
  ws_copier_t copier;
  ws_last_module_t *last;
  int requests;  // The thread closes it, which tells the preload that no answer will come.
  int stopper;   // The same pipe, for writing.
  FILE *answers;
  ws_key_set_t answered;
  pthread_t thread;
};

// Only a file that is there can lead to debug files.
static const char *read_path(const char *folder, const char *id, ws_writer_t *path) {
  ws_writer_t name = {0};
  ws_write_format(&name, "%s/%s.path", folder, id);
  wasmscope_status_destroy(ws_file_read_regular(ws_writer_text(&name), PATH_MAX, path));
  ws_writer_release(&name);
  return path->size && path->data[0] == '/' ? ws_writer_text(path) : NULL;
}

static ws_status_t make_copy(ws_node_instrumenter_t *instrumenter, const char *id,
                             bool has_multiple_memories, ws_bytes_t original,
                             ws_writer_t *out_copy) {
  ws_copier_t *copier = &instrumenter->copier;
  ws_writer_t source = {0};
  if (copier->kind == WS_COUNT_HEAP)
    copier->heap.path = read_path(instrumenter->folder, id, &source);
  ws_status_t status = ws_make_hosted_copy(copier, id, has_multiple_memories, original, out_copy);
  ws_writer_release(&source);
  return status;
}

static ws_status_t append_answer(FILE *answers, const char *id, bool is_copy, ws_bytes_t bytes) {
  uint32_t size = (uint32_t)bytes.size;
  fwrite(id, 1, WS_NODE_ID_SIZE, answers);
  fputc(is_copy, answers);
  fwrite(&size, sizeof size, 1, answers);
  fwrite(bytes.data, 1, size, answers);
  return fflush(answers) || ferror(answers) ? ws_system_error(errno, "the answers") : WS_OK;
}

// Fails only if it can leave no answer.
static ws_status_t answer(ws_node_instrumenter_t *instrumenter, const char *request,
                          ws_arena_t *arena) {
  // Threads may ask for one module at once, and must get the same addresses.
  size_t known = instrumenter->answered.count;
  uint32_t number;
  WS_TRY(ws_key_set_add(&instrumenter->answered, request, WS_NODE_ID_SIZE, &number));
  if (number < known) return WS_OK;
  const char *id = ws_arena_copy(arena, request, WS_NODE_ID_SIZE);
  const char *path = id ? ws_arena_format(arena, "%s/%s.wasm", instrumenter->folder, id) : NULL;
  if (!path) return ws_out_of_memory();
  ws_writer_t file = {0}, copy = {0};
  ws_status_t failure = ws_file_read_regular(path, WS_MODULE_SIZE_LIMIT, &file);
  if (!failure) {
    failure =
        make_copy(instrumenter, id, request[WS_NODE_ID_SIZE] == '1', ws_writer_bytes(&file), &copy);
  }
  ws_status_t status = append_answer(
      instrumenter->answers, id, !failure,
      failure ? ws_bytes_of(wasmscope_status_message(failure)) : ws_writer_bytes(&copy));
  ws_writer_release(&copy);
  if (!failure)
    ws_last_module_put(instrumenter->last, id, instrumenter->copier.kind != WS_COUNT_HEAP, &file);
  wasmscope_status_destroy(failure);
  ws_writer_release(&file);
  return status;
}

// Anything but a request ends it. A pipe keeps writes of this size whole.
static void *serve(void *argument) {
  ws_node_instrumenter_t *instrumenter = argument;
  char request[REQUEST_SIZE + 1] = {0};
  ws_status_t status = WS_OK;
  while (!status && read(instrumenter->requests, request, REQUEST_SIZE) == REQUEST_SIZE &&
         strspn(request, "0123456789abcdef") == REQUEST_SIZE) {
    ws_arena_t arena = {0};
    status = answer(instrumenter, request, &arena);
    ws_arena_release(&arena);
  }
  wasmscope_status_destroy(status);
  close(instrumenter->requests);
  return NULL;
}

static ws_status_t open_pipe(ws_node_instrumenter_t *instrumenter) {
  ws_writer_t text = {0};
  ws_write_format(&text, "%s/requests", instrumenter->folder);
  const char *path = ws_writer_text(&text);
  // Open for writing too, it neither waits for a writer nor ends when one leaves.
  bool is_open = mkfifo(path, 0600) == 0 &&
                 (instrumenter->requests = open(path, O_RDWR | O_CLOEXEC)) >= 0 &&
                 (instrumenter->stopper = open(path, O_WRONLY | O_CLOEXEC)) >= 0;
  ws_status_t status = is_open ? WS_OK : ws_system_error(errno, "%s", path);
  ws_writer_release(&text);
  return status;
}

static ws_status_t create_answers(ws_node_instrumenter_t *instrumenter) {
  ws_writer_t path = {0};
  ws_write_format(&path, "%s/answers", instrumenter->folder);
  instrumenter->answers = fopen(ws_writer_text(&path), "wxe");
  ws_status_t status =
      instrumenter->answers ? WS_OK : ws_system_error(errno, "%s", ws_writer_text(&path));
  ws_writer_release(&path);
  return status;
}

static void destroy(ws_node_instrumenter_t *instrumenter) {
  if (instrumenter->stopper >= 0) close(instrumenter->stopper);
  if (instrumenter->answers) fclose(instrumenter->answers);
  ws_key_set_release(&instrumenter->answered);
  free(instrumenter);
}

ws_status_t ws_node_instrumenter_start(const char *folder, ws_count_kind_t kind,
                                       ws_heap_options_t heap, struct ws_guide_t *guide,
                                       ws_last_module_t *last,
                                       ws_node_instrumenter_t **out_instrumenter) {
  *out_instrumenter = NULL;
  ws_node_instrumenter_t *instrumenter = malloc(sizeof *instrumenter);
  if (!instrumenter) return ws_out_of_memory();
  *instrumenter = (ws_node_instrumenter_t){.folder = folder,
                                           .copier = {kind, heap, guide, .shares_heaps = true},
                                           .last = last,
                                           .requests = -1,
                                           .stopper = -1};
  ws_status_t status = open_pipe(instrumenter);
  if (!status) status = create_answers(instrumenter);
  if (!status) status = ws_thread_start(serve, instrumenter, &instrumenter->thread);
  if (!status) {
    *out_instrumenter = instrumenter;
    return WS_OK;
  }
  if (instrumenter->requests >= 0) close(instrumenter->requests);
  destroy(instrumenter);
  return status;
}

void ws_node_instrumenter_stop(ws_node_instrumenter_t *instrumenter) {
  if (!instrumenter) return;
  // This fails only if the thread has ended already. SIGPIPE is ignored once the command has run.
  static const char stop[REQUEST_SIZE];
  (void)!write(instrumenter->stopper, stop, sizeof stop);
  pthread_join(instrumenter->thread, NULL);
  destroy(instrumenter);
}
