#include "agent/batch.h"

#include <string.h>

#define CODE_SIZE_LIMIT ((size_t)INT32_MAX)

typedef WS_VECTOR(uintptr_t) addresses_t;

ws_status_t ws_copy_versioned(const void *given, const char *type, void *out_known,
                              size_t known_size) {
  if (!given) return ws_error("the %s is NULL", type);
  size_t size = *(const size_t *)given;
  if (size < known_size) return ws_error("the size field of the %s is not its sizeof", type);
  for (size_t i = known_size; i < size; i++) {
    if (((const uint8_t *)given)[i]) {
      return ws_error("the %s uses a field that this version of the library lacks", type);
    }
  }
  memcpy(out_known, given, known_size);
  return WS_OK;
}

// The array's stride is the caller's size of the struct.
static ws_status_t copy_codes(ws_batch_t *batch, const wasmscope_code_module_t *module) {
  WS_TRY(WS_RESERVE(&batch->codes, module->code_count));
  const uint8_t *given = (const uint8_t *)module->codes;
  for (size_t i = 0; i < module->code_count; i++) {
    wasmscope_code_t code = {0};
    WS_TRY(ws_copy_versioned(given, "wasmscope_code_t", &code, sizeof code));
    if (!code.name || !*code.name) return ws_error("piece %zu of the code has no name", i);
    if (!code.address) return ws_error("piece %zu of the code has no address", i);
    WS_TRY(WS_PUSH(&batch->codes, code));
    given += code.size;
  }
  return WS_OK;
}

static int compare_addresses(const void *a, const void *b) {
  return WS_COMPARE(*(const uintptr_t *)a, *(const uintptr_t *)b);
}

static ws_status_t sort_addresses(const ws_batch_t *batch, addresses_t *out_sorted) {
  for (size_t i = 0; i < batch->codes.count; i++) {
    WS_TRY(WS_PUSH(out_sorted, (uintptr_t)batch->codes.items[i].address));
  }
  WS_SORT(out_sorted, compare_addresses);
  return WS_OK;
}

// The lowest address above `address`, or `end`.
static uintptr_t next_address(const addresses_t *sorted, uintptr_t address, uintptr_t end) {
  size_t low = 0;
  for (size_t high = sorted->count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (sorted->items[middle] <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < sorted->count && (!end || sorted->items[low] < end) ? sorted->items[low] : end;
}

static ws_status_t fill_sizes(ws_batch_t *batch, uintptr_t end, addresses_t *sorted) {
  for (size_t i = 0; i < batch->codes.count; i++) {
    wasmscope_code_t *code = &batch->codes.items[i];
    if (code->code_size) continue;
    if (sorted->count == 0) WS_TRY(sort_addresses(batch, sorted));
    uintptr_t address = (uintptr_t)code->address;
    uintptr_t next = next_address(sorted, address, end);
    if (next <= address)
      return ws_error("piece %zu of the code has no size, and no end above it", i);
    code->code_size = next - address;
  }
  return WS_OK;
}

// What is wrong with it, or NULL.
static const char *fault_of(const wasmscope_code_t *code) {
  if (code->code_size > CODE_SIZE_LIMIT) return "is 2 GiB or larger";
  if (code->line_count && !code->lines) return "has a count of lines but no lines";
  for (size_t i = 0; i < code->line_count; i++) {
    const wasmscope_line_t *line = &code->lines[i];
    if (line->offset >= code->code_size) return "has a line beyond its end";
    if (i > 0 && line->offset <= line[-1].offset) return "has lines whose offsets do not rise";
    if (line->line && (!line->file || !*line->file)) return "has a line without a file";
  }
  return NULL;
}

ws_status_t ws_batch_fill(ws_batch_t *batch, const wasmscope_code_module_t *module) {
  WS_TRY(copy_codes(batch, module));
  addresses_t sorted = {0};
  ws_status_t status = fill_sizes(batch, (uintptr_t)module->end, &sorted);
  WS_RELEASE(&sorted);
  WS_TRY(status);
  for (size_t i = 0; i < batch->codes.count; i++) {
    const char *fault = fault_of(&batch->codes.items[i]);
    if (fault) return ws_error("piece %zu of the code %s", i, fault);
  }
  return WS_OK;
}
