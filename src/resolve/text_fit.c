// Without a checksum, the evidence is that code starts where tokens do. Right text has misses too,
// as when it was preprocessed first, so a miss alone proves nothing. What does is a run of lines
// that miss where they should be and all fit a few lines away, or much code on lines that hold
// none.
#include "resolve/text_fit.h"

#include <ctype.h>
#include <strings.h>

// The search for a run is cut short, since an edit leaves many and one is enough.
enum { START_LIMIT = 32, SHIFT_LIMIT = 2048, RUN_LIMIT = 48, STEPS_PER_START = 4 * SHIFT_LIMIT };

// Evidence for a shift, roughly in bits.
enum {
  FOR_COLUMN = 2,
  FOR_CODELESS_LINE = 4,
  MOST_FOR_LINE = 10,
  AGAINST_FOR_FIT = 8,
  AGAINST_FOR_MISS = 4,
  ENOUGH = 14,
  ENOUGH_FOR_ONE_EDIT = 5,
};

// A longer line is generated, and is taken to fit.
enum { LINE_SIZE_LIMIT = 1000 };

typedef enum match_t { FITS, MISSES, CODELESS } match_t;

// The landmarks of one line, by column.
typedef struct line_t {
  const ws_landmark_t *landmarks;
  size_t count;
  match_t in_place;
} line_t;

typedef struct weigher_t {
  const ws_source_file_t *file;
  WS_VECTOR(ws_landmark_t) landmarks;
  WS_VECTOR(line_t) lines;
  size_t misses;
  size_t codeless;
  size_t steps;
} weigher_t;

// A checkout may have other line ends than the one that was built.
static ws_status_t compare_md5(ws_bytes_t text, const uint8_t *md5, bool *out_is_same) {
  *out_is_same = ws_has_md5(text, md5);
  ws_writer_t other = {0};
  for (int with_returns = 0; with_returns < 2 && !*out_is_same; with_returns++) {
    other.size = 0;
    for (size_t i = 0; i < text.size; i++) {
      if (text.data[i] == '\r' && i + 1 < text.size && text.data[i + 1] == '\n') continue;
      if (text.data[i] == '\n' && with_returns) ws_write_byte(&other, '\r');
      ws_write_byte(&other, text.data[i]);
    }
    *out_is_same = ws_has_md5(ws_writer_bytes(&other), md5);
  }
  ws_status_t status = ws_writer_status(&other);
  ws_writer_release(&other);
  return status;
}

// Generators such as Bison and Cython name their input in #line, with the columns of their output.
static bool is_compiled_as_it_is(const char *path) {
  static const char *const extensions[] = {".c",   ".h",   ".cc", ".hh",  ".cpp",  ".hpp", ".cxx",
                                           ".hxx", ".inl", ".rs", ".zig", ".dart", ".go",  ".ts"};
  const char *extension = strrchr(path, '.');
  if (!extension || strchr(extension, '/')) return strstr(path, "/c++/") != NULL;
  for (size_t i = 0; i < WS_COUNT_OF(extensions); i++) {
    if (strcasecmp(extension, extensions[i]) == 0) return true;
  }
  return false;
}

static ws_bytes_t text_of(const ws_source_file_t *file, int64_t line) {
  if (line < 1 || (uint64_t)line > file->line_starts.count) return (ws_bytes_t){0};
  return ws_source_file_bytes(file, (uint32_t)line);
}

static size_t indentation_of(ws_bytes_t text) {
  size_t size = 0;
  while (size < text.size && isspace(text.data[size])) size++;
  return size;
}

static bool is_codeless(ws_bytes_t text) {
  size_t start = indentation_of(text);
  if (!text.data || start == text.size) return true;
  text = (ws_bytes_t){text.data + start, text.size - start};
  return ws_bytes_start_with(text, ws_bytes_of("//"));
}

static bool is_in_word(uint8_t byte) {
  return isalnum(byte) || byte == '_';
}

static bool starts_token(ws_bytes_t text, uint32_t column) {
  if (column == 0) return true;
  size_t at = column - 1;
  // Rust returns just after a function's last character.
  if (at >= text.size) return at == text.size && at > 0 && text.data[at - 1] == '}';
  return !isspace(text.data[at]) &&
         !(at > 0 && is_in_word(text.data[at]) && is_in_word(text.data[at - 1]));
}

static match_t match(const ws_source_file_t *file, line_t line, int shift) {
  ws_bytes_t text = text_of(file, (int64_t)line.landmarks->line + shift);
  if (text.size > LINE_SIZE_LIMIT) return FITS;
  if (is_codeless(text)) return CODELESS;
  for (size_t i = 0; i < line.count; i++) {
    if (!starts_token(text, line.landmarks[i].column)) return MISSES;
  }
  return FITS;
}

// Code that stands for no source at all is put at the start of a file.
static bool is_telling(ws_landmark_t landmark) {
  return landmark.column != WS_GO_DECLARATION && (landmark.line > 1 || landmark.column > 1);
}

static int compare_landmarks(const void *first, const void *second) {
  const ws_landmark_t *a = first, *b = second;
  return a->line != b->line ? WS_COMPARE(a->line, b->line) : WS_COMPARE(a->column, b->column);
}

static ws_status_t find_lines(weigher_t *weigher, const ws_file_clues_t *clues) {
  for (size_t i = 0; i < clues->landmarks.count; i++) {
    ws_landmark_t landmark = clues->landmarks.items[i];
    if (is_telling(landmark)) WS_TRY(WS_PUSH(&weigher->landmarks, landmark));
  }
  WS_SORT(&weigher->landmarks, compare_landmarks);
  ws_landmark_t *all = weigher->landmarks.items;
  for (size_t i = 0, kept = 0; i < weigher->landmarks.count; i++) {
    if (kept && compare_landmarks(&all[kept - 1], &all[i]) == 0) continue;
    bool is_new_line = !kept || all[kept - 1].line != all[i].line;
    // Any column says more than none.
    kept -= !is_new_line && all[kept - 1].column == 0;
    all[kept++] = all[i];
    if (is_new_line) WS_TRY(WS_PUSH(&weigher->lines, (line_t){.landmarks = &all[kept - 1]}));
    line_t *line = &weigher->lines.items[weigher->lines.count - 1];
    line->count = (size_t)(&all[kept] - line->landmarks);
  }
  for (size_t i = 0; i < weigher->lines.count; i++) {
    line_t *line = &weigher->lines.items[i];
    line->in_place = match(weigher->file, *line, 0);
    weigher->misses += line->in_place != FITS;
    weigher->codeless += line->in_place == CODELESS;
  }
  return WS_OK;
}

// The rows of a table all fit where one of them does.
static bool repeats_columns(const line_t *first, const line_t *line) {
  for (const line_t *other = first; other < line; other++) {
    size_t same = 0;
    while (same < line->count && other->count == line->count &&
           other->landmarks[same].column == line->landmarks[same].column) {
      same++;
    }
    if (same == line->count && other->in_place != FITS) return true;
  }
  return false;
}

static int evidence_of(const weigher_t *weigher, const line_t *first, const line_t *line,
                       int shift) {
  if (match(weigher->file, *line, shift) != FITS)
    return line->in_place == FITS ? -AGAINST_FOR_FIT : -AGAINST_FOR_MISS;
  if (line->in_place == FITS) return 0;
  int evidence = line->in_place == CODELESS ? FOR_CODELESS_LINE : 0;
  if (!line->landmarks->column || repeats_columns(first, line)) return evidence;
  evidence += (int)(line->count < MOST_FOR_LINE ? line->count : MOST_FOR_LINE) * FOR_COLUMN;
  // Neighbouring lines often share their indentation.
  ws_bytes_t text = text_of(weigher->file, (int64_t)line->landmarks->line + shift);
  evidence -= text.size > LINE_SIZE_LIMIT || line->landmarks->column == indentation_of(text) + 1;
  return evidence < MOST_FOR_LINE ? evidence : MOST_FOR_LINE;
}

static int bits_of(size_t number) {
  int bits = 0;
  while (number >>= 1) bits++;
  return bits;
}

// The more places are tried, the more it takes.
static bool has_run_at(weigher_t *weigher, size_t start, int shift) {
  int needed = ENOUGH + bits_of(weigher->misses) + 2 * bits_of((size_t)abs(shift)), evidence = 0;
  const line_t *first = &weigher->lines.items[start];
  for (size_t i = 0; i < RUN_LIMIT && start + i < weigher->lines.count && evidence >= 0; i++) {
    weigher->steps++;
    evidence += evidence_of(weigher, first, first + i, shift);
    if (evidence >= needed) return true;
  }
  return false;
}

// It takes less if one shift mends everything from the first miss, at `start`, to the end.
static bool is_one_edit(const weigher_t *weigher, size_t start, int shift) {
  const line_t *first = &weigher->lines.items[start];
  size_t count = weigher->lines.count - start;
  if (weigher->misses < 2 || count > RUN_LIMIT) return false;
  int sum = 0;
  for (size_t i = 0; i < count; i++) {
    int evidence = evidence_of(weigher, first, first + i, shift);
    if (evidence < 0) return false;
    sum += evidence;
  }
  return sum >= ENOUGH_FOR_ONE_EDIT + 2 * bits_of((size_t)abs(shift));
}

static bool has_shifted_run(weigher_t *weigher) {
  size_t stride = weigher->misses / START_LIMIT + 1;
  for (size_t start = 0, miss = 0; start < weigher->lines.count; start++) {
    const line_t *line = &weigher->lines.items[start];
    if (line->in_place == FITS || miss++ % stride) continue;
    size_t reach = weigher->file->line_starts.count + line->landmarks->line;
    weigher->steps = 0;
    for (int shift = 1; shift <= SHIFT_LIMIT && (size_t)shift < reach; shift++) {
      if (has_run_at(weigher, start, shift) || has_run_at(weigher, start, -shift)) return true;
      if (miss == 1 && (is_one_edit(weigher, start, shift) || is_one_edit(weigher, start, -shift)))
        return true;
      if (weigher->steps > STEPS_PER_START) break;
    }
  }
  return false;
}

// Optimisers now and then give a line to the wrong file, so one in eight may be wrong.
static bool has_much_codeless(const weigher_t *weigher) {
  return weigher->codeless * 8 >= weigher->lines.count + 6;
}

static ws_status_t weigh(const ws_source_file_t *file, const ws_file_clues_t *clues,
                         ws_text_fit_t *fit) {
  weigher_t weigher = {.file = file};
  ws_status_t status = find_lines(&weigher, clues);
  if (!status && (has_much_codeless(&weigher) || has_shifted_run(&weigher)))
    fit->verdict = WS_TEXT_CONTRADICTED;
  fit->weighed = clues->landmarks.count;
  WS_RELEASE(&weigher.landmarks);
  WS_RELEASE(&weigher.lines);
  return status;
}

static bool declares_go_function(ws_bytes_t text) {
  return text.size > LINE_SIZE_LIMIT ||
         (text.size && memmem(text.data, text.size, "func", strlen("func")));
}

ws_status_t ws_check_text(const ws_source_file_t *file, const char *path,
                          const ws_file_clues_t *clues, ws_text_fit_t *inout_fit) {
  if (!clues || !file->contents.size || inout_fit->verdict != WS_TEXT_PLAUSIBLE) return WS_OK;
  if (clues->md5) {
    bool is_same;
    WS_TRY(compare_md5(ws_writer_bytes(&file->contents), clues->md5, &is_same));
    inout_fit->verdict = is_same ? WS_TEXT_PROVEN : WS_TEXT_CONTRADICTED;
    return WS_OK;
  }
  size_t count = clues->landmarks.count;
  if (inout_fit->seen == count || !is_compiled_as_it_is(path)) return WS_OK;
  for (; inout_fit->seen < count; inout_fit->seen++) {
    const ws_landmark_t *landmark = &clues->landmarks.items[inout_fit->seen];
    if (landmark->column == WS_GO_DECLARATION &&
        !declares_go_function(text_of(file, landmark->line))) {
      inout_fit->verdict = WS_TEXT_CONTRADICTED;
      return WS_OK;
    }
    if (inout_fit->has_miss || !is_telling(*landmark)) continue;
    inout_fit->has_miss = match(file, (line_t){.landmarks = landmark, .count = 1}, 0) != FITS;
  }
  // A header gains a few with every unit.
  bool has_grown = count - inout_fit->weighed > inout_fit->weighed / 4;
  return inout_fit->has_miss && has_grown ? weigh(file, clues, inout_fit) : WS_OK;
}
