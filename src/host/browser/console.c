// What a page without a window would have shown in its console.
#include "host/browser/visitor.h"

static void print_lines(const ws_visitor_t *visitor, bool is_error, ws_writer_t *text) {
  ws_writer_text(text);
  char *rest = text->failed ? NULL : (char *)text->data;
  while (rest) visitor->options->print(is_error, strsep(&rest, "\n"));
}

static void write_value(ws_writer_t *text, const json_t *object) {
  const json_t *value = json_object_get(object, "value");
  const char *shown = json_string_value(value);
  if (json_is_boolean(value)) shown = json_is_true(value) ? "true" : "false";
  if (json_is_null(value)) shown = "null";
  if (!shown) shown = json_string_value(json_object_get(object, "description"));
  ws_write_format(text, "%s", shown ? shown : "undefined");
}

// False for what is not shown.
static bool write_call(ws_writer_t *text, const json_t *event, bool *out_is_error) {
  *out_is_error = ws_has_text(event, "type", "error") || ws_has_text(event, "type", "warning") ||
                  ws_has_text(event, "type", "assert");
  const json_t *arguments = json_object_get(event, "args");
  for (size_t i = 0; i < json_array_size(arguments); i++) {
    if (i) ws_write_byte(text, ' ');
    write_value(text, json_array_get(arguments, i));
  }
  return *out_is_error || ws_has_text(event, "type", "log") || ws_has_text(event, "type", "info") ||
         ws_has_text(event, "type", "timeEnd");
}

// A worker's own session has its messages too, and the browser asks for an icon by itself.
static bool write_entry(ws_writer_t *text, const json_t *entry) {
  const char *url = ws_text_at(entry, "url");
  ws_write_format(text, "%s%s%s", ws_text_at(entry, "text"), *url ? ": " : "", url);
  return ws_has_text(entry, "level", "error") && !ws_has_text(entry, "source", "worker") &&
         !strstr(url, "/favicon.ico");
}

// Counts know of `unreachable`, and a stack overflow is an ordinary RangeError.
static bool may_be_trap(const json_t *error) {
  const char *text = ws_text_at(error, "description");
  return (ws_has_text(error, "className", "RuntimeError") &&
          !ws_bytes_start_with(ws_bytes_of(text), ws_bytes_of("RuntimeError: unreachable"))) ||
         strstr(text, "Maximum call stack size exceeded");
}

void ws_take_console(ws_visitor_t *visitor, const char *method, const json_t *event) {
  ws_writer_t text = {0};
  bool is_shown = false, is_error = true;
  if (strcmp(method, "Runtime.exceptionThrown") == 0) {
    const json_t *details = json_object_get(event, "exceptionDetails");
    const json_t *error = json_object_get(details, "exception");
    visitor->result->has_trapped |= may_be_trap(error);
    ws_write_format(&text, "%s", error ? "Uncaught " : ws_text_at(details, "text"));
    if (error) write_value(&text, error);
    is_shown = true;
  } else if (strcmp(method, "Runtime.consoleAPICalled") == 0) {
    is_shown = write_call(&text, event, &is_error);
  } else if (strcmp(method, "Log.entryAdded") == 0) {
    is_shown = write_entry(&text, json_object_get(event, "entry"));
  }
  if (is_shown && visitor->options->print) print_lines(visitor, is_error, &text);
  ws_writer_release(&text);
}
