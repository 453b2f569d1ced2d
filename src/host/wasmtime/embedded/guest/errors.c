#include "host/wasmtime/embedded/guest/errors.h"

#include <stdlib.h>

#include "base/writer.h"

static const char backtrace_heading[] = "error while executing at wasm backtrace";
static const char causes_heading[] = "\n\nCaused by:\n";

// An error in a text module comes with a drawing of its line, under "--> <anon>:LINE:COLUMN".
static bool write_place(ws_writer_t *line, const char *text) {
  static const char arrow[] = "--> <anon>:";
  if (strncmp(text, arrow, sizeof arrow - 1) != 0) return false;
  char *end = NULL;
  unsigned long number = strtoul(text + sizeof arrow - 1, &end, 10);
  ws_write_format(line, " at line %lu, column %lu", number, strtoul(end + (*end == ':'), NULL, 10));
  return true;
}

// Joins a message and its numbered causes, and leaves out backtraces.
static void write_causes(ws_writer_t *line, const char *text) {
  if (strncmp(text, backtrace_heading, sizeof backtrace_heading - 1) == 0) {
    // The last heading, because the names in the backtrace can hold anything.
    for (const char *next; (next = strstr(text + 1, causes_heading));) text = next;
  }
  for (size_t size; *(text += strspn(text, " \n")); text += size) {
    size_t digits = strspn(text, "0123456789");
    if (digits > 0 && text[digits] == ':') text += digits + 1 + strspn(text + digits + 1, " ");
    size = strcspn(text, "\n");
    ws_bytes_t part = {(const uint8_t *)text, size};
    if (ws_bytes_are(part, "Stack backtrace:") || write_place(line, text)) return;
    if (ws_bytes_are(part, "Caused by:")) continue;
    ws_write_format(line, "%s%.*s", line->size ? ": " : "", WS_BYTES_ARGUMENTS(part));
  }
}

static ws_status_t status_of(wasm_name_t *message) {
  ws_writer_t text = {0};
  ws_writer_t line = {0};
  ws_write_bytes(&text, (ws_bytes_t){(const uint8_t *)message->data, message->size});
  wasm_name_delete(message);
  write_causes(&line, ws_writer_text(&text));
  ws_status_t status =
      text.failed || line.failed ? ws_out_of_memory() : ws_error("%s", ws_writer_text(&line));
  ws_writer_release(&text);
  ws_writer_release(&line);
  return status;
}

ws_status_t ws_engine_error(wasmtime_error_t *error) {
  if (!error) return WS_OK;
  wasm_name_t message;
  wasmtime_error_message(error, &message);
  wasmtime_error_delete(error);
  return status_of(&message);
}

ws_status_t ws_engine_trap(wasm_trap_t *trap) {
  if (!trap) return WS_OK;
  wasm_message_t message;
  wasm_trap_message(trap, &message);
  wasm_trap_delete(trap);
  return status_of(&message);
}
