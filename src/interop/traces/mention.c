#include "interop/traces/mention.h"

#include <ctype.h>

#include "symbols/v8_hash.h"

// Bounds the search backwards, so that a long line stays linear.
enum { LONGEST_LABEL = 512 };

typedef struct cursor_t {
  ws_bytes_t line;
  size_t at;
  size_t floor;  // The end of the mention before.
} cursor_t;

static bool take(cursor_t *cursor, const char *text) {
  ws_bytes_t rest = {cursor->line.data + cursor->at, cursor->line.size - cursor->at};
  if (!ws_bytes_start_with(rest, ws_bytes_of(text))) return false;
  cursor->at += strlen(text);
  return true;
}

static bool comes_next(cursor_t cursor, const char *text) {
  return take(&cursor, text);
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

static bool ends_word(const cursor_t *cursor) {
  return cursor->at == cursor->line.size || !isalnum(cursor->line.data[cursor->at]);
}

// What stands before `end`, back to one of `stops`.
static ws_bytes_t word_before(ws_bytes_t line, size_t end, const char *stops) {
  size_t start = end;
  while (start > 0 && end - start < LONGEST_LABEL && !strchr(stops, line.data[start - 1])) start--;
  return (ws_bytes_t){line.data + start, end - start};
}

static bool follows(ws_bytes_t line, size_t end, const char *text) {
  return end >= strlen(text) && take(&(cursor_t){.line = line, .at = end - strlen(text)}, text);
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
         take(cursor, "]") && !comes_next(*cursor, "::");
}

// $f3, after "#01: 0x0033 - " or "#01 ". Not every interpreter's offset there is the module's.
static bool read_wamr_frame(cursor_t *cursor, ws_mention_t *mention) {
  ws_bytes_t line = cursor->line;
  if (!follows(line, mention->start, " ") || !take(cursor, "$f")) return false;
  size_t end = mention->start - 1;
  if (follows(line, end, " -")) {
    end -= 2;
    end -= word_before(line, end, " ").size;
    if (!follows(line, end, ": ")) return false;
    end -= 2;
  }
  cursor_t frame = {.line = word_before(line, end, " \t")};
  uint32_t depth;
  return take(&frame, "#") && take_number(&frame, 10, &depth) && frame.at == frame.line.size &&
         take_number(cursor, 10, &mention->number) && ends_word(cursor);
}

// Of "0x33 - module!", which ends at `end`.
static void read_wasmtime_place(ws_bytes_t line, size_t end, ws_mention_t *mention) {
  mention->label = word_before(line, end - 1, " !");
  size_t label_start = (size_t)(mention->label.data - line.data);
  if (!follows(line, label_start, " - ")) return;
  cursor_t offset = {.line = word_before(line, label_start - 3, " ")};
  if (!take(&offset, "0x") || !take_number(&offset, 16, &mention->offset)) {
    mention->offset = WS_NONE;
  }
}

// 0x33 - module!<wasm function 3>
static bool read_wasmtime_frame(cursor_t *cursor, ws_mention_t *mention) {
  if (!follows(cursor->line, mention->start, "!") || !take(cursor, "<wasm function ")) return false;
  read_wasmtime_place(cursor->line, mention->start, mention);
  return take_number(cursor, 10, &mention->number) && take(cursor, ">");
}

// 0x33 - module!name
static bool read_named_wasmtime_frame(cursor_t *cursor, ws_mention_t *mention) {
  ws_bytes_t line = cursor->line;
  if (!take(cursor, "!") || comes_next(*cursor, "<wasm function ")) return false;
  mention->start = cursor->at;
  read_wasmtime_place(line, mention->start, mention);
  if (mention->offset == WS_NONE) return false;
  for (cursor->at = line.size; isspace(line.data[cursor->at - 1]);) cursor->at--;
  mention->name = (ws_bytes_t){line.data + mention->start, cursor->at - mention->start};
  return mention->name.size > 0;
}

static bool ends_with(ws_bytes_t text, const char *ending) {
  return follows(text, text.size, ending);
}

static ws_bytes_t from_index(ws_bytes_t text, size_t index) {
  return (ws_bytes_t){text.data + index, text.size - index};
}

// The label is the last part of the address that ends where the mention's sign is. Gives where that
// address starts.
static size_t read_address(const cursor_t *cursor, size_t end, ws_mention_t *mention) {
  ws_bytes_t unread = from_index(cursor->line, cursor->floor < end ? cursor->floor : end);
  size_t skipped = cursor->line.size - unread.size;
  ws_bytes_t label = word_before(unread, end - skipped, " \t(@\"'`\x1b");
  size_t start = end - label.size;
  const uint8_t *colour_end =
      follows(cursor->line, start, "\x1b") ? memchr(label.data, 'm', label.size) : NULL;
  if (colour_end) label = from_index(label, (size_t)(colour_end + 1 - label.data));
  bool is_of_bytes = memmem(label.data, label.size, "wasm://", strlen("wasm://")) != NULL;
  for (size_t i = 0; !is_of_bytes && i < label.size; i++) {
    if (label.data[i] == '?' || label.data[i] == '#') label.size = i;
  }
  mention->label = word_before(label, label.size, "/\\");
  mention->has_v8_hash = ws_read_v8_hash(mention->label, &mention->v8_hash);
  mention->is_tentative = !is_of_bytes && !ends_with(label, ".wasm") &&
                          !ends_with(label, ".wasm.gz") && !ends_with(label, ".wasm.br");
  return start;
}

// wasm-function[3], URL:wasm-function[3]:0x33
static bool read_web_frame(cursor_t *cursor, ws_mention_t *mention) {
  if (!take(cursor, "wasm-function[") || !take_number(cursor, 10, &mention->number) ||
      !take(cursor, "]")) {
    return false;
  }
  cursor_t after = *cursor;
  uint32_t offset = 0;
  if (!take(&after, ":0x") || !take_number(&after, 16, &offset)) return true;
  mention->offset = offset;
  mention->end_with_offset = after.at;
  // Deno says 0 for every function.
  mention->says_zero = mention->number == 0;
  if (mention->says_zero) mention->number = WS_NONE;
  if (follows(cursor->line, mention->start, ":")) read_address(cursor, mention->start - 1, mention);
  mention->is_tentative = false;
  return true;
}

// Of "$func3 @ " or "$func3 (", which ends at `end`.
static uint32_t number_before(ws_bytes_t line, size_t end) {
  size_t gap = follows(line, end, " @ ") ? 3 : follows(line, end, " (") ? 2 : 0;
  cursor_t name = {.line = word_before(line, end - gap, " \t")};
  uint32_t number;
  bool has_number = gap && take(&name, "$func") && take_number(&name, 10, &number);
  return has_number && name.at == name.line.size ? number : WS_NONE;
}

// URL:0x33 in Chrome's console, URL+0x33 from a sanitizer, and URL:1:52 where a frame is printed as
// one of JavaScript, whose columns count from 1.
static bool read_offset(cursor_t *cursor, ws_mention_t *mention) {
  if (take(cursor, ":1:")) {
    if (!take_number(cursor, 10, &mention->offset) || mention->offset-- == 0) return false;
  } else if (!(take(cursor, ":0x") || take(cursor, "+0x")) ||
             !take_number(cursor, 16, &mention->offset)) {
    return false;
  }
  if (!ends_word(cursor)) return false;
  size_t address = read_address(cursor, mention->start, mention);
  if (!mention->is_tentative || mention->has_v8_hash) {
    mention->number = number_before(cursor->line, address);
  }
  mention->follows_label = true;
  return true;
}

// (module[3]:0x33)
static bool read_wasmer_frame(cursor_t *cursor, ws_mention_t *mention) {
  if (!take(cursor, "[") || !take_number(cursor, 10, &mention->number) || !take(cursor, "]:0x") ||
      !take_number(cursor, 16, &mention->offset) || !comes_next(*cursor, ")")) {
    return false;
  }
  size_t address = read_address(cursor, mention->start, mention);
  mention->is_tentative = false;
  mention->follows_label = true;
  return follows(cursor->line, address, " (");
}

// Not the end of a longer word, unless that is a terminal's code for a colour.
static bool starts_word(ws_bytes_t line, size_t start) {
  int before = start > 0 ? line.data[start - 1] : ' ';
  bool follows_colour = before == 'm' && start > 1 && !isalpha(line.data[start - 2]);
  return !(isalnum(before) || before == '_') || follows_colour;
}

bool ws_find_mention(ws_bytes_t line, size_t from, ws_mention_t *out_mention) {
  static const struct {
    uint8_t first;
    bool (*read)(cursor_t *cursor, ws_mention_t *mention);
  } forms[] = {
      {'a', read_wamr},
      {'$', read_wamr_frame},
      {'w', read_wasmtime_symbol},
      {'<', read_wasmtime_frame},
      {'!', read_named_wasmtime_frame},
      {'w', read_web_frame},
      {':', read_offset},
      {'+', read_offset},
      {'[', read_wasmer_frame},
  };
  for (size_t start = from; start < line.size; start++) {
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
      if (line.data[start] != forms[i].first) continue;
      if (isalpha(line.data[start]) && !starts_word(line, start)) continue;
      cursor_t cursor = {line, start, from};
      *out_mention = (ws_mention_t){.start = start, .number = WS_NONE, .offset = WS_NONE};
      if (!forms[i].read(&cursor, out_mention)) continue;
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
  cursor_t cursor = {.line = line};
  take(&cursor, "\xef\xbb\xbf");
  if (!take(&cursor, "0x") || !take_hex_field(&cursor) || !take_hex_field(&cursor)) return false;
  *out_mention = (ws_mention_t){.start = cursor.at, .offset = WS_NONE};
  return read_wasmtime_symbol(&cursor, out_mention);
}
