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

static bool is_added_feature(const ws_editor_t *editor, ws_bytes_t name) {
  for (size_t i = 0; i < editor->features.count; i++) {
    if (ws_bytes_are(name, editor->features.items[i])) return true;
  }
  return false;
}

// A damaged section stays as it is.
static void write_features(const ws_editor_t *editor, ws_bytes_t payload, ws_writer_t *output) {
  ws_reader_t reader = ws_reader_of(payload, 0, NULL);
  size_t start = output->size, count = editor->features.count;
  for (uint32_t left = ws_read_count(&reader, 2); left > 0; left--) {
    uint8_t policy = ws_read_byte(&reader);
    ws_bytes_t name = ws_read_sized(&reader);
    if (is_added_feature(editor, name)) continue;
    ws_write_byte(output, policy);
    ws_write_sized(output, name);
    count++;
  }
  for (size_t i = 0; i < editor->features.count; i++) {
    ws_write_byte(output, FEATURE_IS_USED);
    ws_write_sized(output, ws_bytes_of(editor->features.items[i]));
  }
  ws_insert_uleb(output, start, count);
  if (!reader.error) return;
  output->size = start;
  ws_write_bytes(output, payload);
}

void ws_write_own_custom_section(const ws_editor_t *editor, const ws_section_t *section,
                                 ws_writer_t *output) {
  size_t before = output->size;
  ws_hint_section_t *hints = ws_hints_find(&editor->hints, section);
  if (hints) hints->position = before;
  if (is_stale(section)) return;
  bool has_names = ws_bytes_are(section->name, "name");
  if (!has_names && !(editor->features.count && ws_bytes_are(section->name, "target_features"))) {
    ws_write_bytes(output, (ws_bytes_t){editor->module->bytes.data + section->start,
                                        section->offset - section->start + section->payload.size});
    return;
  }
  size_t start = ws_begin_custom_section(output, section->name);
  if (!has_names) write_features(editor, section->payload, output);
  if (!has_names || ws_write_names(editor, section, output)) {
    ws_insert_size(output, start);
  } else {
    output->size = before;
  }
}

void ws_announce_dropped_sections(const ws_editor_t *editor) {
  bool dropped[WS_COUNT_OF(stale_kinds)] = {false};
  bool dropped_labels = false;
  for (size_t i = 0; i < editor->module->sections.count; i++) {
    const ws_section_t *section = &editor->module->sections.items[i];
    if (section->id != WS_SECTION_CUSTOM || ws_hints_find(&editor->hints, section)) continue;
    dropped_labels |= ws_bytes_are(section->name, "name") && ws_has_label_names(section);
    for (size_t kind = 0; kind < WS_COUNT_OF(stale_kinds); kind++) {
      dropped[kind] |= is_stale_kind(section, kind);
    }
  }
  ws_writer_t list = {0};
  for (size_t kind = 0; kind < WS_COUNT_OF(stale_kinds); kind++) {
    if (dropped[kind])
      ws_write_format(&list, "%s%s", list.size ? ", " : "", stale_kinds[kind].what);
  }
  // Labels are named by their number within a function, which each added block or `if` shifts.
  if (dropped_labels && !editor->chooses_names) {
    ws_write_format(&list, "%sthe names of labels", list.size ? ", " : "");
  }
  if (list.size > 0) {
    ws_notice(editor->notices,
              "code has moved, so the copy lacks %s; reports read the original module",
              ws_writer_text(&list));
  }
  ws_writer_release(&list);
}
