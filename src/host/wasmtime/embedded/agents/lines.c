#include "host/wasmtime/embedded/agents/lines.h"

#include <errno.h>
#include <limits.h>

#include "disasm/listing.h"
#include "host/wasmtime/code/origins.h"

enum { INDENT_LIMIT = 16 };

// Copies `text` for as long as the listings live, and empties it.
static ws_status_t keep_text(ws_line_finder_t *finder, const char **out_text) {
  WS_TRY(ws_writer_status(&finder->text));
  *out_text = ws_arena_copy(&finder->listings->arena, finder->text.data, finder->text.size);
  finder->text.size = 0;
  return *out_text ? WS_OK : ws_out_of_memory();
}

// The dump's folder, or a new one like it.
static ws_status_t find_listing_folder(ws_line_finder_t *finder) {
  const char *dump = finder->dump_path;
  char made[] = "wasmscope-jit-XXXXXX";
  char absolute[PATH_MAX];
  if (dump) {
    ws_write_format(&finder->text, "%.*s", (int)(strrchr(dump, '/') - dump), dump);
  } else if (mkdtemp(made) && realpath(made, absolute)) {
    ws_write_bytes(&finder->text, ws_bytes_of(absolute));
  } else {
    return ws_system_error(errno, "cannot make a folder for the wasm listing here");
  }
  return keep_text(finder, &finder->listings->folder);
}

// The name is a number, because perf passes it through tools that a module's name could confuse.
static ws_status_t open_listing(ws_line_finder_t *finder) {
  ws_listing_files_t *listings = finder->listings;
  if (!listings->folder) WS_TRY(find_listing_folder(finder));
  ws_write_format(&finder->text, "%s/listing-%zu.txt", listings->folder, listings->paths.count + 1);
  WS_TRY(keep_text(finder, &finder->listing_path));
  WS_TRY(WS_PUSH(&listings->paths, finder->listing_path));
  return ws_output_open(finder->listing_path, &finder->listing);
}

static const char *name_callee(const void *context, uint32_t function) {
  const ws_program_module_t *module = context;
  ws_name_t name = {0};
  wasmscope_status_destroy(ws_symbols_name(module->unstripped->symbols, function, &name));
  return name.made_up ? NULL : name.text;
}

static ws_status_t write_function(ws_line_finder_t *finder, uint32_t function,
                                  const ws_listing_t *listing) {
  ws_writer_t *text = &finder->text;
  ws_name_t name;
  WS_TRY(ws_symbols_name(finder->module->unstripped->symbols, function, &name));
  ws_write_format(text, "\n;; function %u of ", function);
  ws_write_printable(text, finder->module->binary->name);
  ws_write_format(text, ": ");
  ws_write_printable(text, name.text);
  ws_write_byte(text, '\n');
  finder->listing_line_count += 2;
  finder->first_listed_line = finder->listing_line_count + 1;
  for (size_t i = 0; i < listing->lines.count; i++) {
    const ws_listing_line_t *line = &listing->lines.items[i];
    int indent = line->depth < INDENT_LIMIT ? (int)line->depth : INDENT_LIMIT;
    ws_write_format(text, "%06x: %*s", line->offset, indent, "");
    ws_write_printable(text, line->text);
    ws_write_byte(text, '\n');
    WS_TRY(WS_PUSH(&finder->listed_offsets, line->offset));
  }
  finder->listing_line_count += (uint32_t)listing->lines.count;
  WS_TRY(ws_writer_status(text));
  size_t size = text->size;
  text->size = 0;
  if (fwrite(text->data, 1, size, finder->listing.stream) == size) return WS_OK;
  return ws_system_error(errno, "%s: cannot write", finder->listing_path);
}

static ws_status_t list_function(ws_line_finder_t *finder, uint32_t function, ws_body_t body) {
  if (!finder->listing_path) WS_TRY(open_listing(finder));
  const ws_binary_t *binary = finder->module->binary;
  ws_listing_request_t request = {.isa = WS_ISA_WASM,
                                  .code = ws_module_code(&binary->module, body),
                                  .offset = body.offset,
                                  .function_name = name_callee,
                                  .context = finder->module};
  ws_listing_t listing;
  WS_TRY(ws_status_prefix(ws_listing_make(&request, &listing), "%s", binary->path));
  ws_status_t status = write_function(finder, function, &listing);
  ws_listing_release(&listing);
  return status;
}

static bool has_line(const ws_position_t *position) {
  return ws_has_line(position) && *position->file;
}

// The file of the function itself, or NULL if it has no lines.
static const char *own_file(ws_line_table_t lines) {
  const char *inlined_file = NULL;
  for (size_t i = 0; i < lines.count; i++) {
    const ws_position_t *position = lines.rows[i].position;
    if (!inlined_file && has_line(position)) inlined_file = position->file;
    position = ws_outermost_position(position);
    if (has_line(position)) return position->file;
  }
  return inlined_file;
}

ws_status_t ws_line_finder_read(ws_line_finder_t *finder, const ws_image_t *image,
                                const ws_code_t *function) {
  const ws_program_module_t *module = finder->module;
  ws_body_t body = *ws_module_body(&module->binary->module, function->index);
  ws_native_code_t native;
  WS_TRY(ws_native_code_with_origins(image, function, body.offset, &finder->origins, &native));
  WS_TRY(ws_symbols_lines(module->unstripped->symbols, function->index, &finder->source_lines));
  finder->listed_offsets.count = 0;
  return own_file(finder->source_lines) ? WS_OK : list_function(finder, function->index, body);
}

static uint32_t listed_line_at(const ws_line_finder_t *finder, uint32_t offset) {
  size_t low = 0;
  for (size_t high = finder->listed_offsets.count; high - low > 1;) {
    size_t middle = low + (high - low) / 2;
    *(finder->listed_offsets.items[middle] <= offset ? &low : &high) = middle;
  }
  return finder->first_listed_line + (uint32_t)low;
}

// A relative path that leads to a file is made absolute: profilers look only in their own
// directory.
static ws_status_t write_source_path(ws_line_finder_t *finder, const char *file) {
  WS_TRY(ws_locator_start(finder->remaps, &finder->locator));
  WS_TRY(ws_locator_add_module(finder->locator, finder->module->unstripped->path));
  WS_TRY(ws_anchor_path(finder->locator, finder->module->unstripped->path, &file));
  WS_TRY(ws_locate(finder->locator, file, &file));
  char absolute[PATH_MAX];
  if (file[0] != '/' && realpath(file, absolute)) file = absolute;
  ws_write_bytes(&finder->text, ws_bytes_of(file));
  return WS_OK;
}

static ws_status_t remap(ws_line_finder_t *finder, const char *file, const char **out_file) {
  uint32_t id = 0;
  WS_TRY(ws_key_set_add(&finder->files, &file, sizeof file, &id));
  if (id == finder->remapped_files.count) {
    WS_TRY(write_source_path(finder, file));
    if (finder->text.size) WS_TRY(keep_text(finder, &file));
    WS_TRY(WS_PUSH(&finder->remapped_files, file));
  }
  *out_file = finder->remapped_files.items[id];
  return WS_OK;
}

// `only_file` may be NULL.
static ws_status_t find_line(ws_line_finder_t *finder, uint32_t offset, const char *only_file,
                             wasmscope_line_t *inout_line) {
  if (finder->listed_offsets.count) {
    inout_line->file = finder->listing_path;
    inout_line->line = listed_line_at(finder, offset);
    return WS_OK;
  }
  const ws_program_module_t *module = finder->module;
  offset = offset - module->binary->module.code_offset + module->unstripped->module.code_offset;
  const ws_position_t *position = ws_line_table_find(finder->source_lines, offset);
  while (only_file && position && position->file != only_file) position = position->inlined_at;
  if (!has_line(position)) return WS_OK;
  inout_line->line = position->line;
  return remap(finder, position->file, &inout_line->file);
}

ws_status_t ws_line_finder_table(ws_line_finder_t *finder, bool in_one_file) {
  const char *only_file = in_one_file ? own_file(finder->source_lines) : NULL;
  finder->table.count = 0;
  wasmscope_line_t last = {0};
  for (size_t i = 0; i < finder->origins.count; i++) {
    const ws_address_row_t *origin = &finder->origins.items[i];
    if (i + 1 < finder->origins.count && origin[1].native_offset == origin->native_offset) continue;
    wasmscope_line_t line = {.offset = origin->native_offset};
    WS_TRY(find_line(finder, origin->offset, only_file, &line));
    if (finder->table.count && last.line == line.line && last.file == line.file) continue;
    last = line;
    WS_TRY(WS_PUSH(&finder->table, line));
  }
  return WS_OK;
}

ws_status_t ws_line_finder_close(ws_line_finder_t *finder, ws_status_t status) {
  WS_RELEASE(&finder->table);
  WS_RELEASE(&finder->origins);
  WS_RELEASE(&finder->listed_offsets);
  WS_RELEASE(&finder->remapped_files);
  ws_locator_destroy(finder->locator);
  ws_key_set_release(&finder->files);
  ws_writer_release(&finder->text);
  return ws_output_close(&finder->listing, status);
}
