#include "analysis/names.h"

#include <inttypes.h>

static const char *function_name(const ws_names_t *names, const ws_function_t *function) {
  return names->raw && function->raw_name ? function->raw_name : function->name;
}

static ws_status_t find_shared_names(ws_names_t *names, ws_index_t *seen) {
  const ws_function_t *functions = names->profile->functions.items;
  WS_TRY(WS_RESIZE(&names->is_shared, names->profile->functions.count));
  for (size_t id = 0; id < names->is_shared.count; id++) {
    names->is_shared.items[id] = false;
    if (functions[id].kind != WS_FUNCTION_GUEST) continue;
    if (names->instance_counts.count && !names->instance_counts.items[id]) continue;
    const char *name = function_name(names, &functions[id]);
    uint64_t hash = ws_hash(name, strlen(name));
    ws_probe_t probe = ws_index_probe(seen, hash);
    uint32_t other;
    do {
      other = ws_probe_next(&probe);
    } while (other != WS_NONE && strcmp(name, function_name(names, &functions[other])) != 0);
    if (other == WS_NONE) {
      WS_TRY(ws_index_add(seen, hash, id));
    } else {
      names->is_shared.items[id] = names->is_shared.items[other] = true;
    }
  }
  return WS_OK;
}

static size_t common_ending(ws_bytes_t a, ws_bytes_t b) {
  size_t size = 0;
  while (size < a.size && size < b.size && a.data[a.size - size - 1] == b.data[b.size - size - 1]) {
    size++;
  }
  return size;
}

static int compare_backwards(const void *first, const void *second) {
  const ws_bytes_t *a = first;
  const ws_bytes_t *b = second;
  size_t common = common_ending(*a, *b);
  if (common == a->size || common == b->size) return WS_COMPARE(a->size, b->size);
  return WS_COMPARE(a->data[a->size - common - 1], b->data[b->size - common - 1]);
}

// Sorted by their endings, the files most like one are next to it.
static const char *shorten(const ws_bytes_t *files, size_t count, size_t at) {
  size_t before = at > 0 ? common_ending(files[at], files[at - 1]) : 0;
  size_t after = at + 1 < count ? common_ending(files[at], files[at + 1]) : 0;
  size_t start = files[at].size - (before > after ? before : after);
  while (start > 0 && files[at].data[start - 1] != '/') start--;
  return (const char *)files[at].data + start;
}

static ws_status_t shorten_files(ws_names_t *names) {
  const ws_positions_t *positions = &names->profile->positions;
  for (size_t i = 0; i < positions->all.count; i++) {
    const char *file = positions->all.items[i]->file;
    uint32_t id;
    if (file) WS_TRY(ws_key_set_add(&names->files, &file, sizeof file, &id));
  }
  size_t count = names->files.count;
  WS_TRY(WS_RESIZE(&names->short_files, count));
  ws_bytes_t *files = calloc(count + 1, sizeof *files);
  if (!files) return ws_out_of_memory();
  for (size_t i = 0; i < count; i++) files[i] = ws_bytes_of(((const char **)names->files.keys)[i]);
  ws_sort(files, count, sizeof *files, compare_backwards);
  for (size_t i = 0; i < count; i++) {
    uint32_t id = ws_key_set_find(&names->files, &files[i].data, sizeof files[i].data);
    names->short_files.items[id] = shorten(files, count, i);
  }
  free(files);
  return WS_OK;
}

ws_status_t ws_names_make(const ws_profile_t *profile, bool raw, ws_names_t *out_names) {
  *out_names = (ws_names_t){.profile = profile, .raw = raw};
  ws_index_t seen = {0};
  ws_status_t status = find_shared_names(out_names, &seen);
  ws_index_release(&seen);
  return status ? status : shorten_files(out_names);
}

typedef struct generic_t {
  const char *name;
  const char *file;
  uint32_t line;
  uint32_t module;
} generic_t;

// Only a mangled name, or a common first line, shows that namesakes are more than that.
static bool generic_of(const ws_function_t *function, generic_t *out_generic) {
  const ws_position_t *first = ws_first_position(function);
  *out_generic = (generic_t){function->name, first ? first->file : NULL, 0, function->module};
  if (function->kind != WS_FUNCTION_GUEST) return false;
  if (strstr(function->name, "::") && function->raw_name != function->name) return true;
  if (first) out_generic->line = first->line;
  return first;
}

static bool is_called_earlier(const ws_function_t *a, const ws_function_t *b) {
  return a->counts.first_call - 1 < b->counts.first_call - 1;
}

static ws_status_t find_instances(ws_names_t *names, ws_key_set_t *generics, uint32_t *firsts) {
  const ws_function_t *functions = names->profile->functions.items;
  for (int round = 0; round < 2; round++) {
    for (uint32_t id = 0; id < names->first_instances.count; id++) {
      generic_t generic;
      uint32_t key = WS_NONE;
      size_t known = generics->count;
      if (generic_of(&functions[id], &generic))
        WS_TRY(ws_key_set_add(generics, &generic, sizeof generic, &key));
      if (round == 1) {
        names->first_instances.items[id] = key == WS_NONE ? id : firsts[key];
        names->instance_counts.items[names->first_instances.items[id]]++;
      } else if (key == known ||
                 (key != WS_NONE && is_called_earlier(&functions[id], &functions[firsts[key]]))) {
        firsts[key] = id;
      }
    }
  }
  return WS_OK;
}

ws_status_t ws_add_up_instances(ws_names_t *names, ws_walk_t *walk) {
  size_t count = names->profile->functions.count;
  if (names->raw) return WS_OK;
  WS_TRY(WS_RESIZE(&names->first_instances, count));
  WS_TRY(WS_RESIZE(&names->instance_counts, count));
  ws_key_set_t generics = {0};
  ws_index_t seen = {0};
  uint32_t *firsts = calloc(count + 1, sizeof *firsts);
  ws_status_t status = firsts ? find_instances(names, &generics, firsts) : ws_out_of_memory();
  if (!status) status = find_shared_names(names, &seen);
  if (!status) walk->first_instances = names->first_instances.items;
  free(firsts);
  ws_key_set_release(&generics);
  ws_index_release(&seen);
  return status;
}

void ws_names_release(ws_names_t *names) {
  WS_RELEASE(&names->first_instances);
  WS_RELEASE(&names->instance_counts);
  WS_RELEASE(&names->is_shared);
  ws_key_set_release(&names->files);
  WS_RELEASE(&names->short_files);
}

const char *ws_row_name(const ws_names_t *names, const ws_row_t *row) {
  const ws_function_t *function = &names->profile->functions.items[row->function];
  bool is_own = !row->group.inlined && row->group.name == function->name;
  return is_own ? function_name(names, function) : row->group.name;
}

const char *ws_row_kind(const ws_profile_t *profile, const ws_row_t *row) {
  static const char *const kinds[] = {
      [WS_FUNCTION_GUEST] = "guest",     [WS_FUNCTION_HOST] = "host",
      [WS_FUNCTION_ENGINE] = "engine",   [WS_FUNCTION_MARKER] = "marker",
      [WS_FUNCTION_DROPPED] = "dropped", [WS_FUNCTION_SECTION] = "section",
  };
  if (row->group.kind == WS_FUNCTION_FOREIGN) return profile->functions.items[row->function].origin;
  return row->group.inlined ? "inlined" : kinds[row->group.kind];
}

void ws_write_thread_name(ws_writer_t *writer, const ws_thread_t *thread) {
  if (thread->name || !thread->number) {
    ws_write_format(writer, "%s", thread->name ? thread->name : "[all threads]");
  } else {
    ws_write_format(writer, "thread %" PRIu32, thread->number);
  }
}

void ws_write_thread_label(ws_writer_t *writer, const ws_profile_t *profile, uint32_t id) {
  const ws_thread_t *thread = &profile->threads.items[id];
  if (id != WS_ANY_THREAD) ws_write_thread_name(writer, thread);
  if (thread->name && thread->number) ws_write_format(writer, " (%" PRIu32 ")", thread->number);
  ws_write_format(writer, "%s%s", id == WS_ANY_THREAD ? "" : " in ",
                  ws_process_name(profile, thread));
  if (thread->process_number) ws_write_format(writer, " (%" PRIu32 ")", thread->process_number);
}

void ws_write_row_mark(ws_writer_t *writer, const ws_names_t *names, const ws_row_t *row) {
  const ws_group_t *group = &row->group;
  const ws_profile_t *profile = names->profile;
  // Another tool's names need a mark only to tell wasm from the host's code beside it.
  bool is_plain =
      group->kind == WS_FUNCTION_FOREIGN && strcmp(ws_row_kind(profile, row), WS_WASM_ORIGIN) != 0;
  if (group->kind == WS_FUNCTION_MARKER || is_plain) return;
  if (group->kind == WS_FUNCTION_SECTION && group->module != WS_NONE &&
      profile->modules.count > 1) {
    ws_write_format(writer, " [section of %s]", profile->modules.items[group->module].name);
  } else if (group->inlined && profile->modules.count > 1) {
    ws_write_format(writer, " [inlined in %s]", profile->modules.items[group->module].name);
  } else if (group->inlined || group->kind != WS_FUNCTION_GUEST) {
    ws_write_format(writer, " [%s]", ws_row_kind(profile, row));
  } else if (group->function != WS_NONE && names->is_shared.items[group->function]) {
    ws_write_format(writer, " [%s#%" PRIu32 "]", profile->modules.items[group->module].name,
                    profile->functions.items[group->function].index);
  }
  uint32_t instances = group->function < names->instance_counts.count
                           ? names->instance_counts.items[group->function]
                           : 0;
  if (instances > 1) ws_write_format(writer, " [%" PRIu32 " instances]", instances);
}

void ws_write_group_name(ws_writer_t *writer, const ws_names_t *names, ws_grouping_t grouping,
                         const ws_row_t *row) {
  const ws_group_t *group = &row->group;
  bool is_generic = ws_without_inlining(grouping) == WS_BY_GENERIC;
  bool is_guest = group->kind == WS_FUNCTION_GUEST;
  if (group->name && (is_generic || is_guest || group->kind == WS_FUNCTION_SECTION)) {
    ws_write_bytes(writer, ws_bytes_of(group->name));
    if (grouping != WS_BY_SECTION) ws_write_row_mark(writer, names, row);
  } else if (group->kind == WS_FUNCTION_SECTION) {
    ws_write_format(writer, "[component]");
  } else if (!is_guest) {
    ws_write_format(
        writer, "[%s]",
        group->kind == WS_FUNCTION_MARKER ? "not seen" : ws_row_kind(names->profile, row));
  } else if (group->module != WS_NONE) {
    ws_write_bytes(writer, ws_bytes_of(names->profile->modules.items[group->module].name));
  } else {
    ws_write_format(writer, "%s", group->file ? ws_short_file(names, group->file) : "[no line]");
  }
}

const char *ws_short_file(const ws_names_t *names, const char *file) {
  uint32_t id = ws_key_set_find(&names->files, &file, sizeof file);
  return id == WS_NONE ? file : names->short_files.items[id];
}
