// Copies standard input to standard output, and retries nothing that fails.
#include <unistd.h>

int main(void) {
  static char buffer[1 << 16];
  for (;;) {
    ssize_t size = read(STDIN_FILENO, buffer, sizeof buffer);
    if (size <= 0) return size < 0;
    for (ssize_t done = 0, part; done < size; done += part) {
      part = write(STDOUT_FILENO, buffer + done, (size_t)(size - done));
      if (part <= 0) return 1;
    }
  }
}
