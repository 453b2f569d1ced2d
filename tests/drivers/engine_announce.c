// engine_announce MODULE IMAGE nobody|wasmtime|ours AGENT
// Loads IMAGE, which engine_translate compiled from MODULE, and has it announced without lines.
// Prints the seconds of CPU time that both took, and the process id.
#include <stdio.h>
#include <unistd.h>
#include <wasmtime.h>

#include "base/os/clock.h"
#include "host/wasmtime/embedded/agents/announce.h"
#include "host/wasmtime/embedded/guest/errors.h"
#include "host/wasmtime/embedded/guest/guest.h"
#include "support/binary_file.h"

static ws_status_t announce(ws_binary_t *binary, wasmtime_module_t *compiled, ws_agent_t agent) {
  ws_program_module_t module = {.binary = binary, .unstripped = binary};
  ws_program_t program = {.modules = {&module, 1, 1}};
  ws_announcer_t announcer = {.kinds = 1U << agent, .without_lines = true};
  ws_status_t status = ws_announcer_open(&announcer);
  if (!status)
    status = ws_announcer_add_module(&announcer, &program, 0,
                                     &(ws_guest_module_t){.compiled = compiled});
  return ws_status_first(status, ws_announcer_close(&announcer));
}

static ws_status_t load(ws_binary_t *binary, const char *image, const char *who, ws_agent_t agent) {
  static const wasmtime_profiling_strategy_t strategies[] = {WASMTIME_PROFILING_STRATEGY_PERFMAP,
                                                             WASMTIME_PROFILING_STRATEGY_JITDUMP,
                                                             WASMTIME_PROFILING_STRATEGY_VTUNE};
  uint64_t start = ws_clock_now(CLOCK_PROCESS_CPUTIME_ID);
  wasm_config_t *config = wasm_config_new();
  if (strcmp(who, "wasmtime") == 0) wasmtime_config_profiler_set(config, strategies[agent]);
  wasm_engine_t *engine = wasm_engine_new_with_config(config);
  wasmtime_module_t *compiled = NULL;
  ws_status_t status = ws_engine_error(wasmtime_module_deserialize_file(engine, image, &compiled));
  if (!status && strcmp(who, "ours") == 0) status = announce(binary, compiled, agent);
  uint64_t spent = ws_clock_now(CLOCK_PROCESS_CPUTIME_ID) - start;
  printf("seconds %f\npid %d\n", (double)spent / WS_NANOSECONDS_PER_SECOND, (int)getpid());
  if (compiled) wasmtime_module_delete(compiled);
  wasm_engine_delete(engine);
  return status;
}

int main(int argc, char **argv) {
  if (argc != 5) return 2;
  ws_agent_t agent = 0;
  while (agent < WS_AGENT_COUNT && strcmp(argv[4], ws_agent_names[agent]) != 0) agent++;
  if (agent == WS_AGENT_COUNT) return 2;
  ws_binary_t *binary = NULL;
  ws_status_t status = load_binary(argv[1], (ws_notices_t){0}, &binary);
  if (!status) status = load(binary, argv[2], argv[3], agent);
  ws_binary_destroy(binary);
  if (!status) return 0;
  fprintf(stderr, "%s\n", wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  return 1;
}
