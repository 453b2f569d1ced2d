#include "wasm/check/code_check.h"

#include "wasm/batches.h"
#include "wasm/check/skim.h"

static void *skim(void *context) {
  ws_code_check_t *check = context;
  check->status = ws_skim_bodies(check->module, NULL, NULL);
  return NULL;
}

void ws_code_check_start(const ws_module_t *module, ws_code_check_t *out_check) {
  *out_check = (ws_code_check_t){.module = module};
  out_check->has_thread = ws_batch_thread_count(module) > 1 &&
                          pthread_create(&out_check->thread, NULL, skim, out_check) == 0;
  if (!out_check->has_thread) skim(out_check);
}

ws_status_t ws_code_check_finish(ws_code_check_t *check) {
  if (check->has_thread) pthread_join(check->thread, NULL);
  ws_status_t status = check->status;
  *check = (ws_code_check_t){0};
  return status;
}
