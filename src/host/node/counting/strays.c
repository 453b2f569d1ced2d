#include "host/node/counting/strays.h"

#include <dirent.h>
#include <limits.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/thread.h"
#include "base/reader.h"
#include "sample/proc.h"

// Looks come this often, and take this part of the time at most.
enum { INTERVAL = 10 * 1000 * 1000, DUTY = 50 };

typedef enum state_t {
  FOREIGN,
  WATCHED,
  SUSPECTED,  // A process has no environment in the middle of its exec, so it gets a second look.
  SETTLED,
} state_t;

typedef struct process_t {
  pid_t id;
  state_t state;
} process_t;

typedef WS_VECTOR(process_t) processes_t;

typedef WS_VECTOR(pid_t) ids_t;

// What perf events have shown. It belongs to the queue's thread.
typedef struct events_t {
  ws_queue_t *queue;
  ids_t starting;  // Nodes that have no second thread yet, as `node --version` never has.
  ids_t suspects;  // Started Nodes that were not seen to have the preload. Some had ended already.
  const char *engine;  // Any other that ran.
  ws_writer_t text;
} events_t;

struct ws_node_strays_t {
  const ws_node_folder_t *folder;
  pthread_t thread;
  sem_t stop;
  processes_t known;  // By id, which is how /proc lists them.
  uint64_t last_id;  // That the system had given to a process or a thread, or 0 if it does not say.
  unsigned same_id_count;  // Of the looks that have found it so.
  ws_writer_t text;
  ids_t found;
  const char *engine;
  events_t events;
};

static void add_id(ids_t *ids, pid_t id) {
  if (WS_VECTOR_HAS_ROOM(ids, ids->count + 1)) ids->items[ids->count++] = id;
}

// Gives whether it was there.
static bool remove_id(ids_t *ids, pid_t id) {
  size_t count = ids->count;
  for (size_t i = count; i-- > 0;) {
    if (ids->items[i] == id) ids->items[i] = ids->items[--ids->count];
  }
  return ids->count < count;
}

static int compare_ids(const void *a, const void *b) {
  return WS_COMPARE(((const process_t *)a)->id, ((const process_t *)b)->id);
}

static const process_t *find(const processes_t *processes, pid_t id) {
  if (processes->count == 0) return NULL;
  return bsearch(&(process_t){.id = id}, processes->items, processes->count, sizeof(process_t),
                 compare_ids);
}

static state_t examine(ws_node_strays_t *strays, process_t process) {
  if (process.state == FOREIGN || process.state == SETTLED) return process.state;
  char path[PATH_MAX];
  if (!ws_node_is_own_file(ws_proc_link(process.id, "exe", path, sizeof path))) {
    if (!strays->engine) strays->engine = ws_other_engine_at(path, process.id, &strays->text);
    return WATCHED;
  }
  if (ws_process_has_preload(strays->folder, process.id, &strays->text)) return SETTLED;
  // Nor has it one once it has ended.
  if (process.state == WATCHED || !ws_process_is_node(process.id)) return SUSPECTED;
  add_id(&strays->found, process.id);
  return SETTLED;
}

static state_t first_state(ws_node_strays_t *strays, const processes_t *listed, pid_t id) {
  pid_t parent = (pid_t)ws_proc_number(ws_proc_read(id, "status", &strays->text), "\nPPid:", 10);
  const process_t *known = find(listed, parent);
  if (!known) known = find(&strays->known, parent);
  return parent == getpid() || (known && known->state != FOREIGN) ? WATCHED : FOREIGN;
}

static void look(ws_node_strays_t *strays, bool has_started) {
  processes_t listed = {0};
  DIR *folder = opendir("/proc");
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    process_t process = {(pid_t)strtol(entry->d_name, NULL, 10), FOREIGN};
    if (process.id <= 0 || !WS_VECTOR_HAS_ROOM(&listed, listed.count + 1)) continue;
    const process_t *known = find(&strays->known, process.id);
    if (has_started)
      process.state = known ? known->state : first_state(strays, &listed, process.id);
    process.state = examine(strays, process);
    listed.items[listed.count++] = process;
  }
  if (folder) closedir(folder);
  WS_RELEASE(&strays->known);
  strays->known = listed;
}

// Listing all processes is most of the cost, and needless unless one has been made. One gets its id
// before it is listed, so there are a few listings after each change.
static bool may_have_new_process(ws_node_strays_t *strays) {
  enum { LISTINGS_AFTER_CHANGE = 3 };
  strays->text.size = 0;
  wasmscope_status_destroy(ws_file_read("/proc/sys/kernel/ns_last_pid", PATH_MAX, &strays->text));
  uint64_t id = strtoull(ws_writer_text(&strays->text), NULL, 10);
  strays->same_id_count = id && id == strays->last_id ? strays->same_id_count + 1 : 0;
  strays->last_id = id;
  return strays->same_id_count < LISTINGS_AFTER_CHANGE;
}

static void look_again(ws_node_strays_t *strays) {
  if (may_have_new_process(strays)) {
    look(strays, true);
    return;
  }
  for (size_t i = 0; i < strays->known.count; i++) {
    strays->known.items[i].state = examine(strays, strays->known.items[i]);
  }
}

static void *watch(void *context) {
  ws_node_strays_t *strays = context;
  for (uint64_t pause = INTERVAL;;) {
    struct timespec until = ws_timespec_of(ws_clock_now(CLOCK_REALTIME) + pause);
    if (sem_timedwait(&strays->stop, &until) == 0) return NULL;
    uint64_t start = ws_clock_now(CLOCK_THREAD_CPUTIME_ID);
    look_again(strays);
    pause = DUTY * (ws_clock_now(CLOCK_THREAD_CPUTIME_ID) - start);
    if (pause < INTERVAL) pause = INTERVAL;
  }
}

static void receive(void *context, const ws_source_event_t *event) {
  ws_node_strays_t *strays = context;
  events_t *events = &strays->events;
  pid_t id = event->tick.process;
  if (event->kind == WS_EVENT_MAPPING && ws_node_is_own_file(event->mapping.path)) {
    add_id(&events->starting, id);
  } else if (event->kind == WS_EVENT_MAPPING && !events->engine) {
    events->engine = ws_other_engine_at(event->mapping.path, id, &events->text);
  } else if (event->kind == WS_EVENT_EXEC || event->kind == WS_EVENT_EXIT) {
    remove_id(&events->starting, id);
  } else if (event->kind == WS_EVENT_START && remove_id(&events->starting, id) &&
             !ws_process_has_preload(strays->folder, id, &events->text)) {
    add_id(&events->suspects, id);
  }
}

static void rest(void *context) {
  (void)context;
}

ws_status_t ws_node_strays_open_source(void *context, pid_t process, ws_source_t **out_source) {
  ws_node_strays_t *strays = context;
  wasmscope_status_destroy(ws_perf_open(process, 0, strays->events.queue, out_source));
  return WS_OK;
}

static void destroy(ws_node_strays_t *strays) {
  if (strays->events.queue) ws_queue_destroy(strays->events.queue);
  WS_RELEASE(&strays->events.starting);
  WS_RELEASE(&strays->events.suspects);
  ws_writer_release(&strays->events.text);
  sem_destroy(&strays->stop);
  WS_RELEASE(&strays->known);
  WS_RELEASE(&strays->found);
  ws_writer_release(&strays->text);
  free(strays);
}

ws_status_t ws_node_strays_start(const ws_node_folder_t *folder, ws_node_strays_t **out_strays) {
  ws_node_strays_t *strays = calloc(1, sizeof *strays);
  if (!strays) return ws_out_of_memory();
  strays->folder = folder;
  sem_init(&strays->stop, false, 0);
  look(strays, false);
  ws_status_t status = ws_queue_create(&strays->events.queue);
  if (!status) {
    status = ws_queue_start(strays->events.queue, (ws_queue_reader_t){receive, rest, NULL, strays});
  }
  if (!status) status = ws_thread_start(watch, strays, &strays->thread);
  if (status) destroy(strays);
  *out_strays = status ? NULL : strays;
  return status;
}

// A suspect is cleared if its preload has signed in.
static void judge_suspects(ws_node_strays_t *strays) {
  ids_t *suspects = &strays->events.suspects;
  ws_writer_t *list = &strays->text;
  list->size = 0;
  wasmscope_status_destroy(ws_node_folder_read(strays->folder, "started", list));
  ws_reader_t reader = ws_reader_of(ws_writer_bytes(list), 0, NULL);
  while (ws_reader_remaining(&reader) >= sizeof(uint32_t)) {
    remove_id(suspects, (pid_t)ws_read_fixed(&reader, sizeof(uint32_t)));
  }
  for (size_t i = 0; i < suspects->count; i++) {
    remove_id(&strays->found, suspects->items[i]);
    add_id(&strays->found, suspects->items[i]);
  }
}

ws_node_missing_t ws_node_strays_stop(ws_node_strays_t *strays) {
  if (!strays) return (ws_node_missing_t){0};
  sem_post(&strays->stop);
  pthread_join(strays->thread, NULL);
  ws_queue_destroy(strays->events.queue);
  strays->events.queue = NULL;
  judge_suspects(strays);
  ws_node_missing_t missing = {.stray_count = strays->found.count,
                               .engine = strays->engine ? strays->engine : strays->events.engine};
  ws_node_find_survivors(strays->folder, &missing);
  destroy(strays);
  return missing;
}
