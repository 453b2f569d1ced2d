#include "cli/view_output.h"

#include <sys/stat.h>

#include "cli/inputs.h"

static bool is_file(const char *path, const struct stat *file) {
  struct stat other;
  return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool is_input(const ws_arguments_t *arguments, const char *path) {
  struct stat file;
  if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) return false;
  size_t cursor = 0;
  for (const char *module; (module = ws_argument_next(arguments, "module", &cursor));) {
    if (is_file(module, &file)) return true;
  }
  return is_file(arguments->operand_count ? arguments->operands[0] : WS_DEFAULT_RECORDING, &file);
}

ws_status_t ws_open_view_output(const ws_arguments_t *arguments, ws_output_t *out_output) {
  const char *path = ws_argument_text(arguments, "output", NULL);
  if (path && is_input(arguments, path)) {
    return ws_error("%s: it is an input, and -o would replace it", path);
  }
  return ws_output_open(path, out_output);
}
