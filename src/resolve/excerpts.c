#include "resolve/excerpts.h"

#include "resolve/source_file.h"

enum { CONTEXT_LINES = 3 };

// A file is read once and kept, so that all its lines come from one version.
typedef struct ws_excerpted_file_t {
  uint64_t hash;
  ws_source_file_t source;
  WS_VECTOR(bool) is_taken;  // By line.
} file_t;

static ws_status_t read_from_disk(ws_excerpts_t *excerpts, const char *path,
                                  const char *const *module_paths, size_t module_count,
                                  file_t *file) {
  ws_writer_t remapped = {0};
  ws_write_remapped(&remapped, excerpts->remaps, path);
  ws_status_t status = ws_source_file_read(excerpts->roots, ws_writer_text(&remapped), module_paths,
                                           module_count, &excerpts->bytes_read, &file->source);
  ws_writer_release(&remapped);
  if (status || !file->source.is_newer_than_module || excerpts->has_noted) return status;
  excerpts->has_noted = true;
  excerpts->note = ws_arena_format(&excerpts->text, WS_NEWER_SOURCE_FORMAT ".", path);
  return excerpts->note ? WS_OK : ws_out_of_memory();
}

ws_status_t ws_excerpts_add(ws_excerpts_t *excerpts, const ws_position_t *position, ws_bytes_t text,
                            const char *const *module_paths, size_t module_count) {
  uint32_t id;
  WS_TRY(ws_key_set_add(&excerpts->file_keys, &position->file, sizeof position->file, &id));
  WS_TRY(WS_RESIZE(&excerpts->files, excerpts->file_keys.count));
  file_t *file = &excerpts->files.items[id];
  if (file->is_taken.count == 0) {
    if (text.size) {
      WS_TRY(ws_source_file_of(position->file, text, &file->source));
    } else if (excerpts->roots) {
      WS_TRY(read_from_disk(excerpts, position->file, module_paths, module_count, file));
    }
    file->hash = ws_hash(file->source.contents.data, file->source.contents.size);
    WS_TRY(WS_RESIZE(&file->is_taken, file->source.line_starts.count + 1));
  }
  uint32_t first = position->line > CONTEXT_LINES ? position->line - CONTEXT_LINES : 1;
  size_t last = (size_t)position->line + CONTEXT_LINES;
  for (uint32_t number = first; number <= last && number < file->is_taken.count; number++) {
    if (file->is_taken.items[number]) continue;
    file->is_taken.items[number] = true;
    ws_source_line_t line = {position->file, file->hash, number, NULL};
    WS_TRY(ws_source_file_line(&file->source, number, &excerpts->text, &line.text));
    WS_TRY(WS_PUSH(&excerpts->lines, line));
  }
  return WS_OK;
}

static int compare_lines(const void *first, const void *second) {
  const ws_source_line_t *a = first, *b = second;
  return a->file == b->file ? WS_COMPARE(a->line, b->line) : strcmp(a->file, b->file);
}

void ws_excerpts_sort(ws_excerpts_t *excerpts) {
  WS_SORT(&excerpts->lines, compare_lines);
}

void ws_excerpts_clear(ws_excerpts_t *excerpts) {
  excerpts->lines.count = 0;
  excerpts->note = NULL;
  ws_arena_release(&excerpts->text);
}

void ws_excerpts_release(ws_excerpts_t *excerpts) {
  for (size_t i = 0; i < excerpts->files.count; i++) {
    ws_source_file_release(&excerpts->files.items[i].source);
    WS_RELEASE(&excerpts->files.items[i].is_taken);
  }
  ws_key_set_release(&excerpts->file_keys);
  WS_RELEASE(&excerpts->files);
  WS_RELEASE(&excerpts->lines);
  ws_arena_release(&excerpts->text);
}
