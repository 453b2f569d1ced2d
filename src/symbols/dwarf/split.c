#include "symbols/dwarf/split.h"

#include <dwarf.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os/file.h"
#include "symbols/dwarf/split_file.h"
#include "symbols/dwarf/split_forms.h"
#include "symbols/nearby.h"
#include "symbols/paths.h"

enum { LONG_LENGTH_SIZE = 12 };

// Copying a build's files takes time, in any order.
enum { SECONDS_OF_GRACE = 60 };

typedef struct ws_split_source_t {
  char *path;
  ws_writer_t contents;
  ws_split_file_t file;
  ws_status_t failure;
} source_t;

// The search for one unit's other half.
typedef struct finder_t {
  ws_split_files_t *files;
  ws_dwarf_walk_t skeleton;
  const ws_source_rows_t *rows;
  uint64_t unit_id;
  ws_dwarf_walk_t half;  // Has an image once it is found.
  ws_status_t failure;   // The first.
} finder_t;

void ws_split_files_release(ws_split_files_t *files) {
  for (size_t i = 0; i < files->sources.count; i++) {
    free(files->sources.items[i].path);
    ws_writer_release(&files->sources.items[i].contents);
    wasmscope_status_destroy(files->sources.items[i].failure);
  }
  WS_RELEASE(&files->sources);
  ws_key_set_release(&files->identities);
  ws_roots_destroy(files->roots);
}

void ws_split_unit_close(ws_dwarf_walk_t *walk) {
  if (!walk->image || !walk->image->skeletons) return;
  ws_dwarf_image_close(walk->image);
  free(walk->image);
  walk->image = NULL;
}

static ws_bytes_t from_offset(ws_bytes_t bytes, uint64_t offset) {
  ws_reader_t reader = ws_reader_at(bytes, offset);
  return ws_reader_rest(&reader);
}

// The part of a section of the module that the skeleton's attribute points to.
static ws_bytes_t skeleton_table(finder_t *finder, const char *name, unsigned attribute,
                                 uint8_t offset_size) {
  const ws_dwarf_image_t *image = finder->skeleton.image;
  const ws_section_t *section = ws_module_custom_section(image->debug, name);
  if (!section) return (ws_bytes_t){0};
  return from_offset(section->payload,
                     ws_split_offset(image, &finder->skeleton.entry, attribute, offset_size));
}

static void fill_tables(finder_t *finder, const ws_split_file_t *file, ws_split_tables_t *tables) {
  uint8_t size = tables->offset_size;
  (void)dwarf_lowpc(&finder->skeleton.entry, &tables->base_address);
  tables->strings = file->parts[WS_SPLIT_STRINGS];
  tables->string_offsets = file->parts[WS_SPLIT_STRING_OFFSETS];
  if (tables->version < 5) {
    tables->addresses = skeleton_table(finder, ".debug_addr", DW_AT_GNU_addr_base, size);
    tables->range_lists = skeleton_table(finder, ".debug_ranges", DW_AT_GNU_ranges_base, size);
    return;
  }
  // A header has a length, four bytes of version and sizes, and for ranges a count.
  size_t header = (size == sizeof(uint32_t) ? size : LONG_LENGTH_SIZE) + sizeof(uint32_t);
  tables->addresses = skeleton_table(finder, ".debug_addr", DW_AT_addr_base, size);
  tables->string_offsets = from_offset(tables->string_offsets, header);
  tables->range_lists = from_offset(file->parts[WS_SPLIT_RANGE_LISTS], header + sizeof(uint32_t));
}

// A unit's ID covers no line numbers, so it stays through an edit that only moves lines. But the
// module's own table has the line where a function's body opens. The declaration never comes after
// that, and neither a variable nor a call comes between the two.
typedef struct head_t {
  uint32_t depth;  // Of the function's entry, or 0 outside a function whose head is known.
  uint64_t file;
  uint64_t declared;
  uint64_t opened;
  bool may_call;  // As a constructor's initialisers do.
} head_t;

// Optimisers split off parts, such as a coroutine's f.resume, that open in the middle of a body.
static bool is_part(ws_dwarf_walk_t *walk) {
  const char *name = ws_dwarf_name(walk->image, &walk->entry);
  return !name || memchr(name, '.', strnlen(name, WS_PATH_LIMIT)) || name[0] == '$';
}

static head_t head_of(const ws_source_rows_t *rows, ws_dwarf_walk_t *walk, uint32_t start) {
  Dwarf_Die *entry = &walk->entry;
  size_t first = ws_source_rows_before(rows, start);
  head_t head = {.depth = walk->depth};
  if (first == rows->count || dwarf_hasattr_integrate(entry, DW_AT_artificial) ||
      !ws_dwarf_declaration(entry, &head.file, &head.declared) || is_part(walk)) {
    return (head_t){0};
  }
  ws_source_row_t row = rows->items[first];
  if (row.offset != start || row.file != head.file || !row.line) return (head_t){0};
  head.opened = row.line;
  head.may_call = dwarf_hasattr_integrate(entry, DW_AT_object_pointer) &&
                  !dwarf_hasattr_integrate(entry, DW_AT_type);
  return head;
}

static bool is_within_head(head_t head, ws_dwarf_walk_t *walk) {
  bool is_call = walk->tag == DW_TAG_inlined_subroutine;
  if ((!is_call && walk->tag != DW_TAG_variable) || head.may_call ||
      dwarf_hasattr_integrate(&walk->entry, DW_AT_artificial)) {
    return false;
  }
  uint64_t file =
      ws_dwarf_number(&walk->entry, is_call ? DW_AT_call_file : DW_AT_decl_file, WS_NONE);
  uint64_t line = ws_dwarf_number(&walk->entry, is_call ? DW_AT_call_line : DW_AT_decl_line, 0);
  return file == head.file && line > head.declared && line < head.opened;
}

static ws_status_t has_other_lines(void) {
  return ws_error("it is of another build, whose functions are on other lines");
}

// wasm-opt moves code and mends the skeleton, but not the addresses that the other half uses.
static ws_status_t check_functions(const ws_source_rows_t *rows, ws_dwarf_walk_t walk,
                                   ws_dwarf_ranges_t *ranges) {
  uint32_t inner_depth = WS_NONE;  // What lies below is of a callee or of a local type.
  for (head_t head = {0};;) {
    WS_TRY(ws_dwarf_walk_next(&walk));
    if (walk.done) return WS_OK;
    if (walk.depth <= head.depth) head = (head_t){0};
    if (head.depth && walk.depth <= inner_depth) {
      if (is_within_head(head, &walk)) return has_other_lines();
      inner_depth = walk.tag == DW_TAG_lexical_block ? WS_NONE : walk.depth;
    }
    if (walk.tag != DW_TAG_subprogram) continue;
    WS_TRY(ws_dwarf_ranges(walk.image, &walk.entry, ranges));
    bool fits = ranges->impossible_count == 0;
    for (size_t i = 0; i < ranges->placed.count; i++) {
      fits &= ws_dwarf_is_whole(walk.image, ranges->placed.items[i]);
    }
    if (!fits) return ws_error("it does not fit the code, as after wasm-opt");
    if (ranges->placed.count != 1) continue;
    head = head_of(rows, &walk, ranges->placed.items[0].start);
    inner_depth = WS_NONE;
    if (head.declared > head.opened) return has_other_lines();
  }
}

// `half` has the image of one unit, and gets its root if that is the wanted one.
static ws_status_t read_root(finder_t *finder, const ws_split_file_t *file, ws_dwarf_walk_t *half) {
  ws_dwarf_image_t *image = half->image;
  ws_split_tables_t *tables = &image->tables;
  size_t header_size;
  Dwarf_Off end, abbreviations;
  if (dwarf_next_unit(image->dwarf, 0, &end, &header_size, NULL, &abbreviations, NULL, NULL, NULL,
                      NULL) != 0)
    return ws_dwarf_error(image, 0, NULL);
  WS_TRY(ws_dwarf_check_abbreviations(image, abbreviations));
  Dwarf_Die root;
  uint64_t id = 0;
  if (!dwarf_offdie(image->dwarf, header_size, &root) ||
      dwarf_cu_info(root.cu, &tables->version, NULL, NULL, NULL, &id, &tables->address_size,
                    &tables->offset_size) != 0) {
    return ws_dwarf_error(image, 0, NULL);
  }
  if (id != finder->unit_id) return WS_OK;
  fill_tables(finder, file, tables);
  half->entry = root;
  half->unit_end = end;
  ws_dwarf_ranges_t ranges = {0};
  ws_status_t status = check_functions(finder->rows, *half, &ranges);
  WS_RELEASE(&ranges.placed);
  return status;
}

static ws_status_t try_unit(finder_t *finder, const ws_split_file_t *file, ws_bytes_t unit) {
  ws_dwarf_walk_t half = {.image = malloc(sizeof *half.image)};
  if (!half.image) return ws_out_of_memory();
  ws_status_t status = ws_dwarf_image_open_split(finder->skeleton.image, file->bytes, unit,
                                                 file->parts[WS_SPLIT_ABBREVIATIONS], half.image);
  if (!status) status = read_root(finder, file, &half);
  if (status || !half.entry.addr) ws_split_unit_close(&half);
  finder->half = half;
  return status;
}

static ws_status_t try_units(finder_t *finder, ws_split_file_t file) {
  WS_TRY(ws_split_file_select(&file, finder->unit_id, finder->skeleton.image));
  ws_bytes_t info = file.parts[WS_SPLIT_INFO];
  ws_reader_t all =
      ws_reader_of(info, (size_t)(info.data - file.bytes.data), ".debug_info.dwo section");
  while (ws_reader_remaining(&all) && !finder->half.image) {
    WS_TRY(ws_dwarf_spend(finder->skeleton.image, 1));
    const uint8_t *start = all.at;
    uint64_t size = ws_read_fixed(&all, sizeof(uint32_t));
    if (size == UINT32_MAX) size = ws_read_fixed(&all, sizeof(uint64_t));
    ws_reader_t unit = ws_read_part(&all, size, all.what);
    WS_TRY(ws_reader_status(&all));
    if (ws_read_fixed(&unit, 2) >= 5 && ws_read_byte(&unit) != DW_UT_split_compile) continue;
    WS_TRY(try_unit(finder, &file, ws_reader_since(&all, start)));
  }
  return finder->half.image ? WS_OK : ws_error("it is of another build");
}

static ws_status_t read_source(finder_t *finder, source_t *source) {
  ws_split_files_t *files = finder->files;
  bool is_left_out;
  WS_TRY(ws_roots_of_module(files->module_path, &files->roots));
  WS_TRY(ws_roots_read(files->roots, source->path, WS_MODULE_SIZE_LIMIT, &source->contents,
                       &is_left_out));
  ws_dwarf_allow_for(finder->skeleton.image, source->contents.size);
  return ws_status_prefix(ws_split_file_read(ws_writer_bytes(&source->contents), &source->file),
                          "%s", source->path);
}

// Nothing in it proves that it has the lines of this build, and its time speaks against that.
static ws_status_t check_age(const ws_split_files_t *files, const source_t *source) {
  bool is_package = source->file.parts[WS_SPLIT_INDEX].size > 0;
  const char *earlier = is_package ? files->debug_path : source->path;
  const char *later = is_package ? source->path : files->debug_path;
  if (!ws_is_newer(earlier, later, SECONDS_OF_GRACE)) return WS_OK;
  return ws_error(
      "%s: it is %s than the module, so it may be of another build (if it is not, give it the "
      "module's time with touch -r)",
      source->path, is_package ? "older" : "newer");
}

static ws_status_t read_half(finder_t *finder, const char *path) {
  ws_split_files_t *files = finder->files;
  uint64_t identity[2];
  if (!ws_file_identity(path, identity)) return ws_error("%s: not a regular file", path);
  WS_TRY(WS_RESERVE(&files->sources, files->sources.count + 1));
  uint32_t id;
  WS_TRY(ws_key_set_add(&files->identities, identity, sizeof identity, &id));
  source_t *source = &files->sources.items[id];
  if (id == files->sources.count) {
    files->sources.count++;
    *source = (source_t){.path = strdup(path)};
    source->failure = source->path ? read_source(finder, source) : ws_out_of_memory();
  }
  if (source->failure == ws_out_of_memory()) return ws_out_of_memory();
  if (source->failure) return ws_error("%s", wasmscope_status_message(source->failure));
  WS_TRY(ws_status_prefix(try_units(finder, source->file), "%s", path));
  if (finder->half.image) finder->half.image->path = source->path;
  ws_status_t doubt = check_age(files, source);
  if (doubt) ws_split_unit_close(&finder->half);
  return doubt;
}

static void try_file(finder_t *finder, const char *path) {
  if (finder->half.image || access(path, F_OK) != 0) return;
  finder->failure = ws_status_first(finder->failure, read_half(finder, path));
}

// app.wasm.dwp, as debuggers expect, or app.dwp.
static void try_packages(finder_t *finder, const char *beside, bool is_older) {
  static const char *const endings[] = {"", ".wasm", ".orig", ".wasm.orig"};
  for (size_t i = 0, size = strlen(beside); i < WS_COUNT_OF(endings); i++) {
    if (size < strlen(endings[i])) continue;
    size_t stem = size - strlen(endings[i]);
    char path[PATH_MAX];
    if (strcmp(beside + stem, endings[i]) == 0 &&
        snprintf(path, sizeof path, "%.*s.dwp", (int)stem, beside) < PATH_MAX &&
        ws_is_newer(beside, path, 0) == is_older) {
      try_file(finder, path);
    }
  }
}

// A package is made after linking, so an older one may be left from an earlier build.
static void try_all_packages(finder_t *finder, bool is_older) {
  const ws_split_files_t *files = finder->files;
  try_packages(finder, files->module_path, is_older);
  if (files->debug_path != files->module_path) try_packages(finder, files->debug_path, is_older);
}

static void try_nearby(finder_t *finder, const char *neighbour, const char *path) {
  if (finder->half.image) return;
  ws_nearby_t nearby;
  ws_nearby_start(neighbour, path, &nearby);
  while (!finder->half.image && ws_nearby_next(&nearby)) try_file(finder, nearby.found);
}

static ws_bytes_t text_of(Dwarf_Die *entry, unsigned name) {
  Dwarf_Attribute attribute;
  const char *text = dwarf_formstring(dwarf_attr(entry, name, &attribute));
  return (ws_bytes_t){(const uint8_t *)text, text ? strnlen(text, WS_PATH_LIMIT) : 0};
}

static void search(finder_t *finder, ws_bytes_t name) {
  const ws_split_files_t *files = finder->files;
  try_all_packages(finder, false);
  ws_writer_t stated = {0}, path = {0};
  ws_path_append(&stated, text_of(&finder->skeleton.entry, DW_AT_comp_dir));
  ws_path_append(&stated, name);
  ws_write_with_slashes(&path, ws_writer_text(&stated));
  try_file(finder, ws_writer_text(&path));
  ws_path_drop_parents(&path);
  try_nearby(finder, files->module_path, ws_writer_text(&path));
  try_nearby(finder, ".", ws_writer_text(&path));
  try_all_packages(finder, true);
  if (!finder->failure && !finder->half.image) {
    finder->failure =
        stated.failed || path.failed
            ? ws_out_of_memory()
            : ws_error("%s: its split DWARF is neither in %s nor in a .dwp file beside it",
                       files->module_path, ws_writer_text(&path));
  }
  ws_writer_release(&stated);
  ws_writer_release(&path);
}

bool ws_is_skeleton(Dwarf_Die *root) {
  return dwarf_hasattr(root, DW_AT_dwo_name) || dwarf_hasattr(root, DW_AT_GNU_dwo_name);
}

ws_status_t ws_split_unit_open(ws_split_files_t *files, const ws_source_rows_t *rows,
                               ws_dwarf_walk_t *inout_walk) {
  finder_t finder = {.files = files, .skeleton = *inout_walk, .rows = rows};
  Dwarf_Die *root = &finder.skeleton.entry;
  ws_bytes_t name = text_of(root, DW_AT_dwo_name);
  if (!name.size) name = text_of(root, DW_AT_GNU_dwo_name);
  // Asked for a unit's other root, libdw would open whatever path the unit names.
  if (!name.size ||
      dwarf_cu_info(root->cu, NULL, NULL, NULL, NULL, &finder.unit_id, NULL, NULL) != 0)
    return WS_OK;
  search(&finder, name);
  if (finder.half.image) {
    *inout_walk = finder.half;
  } else if (finder.failure == ws_out_of_memory()) {
    return finder.failure;
  } else if (!files->has_complained) {
    files->has_complained = true;
    ws_notice(files->notices, "%s; inlined calls will be missing",
              wasmscope_status_message(finder.failure));
  }
  wasmscope_status_destroy(finder.failure);
  return WS_OK;
}
