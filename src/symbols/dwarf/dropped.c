// The functions that the linker dropped. Their entries and lines stay in DWARF, without addresses.
#include <dwarf.h>

#include "symbols/dwarf/units.h"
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
  ws_dwarf_unit_t *unit;
} piece_t;

typedef WS_VECTOR(piece_t) pieces_t;

typedef struct finder_t {
  ws_dwarf_t *dwarf;
  ws_key_set_t known;  // The identities of what was kept, and then of what was listed.
  pieces_t functions;
  pieces_t sequences;          // Of one unit.
  WS_VECTOR(bool) is_dropped;  // For the current entry and those around it, by depth.
  ws_line_rows_t rows;
  ws_key_set_t stated_files;
  WS_VECTOR(const char *) plain_files;  // For each of those.
} finder_t;

static ws_status_t path_of(finder_t *finder, ws_dwarf_unit_t *unit, uint64_t file,
                           const char **out_path) {
  return ws_line_header_path(&finder->dwarf->image, &unit->header, file,
                             &finder->dwarf->positions->strings, out_path);
}

static ws_status_t identify(finder_t *finder, ws_dwarf_unit_t *unit, Dwarf_Die *entry,
                            identity_t *out_identity) {
  *out_identity = (identity_t){0};
  uint64_t file;
  int line = 0;
  if (ws_dwarf_declaration(entry, &file, &out_identity->line)) {
    WS_TRY(path_of(finder, unit, file, &out_identity->file));
  } else if (dwarf_decl_line(entry, &line) == 0) {
    out_identity->line = (uint64_t)line;
  }
  return ws_dwarf_readable_name(finder->dwarf, unit, entry, &out_identity->name);
}

static bool is_external(Dwarf_Die *entry) {
  return dwarf_hasattr_integrate(entry, DW_AT_external);
}

// Units can spell a header's path differently.
static ws_status_t make_plain(finder_t *finder, const char **inout_file) {
  if (!*inout_file) return WS_OK;
  uint32_t id;
  WS_TRY(ws_key_set_add(&finder->stated_files, inout_file, sizeof *inout_file, &id));
  WS_TRY(WS_RESIZE(&finder->plain_files, finder->stated_files.count));
  const char **plain = &finder->plain_files.items[id];
  ws_status_t status = WS_OK;
  if (!*plain) {
    ws_writer_t path = {0};
    ws_write_with_slashes(&path, *inout_file);
    ws_path_drop_parents(&path);
    const char *text = ws_writer_text(&path), *in_workspace = ws_path_in_workspace(text);
    status = ws_writer_status(&path);
    if (!status)
      status = ws_strings_intern(&finder->dwarf->positions->strings,
                                 ws_bytes_of(in_workspace ? in_workspace : text), plain);
    ws_writer_release(&path);
  }
  *inout_file = *plain;
  return status;
}

// An external name needs no file to be unique.
static ws_status_t add_known(finder_t *finder, Dwarf_Die *entry, identity_t identity) {
  uint32_t id;
  if (is_external(entry)) identity.file = NULL;
  WS_TRY(make_plain(finder, &identity.file));
  return ws_key_set_add(&finder->known, &identity, sizeof identity, &id);
}

static ws_status_t find_known(finder_t *finder, identity_t identity, bool *out_is_known) {
  identity_t anywhere = {.name = identity.name, .line = identity.line};
  WS_TRY(make_plain(finder, &identity.file));
  *out_is_known = ws_key_set_find(&finder->known, &identity, sizeof identity) != WS_NONE ||
                  ws_key_set_find(&finder->known, &anywhere, sizeof anywhere) != WS_NONE;
  return WS_OK;
}

static ws_status_t read_entry(finder_t *finder, ws_dwarf_unit_t *unit, ws_dwarf_walk_t *walk) {
  WS_TRY(WS_RESIZE(&finder->is_dropped, (size_t)walk->depth + 1));
  bool *is_dropped = &finder->is_dropped.items[walk->depth];
  *is_dropped = is_dropped[-1];
  uint64_t low = 0, high = 0;
  if (walk->tag == DW_TAG_subprogram && ws_dwarf_bounds(walk->image, &walk->entry, &low, &high)) {
    *is_dropped = ws_is_tombstone(low);
  } else if (walk->tag != DW_TAG_inlined_subroutine || *is_dropped) {
    return WS_OK;
  }
  piece_t function = {.entry = walk->entry, .unit = unit};
  WS_TRY(identify(finder, unit, &walk->entry, &function.start));
  if (!*is_dropped) return add_known(finder, &walk->entry, function.start);
  function.size = high - low;
  return WS_PUSH(&finder->functions, function);
}

static ws_status_t read_sequences(finder_t *finder, ws_dwarf_unit_t *unit) {
  finder->sequences.count = 0;
  piece_t sequence = {0};
  for (size_t i = 0; i < unit->dropped_rows.count; i++) {
    const ws_source_row_t *row = &unit->dropped_rows.items[i];
    if (row->file == WS_NONE) {
      sequence.size = row->offset;
      if (sequence.rows) WS_TRY(WS_PUSH(&finder->sequences, sequence));
      sequence = (piece_t){0};
    } else if (!sequence.rows && row->line) {
      sequence = (piece_t){.start.line = row->line, .rows = row};
      WS_TRY(path_of(finder, unit, row->file, &sequence.start.file));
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

static ws_status_t read_unit(finder_t *finder, ws_dwarf_unit_t *unit) {
  WS_TRY(ws_dwarf_read_lines(finder->dwarf, unit));
  size_t first = finder->functions.count;
  WS_TRY(ws_dwarf_read_entries(finder->dwarf, unit));
  for (ws_dwarf_walk_t walk = unit->entries;;) {
    WS_TRY(ws_dwarf_walk_next(&walk));
    if (walk.done) break;
    WS_TRY(read_entry(finder, unit, &walk));
  }
  if (first == finder->functions.count) return WS_OK;
  WS_TRY(read_sequences(finder, unit));
  pair_with_sequences(finder->functions.items + first, finder->functions.count - first,
                      &finder->sequences);
  return WS_OK;
}

static ws_status_t add_row(finder_t *finder, const char *name, const char *file, uint32_t line) {
  if (!file || !line || ws_is_library_path(file)) return WS_OK;
  ws_line_row_t row = {0};
  ws_position_t position = {.file = file, .function = name, .line = line};
  WS_TRY(ws_positions_intern(finder->dwarf->positions, position, &row.position));
  return WS_PUSH(&finder->rows, row);
}

// The declaration comes first where the rows are missing, or start late or with inlined code.
static ws_status_t list_rows(finder_t *finder, const piece_t *function) {
  identity_t start = function->start;
  const char *file = NULL;
  finder->rows.count = 0;
  if (function->rows) WS_TRY(path_of(finder, function->unit, function->rows->file, &file));
  if (!function->rows || function->rows_start_late || file != start.file ||
      function->rows->line < start.line) {
    WS_TRY(add_row(finder, start.name, start.file, (uint32_t)start.line));
  }
  for (const ws_source_row_t *row = function->rows; row && row->file != WS_NONE; row++) {
    WS_TRY(path_of(finder, function->unit, row->file, &file));
    WS_TRY(add_row(finder, start.name, file, row->line));
  }
  return WS_OK;
}

static ws_status_t list_function(finder_t *finder, piece_t *function,
                                 const ws_key_set_t *undescribed, ws_dropped_functions_t *dropped) {
  identity_t start = function->start;
  if (!start.name || !start.file || !start.line || ws_is_library_path(start.file)) return WS_OK;
  bool is_known;
  WS_TRY(find_known(finder, start, &is_known));
  if (is_known) return WS_OK;
  // wasm-opt also gives the address 0 to functions that it keeps, but has lost track of.
  const ws_dwarf_image_t *image = function->unit->entries.image;
  uint64_t low = 0, high = 0;
  (void)ws_dwarf_bounds(image, &function->entry, &low, &high);
  if ((low == 0 || is_external(&function->entry)) &&
      ws_key_set_find(undescribed, &start.name, sizeof start.name) != WS_NONE) {
    return WS_OK;
  }
  WS_TRY(add_known(finder, &function->entry, start));
  WS_TRY(list_rows(finder, function));
  const ws_line_rows_t *rows = &finder->rows;
  if (rows->count == 0) return WS_OK;
  ws_dropped_function_t found = {.lines.count = rows->count};
  found.lines.rows = ws_arena_copy(&finder->dwarf->positions->arena, rows->items,
                                   rows->count * sizeof *rows->items);
  if (!found.lines.rows) return ws_out_of_memory();
  const char *raw_name = ws_dwarf_name(image, &function->entry);
  WS_TRY(ws_dwarf_spend_on_text(&finder->dwarf->image, raw_name));
  WS_TRY(ws_strings_intern(&finder->dwarf->positions->strings, ws_bytes_of(raw_name),
                           &found.raw_name));
  return WS_PUSH(dropped, found);
}

ws_status_t ws_dwarf_dropped(ws_dwarf_t *dwarf, const ws_key_set_t *undescribed,
                             ws_dropped_functions_t *inout_dropped) {
  finder_t finder = {.dwarf = dwarf};
  ws_status_t status = WS_OK;
  for (size_t i = 0; !status && i < dwarf->units.count; i++) {
    status = read_unit(&finder, &dwarf->units.items[i]);
  }
  WS_SORT(&finder.functions, by_place);
  for (size_t i = 0; !status && i < finder.functions.count; i++) {
    status = list_function(&finder, &finder.functions.items[i], undescribed, inout_dropped);
  }
  ws_key_set_release(&finder.known);
  WS_RELEASE(&finder.functions);
  WS_RELEASE(&finder.sequences);
  WS_RELEASE(&finder.is_dropped);
  WS_RELEASE(&finder.rows);
  ws_key_set_release(&finder.stated_files);
  WS_RELEASE(&finder.plain_files);
  return status;
}
