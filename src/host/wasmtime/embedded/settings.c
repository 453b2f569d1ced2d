#include "host/wasmtime/embedded/settings.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <wasmtime.h>

#include "base/index.h"
#include "base/suggest.h"

enum { DEFAULT_WASM_STACK = 512 << 10, HOST_STACK = 8 << 20 };
#define LARGEST_WASM_STACK (UINT64_C(1) << 36)

typedef enum value_kind_t { PROPOSAL, SWITCH, NUMBER, DURATION } value_kind_t;

typedef struct setting_t {
  const char *key;
  value_kind_t kind;
  void (*set)(wasm_config_t *config, bool enable);
} setting_t;

static const setting_t table[] = {
    {"timeout", DURATION, NULL},
    {"fuel", NUMBER, NULL},
    {"max-wasm-stack", NUMBER, NULL},
    {"max-memory-size", NUMBER, NULL},
    {"max-table-elements", NUMBER, NULL},
    {"max-instances", NUMBER, NULL},
    {"max-tables", NUMBER, NULL},
    {"max-memories", NUMBER, NULL},
    {"unknown-imports-trap", SWITCH, NULL},
    {"unknown-imports-default", SWITCH, NULL},
    {"shared-memory", SWITCH, wasmtime_config_shared_memory_set},
    {"nan-canonicalization", SWITCH, wasmtime_config_cranelift_nan_canonicalization_set},
    {"relaxed-simd-deterministic", SWITCH, wasmtime_config_wasm_relaxed_simd_deterministic_set},
    {"branch-hinting", SWITCH, wasmtime_config_wasm_branch_hinting_set},
    {"all-proposals", SWITCH, NULL},
    {"bulk-memory", PROPOSAL, wasmtime_config_wasm_bulk_memory_set},
    {"custom-page-sizes", PROPOSAL, wasmtime_config_wasm_custom_page_sizes_set},
    {"exceptions", PROPOSAL, wasmtime_config_wasm_exceptions_set},
    {"function-references", PROPOSAL, wasmtime_config_wasm_function_references_set},
    {"gc", PROPOSAL, wasmtime_config_wasm_gc_set},
    {"memory64", PROPOSAL, wasmtime_config_wasm_memory64_set},
    {"multi-memory", PROPOSAL, wasmtime_config_wasm_multi_memory_set},
    {"multi-value", PROPOSAL, wasmtime_config_wasm_multi_value_set},
    {"reference-types", PROPOSAL, wasmtime_config_wasm_reference_types_set},
    {"relaxed-simd", PROPOSAL, wasmtime_config_wasm_relaxed_simd_set},
    {"simd", PROPOSAL, wasmtime_config_wasm_simd_set},
    {"tail-call", PROPOSAL, wasmtime_config_wasm_tail_call_set},
    {"threads", PROPOSAL, wasmtime_config_wasm_threads_set},
    {"wide-arithmetic", PROPOSAL, wasmtime_config_wasm_wide_arithmetic_set},
};
_Static_assert(WS_COUNT_OF(table) <= WS_SETTING_LIMIT, "raise WS_SETTING_LIMIT");

static const char *const value_forms[] = {
    [PROPOSAL] = "[=y|n]", [SWITCH] = "[=y|n]", [NUMBER] = "=N", [DURATION] = "=N|Ns|Nms|Nus|Nns"};

static size_t index_of(const char *key) {
  size_t i = 0;
  while (i < WS_COUNT_OF(table) && strcmp(table[i].key, key) != 0) i++;
  return i;
}

static bool is_one_of(const char *text, const char *a, const char *b, const char *c) {
  return strcmp(text, a) == 0 || strcmp(text, b) == 0 || strcmp(text, c) == 0;
}

static bool parse_switch(const char *text, uint64_t *out_value) {
  *out_value = !text || is_one_of(text, "y", "yes", "true");
  return *out_value || is_one_of(text, "n", "no", "false");
}

// Decimal or 0x, with underscores anywhere. Gives what follows the number, or NULL.
static const char *parse_number(char *text, uint64_t *out_value) {
  if (!text || !isdigit((unsigned char)*text)) return NULL;
  for (char *underscore; (underscore = strchr(text, '_'));) {
    memmove(underscore, underscore + 1, strlen(underscore));
  }
  char *end = NULL;
  errno = 0;
  *out_value = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
  return errno ? NULL : end;
}

static bool parse_duration(char *text, uint64_t *out_value) {
  static const struct {
    const char *suffix;
    uint64_t nanoseconds;
  } units[] = {{"", 1000000000}, {"s", 1000000000}, {"ms", 1000000},
               {"us", 1000},     {"\u03bcs", 1000}, {"ns", 1}};
  const char *suffix = parse_number(text, out_value);
  for (size_t i = 0; suffix && i < WS_COUNT_OF(units); i++) {
    if (strcmp(suffix, units[i].suffix) != 0) continue;
    return !__builtin_mul_overflow(*out_value, units[i].nanoseconds, out_value);
  }
  return false;
}

static bool parse_value(value_kind_t kind, char *text, uint64_t *out_value) {
  if (kind == DURATION) return parse_duration(text, out_value);
  if (kind != NUMBER) return parse_switch(text, out_value);
  const char *rest = parse_number(text, out_value);
  return rest && !*rest;
}

static ws_status_t refuse_key(const char *key) {
  ws_suggestion_t suggestion = {.typed = ws_bytes_of(key)};
  for (size_t i = 0; i < WS_COUNT_OF(table); i++) ws_suggestion_consider(&suggestion, table[i].key);
  if (suggestion.best)
    return ws_error("unknown key '%s'; did you mean '%s'?", key, suggestion.best);
  return ws_error("unknown key '%s'; '-W help' lists them", key);
}

static ws_status_t parse_setting(ws_settings_t *settings, char *value) {
  const char *key = strsep(&value, "=");
  size_t i = index_of(key);
  if (i == WS_COUNT_OF(table)) return refuse_key(key);
  if (!parse_value(table[i].kind, value, &settings->values[i])) {
    return ws_error("expected %s%s", key, value_forms[table[i].kind]);
  }
  settings->given[i] = true;

  // Wasmtime would abort the process over this.
  uint64_t stack = ws_setting(settings, "max-wasm-stack", DEFAULT_WASM_STACK);
  if (stack == 0 || stack > LARGEST_WASM_STACK) {
    return ws_error("max-wasm-stack must be between 1 byte and 64 GiB");
  }
  return WS_OK;
}

ws_status_t ws_settings_parse(ws_settings_t *settings, const char *text) {
  char *copy = strdup(text);
  if (!copy) return ws_out_of_memory();
  ws_status_t status = WS_OK;
  for (char *rest = copy; rest && !status;) status = parse_setting(settings, strsep(&rest, ","));
  free(copy);
  return ws_status_prefix(status, "-W %s", text);
}

bool ws_setting_given(const ws_settings_t *settings, const char *key) {
  size_t i = index_of(key);
  if (i == WS_COUNT_OF(table)) abort();
  return settings->given[i];
}

uint64_t ws_setting(const ws_settings_t *settings, const char *key, uint64_t fallback) {
  return ws_setting_given(settings, key) ? settings->values[index_of(key)] : fallback;
}

size_t ws_settings_stack_size(const ws_settings_t *settings) {
  return ws_setting(settings, "max-wasm-stack", DEFAULT_WASM_STACK) + HOST_STACK;
}

void ws_settings_configure(const ws_settings_t *settings, wasm_config_t *config) {
  for (size_t i = 0; i < WS_COUNT_OF(table); i++) {
    if (!table[i].set) continue;
    if (settings->given[i]) {
      table[i].set(config, settings->values[i]);
    } else if (table[i].kind == PROPOSAL && ws_setting_given(settings, "all-proposals")) {
      table[i].set(config, ws_setting(settings, "all-proposals", false));
    }
  }
  // Wasmtime would abort the process over relaxed SIMD without SIMD.
  if (!ws_setting(settings, "simd", ws_setting(settings, "all-proposals", true))) {
    wasmtime_config_wasm_relaxed_simd_set(config, false);
  }
  wasmtime_config_consume_fuel_set(config, ws_setting_given(settings, "fuel"));
  wasmtime_config_max_wasm_stack_set(config,
                                     ws_setting(settings, "max-wasm-stack", DEFAULT_WASM_STACK));
  // It bounds the wasm stack even where nothing is asynchronous.
  wasmtime_config_async_stack_size_set(config, ws_settings_stack_size(settings));
}

uint64_t ws_settings_code_hash(const ws_settings_t *settings) {
  uint8_t states[WS_COUNT_OF(table)] = {0};
  for (size_t i = 0; i < WS_COUNT_OF(table); i++) {
    if (table[i].kind == NUMBER || table[i].kind == DURATION || !settings->given[i]) continue;
    states[i] = settings->values[i] ? 1 : 2;
  }
  states[index_of("fuel")] = ws_setting_given(settings, "fuel");
  return ws_hash(states, sizeof states);
}

void ws_settings_write_keys(ws_writer_t *writer) {
  for (size_t i = 0; i < WS_COUNT_OF(table); i++) {
    ws_write_format(writer, "  -W %s%s\n", table[i].key, value_forms[table[i].kind]);
  }
}
