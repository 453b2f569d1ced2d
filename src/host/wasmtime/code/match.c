#include "host/wasmtime/code/match.h"

#include <ctype.h>

#include "symbols/names.h"
#include "wasm/instruction.h"

enum {
  KEPT_NAME_SIZE = 96,
  // Each costs a pass over the metadata.
  LINK_NAME_LIMIT = 32,
  // How many places to try for code that has moved. Real modules leave only one or two.
  MOVE_LIMIT = 64,
};

#define OTHER_CODE "its code differs"

// One module, and its part of the image.
typedef struct pair_t {
  const ws_image_t *image;
  const ws_binary_t *binary;
  WS_VECTOR(const ws_code_t *) functions;
  ws_names_t names;
  WS_VECTOR(bool) is_instruction;  // For each byte of one body.
} pair_t;

static bool has_same_functions(const pair_t *pair) {
  const ws_module_t *module = &pair->binary->module;
  for (size_t i = 0; i < pair->functions.count; i++) {
    if (!ws_module_body(module, pair->functions.items[i]->index)) return false;
  }
  return pair->functions.count == module->bodies.count;
}

// Versions differ in what they make of other characters than visible ASCII.
static bool is_kept_of(const char *kept, ws_bytes_t name) {
  for (size_t i = 0; i < name.size && i < KEPT_NAME_SIZE; i++, kept++) {
    if (!isgraph(name.data[i]) || name.data[i] == '?') return true;
    if ((uint8_t)*kept != name.data[i]) return false;
  }
  return name.size >= KEPT_NAME_SIZE || *kept == 0;
}

static bool has_same_names(const pair_t *pair) {
  for (size_t i = 0; i < pair->functions.count; i++) {
    const ws_code_t *function = pair->functions.items[i];
    const char *kept = ws_code_function_name(function);
    if (kept && !is_kept_of(kept, pair->names.items[function->index])) return false;
  }
  return true;
}

static bool mentions(ws_bytes_t metadata, ws_bytes_t name) {
  return name.size == 0 || memmem(metadata.data, metadata.size, name.data, name.size);
}

static bool has_same_links(const pair_t *pair) {
  const ws_module_t *module = &pair->binary->module;
  ws_bytes_t metadata = pair->image->metadata;
  for (size_t i = 0; metadata.size > 0 && i < LINK_NAME_LIMIT; i++) {
    if (i < module->imports.count && !mentions(metadata, module->imports.items[i].name))
      return false;
    if (i < module->exports.count && !mentions(metadata, module->exports.items[i].name))
      return false;
  }
  return true;
}

// Goes to the next entry of `function` that has an offset.
static bool next_offset(ws_map_cursor_t *cursor, const ws_code_t *function) {
  while (ws_address_map_next(cursor) && cursor->text_offset < function->start + function->size) {
    if (cursor->text_offset >= function->start && cursor->offset != WS_NONE) return true;
  }
  return false;
}

static ws_status_t mark_instructions(pair_t *pair, ws_body_t body) {
  pair->is_instruction.count = 0;
  WS_TRY(WS_RESIZE(&pair->is_instruction, (size_t)body.size + 1));
  bool *marks = pair->is_instruction.items;
  ws_reader_t reader = ws_reader_of(ws_module_code(&pair->binary->module, body), 0, NULL);
  ws_read_locals(&reader);
  size_t end = ws_reader_offset(&reader);
  // The code that clears the locals has their offsets.
  memset(marks, true, end);
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    marks[instruction.offset] = true;
    end = (size_t)instruction.offset + instruction.size;
  }
  // The engine may know instructions that are unknown here.
  while (end <= body.size) marks[end++] = true;
  return WS_OK;
}

static ws_status_t check_offsets(pair_t *pair, uint32_t start, bool *out_agree) {
  *out_agree = false;
  for (size_t i = 0; i < pair->functions.count; i++) {
    const ws_code_t *function = pair->functions.items[i];
    ws_body_t body = *ws_module_body(&pair->binary->module, function->index);
    WS_TRY(mark_instructions(pair, body));
    ws_map_cursor_t cursor = ws_address_map_seek(&pair->image->address_map, function->start);
    while (next_offset(&cursor, function)) {
      uint32_t in_body = cursor.offset - start - body.offset;
      if (in_body > body.size || !pair->is_instruction.items[in_body]) return WS_OK;
    }
  }
  *out_agree = true;
  return WS_OK;
}

// Only a start that keeps every offset within its body is worth a check, and only one may pass.
static ws_status_t find_moved_start(pair_t *pair, uint32_t *out_start, bool *out_is_found) {
  int64_t lowest = -(int64_t)UINT32_MAX;
  int64_t highest = UINT32_MAX;
  for (size_t i = 0; i < pair->functions.count; i++) {
    const ws_code_t *function = pair->functions.items[i];
    ws_body_t body = *ws_module_body(&pair->binary->module, function->index);
    ws_map_cursor_t cursor = ws_address_map_seek(&pair->image->address_map, function->start);
    while (next_offset(&cursor, function)) {
      int64_t latest = (int64_t)cursor.offset - body.offset;
      if (latest < highest) highest = latest;
      if (latest - body.size + 1 > lowest) lowest = latest - body.size + 1;
    }
  }
  unsigned found = 0;
  for (int64_t start = lowest; start <= highest && highest - lowest < MOVE_LIMIT; start++) {
    bool agree = false;
    WS_TRY(check_offsets(pair, (uint32_t)start, &agree));
    if (agree) *out_start = (uint32_t)start;
    found += agree;
  }
  *out_is_found = found == 1;
  return WS_OK;
}

static ws_status_t compare(pair_t *pair, bool may_have_moved, uint32_t *out_start,
                           const char **out_difference) {
  const ws_module_t *module = &pair->binary->module;
  pair->names.count = 0;
  WS_TRY(WS_RESIZE(&pair->names, module->function_types.count));
  ws_names_add_section(&pair->names, module, pair->binary->path, (ws_notices_t){0});
  *out_difference = !has_same_functions(pair) ? "it has other functions"
                    : !has_same_names(pair)   ? "its functions have other names"
                    : !has_same_links(pair)   ? "it has other imports or exports"
                                              : NULL;
  if (*out_difference) return WS_OK;
  bool agree = false;
  *out_start = pair->binary->component_offset;
  WS_TRY(check_offsets(pair, *out_start, &agree));
  if (!agree && may_have_moved) WS_TRY(find_moved_start(pair, out_start, &agree));
  if (!agree) *out_difference = OTHER_CODE;
  return WS_OK;
}

static ws_status_t compare_all(pair_t *pair, ws_binaries_t modules, bool may_have_moved,
                               ws_match_t *match) {
  const ws_image_t *image = pair->image;
  WS_TRY(WS_RESIZE(&match->starts, modules.count));
  for (size_t number = 0; number < modules.count && !match->difference; number++) {
    pair->binary = modules.items[number];
    pair->functions.count = 0;
    for (size_t i = 0; i < image->codes.count; i++) {
      const ws_code_t *code = &image->codes.items[i];
      if (code->kind != WS_CODE_FUNCTION) continue;
      if (code->module == number) WS_TRY(WS_PUSH(&pair->functions, code));
      // The modules that follow a component's own are adapters, which have no names.
      if (number == 0 && code->module >= modules.count &&
          (!image->is_component || ws_code_function_name(code))) {
        match->difference = "it has other modules";
        return WS_OK;
      }
    }
    WS_TRY(compare(pair, may_have_moved, &match->starts.items[number], &match->difference));
  }
  return WS_OK;
}

ws_status_t ws_image_match(const ws_image_t *image, ws_binaries_t modules, bool may_have_moved,
                           ws_match_t *out_match) {
  *out_match = (ws_match_t){0};
  if (image->is_component != (modules.items[0]->component_offset > 0)) {
    out_match->difference = image->is_component ? "it is no component" : "it is a component";
    return WS_OK;
  }
  pair_t pair = {.image = image};
  ws_status_t status = compare_all(&pair, modules, may_have_moved, out_match);
  WS_RELEASE(&pair.functions);
  WS_RELEASE(&pair.names);
  WS_RELEASE(&pair.is_instruction);
  return status;
}

bool ws_image_bind(ws_image_t *image, ws_binaries_t modules, const uint32_t *starts) {
  for (size_t i = 0; i < image->codes.count; i++) {
    ws_code_t *code = &image->codes.items[i];
    if (code->module >= modules.count) {
      if (code->kind == WS_CODE_FUNCTION) code->kind = WS_CODE_ADAPTER;
      code->module = code->index = WS_NONE;
      continue;
    }
    const ws_binary_t *binary = modules.items[code->module];
    code->module_start = starts ? starts[code->module] : binary->component_offset;
    if (code->kind == WS_CODE_FUNCTION && !ws_module_body(&binary->module, code->index))
      return false;
  }
  return true;
}
