#include "symbols/dwarf/dropped.h"

#include <dwarf.h>

#include "symbols/paths.h"

// What the copies of a source function share. Without a file, it stands for any file.
typedef struct identity_t {
  const char *name;
  const char *file;
  uint64_t line;
} identity_t;

// A dropped function's entry, or its sequence of rows. Nothing links the two but size and place.
typedef struct piece_t {
  uint64_t size;
  identity_t start;
  Dwarf_Die entry;
  const ws_source_row_t *rows;  // Up to one without a file. NULL if unknown.
  bool rows_start_late;
} piece_t;

typedef WS_VECTOR(piece_t) pieces_t;

// A dropped function outside the libraries, which may have other copies.
typedef struct ws_dropped_copy_t {
  piece_t piece;  // Its entry and its rows can no longer be read.
  const char *raw_name;
  bool is_external;
  bool is_at_zero;
  bool is_unnamed;
  size_t first_line;
  size_t end_line;
} copy_t;

typedef struct ws_dropped_line_t {
  const char *file;
  uint32_t line;
} line_t;

typedef struct ws_dropped_file_t {
  const char *plain;  // Units can spell a header's path differently.
  bool is_library;
} file_t;

// Of one unit.
typedef struct finder_t {
  ws_dwarf_t *dwarf;
  ws_dwarf_unit_t *unit;
  ws_dropped_finds_t *finds;
  pieces_t functions;
  pieces_t sequences;
  WS_VECTOR(bool) is_dropped;  // For the current entry and those around it, by depth.
  ws_key_set_t kept_origins;
  bool has_declarations;  // With -gline-tables-only, no entry says where its function is.
} finder_t;

static ws_status_t path_of(finder_t *finder, uint64_t file, const char **out_path) {
  return ws_line_header_path(&finder->dwarf->image, &finder->unit->header, file,
                             finder->dwarf->strings, out_path);
}

static ws_status_t identify(finder_t *finder, ws_dwarf_walk_t *walk, identity_t *out_identity) {
  *out_identity = (identity_t){0};
  uint64_t file;
  int line = 0;
  if (ws_dwarf_declaration(&walk->entry, &file, &out_identity->line)) {
    WS_TRY(path_of(finder, file, &out_identity->file));
  } else if (dwarf_decl_line(&walk->entry, &line) == 0) {
    out_identity->line = (uint64_t)line;
  }
  return ws_dwarf_readable_name(finder->dwarf, walk, &out_identity->name);
}

static bool is_external(Dwarf_Die *entry) {
  return dwarf_hasattr_integrate(entry, DW_AT_external);
}

static ws_status_t study_file(ws_dwarf_t *dwarf, ws_dropped_finds_t *finds, const char *stated,
                              file_t *out_file) {
  *out_file = (file_t){0};
  if (!stated) return WS_OK;
  uint32_t id;
  WS_TRY(ws_key_set_add(&finds->stated_files, &stated, sizeof stated, &id));
  WS_TRY(WS_RESIZE(&finds->files, finds->stated_files.count));
  file_t *file = &finds->files.items[id];
  ws_status_t status = WS_OK;
  if (!file->plain) {
    file->is_library = ws_is_library_path(stated);
    ws_writer_t path = {0};
    ws_write_with_slashes(&path, stated);
    ws_path_drop_parents(&path);
    const char *text = ws_writer_text(&path), *in_workspace = ws_path_in_workspace(text);
    status = ws_writer_status(&path);
    if (!status)
      status = ws_strings_intern(dwarf->strings, ws_bytes_of(in_workspace ? in_workspace : text),
                                 &file->plain);
    ws_writer_release(&path);
  }
  *out_file = *file;
  return status;
}

// An external name needs no file to be unique.
static ws_status_t add_known(ws_dwarf_t *dwarf, ws_dropped_finds_t *finds, identity_t identity,
                             bool has_external_name) {
  file_t file;
  uint32_t id;
  WS_TRY(study_file(dwarf, finds, has_external_name ? NULL : identity.file, &file));
  identity.file = file.plain;
  return ws_key_set_add(&finds->known, &identity, sizeof identity, &id);
}

static ws_status_t read_entry(finder_t *finder, ws_dwarf_walk_t *walk) {
  WS_TRY(WS_RESERVE(&finder->is_dropped, (size_t)walk->depth + 1));
  bool *is_dropped = &finder->is_dropped.items[walk->depth];
  *is_dropped = walk->depth > 1 && is_dropped[-1];
  uint64_t low = 0, high = 0;
  if (walk->tag == DW_TAG_subprogram && !walk->lacks_addresses &&
      ws_dwarf_bounds(walk->image, &walk->entry, &low, &high)) {
    *is_dropped = ws_is_tombstone(low);
  } else if (walk->tag != DW_TAG_inlined_subroutine || *is_dropped) {
    return WS_OK;
  }
  if (!*is_dropped && walk->origin) {
    size_t seen = finder->kept_origins.count;
    uint32_t id;
    WS_TRY(ws_key_set_add(&finder->kept_origins, &walk->origin, sizeof walk->origin, &id));
    if (id < seen) return WS_OK;
  }
  piece_t function = {.size = high - low, .entry = walk->entry};
  WS_TRY(identify(finder, walk, &function.start));
  finder->has_declarations |= function.start.line != 0;
  if (*is_dropped) return WS_PUSH(&finder->functions, function);
  return add_known(finder->dwarf, finder->finds, function.start, is_external(&walk->entry));
}

static ws_status_t read_sequences(finder_t *finder) {
  const ws_dwarf_unit_t *unit = finder->unit;
  piece_t sequence = {0};
  for (size_t i = 0; i < unit->dropped_rows.count; i++) {
    const ws_source_row_t *row = &unit->dropped_rows.items[i];
    if (row->file == WS_NONE) {
      sequence.size = row->offset;
      if (sequence.rows) WS_TRY(WS_PUSH(&finder->sequences, sequence));
      sequence = (piece_t){0};
    } else if (!sequence.rows && row->line) {
      sequence = (piece_t){.start.line = row->line, .rows = row};
      WS_TRY(path_of(finder, row->file, &sequence.start.file));
    }
  }
  return WS_OK;
}

static int compare_places(const piece_t *a, const piece_t *b) {
  int order = strcmp(a->start.file ? a->start.file : "", b->start.file ? b->start.file : "");
  return order ? order : WS_COMPARE(a->start.line, b->start.line);
}

static int by_size(const void *first, const void *second) {
  const piece_t *a = first, *b = second;
  int order = WS_COMPARE(a->size, b->size);
  if (!order) order = WS_COMPARE((uintptr_t)a->entry.addr, (uintptr_t)b->entry.addr);
  return order ? order : WS_COMPARE((uintptr_t)a->rows, (uintptr_t)b->rows);
}

static int by_place(const void *first, const void *second) {
  int order = compare_places(first, second);
  return order ? order : by_size(first, second);
}

// Moves the rows of sequences to functions of their size and, if asked, of their place.
static void pair(piece_t *functions, size_t count, pieces_t *sequences, bool needs_place) {
  enum { LOCALS_LIMIT = 32 };  // A sequence may start after the function's locals.
  ws_sort(functions, count, sizeof *functions, needs_place ? by_place : by_size);
  WS_SORT(sequences, needs_place ? by_place : by_size);
  for (size_t i = 0, next = 0; i < count && next < sequences->count;) {
    piece_t *function = &functions[i], *sequence = &sequences->items[next];
    int order = needs_place ? compare_places(sequence, function) : 0;
    if (!sequence->rows || order < 0 ||
        (!order && sequence->size + LOCALS_LIMIT < function->size)) {
      next++;
    } else if (function->rows || order > 0 || sequence->size > function->size) {
      i++;
    } else {
      if (!function->start.file) function->start.file = sequence->start.file;
      function->rows = sequence->rows;
      function->rows_start_late = sequence->size < function->size;
      sequence->rows = NULL;
    }
  }
}

// A sequence belongs to a function that is declared last before its first line, unless it starts
// with inlined code.
static void pair_with_sequences(piece_t *functions, size_t count, pieces_t *sequences) {
  ws_sort(functions, count, sizeof *functions, by_place);
  WS_SORT(sequences, by_place);
  for (size_t i = 0, next = 0; i < sequences->count; i++) {
    piece_t *sequence = &sequences->items[i];
    while (next < count && compare_places(&functions[next], sequence) <= 0) next++;
    if (next && functions[next - 1].start.file == sequence->start.file) {
      sequence->start.line = functions[next - 1].start.line;
    }
  }
  pair(functions, count, sequences, true);
  pair(functions, count, sequences, false);
}

static ws_status_t add_line(finder_t *finder, const char *path, uint32_t line) {
  file_t file;
  WS_TRY(study_file(finder->dwarf, finder->finds, path, &file));
  if (!path || !line || file.is_library) return WS_OK;
  return WS_PUSH(&finder->finds->lines, (line_t){path, line});
}

// The declaration comes first where the rows are missing, or start late or with inlined code.
static ws_status_t add_lines(finder_t *finder, const piece_t *function) {
  identity_t start = function->start;
  const char *file = NULL;
  if (function->rows) WS_TRY(path_of(finder, function->rows->file, &file));
  if (!function->rows || function->rows_start_late || file != start.file ||
      function->rows->line < start.line) {
    WS_TRY(add_line(finder, start.file, (uint32_t)start.line));
  }
  for (const ws_source_row_t *row = function->rows; row && row->file != WS_NONE; row++) {
    WS_TRY(path_of(finder, row->file, &file));
    WS_TRY(add_line(finder, file, row->line));
  }
  return WS_OK;
}

static ws_status_t add_copy(finder_t *finder, piece_t *function) {
  identity_t start = function->start;
  file_t file;
  WS_TRY(study_file(finder->dwarf, finder->finds, start.file, &file));
  if (!start.name || !start.file || !start.line || file.is_library) return WS_OK;
  const ws_dwarf_image_t *image = finder->unit->entries.image;
  uint64_t low = 0, high = 0;
  (void)ws_dwarf_bounds(image, &function->entry, &low, &high);
  copy_t copy = {*function, ws_dwarf_name(image, &function->entry), is_external(&function->entry),
                 .is_at_zero = low == 0, .first_line = finder->finds->lines.count};
  WS_TRY(add_lines(finder, function));
  copy.end_line = finder->finds->lines.count;
  return WS_PUSH(&finder->finds->copies, copy);
}

static ws_status_t add_unnamed_copy(finder_t *finder, piece_t *sequence) {
  file_t file;
  WS_TRY(study_file(finder->dwarf, finder->finds, sequence->start.file, &file));
  if (!sequence->start.file || file.is_library) return WS_OK;
  WS_TRY(ws_strings_intern(finder->dwarf->strings, ws_bytes_of(WS_UNNAMED_FUNCTION),
                           &sequence->start.name));
  copy_t copy = {*sequence, WS_UNNAMED_FUNCTION, .is_unnamed = true,
                 .first_line = finder->finds->lines.count};
  WS_TRY(add_lines(finder, sequence));
  copy.end_line = finder->finds->lines.count;
  return WS_PUSH(&finder->finds->copies, copy);
}

static ws_status_t read_unit(finder_t *finder) {
  WS_TRY(ws_dwarf_read_lines(finder->dwarf, finder->unit));
  WS_TRY(ws_dwarf_read_entries(finder->dwarf, finder->unit));
  for (ws_dwarf_walk_t walk = finder->unit->entries;;) {
    WS_TRY(ws_dwarf_walk_next(&walk));
    if (walk.done) break;
    WS_TRY(read_entry(finder, &walk));
  }
  if (finder->functions.count == 0 && finder->has_declarations) return WS_OK;
  WS_TRY(read_sequences(finder));
  if (!finder->has_declarations) {
    for (size_t i = 0; i < finder->sequences.count; i++) {
      WS_TRY(add_unnamed_copy(finder, &finder->sequences.items[i]));
    }
    return WS_OK;
  }
  pair_with_sequences(finder->functions.items, finder->functions.count, &finder->sequences);
  for (size_t i = 0; i < finder->functions.count; i++) {
    WS_TRY(add_copy(finder, &finder->functions.items[i]));
  }
  return WS_OK;
}

ws_status_t ws_dropped_read_unit(ws_dwarf_t *dwarf, ws_dwarf_unit_t *unit,
                                 ws_dropped_finds_t *inout_finds) {
  finder_t finder = {.dwarf = dwarf, .unit = unit, .finds = inout_finds};
  ws_status_t status = read_unit(&finder);
  WS_RELEASE(&finder.functions);
  WS_RELEASE(&finder.sequences);
  WS_RELEASE(&finder.is_dropped);
  ws_key_set_release(&finder.kept_origins);
  return status;
}

ws_status_t ws_dropped_finds_add(ws_dropped_finds_t *sum, const ws_dropped_finds_t *finds) {
  const identity_t *known = finds->known.keys;
  for (size_t i = 0; i < finds->known.count; i++) {
    uint32_t id;
    WS_TRY(ws_key_set_add(&sum->known, &known[i], sizeof *known, &id));
  }
  for (size_t i = 0; i < finds->copies.count; i++) {
    copy_t copy = finds->copies.items[i];
    copy.first_line += sum->lines.count;
    copy.end_line += sum->lines.count;
    WS_TRY(WS_PUSH(&sum->copies, copy));
  }
  for (size_t i = 0; i < finds->lines.count; i++)
    WS_TRY(WS_PUSH(&sum->lines, finds->lines.items[i]));
  return WS_OK;
}

void ws_dropped_finds_release(ws_dropped_finds_t *finds) {
  ws_key_set_release(&finds->known);
  WS_RELEASE(&finds->copies);
  WS_RELEASE(&finds->lines);
  ws_key_set_release(&finds->stated_files);
  WS_RELEASE(&finds->files);
}

static bool is_in(const ws_key_set_t *known, identity_t identity, const char *file) {
  identity.file = file;
  return ws_key_set_find(known, &identity, sizeof identity) != WS_NONE;
}

// Copies without a name are one function if they have the same lines.
static uint64_t hash_lines(const ws_dropped_finds_t *finds, const copy_t *copy) {
  uint64_t state[2] = {0};
  for (size_t i = copy->first_line; i < copy->end_line; i++) {
    state[1] = finds->lines.items[i].line;
    state[0] = ws_hash(state, sizeof state);
  }
  return state[0];
}

static ws_status_t list_function(ws_dwarf_t *dwarf, ws_dropped_finds_t *finds, const copy_t *copy,
                                 const ws_key_set_t *undescribed, ws_dropped_functions_t *dropped) {
  identity_t start = copy->piece.start;
  if (copy->is_unnamed) start.line = hash_lines(finds, copy);
  file_t file;
  WS_TRY(study_file(dwarf, finds, start.file, &file));
  if (is_in(&finds->known, start, file.plain) || is_in(&finds->known, start, NULL)) return WS_OK;
  // wasm-opt also gives the address 0 to functions that it keeps, but has lost track of.
  if ((copy->is_at_zero || copy->is_external) &&
      ws_key_set_find(undescribed, &start.name, sizeof start.name) != WS_NONE) {
    return WS_OK;
  }
  WS_TRY(add_known(dwarf, finds, start, copy->is_external));
  size_t count = copy->end_line - copy->first_line;
  if (count == 0) return WS_OK;
  ws_line_row_t *rows = ws_arena_array(&dwarf->positions->arena, count, sizeof *rows);
  if (!rows) return ws_out_of_memory();
  for (size_t i = 0; i < count; i++) {
    line_t line = finds->lines.items[copy->first_line + i];
    ws_position_t position = {.file = line.file, .function = start.name, .line = line.line};
    WS_TRY(ws_positions_intern(dwarf->positions, position, &rows[i].position));
  }
  ws_dropped_function_t found = {.lines = {rows, count}, .lacks_lines = !copy->piece.rows};
  WS_TRY(ws_dwarf_spend_on_text(&dwarf->image, copy->raw_name));
  WS_TRY(ws_strings_intern(dwarf->strings, ws_bytes_of(copy->raw_name), &found.raw_name));
  return WS_PUSH(dropped, found);
}

ws_status_t ws_dropped_list(ws_dwarf_t *dwarf, ws_dropped_finds_t *finds,
                            const ws_key_set_t *undescribed,
                            ws_dropped_functions_t *inout_dropped) {
  WS_SORT(&finds->copies, by_place);  // Each starts with its piece.
  for (size_t i = 0; i < finds->copies.count; i++) {
    WS_TRY(list_function(dwarf, finds, &finds->copies.items[i], undescribed, inout_dropped));
  }
  return WS_OK;
}
