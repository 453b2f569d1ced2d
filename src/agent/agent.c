// The public functions. One lock serves the process, so that a fork can find every agent at rest.
#include "wasmscope/agent.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "agent/jitdump.h"
#include "agent/perf_map.h"
#include "agent/vtune.h"
#include "base/versioned.h"

enum { ALL_KINDS = WASMSCOPE_AGENT_PERF_MAP | WASMSCOPE_AGENT_JITDUMP | WASMSCOPE_AGENT_VTUNE };

struct wasmscope_agent {
  wasmscope_agent_t *next;
  uint64_t kinds;  // Those that were started.
  ws_log_t map;
  ws_jitdump_t dump;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int holder_cancel_state;
static wasmscope_agent_t *agents;
static atomic_size_t unnamed_module_count;
static int fork_handler_error;

// A thread that was cancelled inside a write would keep the lock for ever.
static void lock(void) {
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  pthread_mutex_lock(&mutex);
  holder_cancel_state = cancel_state;
}

static void unlock(void) {
  int cancel_state = holder_cancel_state;
  pthread_mutex_unlock(&mutex);
  pthread_setcancelstate(cancel_state, &cancel_state);
}

// At once, since the child may close the descriptors and use their numbers for other files.
static void leave_files_to_parent(void) {
  for (wasmscope_agent_t *agent = agents; agent; agent = agent->next) {
    ws_log_close(&agent->map);
    ws_jitdump_close(&agent->dump);
  }
  unlock();
}

static void handle_forks(void) {
  fork_handler_error = pthread_atfork(lock, unlock, leave_files_to_parent);
}

// The dump comes last, so that a failure leaves no folder behind.
static ws_status_t start(wasmscope_agent_t *agent, const wasmscope_agent_options_t *options) {
  if (options->kinds & WASMSCOPE_AGENT_VTUNE) WS_TRY(ws_vtune_join());
  agent->kinds = options->kinds;
  if (options->kinds & WASMSCOPE_AGENT_PERF_MAP) WS_TRY(ws_perf_map_open(&agent->map));
  if (!(options->kinds & WASMSCOPE_AGENT_JITDUMP)) return WS_OK;
  return ws_jitdump_create(&agent->dump, options->jitdump_parent ? options->jitdump_parent : ".");
}

wasmscope_status_t wasmscope_agent_create(const wasmscope_agent_options_t *options,
                                          wasmscope_agent_t **out_agent) {
  *out_agent = NULL;
  wasmscope_agent_options_t known = {0};
  WS_TRY(ws_copy_versioned(options, "wasmscope_agent_options_t", &known, sizeof known));
  if (known.kinds & ~(uint64_t)ALL_KINDS) return ws_error("unknown kind of agent");
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, handle_forks);
  wasmscope_agent_t *agent = fork_handler_error ? NULL : calloc(1, sizeof *agent);
  if (!agent) return ws_out_of_memory();

  lock();
  agent->next = agents;
  agents = agent;
  ws_status_t status = start(agent, &known);
  unlock();
  if (status) return ws_status_first(status, wasmscope_agent_destroy(agent));
  *out_agent = agent;
  return WS_OK;
}

static ws_status_t serve_each_kind(wasmscope_agent_t *agent, const ws_code_batch_t *batch,
                                   wasmscope_announcement_t *out_announcement) {
  ws_status_t status = WS_OK;
  lock();
  if (agent->kinds & WASMSCOPE_AGENT_PERF_MAP) status = ws_perf_map_announce(&agent->map, batch);
  if (agent->kinds & WASMSCOPE_AGENT_JITDUMP) {
    status = ws_status_first(status, ws_jitdump_announce(&agent->dump, batch));
  }
  if (agent->kinds & WASMSCOPE_AGENT_VTUNE) {
    status = ws_status_first(status, ws_vtune_announce(batch, out_announcement));
  }
  unlock();
  return status;
}

static ws_status_t announce(wasmscope_agent_t *agent, const wasmscope_code_module_t *module,
                            wasmscope_announcement_t *out_announcement) {
  wasmscope_announcement_t announcement = 0;
  ws_code_batch_t batch = {.module_name = module->name};
  ws_status_t status = ws_batch_fill(&batch, module);
  if (!status) status = serve_each_kind(agent, &batch, &announcement);
  WS_RELEASE(&batch.codes);
  if (out_announcement) *out_announcement = announcement;
  return status;
}

wasmscope_status_t wasmscope_agent_announce_module(wasmscope_agent_t *agent,
                                                   const wasmscope_code_module_t *module,
                                                   wasmscope_announcement_t *out_announcement) {
  if (out_announcement) *out_announcement = 0;
  wasmscope_code_module_t known = {0};
  WS_TRY(ws_copy_versioned(module, "wasmscope_code_module_t", &known, sizeof known));
  char name[sizeof "wasm_module_18446744073709551615"];
  if (!known.name || !*known.name) {
    snprintf(name, sizeof name, "wasm_module_%zu", atomic_fetch_add(&unnamed_module_count, 1));
    known.name = name;
  }
  return announce(agent, &known, out_announcement);
}

wasmscope_status_t wasmscope_agent_announce_code(wasmscope_agent_t *agent, const char *module_name,
                                                 const wasmscope_code_t *code,
                                                 wasmscope_announcement_t *out_announcement) {
  wasmscope_code_module_t module = {
      .name = module_name && *module_name ? module_name : NULL, .codes = code, .code_count = 1};
  return announce(agent, &module, out_announcement);
}

void wasmscope_agent_unload(wasmscope_agent_t *agent, wasmscope_announcement_t announcement) {
  if (!(agent->kinds & WASMSCOPE_AGENT_VTUNE)) return;
  lock();
  ws_vtune_unload(announcement);
  unlock();
}

const char *wasmscope_agent_path(wasmscope_agent_t *agent, wasmscope_agent_kind_t kind) {
  if (kind != WASMSCOPE_AGENT_PERF_MAP && kind != WASMSCOPE_AGENT_JITDUMP) return NULL;
  const ws_log_t *log = kind == WASMSCOPE_AGENT_PERF_MAP ? &agent->map : &agent->dump.log;
  lock();
  const char *path = log->is_open ? ws_log_path(log) : NULL;
  unlock();
  return path;
}

wasmscope_status_t wasmscope_agent_destroy(wasmscope_agent_t *agent) {
  if (!agent) return WS_OK;
  lock();
  wasmscope_agent_t **link = &agents;
  while (*link != agent) link = &(*link)->next;
  *link = agent->next;
  if (agent->kinds & WASMSCOPE_AGENT_VTUNE) ws_vtune_leave();
  ws_log_release(&agent->map);
  ws_status_t status = ws_jitdump_finish(&agent->dump);
  unlock();
  free(agent);
  return status;
}
