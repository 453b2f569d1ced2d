#include "base/os/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

ws_terminal_t ws_terminal_of(FILE *stream) {
  int descriptor = fileno(stream);
  if (descriptor < 0 || !isatty(descriptor)) return (ws_terminal_t){0};
  const char *no_colour = getenv("NO_COLOR");
  const char *kind = getenv("TERM");
  struct winsize size;
  return (ws_terminal_t){
      .colour = !(no_colour && no_colour[0]) && !(kind && strcmp(kind, "dumb") == 0),
      .columns = ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0,
  };
}
