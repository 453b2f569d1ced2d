#include "interop/traces/mention.h"

#include <ctype.h>

#include "symbols/v8_hash.h"

// Bounds the search backwards, so that a long line stays linear.
enum { LONGEST_LABEL = 512 };

typedef struct cursor_t {
  ws_bytes_t line;
  size_t at;
} cursor_t;

static bool take(cursor_t *cursor, const char *text) {
  ws_bytes_t rest = {cursor->line.data + cursor->at, cursor->line.size - cursor->at};
  if (!ws_bytes_start_with(rest, ws_bytes_of(text))) return false;
  cursor->at += strlen(text);
  return true;
}

static bool take_number(cursor_t *cursor, unsigned base, uint32_t *out_number) {
  size_t start = cursor->at;
  uint64_t value = 0;
  for (; cursor->at < cursor->line.size && value < WS_NONE; cursor->at++) {
    int character = cursor->line.data[cursor->at];
    if (base == 16 ? !isxdigit(character) : !isdigit(character)) break;
    value = value * base +
            (unsigned)(isdigit(character) ? character - '0' : tolower(character) - 'a' + 10);
  }
  *out_number = (uint32_t)value;
  return cursor->at > start && value < WS_NONE;
}

// What stands before `end`, back to one of `stops`.
static ws_bytes_t word_before(ws_bytes_t line, size_t end, const char *stops) {
  size_t start = end;
  while (start > 0 && end - start < LONGEST_LABEL && !strchr(stops, line.data[start - 1])) start--;
  return (ws_bytes_t){line.data + start, end - start};
}

static bool follows(ws_bytes_t line, size_t end, const char *text) {
  return end >= strlen(text) && take(&(cursor_t){line, end - strlen(text)}, text);
}

// aot_func#3, aot_func_internal#3, [module]#aot_func#3
static bool read_wamr(cursor_t *cursor, ws_mention_t *mention) {
  if (!take(cursor, "aot_func#") && !take(cursor, "aot_func_internal#")) return false;
  mention->skips_imports = true;
  if (follows(cursor->line, mention->start, "]#")) {
    mention->label = word_before(cursor->line, mention->start - 2, "[");
  }
  return take_number(cursor, 10, &mention->number);
}

// wasm[0]::function[3]. A name follows if Wasmtime knows one.
static bool read_wasmtime_symbol(cursor_t *cursor, ws_mention_t *mention) {
  uint32_t module = 0;
  if (!take(cursor, "wasm[") || !take_number(cursor, 10, &module) || !take(cursor, "]")) {
    return false;
  }
  mention->label = (ws_bytes_t){cursor->line.data + mention->start, cursor->at - mention->start};
  return take(cursor, "::function[") && take_number(cursor, 10, &mention->number) &&
         take(cursor, "]") && !take(&(cursor_t){cursor->line, cursor->at}, "::");
}

// 0x33 - module!<wasm function 3>
static bool read_wasmtime_frame(cursor_t *cursor, ws_mention_t *mention) {
  ws_bytes_t line = cursor->line;
  if (!follows(line, mention->start, "!") || !take(cursor, "<wasm function ")) return false;
  mention->label = word_before(line, mention->start - 1, " ");
  size_t label_start = (size_t)(mention->label.data - line.data);
  if (follows(line, label_start, " - ")) {
    cursor_t offset = {word_before(line, label_start - 3, " "), 0};
    if (!take(&offset, "0x") || !take_number(&offset, 16, &mention->offset)) {
      mention->offset = WS_NONE;
    }
  }
  return take_number(cursor, 10, &mention->number) && take(cursor, ">");
}

// wasm-function[3], URL:wasm-function[3]:0x33
static bool read_v8(cursor_t *cursor, ws_mention_t *mention) {
  if (!take(cursor, "wasm-function[") || !take_number(cursor, 10, &mention->number) ||
      !take(cursor, "]")) {
    return false;
  }
  cursor_t after = *cursor;
  uint32_t offset = 0;
  if (!take(&after, ":0x") || !take_number(&after, 16, &offset)) return true;
  mention->offset = offset;
  mention->end_with_offset = after.at;
  if (follows(cursor->line, mention->start, ":")) {
    mention->label = word_before(cursor->line, mention->start - 1, "/ (@");
    mention->has_v8_hash = ws_read_v8_hash(mention->label, &mention->v8_hash);
  }
  return true;
}

bool ws_find_mention(ws_bytes_t line, size_t from, ws_mention_t *out_mention) {
  static bool (*const readers[])(cursor_t *, ws_mention_t *) = {read_wamr, read_wasmtime_symbol,
                                                                read_wasmtime_frame, read_v8};
  for (size_t start = from; start < line.size; start++) {
    int first = line.data[start];
    if (first != 'a' && first != 'w' && first != '<') continue;
    // The end of a longer word, unless that is a terminal's code for a colour.
    int before = start > 0 ? line.data[start - 1] : ' ';
    bool follows_colour = before == 'm' && start > 1 && !isalpha(line.data[start - 2]);
    if ((isalnum(before) || before == '_') && !follows_colour) continue;
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++) {
      cursor_t cursor = {line, start};
      *out_mention = (ws_mention_t){.start = start, .offset = WS_NONE};
      if (!readers[i](&cursor, out_mention)) continue;
      out_mention->end = cursor.at;
      if (!out_mention->end_with_offset) out_mention->end_with_offset = cursor.at;
      return true;
    }
  }
  return false;
}

static bool take_hex_field(cursor_t *cursor) {
  size_t start = cursor->at;
  while (cursor->at < cursor->line.size && isxdigit(cursor->line.data[cursor->at])) cursor->at++;
  return cursor->at > start && take(cursor, " ");
}

// 0x7f00 2e wasm[0]::function[3]
bool ws_read_wasmtime_map_line(ws_bytes_t line, ws_mention_t *out_mention) {
  cursor_t cursor = {line, 0};
  take(&cursor, "\xef\xbb\xbf");
  if (!take(&cursor, "0x") || !take_hex_field(&cursor) || !take_hex_field(&cursor)) return false;
  *out_mention = (ws_mention_t){.start = cursor.at, .offset = WS_NONE};
  return read_wasmtime_symbol(&cursor, out_mention);
}
