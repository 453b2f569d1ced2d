// list_options
// Prints each command, each of its options, hidden or not, and each of their choices.
#include <stdio.h>

#include "cli/commands.h"

static void list_option(const char *command, const ws_option_t *option) {
  const char *value = option->value ? " VALUE" : "";
  printf("%s --%s%s\n", command, option->name, value);
  if (option->letter) printf("%s -%c is --%s\n", command, option->letter, option->name);
  for (size_t i = 0; ws_option_choice(option, i); i++) {
    printf("%s --%s=%s\n", command, option->name, ws_option_choice(option, i));
  }
}

int main(void) {
  for (size_t i = 0; ws_commands[i]; i++) {
    puts(ws_commands[i]->name);
    ws_option_list_t options = ws_all_options(ws_commands[i]);
    for (size_t j = 0; j < options.count; j++) list_option(ws_commands[i]->name, options.items[j]);
  }
  return 0;
}
