// What becomes of a module's custom sections once its code has moved.
#include "wasm/edit/state.h"

enum { FEATURE_IS_USED = '+' };

// Sections that hold code offsets, by the start of their names.
static const struct {
  const char *prefix;
  const char *what;
} stale_kinds[] = {
    {".debug_", "DWARF"},
    {"external_debug_info", "the link to external DWARF"},
    {"sourceMappingURL", "the link to a source map"},
    {"metadata.code.", "unknown or damaged code metadata"},
    {"reloc.", "relocations"},
};

static bool is_stale_kind(const ws_section_t *section, size_t kind) {
  const char *prefix = stale_kinds[kind].prefix;
  bool is_family = strchr("._", prefix[strlen(prefix) - 1]);
  return is_family ? ws_bytes_start_with(section->name, ws_bytes_of(prefix))
                   : ws_bytes_are(section->name, prefix);
}

static bool is_stale(const ws_section_t *section) {
  for (size_t kind = 0; kind < WS_COUNT_OF(stale_kinds); kind++) {
    if (is_stale_kind(section, kind)) return true;
  }
  return false;
}

static bool is_among(ws_bytes_t name, const char *const *names, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (ws_bytes_are(name, names[i])) return true;
  }
  return false;
}

static bool is_unwanted(const ws_editor_t *editor, const ws_section_t *section) {
  return is_among(section->name, editor->dropped_names.items, editor->dropped_names.count);
}

// Labels are named by their number within a function, which each added block or `if` shifts.
// Gives that part of a name section, or no bytes.
static ws_bytes_t label_names_of(const ws_section_t *section) {
  if (!ws_bytes_are(section->name, "name")) return (ws_bytes_t){0};
  ws_reader_t reader = ws_reader_of(section->payload, 0, NULL);
  while (ws_reader_remaining(&reader) > 0) {
    const uint8_t *start = reader.at;
    uint8_t id = ws_read_byte(&reader);
    ws_read_sized(&reader);
    if (id == WS_SUBSECTION_LABELS && !reader.error)
      return (ws_bytes_t){start, (size_t)(reader.at - start)};
  }
  return (ws_bytes_t){0};
}

static void write_heading(ws_writer_t *output, ws_bytes_t name, size_t payload_size) {
  ws_write_byte(output, WS_SECTION_CUSTOM);
  ws_write_uleb(output, ws_uleb_size(name.size) + name.size + payload_size);
  ws_write_sized(output, name);
}

void ws_write_custom_section(ws_writer_t *output, ws_bytes_t name, ws_bytes_t payload) {
  write_heading(output, name, payload.size);
  ws_write_bytes(output, payload);
}

static void write_without(const ws_section_t *section, ws_bytes_t part, ws_writer_t *output) {
  ws_bytes_t all = section->payload;
  size_t before = (size_t)(part.data - all.data);
  write_heading(output, section->name, all.size - part.size);
  ws_write_bytes(output, (ws_bytes_t){all.data, before});
  ws_write_bytes(output, (ws_bytes_t){part.data + part.size, all.size - before - part.size});
}

// False, with nothing written, if the section is damaged.
static bool write_features(const ws_editor_t *editor, const ws_section_t *section,
                           ws_writer_t *output) {
  ws_reader_t reader = ws_reader_of(section->payload, 0, NULL);
  ws_writer_t entries = {0};
  size_t count = editor->features.count;
  for (uint32_t left = ws_read_count(&reader, 2); left > 0 && !reader.error; left--) {
    uint8_t policy = ws_read_byte(&reader);
    ws_bytes_t name = ws_read_sized(&reader);
    if (is_among(name, editor->features.items, editor->features.count)) continue;
    ws_write_byte(&entries, policy);
    ws_write_sized(&entries, name);
    count++;
  }
  for (size_t i = 0; i < editor->features.count; i++) {
    ws_write_byte(&entries, FEATURE_IS_USED);
    ws_write_sized(&entries, ws_bytes_of(editor->features.items[i]));
  }
  if (!reader.error) {
    write_heading(output, section->name, ws_uleb_size(count) + entries.size);
    ws_write_uleb(output, count);
    ws_write_bytes(output, ws_writer_bytes(&entries));
  }
  if (entries.failed) output->failed = true;
  ws_writer_release(&entries);
  return !reader.error;
}

void ws_write_own_custom_section(const ws_editor_t *editor, const ws_section_t *section,
                                 ws_writer_t *output) {
  if (section == editor->replaced_custom_section) {
    ws_write_bytes(output, ws_writer_bytes(&editor->sections[WS_SECTION_CUSTOM].replacement));
    return;
  }
  ws_hint_section_t *hints = ws_hints_find(&editor->hints, section);
  if (hints) hints->position = output->size;
  if (is_stale(section) || is_unwanted(editor, section)) return;
  if (editor->features.count > 0 && ws_bytes_are(section->name, "target_features") &&
      write_features(editor, section, output)) {
    return;
  }
  ws_bytes_t labels = label_names_of(section);
  if (labels.size > 0) {
    write_without(section, labels, output);
  } else {
    ws_write_bytes(output, ws_section_bytes(editor->module, section));
  }
}

void ws_announce_dropped_sections(const ws_editor_t *editor) {
  bool dropped[WS_COUNT_OF(stale_kinds)] = {false};
  bool dropped_labels = false;
  for (size_t i = 0; i < editor->module->sections.count; i++) {
    const ws_section_t *section = &editor->module->sections.items[i];
    if (section->id != WS_SECTION_CUSTOM || is_unwanted(editor, section)) continue;
    if (ws_hints_find(&editor->hints, section)) continue;
    dropped_labels |= label_names_of(section).size > 0;
    for (size_t kind = 0; kind < WS_COUNT_OF(stale_kinds); kind++) {
      dropped[kind] |= is_stale_kind(section, kind);
    }
  }
  ws_writer_t list = {0};
  for (size_t kind = 0; kind < WS_COUNT_OF(stale_kinds); kind++) {
    if (dropped[kind])
      ws_write_format(&list, "%s%s", list.size ? ", " : "", stale_kinds[kind].what);
  }
  if (dropped_labels) ws_write_format(&list, "%sthe names of labels", list.size ? ", " : "");
  if (list.size > 0) {
    ws_notice(editor->notices,
              "code has moved, so the copy lacks %s; reports read the original module",
              ws_writer_text(&list));
  }
  ws_writer_release(&list);
}
