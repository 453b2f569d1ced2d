// One function's rows, from its unit's lines and from the calls that were inlined into it.
#include <dwarf.h>

#include "symbols/demangle.h"
#include "symbols/dwarf/units.h"
#include "wasm/body.h"
#include "wasm/instruction.h"

// Marking a byte costs far less than reading an entry. Both are steps of one budget.
enum { BYTES_PER_STEP = 64 };

// The function itself, or an inlined call.
typedef struct scope_t {
  const char *function;
  const ws_position_t *inlined_at;
} scope_t;

typedef struct open_scope_t {
  uint32_t scope;
  uint32_t depth;
} open_scope_t;

typedef struct builder_t {
  ws_dwarf_t *dwarf;
  ws_dwarf_unit_t *unit;
  uint32_t function;
  ws_body_t body;
  ws_source_row_t declaration;  // Stands in for a missing row in the first `locals_size` bytes.
  uint32_t locals_size;
  WS_VECTOR(scope_t) scopes;      // Scope 0 is that of bytes that no entry covers.
  WS_VECTOR(open_scope_t) open;   // The scopes around the current entry.
  WS_VECTOR(uint32_t) innermost;  // A scope for each byte of the body.
} builder_t;

static const char *known_name(const ws_dwarf_t *dwarf, uintptr_t key) {
  uint32_t id = ws_key_set_find(&dwarf->name_keys, &key, sizeof key);
  return id < dwarf->readable_names.count ? dwarf->readable_names.items[id] : NULL;
}

static ws_status_t remember_name(ws_dwarf_t *dwarf, uintptr_t key, const char *name) {
  uint32_t id;
  WS_TRY(ws_key_set_add(&dwarf->name_keys, &key, sizeof key, &id));
  WS_TRY(WS_RESIZE(&dwarf->readable_names, dwarf->name_keys.count));
  dwarf->readable_names.items[id] = name;
  return WS_OK;
}

// Two threads may demangle a name at the same time, but only one pays for it.
static ws_status_t demangle_once(ws_dwarf_t *dwarf, const char *raw, const char **out_name) {
  ws_dwarf_t *owner = dwarf->whole ? dwarf->whole : dwarf;
  ws_strings_lock(dwarf->strings);
  size_t count = owner->name_keys.count;
  *out_name = known_name(owner, (uintptr_t)raw);
  ws_status_t status = *out_name ? WS_OK : remember_name(owner, (uintptr_t)raw, NULL);
  bool is_first = owner->name_keys.count > count;
  ws_strings_unlock(dwarf->strings);
  if (status || *out_name) return status;
  if (is_first || !dwarf->whole) WS_TRY(ws_dwarf_spend_on_text(&dwarf->image, raw));
  WS_TRY(ws_demangle(dwarf->strings, raw, out_name));
  ws_strings_lock(dwarf->strings);
  status = remember_name(owner, (uintptr_t)raw, *out_name);
  ws_strings_unlock(dwarf->strings);
  return status;
}

ws_status_t ws_dwarf_readable_name(ws_dwarf_t *dwarf, ws_dwarf_walk_t *walk,
                                   const char **out_name) {
  *out_name = walk->origin ? known_name(dwarf, walk->origin) : NULL;
  const char *raw = *out_name ? NULL : ws_dwarf_name(walk->image, &walk->entry);
  if (!raw) return WS_OK;
  WS_TRY(demangle_once(dwarf, raw, out_name));
  return walk->origin ? remember_name(dwarf, walk->origin, *out_name) : WS_OK;
}

static ws_status_t position_in(builder_t *builder, uint32_t scope, uint64_t file, uint32_t line,
                               ws_position_t *out_position) {
  scope_t around = builder->scopes.items[scope];
  *out_position =
      (ws_position_t){.function = around.function, .inlined_at = around.inlined_at, .line = line};
  return ws_line_header_path(&builder->dwarf->image, &builder->unit->header, file,
                             builder->dwarf->strings, &out_position->file);
}

// Entries come before those inside them, so the last to mark a byte is the innermost.
static ws_status_t mark_bytes(builder_t *builder, Dwarf_Die *entry, uint32_t scope) {
  ws_dwarf_t *dwarf = builder->dwarf;
  WS_TRY(ws_dwarf_ranges(builder->unit->entries.image, entry, &dwarf->ranges));
  for (size_t i = 0; i < dwarf->ranges.placed.count; i++) {
    ws_code_range_t range = dwarf->ranges.placed.items[i];
    if (range.first_function != builder->function || range.last_function != builder->function) {
      continue;
    }
    WS_TRY(ws_dwarf_spend(&dwarf->image, (range.end - range.start) / BYTES_PER_STEP));
    uint32_t *bytes = builder->innermost.items + (range.start - builder->body.offset);
    for (uint32_t at = 0; at < range.end - range.start; at++) bytes[at] = scope;
  }
  return WS_OK;
}

static ws_status_t open_scope(builder_t *builder, ws_dwarf_walk_t *walk) {
  Dwarf_Die *entry = &walk->entry;
  if (builder->open.count == WS_CHAIN_LIMIT) {
    return ws_dwarf_error(builder->unit->entries.image, dwarf_dieoffset(entry),
                          "inlining too deep");
  }
  scope_t scope = {0};
  WS_TRY(ws_dwarf_readable_name(builder->dwarf, walk, &scope.function));
  if (builder->open.count) {
    ws_position_t call;
    WS_TRY(position_in(builder, builder->open.items[builder->open.count - 1].scope,
                       ws_dwarf_number(entry, DW_AT_call_file, WS_NONE),
                       (uint32_t)ws_dwarf_number(entry, DW_AT_call_line, 0), &call));
    WS_TRY(ws_positions_intern(builder->dwarf->positions, call, &scope.inlined_at));
  }
  uint32_t id = (uint32_t)builder->scopes.count;
  WS_TRY(WS_PUSH(&builder->scopes, scope));
  WS_TRY(WS_PUSH(&builder->open, (open_scope_t){id, walk->depth}));
  return mark_bytes(builder, entry, id);
}

static ws_status_t read_scopes(builder_t *builder, Dwarf_Die root) {
  ws_dwarf_walk_t walk = builder->unit->entries;
  walk.entry = root;
  WS_TRY(open_scope(builder, &walk));
  uint32_t nested_function_depth = WS_NONE;
  for (;;) {
    WS_TRY(ws_dwarf_walk_next(&walk));
    if (walk.done) return WS_OK;
    if (walk.depth > nested_function_depth) continue;
    nested_function_depth = walk.tag == DW_TAG_subprogram ? walk.depth : WS_NONE;
    while (builder->open.items[builder->open.count - 1].depth >= walk.depth) builder->open.count--;
    if (walk.tag == DW_TAG_inlined_subroutine) WS_TRY(open_scope(builder, &walk));
  }
}

// LLVM 19 starts the rows of many functions at their first instruction. The bytes before it stand
// for the machine code's prologue, which can take much of a small function's time.
static void read_declaration(builder_t *builder, Dwarf_Die *entry) {
  uint64_t file, line;
  if (!ws_dwarf_declaration(entry, &file, &line) || file >= WS_NONE || line > UINT32_MAX) return;
  const ws_module_t *module = builder->dwarf->image.code;
  ws_reader_t reader = ws_body_reader(module, builder->function - module->imported_function_count);
  ws_read_locals(&reader);
  if (reader.error) return;
  builder->declaration = (ws_source_row_t){.file = (uint32_t)file, .line = (uint32_t)line};
  builder->locals_size = (uint32_t)ws_reader_offset(&reader) - builder->body.offset;
}

// A moved instruction starts a row even if it continues the line.
static ws_status_t limit_reach(ws_line_rows_t *rows, uint32_t offset, ws_row_reach_t reach) {
  if (rows->count == 0) return WS_OK;
  ws_line_row_t *last = &rows->items[rows->count - 1];
  if (last->offset == offset) {
    last->reach = reach;
  } else if (reach == WS_REACHES_FIRST) {
    ws_line_row_t row = {offset, reach, last->position};
    return WS_PUSH(rows, row);
  }
  return WS_OK;
}

// A row starts wherever the line or the scope changes.
static ws_status_t merge(builder_t *builder, ws_line_rows_t *rows) {
  const ws_source_rows_t *lines = &builder->unit->rows;
  const uint32_t *innermost = builder->innermost.items;
  ws_body_t body = builder->body;
  size_t next = ws_source_rows_before(lines, body.offset);
  for (uint32_t at = 0; at < body.size;) {
    while (next < lines->count && lines->items[next].offset <= body.offset + at) next++;
    ws_source_row_t line = next ? lines->items[next - 1] : (ws_source_row_t){.file = WS_NONE};
    uint32_t end = next < lines->count ? lines->items[next].offset - body.offset : body.size;
    if (line.file == WS_NONE && at < builder->locals_size) {
      line = builder->declaration;
      if (end > builder->locals_size) end = builder->locals_size;
    }
    uint32_t scope = innermost[at];
    ws_position_t position;
    WS_TRY(position_in(builder, scope, line.file, line.line, &position));
    WS_TRY(ws_line_rows_add(rows, builder->dwarf->positions, body.offset + at, position));
    if (line.is_moved) {
      uint32_t offset = body.offset + at;
      WS_TRY(limit_reach(rows, offset, line.offset == offset ? WS_REACHES_FIRST : WS_REACHES_NONE));
    }
    while (at < end && at < body.size && innermost[at] == scope) at++;
  }
  return WS_OK;
}

static ws_status_t build(builder_t *builder, ws_line_rows_t *rows) {
  Dwarf_Die entry;
  WS_TRY(ws_dwarf_entry(builder->dwarf, builder->function, &entry));
  WS_TRY(ws_dwarf_unit(builder->dwarf, builder->function, &builder->unit));
  if (!builder->unit) return WS_OK;
  builder->body = *ws_module_body(builder->dwarf->image.code, builder->function);
  WS_TRY(WS_RESIZE(&builder->innermost, builder->body.size));
  WS_TRY(WS_RESIZE(&builder->scopes, 1));
  if (entry.addr) {
    WS_TRY(read_scopes(builder, entry));
    read_declaration(builder, &entry);
  }
  return merge(builder, rows);
}

ws_status_t ws_dwarf_rows(ws_dwarf_t *dwarf, uint32_t function, ws_line_rows_t *inout_rows) {
  builder_t builder = {.dwarf = dwarf, .function = function};
  ws_status_t status = build(&builder, inout_rows);
  WS_RELEASE(&builder.scopes);
  WS_RELEASE(&builder.open);
  WS_RELEASE(&builder.innermost);
  return status;
}
