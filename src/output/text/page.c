#include "output/text/page.h"

#include <unistr.h>
#include <uniwidth.h>

#include "output/short_name.h"

enum { TAB_COLUMNS = 8, NARROWEST_CUT = 8 };

static const char ellipsis[] = "...";

ws_status_t ws_page_close(ws_page_t *page, ws_status_t status) {
  if (!status && (page->failed || page->line.failed || page->printable.failed)) {
    status = ws_out_of_memory();
  }
  ws_writer_release(&page->line);
  ws_writer_release(&page->printable);
  return status;
}

// Valid until the next call.
static const char *printable_of(ws_page_t *page, const char *text) {
  page->printable.size = 0;
  ws_write_printable(&page->printable, text);
  return ws_writer_text(&page->printable);
}

// Takes as many whole characters as fit `*inout_columns`, and gives their bytes and columns.
static size_t measure(const char *printable, size_t size, size_t *inout_columns) {
  size_t at = 0;
  size_t columns = 0;
  while (at < size) {
    ucs4_t character;
    int bytes = u8_mbtouc(&character, (const uint8_t *)printable + at, size - at);
    int width = uc_width(character, "UTF-8");
    if (width > 0 && columns + (size_t)width > *inout_columns) break;
    if (width > 0) columns += (size_t)width;
    at += (size_t)bytes;
  }
  *inout_columns = columns;
  return at;
}

static void put_part(ws_page_t *page, const char *printable, size_t size, size_t columns) {
  size = measure(printable, size, &columns);
  ws_write_bytes(&page->line, (ws_bytes_t){(const uint8_t *)printable, size});
  page->column += columns;
}

static void put(ws_page_t *page, const char *printable) {
  put_part(page, printable, strlen(printable), SIZE_MAX);
}

static WS_PRINTF(2, 0) const
    char *printable_format(ws_page_t *page, const char *format, va_list arguments) {
  char *text;
  if (vasprintf(&text, format, arguments) < 0) {
    page->failed = true;
    return "";
  }
  const char *printable = printable_of(page, text);
  free(text);
  return printable;
}

void ws_page_format(ws_page_t *page, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  put(page, printable_format(page, format, arguments));
  va_end(arguments);
}

static void break_line(ws_page_t *page) {
  while (page->line.size && page->line.data[page->line.size - 1] == ' ') page->line.size--;
  ws_write_byte(&page->line, '\n');
  page->column = 0;
}

void ws_page_end_line(ws_page_t *page) {
  ws_page_style(page, WS_PLAIN);
  break_line(page);
  if (page->line.size) (void)fwrite(page->line.data, 1, page->line.size, page->stream);
  page->line.size = 0;
}

void ws_page_sentence(ws_page_t *page, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *word = printable_format(page, format, arguments);
  va_end(arguments);
  while (*word) {
    size_t size = strcspn(word, " ");
    size_t columns = SIZE_MAX;
    (void)measure(word, size, &columns);
    if (page->terminal.columns && page->column && page->column + columns > page->terminal.columns) {
      break_line(page);
    }
    size += strspn(word + size, " ");
    put_part(page, word, size, SIZE_MAX);
    word += size;
  }
  ws_page_end_line(page);
}

void ws_page_pad_to(ws_page_t *page, size_t column) {
  for (; page->column < column; page->column++) ws_write_byte(&page->line, ' ');
}

void ws_page_right(ws_page_t *page, const char *text, size_t width) {
  const char *printable = printable_of(page, text);
  size_t columns = ws_text_columns(printable);
  if (columns < width) ws_page_pad_to(page, page->column + width - columns);
  put(page, printable);
}

void ws_page_style(ws_page_t *page, ws_style_t style) {
  static const char *const codes[] = {[WS_BOLD] = "1", [WS_DIM] = "2", [WS_WARNING] = "33"};
  if (page->is_styled) ws_write_format(&page->line, "\033[0m");
  page->is_styled = page->terminal.colour && style != WS_PLAIN;
  if (page->is_styled) ws_write_format(&page->line, "\033[%sm", codes[style]);
}

void ws_page_heat(ws_page_t *page, uint64_t value, uint64_t hottest) {
  // Of the 256 colours, ones that can be read on both black and white.
  static const int gradient[] = {34, 70, 106, 142, 178, 172, 208, 202, 196};
  ws_page_style(page, WS_PLAIN);
  if (!page->terminal.colour || value == 0) return;
  size_t last = WS_COUNT_OF(gradient) - 1;
  size_t step = value >= hottest ? last : (size_t)((double)value / (double)hottest * (double)last);
  ws_write_format(&page->line, "\033[%s38;5;%dm", value >= hottest ? "1;" : "", gradient[step]);
  page->is_styled = true;
}

static size_t room(const ws_page_t *page, size_t reserved) {
  if (!page->terminal.columns) return SIZE_MAX;
  size_t taken = page->column + reserved;
  return taken + NARROWEST_CUT > page->terminal.columns ? NARROWEST_CUT
                                                        : page->terminal.columns - taken;
}

// The end of a name or path says most.
void ws_page_text(ws_page_t *page, const char *text, size_t reserved) {
  const char *printable = printable_of(page, text);
  size_t size = strlen(printable);
  size_t columns = ws_text_columns(printable);
  size_t limit = room(page, reserved);
  if (columns > limit) {
    size_t kept = limit - strlen(ellipsis);
    put_part(page, printable, size, kept / 4);
    put(page, ellipsis);
    // One more, in case the cut falls within a wide character.
    size_t skipped = columns - (kept - kept / 4) + 1;
    printable += measure(printable, size, &skipped);
  }
  put(page, printable);
}

void ws_page_short_name(ws_page_t *page, const char *name, size_t reserved) {
  ws_writer_t shorter = {0};
  ws_write_short_name(&shorter, name);
  ws_page_text(page, ws_writer_text(&shorter), reserved);
  page->failed |= shorter.failed;
  ws_writer_release(&shorter);
}

void ws_page_name(ws_page_t *page, const char *name, size_t reserved) {
  if (ws_text_columns(printable_of(page, name)) > room(page, reserved)) {
    ws_page_short_name(page, name, reserved);
  } else {
    ws_page_text(page, name, reserved);
  }
}

static void expand_tabs(ws_writer_t *writer, const char *code, size_t most_characters) {
  for (size_t column = 0; *code; code++) {
    bool starts_character = ((uint8_t)*code & 0xc0) != 0x80;
    if (starts_character && column++ > most_characters) return;
    ws_write_byte(writer, *code == '\t' ? ' ' : (uint8_t)*code);
    for (; *code == '\t' && column % TAB_COLUMNS; column++) ws_write_byte(writer, ' ');
  }
}

void ws_page_code(ws_page_t *page, const char *code, size_t widest) {
  size_t limit = room(page, 0) < widest ? room(page, 0) : widest;
  ws_writer_t expanded = {0};
  expand_tabs(&expanded, code, 2 * limit);
  const char *printable = printable_of(page, ws_writer_text(&expanded));
  page->failed |= expanded.failed;
  ws_writer_release(&expanded);
  if (ws_text_columns(printable) <= limit) {
    put(page, printable);
  } else {
    put_part(page, printable, strlen(printable), limit - strlen(ellipsis));
    put(page, ellipsis);
  }
}

void ws_page_share(ws_page_t *page, uint64_t value) {
  ws_page_format(page, "%*s", WS_SHARE_COLUMNS,
                 value ? ws_share_figure(value, page->total).text : "");
}
