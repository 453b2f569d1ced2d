// write_manual KIND FILE
#include "base/os/output.h"
#include "cli/manual/manual.h"
#include "cli/messages.h"

static const struct {
  const char *name;
  void (*write)(ws_writer_t *text);
} kinds[] = {
    {"man", ws_write_man_page},
    {"bash", ws_write_bash_completions},
    {"zsh", ws_write_zsh_completions},
    {"fish", ws_write_fish_completions},
};

int main(int argc, char **argv) {
  for (size_t i = 0; argc == 3 && i < WS_COUNT_OF(kinds); i++) {
    if (strcmp(argv[1], kinds[i].name) != 0) continue;
    ws_writer_t text = {0};
    kinds[i].write(&text);
    ws_status_t status = ws_writer_status(&text);
    if (!status) status = ws_output_write_file(argv[2], ws_writer_bytes(&text));
    ws_writer_release(&text);
    return ws_exit_code(status);
  }
  ws_say("usage: write_manual man|bash|zsh|fish FILE");
  return 2;
}
