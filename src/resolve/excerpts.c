#include "resolve/excerpts.h"

#include "recording/chunk.h"
#include "resolve/source_file.h"

enum { CONTEXT_LINES = 3 };

// A file is read once and kept, so that all its lines come from one version.
typedef struct ws_excerpted_file_t {
  uint32_t string;
  uint64_t hash;
  ws_source_file_t source;
  WS_VECTOR(bool) taken;  // By line.
  WS_VECTOR(uint32_t) wanted;
} file_t;

static ws_status_t read_from_disk(ws_excerpts_t *excerpts, const char *path,
                                  const char *const *module_paths, size_t module_count,
                                  file_t *file) {
  ws_writer_t remapped = {0};
  ws_write_remapped(&remapped, excerpts->remaps, path);
  ws_status_t status = ws_source_file_read(excerpts->roots, ws_writer_text(&remapped), module_paths,
                                           module_count, &excerpts->bytes_read, &file->source);
  ws_writer_release(&remapped);
  if (file->source.is_newer_than_module && !excerpts->first_newer_file) {
    excerpts->first_newer_file = path;
  }
  return status;
}

static ws_status_t read_file(ws_excerpts_t *excerpts, const char *path, ws_bytes_t text,
                             const char *const *module_paths, size_t module_count, file_t *file) {
  if (text.size) {
    WS_TRY(ws_source_file_of(path, text, &file->source));
  } else if (excerpts->roots) {
    WS_TRY(read_from_disk(excerpts, path, module_paths, module_count, file));
  }
  file->hash = ws_hash(file->source.contents.data, file->source.contents.size);
  return WS_RESIZE(&file->taken, file->source.line_starts.count + 1);
}

ws_status_t ws_excerpts_want(ws_excerpts_t *excerpts, const ws_position_t *position,
                             uint32_t file_string, ws_bytes_t text, const char *const *module_paths,
                             size_t module_count) {
  uint32_t id;
  WS_TRY(ws_key_set_add(&excerpts->file_keys, &file_string, sizeof file_string, &id));
  if (id == excerpts->files.count) {
    WS_TRY(WS_PUSH(&excerpts->files, (file_t){.string = file_string}));
    WS_TRY(read_file(excerpts, position->file, text, module_paths, module_count,
                     &excerpts->files.items[id]));
  }
  file_t *file = &excerpts->files.items[id];
  size_t first = position->line > CONTEXT_LINES ? position->line - CONTEXT_LINES : 1;
  size_t last = (size_t)position->line + CONTEXT_LINES;
  for (size_t line = first; line <= last && line < file->taken.count; line++) {
    if (file->taken.items[line]) continue;
    file->taken.items[line] = true;
    if (file->wanted.count == 0) WS_TRY(WS_PUSH(&excerpts->files_with_wanted_lines, id));
    WS_TRY(WS_PUSH(&file->wanted, (uint32_t)line));
  }
  return WS_OK;
}

static int compare_lines(const void *a, const void *b) {
  return WS_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void write_wanted_lines(file_t *file, ws_writer_t *chunks) {
  WS_SORT(&file->wanted, compare_lines);
  size_t start = ws_chunk_begin(chunks, WS_CHUNK_SOURCE);
  ws_write_uleb(chunks, file->string);
  ws_write_fixed(chunks, file->hash, sizeof file->hash);
  ws_write_uleb(chunks, file->wanted.count);
  ws_writer_t text = {0};
  uint32_t previous = 0;
  for (size_t i = 0; i < file->wanted.count; i++) {
    uint32_t line = file->wanted.items[i];
    text.size = 0;
    ws_write_source_line(&text, &file->source, line);
    ws_write_uleb(chunks, line - previous);
    ws_write_sized(chunks, ws_writer_bytes(&text));
    previous = line;
  }
  if (text.failed) chunks->failed = true;
  ws_writer_release(&text);
  ws_chunk_end(chunks, start);
  file->wanted.count = 0;
}

static void note_newer_file(const char *path, ws_writer_t *chunks) {
  ws_writer_t note = {0};
  ws_write_format(&note, "%s is newer than the module, so its text may not match the lines.", path);
  if (note.failed) chunks->failed = true;
  ws_chunk_write_note(chunks, ws_writer_text(&note));
  ws_writer_release(&note);
}

void ws_excerpts_write(ws_excerpts_t *excerpts, ws_writer_t *chunks) {
  if (excerpts->first_newer_file && !excerpts->noted_newer_file) {
    note_newer_file(excerpts->first_newer_file, chunks);
    excerpts->noted_newer_file = true;
  }
  for (size_t i = 0; i < excerpts->files_with_wanted_lines.count; i++) {
    write_wanted_lines(&excerpts->files.items[excerpts->files_with_wanted_lines.items[i]], chunks);
  }
  excerpts->files_with_wanted_lines.count = 0;
}

void ws_excerpts_release(ws_excerpts_t *excerpts) {
  for (size_t i = 0; i < excerpts->files.count; i++) {
    file_t *file = &excerpts->files.items[i];
    ws_source_file_release(&file->source);
    WS_RELEASE(&file->taken);
    WS_RELEASE(&file->wanted);
  }
  ws_key_set_release(&excerpts->file_keys);
  WS_RELEASE(&excerpts->files);
  WS_RELEASE(&excerpts->files_with_wanted_lines);
}
