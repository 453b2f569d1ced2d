#include "instrument/passes/heap/allocator/entry.h"

static const char *const operand_names[WS_OPERAND_KINDS] = {"size", "count", "ptr", "out", "arena"};

static const char *add_parameter(ws_bytes_t word, ws_entry_t *entry) {
  if (entry->parameter_count++ == UINT8_MAX) return "it has too many parameters";
  if (ws_bytes_are(word, "_")) return NULL;
  for (size_t i = 0; i < WS_OPERAND_KINDS; i++) {
    if (!ws_bytes_are(word, operand_names[i])) continue;
    if (entry->operands[i]) return "two of its parameters have the same role";
    entry->operands[i] = entry->parameter_count;
    return NULL;
  }
  return "each parameter must be size, count, ptr, out, arena or _";
}

static const char *choose_role(ws_entry_t *entry) {
  const uint8_t *has = entry->operands;
  if (has[WS_OPERAND_SIZE]) {
    entry->role = has[WS_OPERAND_PTR] ? WS_ROLE_RESIZES : WS_ROLE_ALLOCATES;
    return NULL;
  }
  entry->role = has[WS_OPERAND_PTR] ? WS_ROLE_FREES : WS_ROLE_RELEASES;
  return has[WS_OPERAND_COUNT] || has[WS_OPERAND_OUT] ? "count and out need a size" : NULL;
}

const char *ws_entry_parse(const char *text, ws_bytes_t *out_name, ws_entry_t *out_entry) {
  *out_entry = (ws_entry_t){0};
  const char *open = strrchr(text, '(');
  *out_name = (ws_bytes_t){(const uint8_t *)text, open ? (size_t)(open - text) : 0};
  if (!open || open == text || text[strlen(text) - 1] != ')') {
    return "it must be a function's name and its parameters, as in pool_alloc(_,size)";
  }
  const char *at = open + 1 + strspn(open + 1, " ");
  for (bool has_more = *at != ')'; has_more; at += has_more) {
    at += strspn(at, " ");
    ws_bytes_t word = {(const uint8_t *)at, strcspn(at, ", )")};
    const char *fault = add_parameter(word, out_entry);
    if (fault) return fault;
    at += word.size + strspn(at + word.size, " ");
    has_more = *at == ',';
  }
  return strcmp(at, ")") == 0 ? choose_role(out_entry) : "commas must separate its parameters";
}

ws_type_code_t ws_type_at(ws_list_t types, uint32_t index) {
  if (index >= types.count) return WS_TYPE_EMPTY;
  ws_reader_t reader = ws_reader_of(types.bytes, 0, NULL);
  while (index-- > 0) ws_read_value_type(&reader);
  return ws_read_value_type(&reader).code;
}

static bool is_integer(ws_type_code_t code) {
  return code == WS_TYPE_I32 || code == WS_TYPE_I64;
}

const char *ws_entry_misfit(const ws_module_t *module, const ws_type_t *type, ws_entry_t entry) {
  if (type->parameters.count != entry.parameter_count) return "has another number of parameters";
  for (size_t i = 0; i < WS_OPERAND_KINDS; i++) {
    if (!entry.operands[i] || is_integer(ws_type_at(type->parameters, entry.operands[i] - 1U))) {
      continue;
    }
    return "takes no integer in that place";
  }
  if (ws_gives_block(entry) &&
      (type->results.count != 1 || !is_integer(ws_type_at(type->results, 0)))) {
    return "does not return one integer";
  }
  bool reads_memory = entry.operands[WS_OPERAND_OUT] || entry.role == WS_ROLE_COPIES_TEXT ||
                      entry.role == WS_ROLE_ALLOCATES_IN_GO;
  return reads_memory && !module->memories.count ? "has no memory to store in" : NULL;
}
