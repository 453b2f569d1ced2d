#include "view/names.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_CANDIDATES = 8 };

static const char *function_name(const ws_names_t *names, const ws_function_t *function) {
  return names->raw && function->raw_name ? function->raw_name : function->name;
}

static ws_status_t find_shared_names(ws_names_t *names, ws_index_t *seen) {
  const ws_function_t *functions = names->profile->functions.items;
  WS_TRY(WS_RESIZE(&names->is_shared, names->profile->functions.count));
  for (size_t id = 0; id < names->is_shared.count; id++) {
    if (functions[id].kind != WS_FUNCTION_GUEST) continue;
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

void ws_names_release(ws_names_t *names) {
  WS_RELEASE(&names->is_shared);
  ws_key_set_release(&names->files);
  WS_RELEASE(&names->short_files);
}

const char *ws_row_name(const ws_names_t *names, const ws_row_t *row) {
  const ws_function_t *function = &names->profile->functions.items[row->function];
  bool is_own = !row->group.inlined && row->group.name == function->name;
  return is_own ? function_name(names, function) : row->group.name;
}

const char *ws_group_kind(const ws_group_t *group) {
  static const char *const kinds[] = {
      [WS_FUNCTION_GUEST] = "guest",   [WS_FUNCTION_HOST] = "host",
      [WS_FUNCTION_ENGINE] = "engine", [WS_FUNCTION_MARKER] = "marker",
      [WS_FUNCTION_PULLEY] = "pulley", [WS_FUNCTION_UNMATCHED] = "wasm",
  };
  return group->inlined ? "inlined" : kinds[group->kind];
}

void ws_write_row_mark(ws_writer_t *writer, const ws_names_t *names, const ws_row_t *row) {
  const ws_group_t *group = &row->group;
  const ws_profile_t *profile = names->profile;
  if (group->kind == WS_FUNCTION_MARKER || group->kind == WS_FUNCTION_PULLEY) return;
  if (group->inlined && profile->modules.count > 1) {
    ws_write_format(writer, " [inlined in %s]", profile->modules.items[group->module].name);
  } else if (group->inlined || group->kind != WS_FUNCTION_GUEST) {
    ws_write_format(writer, " [%s]", ws_group_kind(group));
  } else if (group->function != WS_NONE && names->is_shared.items[group->function]) {
    ws_write_format(writer, " [%s#%" PRIu32 "]", profile->modules.items[group->module].name,
                    profile->functions.items[group->function].index);
  }
}

const char *ws_short_file(const ws_names_t *names, const char *file) {
  uint32_t id = ws_key_set_find(&names->files, &file, sizeof file);
  return id == WS_NONE ? file : names->short_files.items[id];
}

// From worst to best.
typedef enum match_t { NO_MATCH, PART_OF_NAME, INLINED_NAME, INDEX, NAME } match_t;

static bool is_index_of(const ws_profile_t *profile, const ws_function_t *function,
                        const char *wanted) {
  if (function->kind != WS_FUNCTION_GUEST) return false;
  char index[sizeof "4294967295"];
  (void)snprintf(index, sizeof index, "%" PRIu32, function->index);
  const char *sign = strrchr(wanted, '#');
  if (!sign) return strcmp(wanted, index) == 0;
  ws_bytes_t module = {(const uint8_t *)wanted, (size_t)(sign - wanted)};
  return strcmp(sign + 1, index) == 0 &&
         ws_bytes_are(module, profile->modules.items[function->module].name);
}

static match_t match_row(const ws_profile_t *profile, const ws_row_t *row, const char *wanted) {
  if (strcmp(row->group.name, wanted) == 0) return row->group.inlined ? INLINED_NAME : NAME;
  if (!row->group.inlined) {
    const ws_function_t *function = &profile->functions.items[row->function];
    if (function->raw_name && strcmp(function->raw_name, wanted) == 0) return NAME;
    if (is_index_of(profile, function, wanted)) return INDEX;
  }
  return strstr(row->group.name, wanted) ? PART_OF_NAME : NO_MATCH;
}

typedef struct matches_t {
  match_t best;
  size_t count;
  uint32_t rows[MOST_CANDIDATES];
} matches_t;

static matches_t match_rows(const ws_profile_t *profile, const ws_table_t *table,
                            const char *wanted) {
  matches_t matches = {0};
  for (uint32_t row = 0; row < table->rows.count; row++) {
    match_t match = match_row(profile, &table->rows.items[row], wanted);
    if (match == NO_MATCH || match < matches.best) continue;
    if (match > matches.best) matches = (matches_t){.best = match};
    if (matches.count < MOST_CANDIDATES) matches.rows[matches.count] = row;
    matches.count++;
  }
  return matches;
}

// Consumes `message`, and ends it with the functions of the rows.
static ws_status_t list_candidates(ws_writer_t *message, const ws_names_t *names,
                                   const ws_table_t *table, const matches_t *matches) {
  for (size_t i = 0; i < matches->count && i < MOST_CANDIDATES; i++) {
    ws_row_t row = table->rows.items[matches->rows[i]];
    const ws_function_t *function = &names->profile->functions.items[row.function];
    if (table->grouping == WS_BY_LOCAL_INLINED) {
      row.group.name = function->name;
      row.group.inlined = false;
    }
    ws_write_format(message, "%s%s", i ? ", " : "", ws_row_name(names, &row));
    ws_write_row_mark(message, names, &row);
  }
  if (matches->count > MOST_CANDIDATES) {
    ws_write_format(message, " and %zu more", matches->count - MOST_CANDIDATES);
  }
  ws_status_t status = ws_error("%s", ws_writer_text(message));
  ws_writer_release(message);
  return status;
}

// The whole name of an inlined function must not be taken for a part of another's.
static ws_status_t refuse_inlined(const ws_names_t *names, const ws_walk_t *walk,
                                  const char *wanted) {
  ws_table_t table;
  ws_status_t status = ws_table_make(walk, WS_BY_LOCAL_INLINED, &table);
  matches_t matches = status ? (matches_t){0} : match_rows(names->profile, &table, wanted);
  if (matches.best == INLINED_NAME) {
    ws_writer_t message = {0};
    ws_write_format(&message, "\"%s\" was inlined: see report --inlined, or annotate ", wanted);
    status = list_candidates(&message, names, &table, &matches);
  }
  ws_table_release(&table);
  return status;
}

ws_status_t ws_find_function(const ws_names_t *names, const ws_walk_t *walk,
                             const ws_table_t *table, const char *wanted, uint32_t *out_row) {
  matches_t matches = match_rows(names->profile, table, wanted);
  if (matches.best <= PART_OF_NAME) WS_TRY(refuse_inlined(names, walk, wanted));
  if (matches.count == 0) return ws_error("no function in the profile matches \"%s\"", wanted);
  *out_row = matches.rows[0];
  if (matches.count == 1) return WS_OK;
  ws_writer_t message = {0};
  ws_write_format(&message,
                  "\"%s\" matches %zu functions; give a whole name or MODULE#INDEX: ", wanted,
                  matches.count);
  return list_candidates(&message, names, table, &matches);
}
