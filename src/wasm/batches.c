#include "wasm/batches.h"

// A thread's working memory is then small beside the module.
enum { BYTES_WORTH_A_THREAD = 2 << 20, BATCH_SIZE = 128 << 10 };

size_t ws_code_size(const ws_module_t *module) {
  const ws_section_t *code = ws_module_section(module, WS_SECTION_CODE);
  return code ? code->payload.size : 0;
}

size_t ws_batch_thread_count(const ws_module_t *module) {
  return ws_thread_count(ws_code_size(module), BYTES_WORTH_A_THREAD);
}

static size_t size_of_body(const void *module, uint32_t defined) {
  return ((const ws_module_t *)module)->bodies.items[defined].size;
}

ws_items_t ws_batch_items(const ws_module_t *module) {
  return (ws_items_t){(uint32_t)module->bodies.count, size_of_body, module, BATCH_SIZE,
                      ws_batch_thread_count(module)};
}

ws_status_t ws_run_batches(const ws_module_t *module, ws_batch_job_t job) {
  return ws_run_in_batches(ws_batch_items(module), job);
}
