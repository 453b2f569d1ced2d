// What the text views may assume of their output.
#ifndef WS_BASE_OS_TERMINAL_H
#define WS_BASE_OS_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

// Zeroed, it is a pipe: plain text, with nothing cut short.
typedef struct ws_terminal_t {
  bool colour;
  size_t columns;  // 0 for no limit.
} ws_terminal_t;

// Colour on a terminal, unless NO_COLOR is set or TERM is "dumb".
ws_terminal_t ws_terminal_of(FILE *stream);

#endif
