#include "wasm/component.h"

#include "wasm/component_items.h"
#include "wasm/header.h"
#include "wasm/module.h"

enum { NAMES_OF_SORT = 1 };

// A component whose sections are being read.
typedef struct level_t {
  ws_reader_t sections;
  // Its index space of core modules, as places in the result. WS_NONE if defined elsewhere.
  WS_VECTOR(uint32_t) indices;
  bool has_lost_count;  // After an item that is not understood, later indices are unknown.
  ws_bytes_t names;
} level_t;

typedef struct walk_t {
  level_t levels[WS_COMPONENT_DEPTH_LIMIT];
  size_t depth;
  ws_core_modules_t *modules;
} walk_t;

static ws_status_t count_foreign_modules(level_t *level, ws_reader_t *section,
                                         ws_item_reader_t *read_item) {
  for (uint32_t count = ws_read_count(section, 1); count > 0 && !section->error; count--) {
    if (read_item(section).sort == WS_ITEM_CORE_MODULE) WS_TRY(WS_PUSH(&level->indices, WS_NONE));
  }
  if (section->error) level->has_lost_count = true;
  return WS_OK;
}

static ws_status_t add_module(walk_t *walk, level_t *level, ws_reader_t *section) {
  ws_core_module_t module = {.offset = (uint32_t)ws_reader_offset(section)};
  if (walk->modules->count == WS_COMPONENT_MODULE_LIMIT) {
    return ws_error("offset 0x%x: more than %d core modules", module.offset,
                    WS_COMPONENT_MODULE_LIMIT);
  }
  module.bytes = ws_read_bytes(section, ws_reader_remaining(section));
  if (!level->has_lost_count) WS_TRY(WS_PUSH(&level->indices, (uint32_t)walk->modules->count));
  return WS_PUSH(walk->modules, module);
}

static ws_status_t enter(walk_t *walk, ws_reader_t component) {
  size_t offset = ws_reader_offset(&component);
  if (walk->depth == WS_COMPONENT_DEPTH_LIMIT) {
    return ws_error("offset 0x%zx: components are nested more than %d deep", offset,
                    WS_COMPONENT_DEPTH_LIMIT);
  }
  if (!ws_is_component(ws_read_bytes(&component, WS_MODULE_HEADER_SIZE))) {
    return ws_error("offset 0x%zx: a nested component lacks its header", offset);
  }
  walk->levels[walk->depth++] = (level_t){.sections = component};
  return WS_OK;
}

static void give_names(const level_t *level, ws_core_modules_t *modules) {
  ws_reader_t section = ws_reader_of(level->names, 0, NULL);
  while (ws_reader_remaining(&section)) {
    uint8_t id = ws_read_byte(&section);
    ws_reader_t names = ws_read_part(&section, ws_read_u32(&section), NULL);
    if (id != NAMES_OF_SORT || ws_read_sort(&names) != WS_ITEM_CORE_MODULE) continue;
    for (uint32_t count = ws_read_count(&names, 2); count > 0; count--) {
      uint32_t index = ws_read_u32(&names);
      ws_bytes_t name = ws_read_sized(&names);
      if (names.error || index >= level->indices.count) break;
      uint32_t place = level->indices.items[index];
      if (place != WS_NONE) modules->items[place].name = name;
    }
  }
}

static void leave(walk_t *walk) {
  level_t *level = &walk->levels[--walk->depth];
  give_names(level, walk->modules);
  WS_RELEASE(&level->indices);
}

static ws_status_t read_section(walk_t *walk, level_t *level) {
  uint8_t id = ws_read_byte(&level->sections);
  ws_reader_t section =
      ws_read_part(&level->sections, ws_read_u32(&level->sections), level->sections.what);
  WS_TRY(ws_reader_status(&level->sections));
  switch (id) {
    case WS_COMPONENT_CUSTOM:
      if (ws_bytes_are(ws_read_sized(&section), "component-name")) {
        level->names = ws_read_bytes(&section, ws_reader_remaining(&section));
      }
      return WS_OK;
    case WS_COMPONENT_CORE_MODULE:
      return add_module(walk, level, &section);
    case WS_COMPONENT_NESTED:
      return enter(walk, section);
    case WS_COMPONENT_ALIASES:
      return count_foreign_modules(level, &section, ws_read_alias);
    case WS_COMPONENT_IMPORTS:
      return count_foreign_modules(level, &section, ws_read_component_import);
    case WS_COMPONENT_EXPORTS:
      return count_foreign_modules(level, &section, ws_read_component_export);
    default:
      return WS_OK;
  }
}

ws_status_t ws_component_read(ws_bytes_t bytes, ws_core_modules_t *out_modules) {
  *out_modules = (ws_core_modules_t){0};
  if (bytes.size > WS_MODULE_SIZE_LIMIT) return ws_error("the component is larger than 4 GiB");
  walk_t walk = {.modules = out_modules};
  ws_status_t status = enter(&walk, ws_reader_of(bytes, 0, "a component's section"));
  while (walk.depth > 0) {
    level_t *level = &walk.levels[walk.depth - 1];
    if (!status && ws_reader_remaining(&level->sections)) {
      status = read_section(&walk, level);
    } else {
      leave(&walk);
    }
  }
  if (status) WS_RELEASE(out_modules);
  return status;
}
