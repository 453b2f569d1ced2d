// Lines of text for a terminal or a pipe. All text is escaped on its way out. A page remembers a
// failed allocation, and its stream a failed write, so its user checks once, at the end.
#ifndef WS_OUTPUT_TEXT_PAGE_H
#define WS_OUTPUT_TEXT_PAGE_H

#include "base/os/terminal.h"
#include "base/text.h"
#include "output/figure.h"

typedef enum ws_style_t { WS_PLAIN, WS_BOLD, WS_DIM, WS_WARNING } ws_style_t;

// Set the first three fields, and zero the rest.
typedef struct ws_page_t {
  FILE *stream;
  ws_terminal_t terminal;
  uint64_t total;  // What shares are of.
  ws_writer_t line;
  size_t column;
  bool is_styled;
  ws_writer_t printable;
  bool failed;
} ws_page_t;

// Consumes `status` and returns the first failure.
WS_MUST_USE ws_status_t ws_page_close(ws_page_t *page, ws_status_t status);

void ws_page_format(ws_page_t *page, const char *format, ...) WS_PRINTF(2, 3);
void ws_page_end_line(ws_page_t *page);
// Ends the line with the text, which is wrapped between words on a terminal.
void ws_page_sentence(ws_page_t *page, const char *format, ...) WS_PRINTF(2, 3);
void ws_page_pad_to(ws_page_t *page, size_t column);
// Aligns the text right in `width` columns.
void ws_page_right(ws_page_t *page, const char *text, size_t width);

// Both hold until the next style or the end of the line.
void ws_page_style(ws_page_t *page, ws_style_t style);
// From green for little to red, and bold for `hottest` itself. Plain for 0.
void ws_page_heat(ws_page_t *page, uint64_t value, uint64_t hottest);

// Loses its middle where the terminal would not have `reserved` columns left.
void ws_page_text(ws_page_t *page, const char *text, size_t reserved);
// The same for a function's name, which first loses its type arguments and parameters.
void ws_page_name(ws_page_t *page, const char *name, size_t reserved);
// Loses those even where there is room.
void ws_page_short_name(ws_page_t *page, const char *name, size_t reserved);
// Expands tabs, and loses its end after `widest` columns or where the terminal ends.
void ws_page_code(ws_page_t *page, const char *code, size_t widest);

enum {
  WS_SHARE_COLUMNS = 8,
  // A minified source is one line, which a listing would repeat in full many times.
  WS_WIDEST_CODE = 400,
};

// A share of the total, aligned right in WS_SHARE_COLUMNS. Blank for 0.
void ws_page_share(ws_page_t *page, uint64_t value);

#endif
