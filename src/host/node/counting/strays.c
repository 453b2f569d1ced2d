#include "host/node/counting/strays.h"

#include <dirent.h>
#include <limits.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/thread.h"
#include "host/node/folder.h"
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

struct ws_node_strays_t {
  const char *folder_name;
  pthread_t thread;
  sem_t stop;
  processes_t known;  // By id, which is how /proc lists them.
  uint64_t last_id;  // That the system had given to a process or a thread, or 0 if it does not say.
  unsigned same_id_count;  // Of the looks that have found it so.
  ws_writer_t text;
  size_t count;
};

static int compare_ids(const void *a, const void *b) {
  return WS_COMPARE(((const process_t *)a)->id, ((const process_t *)b)->id);
}

static const process_t *find(const processes_t *processes, pid_t id) {
  if (processes->count == 0) return NULL;
  return bsearch(&(process_t){.id = id}, processes->items, processes->count, sizeof(process_t),
                 compare_ids);
}

static bool is_node(pid_t id) {
  char link[32];
  char path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/%d/exe", id);
  return readlink(link, path, sizeof path - 1) > 0 && ws_node_is_own_file(path);
}

static bool has_preload(ws_node_strays_t *strays, pid_t id) {
  static const char variable[] = "NODE_OPTIONS=";
  const char *entry = ws_proc_read(id, "environ", &strays->text);
  for (const char *end = entry + strays->text.size; !strays->text.failed && entry < end;
       entry += strlen(entry) + 1) {
    if (strncmp(entry, variable, strlen(variable)) == 0) return strstr(entry, strays->folder_name);
  }
  return false;
}

static state_t examine(ws_node_strays_t *strays, process_t process) {
  if (process.state == FOREIGN || process.state == SETTLED) return process.state;
  if (!is_node(process.id)) return WATCHED;
  if (has_preload(strays, process.id)) return SETTLED;
  // Nor has it one once it has ended.
  if (process.state == WATCHED || !is_node(process.id)) return SUSPECTED;
  strays->count++;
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

static void destroy(ws_node_strays_t *strays) {
  sem_destroy(&strays->stop);
  WS_RELEASE(&strays->known);
  ws_writer_release(&strays->text);
  free(strays);
}

ws_status_t ws_node_strays_start(const char *folder, ws_node_strays_t **out_strays) {
  ws_node_strays_t *strays = calloc(1, sizeof *strays);
  if (!strays) return ws_out_of_memory();
  strays->folder_name = strrchr(folder, '/');
  sem_init(&strays->stop, false, 0);
  look(strays, false);
  ws_status_t status = ws_thread_start(watch, strays, &strays->thread);
  if (status) destroy(strays);
  *out_strays = status ? NULL : strays;
  return status;
}

size_t ws_node_strays_stop(ws_node_strays_t *strays) {
  if (!strays) return 0;
  sem_post(&strays->stop);
  pthread_join(strays->thread, NULL);
  size_t count = strays->count;
  destroy(strays);
  return count;
}
