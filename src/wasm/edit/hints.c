#include "wasm/edit/hints.h"

#include "wasm/instruction.h"

static const char call_targets[] = "metadata.code.call_targets";
static const char *const known_names[] = {
    "metadata.code.branch_hint",
    "metadata.code.compilation_order",
    "metadata.code.compilation_priority",
    "metadata.code.inline",
    "metadata.code.instr_freq",
    "metadata.code.trace_inst",
    call_targets,
};

// Watches one body being written.
typedef struct follower_t {
  ws_writer_observer_t observer;
  const ws_hints_t *hints;
  uint32_t body_offset;
  ws_bytes_t body;
  size_t old_end;  // Of the last copy.
  size_t new_end;
} follower_t;

// Leaves the reader failed if the section is damaged.
static ws_status_t read_section(const ws_module_t *module, ws_reader_t *reader,
                                ws_hint_section_t *section) {
  uint32_t last_place = 0;
  for (uint32_t functions = ws_read_count(reader, 2); functions > 0; functions--) {
    uint32_t function = ws_read_u32(reader);
    const ws_body_t *body = ws_module_body(module, function);
    for (uint32_t left = ws_read_count(reader, 2); left > 0; left--) {
      uint32_t offset = ws_read_u32(reader);
      ws_hint_t hint = {function, body ? body->offset + offset : 0, offset ? WS_NONE : 0,
                        ws_read_sized(reader)};
      if (!body || offset >= body->size || hint.place < last_place) {
        ws_reader_fail(reader, "misplaced hint");
      }
      if (reader->error) return WS_OK;
      last_place = hint.place;
      WS_TRY(WS_PUSH(&section->hints, hint));
    }
  }
  if (ws_reader_remaining(reader) > 0) ws_reader_fail(reader, "bytes after the last hint");
  return WS_OK;
}

ws_status_t ws_hints_read(const ws_module_t *module, ws_hints_t *inout_hints) {
  WS_TRY(WS_RESERVE(inout_hints, WS_COUNT_OF(known_names)));
  bool is_seen[WS_COUNT_OF(known_names)] = {false};
  for (size_t i = 0; i < module->sections.count; i++) {
    ws_hint_section_t taken = {.section = &module->sections.items[i]};
    for (size_t kind = 0; kind < WS_COUNT_OF(known_names); kind++) {
      if (is_seen[kind] || !ws_bytes_are(taken.section->name, known_names[kind])) continue;
      is_seen[kind] = true;
      ws_reader_t reader = ws_reader_of(taken.section->payload, 0, NULL);
      ws_status_t status = read_section(module, &reader, &taken);
      if (!status && !reader.error) {
        inout_hints->items[inout_hints->count++] = taken;
      } else {
        WS_RELEASE(&taken.hints);
      }
      WS_TRY(status);
    }
  }
  return WS_OK;
}

void ws_hints_release(ws_hints_t *hints) {
  for (size_t i = 0; i < hints->count; i++) WS_RELEASE(&hints->items[i].hints);
  WS_RELEASE(hints);
}

ws_hint_section_t *ws_hints_find(const ws_hints_t *hints, const ws_section_t *section) {
  for (size_t i = 0; i < hints->count; i++) {
    if (hints->items[i].section == section) return &hints->items[i];
  }
  return NULL;
}

// For `size` bytes that went from `from` to `to`.
static void move_hints(const follower_t *follower, size_t from, size_t size, size_t to) {
  for (size_t i = 0; i < follower->hints->count; i++) {
    const ws_hint_section_t *section = &follower->hints->items[i];
    ws_hint_t *hints = section->hints.items;
    size_t count = section->hints.count, start = follower->body_offset + from;
    size_t at = WS_COUNT_BELOW(hints, count, place, start);
    for (; at < count && hints[at].place < start + size; at++) {
      if (hints[at].new_offset != 0)
        hints[at].new_offset = (uint32_t)(hints[at].place - start + to);
    }
  }
}

// Where `added` next has what stands in for `old`, or WS_NONE. A `br_if` whose jump is counted
// becomes an `if` around a `br`, which is taken just as often.
static uint32_t find_replacement(ws_reader_t *added, const ws_instruction_t *old) {
  uint32_t depth = 0, outer_if = WS_NONE;
  for (ws_instruction_t next = {0}; ws_read_instruction(added, &next);) {
    if (old->opcode != WS_OP_BR_IF) {
      if (next.opcode == old->opcode) return next.offset;
    } else if (ws_opcodes[next.opcode].flow == WS_FLOW_OPENS) {
      if (depth++ == 0) outer_if = next.opcode == WS_OP_IF ? next.offset : WS_NONE;
    } else if (next.opcode == WS_OP_END) {
      depth -= depth > 0;
    } else if (next.opcode == WS_OP_BR && depth == 1 && next.index == old->index + 1) {
      return outer_if;
    }
  }
  return WS_NONE;
}

// The writer left out the body from the last copy up to `from`, and wrote something else instead.
static void follow_replaced(const follower_t *follower, size_t from, const ws_writer_t *code) {
  ws_bytes_t skipped = {follower->body.data + follower->old_end, from - follower->old_end};
  ws_bytes_t written = {code->data + follower->new_end, code->size - follower->new_end};
  ws_reader_t old = ws_reader_of(skipped, follower->old_end, NULL);
  ws_reader_t added = ws_reader_of(written, follower->new_end, NULL);
  for (ws_instruction_t next = {0}; ws_read_instruction(&old, &next);) {
    uint32_t to = find_replacement(&added, &next);
    if (to != WS_NONE) move_hints(follower, next.offset, 1, to);
  }
}

static void follow_copy(ws_writer_observer_t *observer, const ws_writer_t *code, ws_bytes_t bytes) {
  follower_t *follower = (follower_t *)observer;
  size_t from = (uintptr_t)bytes.data - (uintptr_t)follower->body.data;
  if (from >= follower->body.size) return;
  if (from > follower->old_end) follow_replaced(follower, from, code);
  move_hints(follower, from, bytes.size, code->size);
  follower->old_end = from + bytes.size;
  follower->new_end = code->size + bytes.size;
}

ws_status_t ws_hints_follow(const ws_hints_t *hints, const ws_module_t *module,
                            ws_body_writer_t *write_body, void *context, uint32_t defined,
                            ws_writer_t *code) {
  if (hints->count == 0) return write_body(context, defined, code);
  follower_t follower = {.observer = {follow_copy},
                         .hints = hints,
                         .body_offset = module->bodies.items[defined].offset,
                         .body = ws_module_code(module, module->bodies.items[defined])};
  code->observer = &follower.observer;
  ws_status_t status = write_body(context, defined, code);
  code->observer = NULL;
  return status;
}

// Pairs of a function and its share of the calls.
static void write_targets(const ws_editor_t *editor, ws_bytes_t targets, ws_writer_t *output) {
  size_t start = output->size;
  for (ws_reader_t reader = ws_reader_of(targets, 0, NULL); ws_reader_remaining(&reader) > 0;) {
    uint32_t function = ws_read_u32(&reader), share = ws_read_u32(&reader);
    if (reader.error) break;
    ws_write_uleb(output, ws_editor_moved(editor, WS_EXTERNAL_FUNCTION, function));
    ws_write_uleb(output, share);
  }
  ws_insert_size(output, start);
}

static void write_payload(const ws_editor_t *editor, const ws_hint_section_t *section,
                          ws_writer_t *output) {
  bool has_targets = ws_bytes_are(section->section->name, call_targets);
  const ws_hint_t *items = section->hints.items;
  size_t start = output->size, function_count = 0;
  for (size_t at = 0; at < section->hints.count; function_count++) {
    uint32_t function = items[at].function;
    ws_write_uleb(output, ws_editor_moved(editor, WS_EXTERNAL_FUNCTION, function));
    size_t list = output->size, count = 0;
    for (; at < section->hints.count && items[at].function == function; at++) {
      if (items[at].new_offset == WS_NONE) continue;
      count++;
      ws_write_uleb(output, items[at].new_offset);
      if (has_targets) {
        write_targets(editor, items[at].value, output);
      } else {
        ws_write_sized(output, items[at].value);
      }
    }
    ws_insert_uleb(output, list, count);
  }
  ws_insert_uleb(output, start, function_count);
}

ws_status_t ws_hints_insert(const ws_hints_t *hints, const ws_editor_t *editor,
                            ws_writer_t *output) {
  // From the last, so that the positions of the others hold.
  for (size_t i = hints->count; i-- > 0;) {
    const ws_hint_section_t *section = &hints->items[i];
    ws_writer_t whole = {0};
    size_t start = ws_begin_custom_section(&whole, section->section->name);
    write_payload(editor, section, &whole);
    ws_insert_size(&whole, start);
    output->failed |= whole.failed;
    ws_insert_bytes(output, section->position, ws_writer_bytes(&whole));
    ws_writer_release(&whole);
  }
  return ws_writer_status(output);
}
