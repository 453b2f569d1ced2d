#include "host/wasmtime/embedded/settings.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <wasmtime.h>

#include "base/index.h"
#include "base/suggest.h"

enum { DEFAULT_WASM_STACK = 512 << 10, HOST_STACK = 8 << 20 };
#define LARGEST_WASM_STACK (UINT64_C(1) << 36)
#define CRANELIFT_PREFIX "cranelift-"

typedef enum value_kind_t {
  PROPOSAL,
  SWITCH,
  NUMBER,
  DURATION,
  CHOICE,
  ALWAYS,  // A switch that the library has on,
  NEVER,   // or off.
  LACKING,
} value_kind_t;

typedef struct choice_t {
  const char *text;
  uint8_t value;
} choice_t;

typedef wasmtime_pooling_allocation_config_t pool_t;

typedef struct setting_t {
  char group;
  value_kind_t kind;
  const char *key;
  const choice_t *choices;
  void (*set_choice)(wasm_config_t *config, uint8_t value);
  void (*set_flag)(wasm_config_t *config, bool enable);
  void (*set_size)(wasm_config_t *config, uint64_t size);
  void (*set_pool_size)(pool_t *pool, size_t size);
  void (*set_pool_count)(pool_t *pool, uint32_t count);
} setting_t;

static const choice_t levels[] = {{"0", WASMTIME_OPT_LEVEL_NONE},
                                  {"1", WASMTIME_OPT_LEVEL_SPEED},
                                  {"2", WASMTIME_OPT_LEVEL_SPEED},
                                  {"s", WASMTIME_OPT_LEVEL_SPEED_AND_SIZE},
                                  {0}};
static const choice_t allocators[] = {{"backtracking", WASMTIME_REGALLOC_BACKTRACKING},
                                      {"single-pass", WASMTIME_REGALLOC_SINGLE_PASS},
                                      {0}};
static const choice_t compilers[] = {
    {"cranelift", WASMTIME_STRATEGY_CRANELIFT}, {"winch", WASMTIME_STRATEGY_WINCH}, {0}};

static void forbid_moving(wasm_config_t *config, bool enable) {
  wasmtime_config_memory_may_move_set(config, !enable);
}

#define KEY(letter, name, ...) {.group = (letter), .key = (name), .kind = __VA_ARGS__},
#define CHOOSE(name, list) .choices = (list), .set_choice = wasmtime_config_##name##_set
#define FLAG(name) .set_flag = wasmtime_config_##name##_set
#define SIZE(name) .set_size = wasmtime_config_##name##_set
#define POOL_SIZE(name) .set_pool_size = wasmtime_pooling_allocation_config_##name##_set
#define POOL_COUNT(name) .set_pool_count = wasmtime_pooling_allocation_config_##name##_set
static const setting_t table[] = {
#include "host/wasmtime/embedded/setting_keys.def"
};
_Static_assert(WS_COUNT_OF(table) <= WS_SETTING_LIMIT, "raise WS_SETTING_LIMIT");

static bool is_settable(const setting_t *setting) {
  return setting->kind < ALWAYS;
}

static bool is_for_engine(const setting_t *setting) {
  return setting->set_choice || setting->set_flag || setting->set_size;
}

// Group 0 is any. Only one group can set a key.
static size_t index_of(char group, const char *key) {
  for (size_t i = 0; i < WS_COUNT_OF(table); i++) {
    bool is_in_group = group ? table[i].group == group : is_settable(&table[i]);
    if (is_in_group && strcmp(table[i].key, key) == 0) return i;
  }
  return WS_COUNT_OF(table);
}

static void write_form(ws_writer_t *writer, const setting_t *setting) {
  const char *form = setting->kind == DURATION ? "=N|Ns|Nms|Nus|Nns" : "[=y|n]";
  if (setting->kind == NUMBER) form = "=N";
  ws_write_format(writer, "%s%s", setting->key, setting->choices ? "" : form);
  for (size_t i = 0; setting->choices && setting->choices[i].text; i++) {
    ws_write_format(writer, "%c%s", i ? '|' : '=', setting->choices[i].text);
  }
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

static bool parse_choice(const choice_t *choices, const char *text, uint64_t *out_value) {
  for (; text && choices->text; choices++) {
    *out_value = choices->value;
    if (strcmp(choices->text, text) == 0) return true;
  }
  return false;
}

static bool parse_value(const setting_t *setting, char *text, uint64_t *out_value) {
  if (setting->kind == LACKING) return true;
  if (setting->kind == DURATION) return parse_duration(text, out_value);
  if (setting->kind == CHOICE) return parse_choice(setting->choices, text, out_value);
  if (setting->kind != NUMBER) return parse_switch(text, out_value);
  const char *rest = parse_number(text, out_value);
  return rest && !*rest && (!setting->set_pool_count || *out_value <= UINT32_MAX);
}

static ws_status_t refuse_key(char group, const char *key) {
  ws_suggestion_t suggestion = {.typed = ws_bytes_of(key)};
  for (size_t i = 0; i < WS_COUNT_OF(table); i++) {
    if (strcmp(table[i].key, key) == 0)
      return ws_error("'%s' is a key of -%c", key, table[i].group);
    if (table[i].group == group) ws_suggestion_consider(&suggestion, table[i].key);
  }
  if (suggestion.best)
    return ws_error("unknown key '%s'; did you mean '%s'?", key, suggestion.best);
  return ws_error("unknown key '%s'; '-%c help' lists them", key, group);
}

static ws_status_t refuse_value(const setting_t *setting) {
  ws_writer_t form = {0};
  write_form(&form, setting);
  ws_status_t status = ws_error("expected %s%s", ws_writer_text(&form),
                                setting->set_pool_count ? ", below 2^32" : "");
  ws_writer_release(&form);
  return status;
}

static ws_status_t add_cranelift_flag(ws_settings_t *settings, char *name, const char *value) {
  for (char *dash; (dash = strchr(name, '-'));) *dash = '_';
  if (!*name || (value && !*value)) return ws_error("expected " CRANELIFT_PREFIX "NAME[=VALUE]");
  size_t room = sizeof settings->flags - settings->flags_size;
  int size =
      snprintf(settings->flags + settings->flags_size, room, "%s%c%s", name, 0, value ? value : "");
  if ((size_t)size >= room) {
    return ws_error("Cranelift's flags take more than the limit of %zu bytes",
                    sizeof settings->flags);
  }
  settings->flags_size += (size_t)size + 1;
  return WS_OK;
}

static ws_status_t parse_setting(ws_settings_t *settings, char group, char *value) {
  char *key = strsep(&value, "=");
  size_t i = index_of(group, key);
  if (i == WS_COUNT_OF(table)) {
    bool is_flag = group == 'C' && strncmp(key, CRANELIFT_PREFIX, strlen(CRANELIFT_PREFIX)) == 0;
    return is_flag ? add_cranelift_flag(settings, key + strlen(CRANELIFT_PREFIX), value)
                   : refuse_key(group, key);
  }
  if (!parse_value(&table[i], value, &settings->values[i])) return refuse_value(&table[i]);
  settings->given[i] = true;

  // Wasmtime would abort the process over this.
  uint64_t stack = ws_setting(settings, "max-wasm-stack", DEFAULT_WASM_STACK);
  if (stack == 0 || stack > LARGEST_WASM_STACK) {
    return ws_error("max-wasm-stack must be between 1 byte and 64 GiB");
  }
  return WS_OK;
}

ws_status_t ws_settings_parse(ws_settings_t *settings, char group, const char *text) {
  char *copy = strdup(text);
  if (!copy) return ws_out_of_memory();
  ws_status_t status = WS_OK;
  for (char *rest = copy; rest && !status;) {
    status = parse_setting(settings, group, strsep(&rest, ","));
  }
  free(copy);
  return ws_status_prefix(status, "-%c %s", group, text);
}

ws_status_t ws_settings_check_keys(const ws_settings_t *settings) {
  for (size_t i = 0; i < WS_COUNT_OF(table); i++) {
    value_kind_t kind = table[i].kind;
    if (!settings->given[i] || is_settable(&table[i])) continue;
    if (kind != LACKING && settings->values[i] == (kind == ALWAYS)) continue;
    return ws_error(
        "the built-in Wasmtime cannot set -%c %s%s; use 'wasmscope record -- wasmtime run ...'",
        table[i].group, table[i].key, kind == ALWAYS ? "=n" : "");
  }
  return WS_OK;
}

bool ws_settings_reach_engine(const ws_settings_t *settings) {
  for (size_t i = 0; i < WS_COUNT_OF(table); i++) {
    if (settings->given[i] && is_for_engine(&table[i])) return true;
  }
  return settings->flags_size || ws_setting_given(settings, "all-proposals") ||
         ws_setting_given(settings, "async-stack-size") ||
         ws_setting_given(settings, "pooling-allocator");
}

bool ws_setting_given(const ws_settings_t *settings, const char *key) {
  size_t i = index_of(0, key);
  if (i == WS_COUNT_OF(table)) abort();
  return settings->given[i];
}

uint64_t ws_setting(const ws_settings_t *settings, const char *key, uint64_t fallback) {
  return ws_setting_given(settings, key) ? settings->values[index_of(0, key)] : fallback;
}

void ws_settings_widen_stack(ws_settings_t *settings) {
  // The smallest frames grow most: from 16 bytes to about 64.
  enum { GROWTH = 5, MOST_ADDED = 1 << 30 };
  uint64_t stack = ws_setting(settings, "max-wasm-stack", DEFAULT_WASM_STACK);
  uint64_t added = (GROWTH - 1) * stack < MOST_ADDED ? (GROWTH - 1) * stack : MOST_ADDED;
  size_t own = index_of(0, "max-wasm-stack");
  settings->given[own] = true;
  settings->values[own] = stack + added;
  settings->values[index_of(0, "async-stack-size")] += added;
}

size_t ws_settings_stack_size(const ws_settings_t *settings) {
  return ws_setting(settings, "max-wasm-stack", DEFAULT_WASM_STACK) + HOST_STACK;
}

// The limits of -W are also the pool's, unless it has its own.
static void configure_pool(const ws_settings_t *settings, wasm_config_t *config) {
  pool_t *pool = wasmtime_pooling_allocation_config_new();
  if (ws_setting_given(settings, "max-memory-size")) {
    wasmtime_pooling_allocation_config_max_memory_size_set(
        pool, ws_setting(settings, "max-memory-size", 0));
  }
  if (ws_setting_given(settings, "max-table-elements")) {
    wasmtime_pooling_allocation_config_table_elements_set(
        pool, ws_setting(settings, "max-table-elements", 0));
  }
  for (size_t i = 0; i < WS_COUNT_OF(table); i++) {
    if (!settings->given[i]) continue;
    if (table[i].set_pool_size) table[i].set_pool_size(pool, settings->values[i]);
    if (table[i].set_pool_count) table[i].set_pool_count(pool, (uint32_t)settings->values[i]);
  }
  wasmtime_pooling_allocation_strategy_set(config, pool);
  wasmtime_pooling_allocation_config_delete(pool);
}

static void configure_cranelift(const ws_settings_t *settings, wasm_config_t *config) {
  for (const char *name = settings->flags; name < settings->flags + settings->flags_size;) {
    const char *value = name + strlen(name) + 1;
    if (*value) {
      wasmtime_config_cranelift_flag_set(config, name, value);
    } else {
      wasmtime_config_cranelift_flag_enable(config, name);
    }
    name = value + strlen(value) + 1;
  }
}

void ws_settings_configure(const ws_settings_t *settings, wasm_config_t *config) {
  for (size_t i = 0; i < WS_COUNT_OF(table); i++) {
    const setting_t *setting = &table[i];
    if (settings->given[i]) {
      if (setting->set_flag) setting->set_flag(config, settings->values[i]);
      if (setting->set_size) setting->set_size(config, settings->values[i]);
      if (setting->set_choice) setting->set_choice(config, (uint8_t)settings->values[i]);
    } else if (setting->kind == PROPOSAL && ws_setting_given(settings, "all-proposals")) {
      setting->set_flag(config, ws_setting(settings, "all-proposals", false));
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
  wasmtime_config_async_stack_size_set(
      config, ws_setting(settings, "async-stack-size", ws_settings_stack_size(settings)));
  configure_cranelift(settings, config);
  if (ws_setting(settings, "pooling-allocator", false)) configure_pool(settings, config);
}

uint64_t ws_settings_code_hash(const ws_settings_t *settings) {
  uint64_t hash = ws_hash(settings->flags, settings->flags_size);
  for (size_t i = 0; i < WS_COUNT_OF(table); i++) {
    const char *key = table[i].key;
    bool is_fuel = strcmp(key, "fuel") == 0;
    if (!settings->given[i]) continue;
    if (!is_for_engine(&table[i]) && !is_fuel && strcmp(key, "all-proposals") != 0) continue;
    uint64_t parts[] = {hash, ws_hash(key, strlen(key)), is_fuel ? 0 : settings->values[i]};
    hash = ws_hash(parts, sizeof parts);
  }
  return hash;
}

void ws_settings_write_keys(char group, ws_writer_t *writer) {
  for (size_t i = 0; i < WS_COUNT_OF(table); i++) {
    if (table[i].group != group || !is_settable(&table[i])) continue;
    ws_write_format(writer, "  -%c ", group);
    write_form(writer, &table[i]);
    ws_write_byte(writer, '\n');
  }
  if (group == 'C') ws_write_format(writer, "  -C " CRANELIFT_PREFIX "NAME[=VALUE]\n");
}
