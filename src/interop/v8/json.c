#include "interop/v8/json.h"

#include <ctype.h>
#include <errno.h>

#include "base/text.h"

static const char cut_off[] = "cut off";

static ws_status_t refuse(size_t offset, const char *cause) {
  if (cause != cut_off) return ws_error("it is not valid JSON at offset 0x%zx: %s", offset, cause);
  return ws_error("its JSON is cut off at offset 0x%zx; save or copy it again", offset);
}

static bool is_blank(uint8_t byte) {
  return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

// Passes blanks, and gives the byte after them, or 0 at the end.
static uint8_t peek(ws_reader_t *reader) {
  while (ws_reader_remaining(reader) && is_blank(*reader->at)) ws_read_byte(reader);
  return ws_reader_remaining(reader) ? *reader->at : 0;
}

static void fail(ws_reader_t *reader, const char *cause) {
  ws_reader_fail(reader, ws_reader_remaining(reader) ? cause : cut_off);
}

static void expect(ws_reader_t *reader, uint8_t byte, const char *cause) {
  if (peek(reader) != byte) fail(reader, cause);
  ws_read_byte(reader);
}

// The opening quote has been read.
static void skip_string(ws_reader_t *reader) {
  while (ws_reader_remaining(reader)) {
    uint8_t byte = ws_read_byte(reader);
    if (byte == '"') return;
    if (byte == '\\' && ws_reader_remaining(reader)) ws_read_byte(reader);
  }
  ws_reader_fail(reader, cut_off);
}

static bool is_in_word(uint8_t byte) {
  return isalnum(byte) || byte == '-' || byte == '+' || byte == '.';
}

static void skip_value(ws_reader_t *reader) {
  uint8_t first = peek(reader);
  if (first != '"' && first != '{' && first != '[') {
    if (!is_in_word(first)) fail(reader, "a value is missing");
    while (ws_reader_remaining(reader) && is_in_word(*reader->at)) ws_read_byte(reader);
    return;
  }
  size_t depth = 0;
  do {
    if (!ws_reader_remaining(reader)) {
      ws_reader_fail(reader, cut_off);
      return;
    }
    uint8_t byte = ws_read_byte(reader);
    if (byte == '"') skip_string(reader);
    depth += byte == '{' || byte == '[';
    depth -= byte == '}' || byte == ']';
  } while (depth > 0);
}

ws_json_list_t ws_json_list_of(ws_json_text_t text) {
  ws_json_list_t list = {.reader = ws_reader_of(text.bytes, text.offset, NULL)};
  uint8_t opener = peek(&list.reader);
  if (opener != '{' && opener != '[') return list;
  ws_read_byte(&list.reader);
  list.closer = opener == '{' ? '}' : ']';
  return list;
}

static bool has_ended(ws_json_list_t *list) {
  ws_reader_t *reader = &list->reader;
  if (peek(reader) == list->closer) {
    ws_read_byte(reader);
    peek(reader);
    if (ws_reader_remaining(reader)) fail(reader, "something follows the end");
    return true;
  }
  if (list->may_stay_open && !ws_reader_remaining(reader)) return true;
  if (list->has_started) expect(reader, ',', "a comma is missing");
  peek(reader);
  return list->may_stay_open && !ws_reader_remaining(reader);
}

bool ws_json_next(ws_json_list_t *list) {
  ws_reader_t *reader = &list->reader;
  if (!list->closer || has_ended(list)) {
    list->closer = 0;
    return false;
  }
  list->has_started = true;
  if (list->closer == '}') {
    expect(reader, '"', "a key is missing");
    const uint8_t *start = reader->at;
    skip_string(reader);
    if (reader->error) return false;
    list->key = (ws_bytes_t){start, ws_reader_since(reader, start).size - 1};
    expect(reader, ':', "a colon is missing");
    peek(reader);
  }
  const uint8_t *start = reader->at;
  list->value.offset = ws_reader_offset(reader);
  skip_value(reader);
  if (!reader->error) list->value.bytes = ws_reader_since(reader, start);
  return !reader->error;
}

ws_status_t ws_json_list_status(const ws_json_list_t *list) {
  return list->reader.error ? refuse(list->reader.error_offset, list->reader.error) : WS_OK;
}

bool ws_json_is(ws_json_text_t text, const char *string) {
  size_t size = strlen(string);
  return text.bytes.size == size + 2 && text.bytes.data[0] == '"' &&
         memcmp(text.bytes.data + 1, string, size) == 0;
}

enum {
  ESCAPE_SIZE = 6,
  HIGH_SURROGATES = 0xd800,
  LOW_SURROGATES = 0xdc00,
  SURROGATE_MASK = 0xfc00
};

// The code of an escape such as \u00e9, or WS_NONE.
static uint32_t code_at(const ws_writer_t *text, size_t at) {
  if (text->size - at < ESCAPE_SIZE || memcmp(text->data + at, "\\u", 2) != 0) return WS_NONE;
  char digits[ESCAPE_SIZE - 1] = {0}, *end;
  memcpy(digits, text->data + at + 2, sizeof digits - 1);
  uint32_t code = (uint32_t)strtoul(digits, &end, 16);
  return *end || !isxdigit((unsigned char)digits[0]) ? WS_NONE : code;
}

// A JavaScript string may hold half of a pair of surrogates.
static void mend_escapes(ws_writer_t *text) {
  for (size_t at = 0; at < text->size; at++) {
    if (text->data[at] != '\\') continue;
    uint32_t code = code_at(text, at), half = code & SURROGATE_MASK;
    if (half == HIGH_SURROGATES &&
        (code_at(text, at + ESCAPE_SIZE) & SURROGATE_MASK) == LOW_SURROGATES) {
      at += ESCAPE_SIZE;
    } else if (code == 0 || half == HIGH_SURROGATES || half == LOW_SURROGATES) {
      memcpy(text->data + at + 2, "fffd", ESCAPE_SIZE - 2);
    }
    at++;
  }
}

// Jansson takes a failed allocation for a fault in the text.
static ws_status_t try_loading(ws_bytes_t bytes, json_error_t *out_error, json_t **out_value) {
  errno = 0;
  *out_value = json_loadb((const char *)bytes.data, bytes.size,
                          JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, out_error);
  return !*out_value && errno == ENOMEM ? ws_out_of_memory() : WS_OK;
}

ws_status_t ws_json_load(ws_json_text_t text, json_t **out_value) {
  *out_value = NULL;
  if (text.bytes.size == 0) return WS_OK;
  json_error_t error;
  WS_TRY(try_loading(text.bytes, &error, out_value));
  if (*out_value) return WS_OK;
  ws_writer_t mended = {0};
  ws_write_utf8(&mended, text.bytes);
  mend_escapes(&mended);
  ws_status_t status = ws_writer_status(&mended);
  if (!status) status = try_loading(ws_writer_bytes(&mended), &error, out_value);
  ws_writer_release(&mended);
  return status || *out_value ? status : refuse(text.offset + (size_t)error.position, error.text);
}

bool ws_json_whole(const json_t *value, int64_t *out_number) {
  static const double limit = 0x1p53;
  double number = json_number_value(value);
  bool fits = json_is_number(value) && number >= -limit && number <= limit;
  *out_number = fits ? (int64_t)number : 0;
  return fits && (double)*out_number == number;
}
