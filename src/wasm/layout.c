#include "wasm/layout.h"

#include "wasm/component.h"
#include "wasm/header.h"

static const char header[] = "header";

static const char *const module_kinds[] = {
    [WS_SECTION_TYPE] = "type",         [WS_SECTION_IMPORT] = "import",
    [WS_SECTION_FUNCTION] = "function", [WS_SECTION_TABLE] = "table",
    [WS_SECTION_MEMORY] = "memory",     [WS_SECTION_GLOBAL] = "global",
    [WS_SECTION_EXPORT] = "export",     [WS_SECTION_START] = "start",
    [WS_SECTION_ELEMENT] = "element",   [WS_SECTION_CODE] = "code",
    [WS_SECTION_DATA] = "data",         [WS_SECTION_DATA_COUNT] = "data count",
    [WS_SECTION_TAG] = "tag",
};

static const char *const component_kinds[] = {
    [WS_COMPONENT_CORE_MODULE] = "component header",
    [WS_COMPONENT_CORE_INSTANCES] = "component core instance",
    [WS_COMPONENT_CORE_TYPES] = "component core type",
    [WS_COMPONENT_NESTED] = "component header",
    [WS_COMPONENT_INSTANCES] = "component instance",
    [WS_COMPONENT_ALIASES] = "component alias",
    [WS_COMPONENT_TYPES] = "component type",
    [WS_COMPONENT_CANONS] = "component canon",
    [WS_COMPONENT_START] = "component start",
    [WS_COMPONENT_IMPORTS] = "component import",
    [WS_COMPONENT_EXPORTS] = "component export",
};

bool ws_is_extent_kind(ws_bytes_t name) {
  for (size_t id = WS_SECTION_TYPE; id < WS_COUNT_OF(module_kinds); id++) {
    if (ws_bytes_are(name, module_kinds[id])) return true;
  }
  return ws_bytes_are(name, header) || ws_bytes_start_with(name, ws_bytes_of("component "));
}

ws_status_t ws_module_extents(const ws_module_t *module, ws_extents_t *inout_extents) {
  WS_TRY(WS_PUSH(inout_extents, (ws_extent_t){.kind = header, .size = WS_MODULE_HEADER_SIZE}));
  for (size_t i = 0; i < module->sections.count; i++) {
    const ws_section_t *section = &module->sections.items[i];
    ws_extent_t extent = {module_kinds[section->id], section->name,
                          section->offset + (uint32_t)section->payload.size - section->start};
    for (size_t at = 0; section->id == WS_SECTION_CODE && at < module->bodies.count; at++) {
      extent.size -= module->bodies.items[at].size;
    }
    WS_TRY(WS_PUSH(inout_extents, extent));
  }
  return WS_OK;
}

// WS_COMPONENT_DEPTH_LIMIT bounds the recursion.
ws_status_t ws_component_extents(ws_bytes_t component, ws_extents_t *inout_extents) {
  WS_TRY(WS_PUSH(inout_extents, (ws_extent_t){.kind = component_kinds[WS_COMPONENT_NESTED],
                                              .size = WS_MODULE_HEADER_SIZE}));
  ws_reader_t reader = ws_reader_at(component, WS_MODULE_HEADER_SIZE);
  while (ws_reader_remaining(&reader)) {
    size_t start = ws_reader_offset(&reader);
    uint8_t id = ws_read_byte(&reader);
    ws_bytes_t payload = ws_read_sized(&reader);
    ws_extent_t extent = {
        .kind = id < WS_COUNT_OF(component_kinds) ? component_kinds[id] : "component other",
        .size = (uint32_t)(ws_reader_offset(&reader) - start)};
    if (id == WS_COMPONENT_CUSTOM) {
      ws_reader_t custom = ws_reader_at(payload, 0);
      extent.custom_name = ws_read_sized(&custom);
    }
    if (id == WS_COMPONENT_CORE_MODULE || id == WS_COMPONENT_NESTED)
      extent.size -= (uint32_t)payload.size;
    WS_TRY(WS_PUSH(inout_extents, extent));
    if (id == WS_COMPONENT_NESTED) WS_TRY(ws_component_extents(payload, inout_extents));
  }
  return ws_reader_status(&reader);
}
