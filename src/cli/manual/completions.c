#include "cli/manual/manual.h"

typedef enum value_t { NO_VALUE, FREE_TEXT, PATH, ONE_CHOICE, CHOICE_LIST } value_t;

static value_t value_of(const ws_option_t *option) {
  static const char *const of_paths[] = {"FILE", "PATH", "HOST", "FROM"};
  if (!ws_needs_value(option)) return NO_VALUE;
  if (option->choices.rows) return strcmp(option->value, "LIST") == 0 ? CHOICE_LIST : ONE_CHOICE;
  for (size_t i = 0; i < WS_COUNT_OF(of_paths); i++) {
    if (strstr(option->value, of_paths[i])) return PATH;
  }
  return FREE_TEXT;
}

// What a shell wants for one kind of value: this, then any choices, then `after`.
typedef struct spelling_t {
  const char *before;
  const char *after;
} spelling_t;

static void write_value(ws_writer_t *script, const ws_option_t *option,
                        const spelling_t *spellings) {
  spelling_t spelling = spellings[value_of(option)];
  ws_write_format(script, "%s", spelling.before);
  for (size_t i = 0; ws_option_choice(option, i); i++) {
    ws_write_format(script, "%s%s", i ? " " : "", ws_option_choice(option, i));
  }
  ws_write_format(script, "%s", spelling.after);
}

// For use within single quotes. The characters of `special` get a backslash.
static void write_quoted(ws_writer_t *script, const char *text, const char *special) {
  for (; *text; text++) {
    if (*text == '\'') ws_write_format(script, "'\\'");
    if (strchr(special, *text)) ws_write_byte(script, '\\');
    ws_write_byte(script, (uint8_t)*text);
  }
}

static void write_command_names(ws_writer_t *script) {
  for (size_t i = 0; ws_commands[i]; i++) {
    ws_write_format(script, "%s%s", i ? " " : "", ws_commands[i]->name);
  }
}

static void write_bash_command(ws_writer_t *script, const ws_command_t *command) {
  static const spelling_t spellings[] = {
      [FREE_TEXT] = {"", ""},
      [PATH] = {"return", ""},
      [ONE_CHOICE] = {"words='", "'"},
      [CHOICE_LIST] = {"list=${word%\"${word##*,}\"} words='", "'"}};
  ws_option_list_t options = ws_shown_options(command);
  for (size_t i = 0; i < options.count; i++) {
    const ws_option_t *option = options.items[i];
    if (!ws_needs_value(option)) continue;
    ws_write_format(script, "    %s:--%s", command->name, option->name);
    if (option->letter) ws_write_format(script, " | %s:-%c", command->name, option->letter);
    ws_write_format(script, ") ");
    write_value(script, option, spellings);
    ws_write_format(script, " ;;\n");
  }
  ws_write_format(script, "    %s:*) [[ $word == -* ]] || return 0; words='", command->name);
  for (size_t i = 0; i < options.count; i++) {
    ws_write_format(script, "%s--%s", i ? " " : "", options.items[i]->name);
  }
  ws_write_format(script, "' ;;\n");
}

// Where the function returns early, bash completes file names. It splits words at "=".
void ws_write_bash_completions(ws_writer_t *script) {
  ws_write_format(script, "%s",
                  "_wasmscope() {\n"
                  "    local word=$2 previous=$3 words='' list=''\n"
                  "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                  "    ((COMP_CWORD == 1)) && previous=wasmscope\n"
                  "    case ${COMP_WORDS[1]}:$previous in\n"
                  "    *:wasmscope | help:help) words='");
  write_command_names(script);
  ws_write_format(script, " --help --version' ;;\n");
  for (size_t i = 0; ws_commands[i]; i++) write_bash_command(script, ws_commands[i]);
  ws_write_format(script, "%s",
                  "    esac\n"
                  "    compopt +o default\n"
                  "    mapfile -t COMPREPLY < <(compgen -P \"$list\" -W \"$words\" -- "
                  "\"${word#\"$list\"}\")\n"
                  "}\n"
                  "complete -o default -F _wasmscope wasmscope\n");
}

static void write_zsh_option(ws_writer_t *script, const ws_option_t *option) {
  static const spelling_t spellings[] = {[FREE_TEXT] = {" ", ""},
                                         [PATH] = {"_files", ""},
                                         [ONE_CHOICE] = {"(", ")"},
                                         [CHOICE_LIST] = {"_sequence compadd - ", ""}};
  const char *suffix = ws_needs_value(option) ? "=" : "";
  if (option->letter) {
    ws_write_format(script, "        '*'{-%c%s,--%s%s}'[", option->letter,
                    ws_needs_value(option) ? "+" : "", option->name, suffix);
  } else {
    ws_write_format(script, "        '*--%s%s[", option->name, suffix);
  }
  write_quoted(script, option->help, "[]\\");
  ws_write_byte(script, ']');
  if (ws_needs_value(option)) {
    ws_write_byte(script, ':');
    write_quoted(script, option->value, ":\\");
    ws_write_byte(script, ':');
    write_value(script, option, spellings);
  }
  ws_write_format(script, "' \\\n");
}

void ws_write_zsh_completions(ws_writer_t *script) {
  ws_write_format(script, "#compdef wasmscope\n\nlocal -a subcommands=(\n");
  for (size_t i = 0; ws_commands[i]; i++) {
    ws_write_format(script, "    '%s:", ws_commands[i]->name);
    write_quoted(script, ws_commands[i]->summary, "\\");
    ws_write_format(script, "'\n");
  }
  ws_write_format(script,
                  ")\n"
                  "if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
                  "    _describe command subcommands\n"
                  "    return\n"
                  "fi\n"
                  "shift words\n"
                  "((CURRENT--))\n"
                  "case $words[1] in\n");
  for (size_t i = 0; ws_commands[i]; i++) {
    ws_write_format(script, "%s)\n    _arguments -s -S %s: \\\n", ws_commands[i]->name,
                    ws_commands[i]->has_guest ? "-A '-*' " : "");
    ws_option_list_t options = ws_shown_options(ws_commands[i]);
    for (size_t j = 0; j < options.count; j++) write_zsh_option(script, options.items[j]);
    ws_write_format(script, "        '*:file:_files' ;;\n");
  }
  ws_write_format(script, "esac\n");
}

static void write_fish_help(ws_writer_t *script, const char *help) {
  ws_write_format(script, " -d '");
  write_quoted(script, help, "\\");
  ws_write_format(script, "'\n");
}

static void write_fish_command(ws_writer_t *script, const ws_command_t *command) {
  static const spelling_t spellings[] = {[NO_VALUE] = {"", ""},
                                         [FREE_TEXT] = {" -x", ""},
                                         [PATH] = {" -r", ""},
                                         [ONE_CHOICE] = {" -x -a '", "'"},
                                         [CHOICE_LIST] = {" -x -a '(__fish_append , ", ")'"}};
  ws_write_format(
      script, "complete -c wasmscope -n '__fish_use_subcommand; or __wasmscope_uses help' -f -a %s",
      command->name);
  write_fish_help(script, command->summary);
  ws_option_list_t options = ws_shown_options(command);
  for (size_t i = 0; i < options.count; i++) {
    const ws_option_t *option = options.items[i];
    ws_write_format(script, "complete -c wasmscope -n '__wasmscope_uses %s' -l %s", command->name,
                    option->name);
    if (option->letter) ws_write_format(script, " -s %c", option->letter);
    write_value(script, option, spellings);
    write_fish_help(script, option->help);
  }
}

void ws_write_fish_completions(ws_writer_t *script) {
  ws_write_format(script,
                  "function __wasmscope_uses\n"
                  "    set -l words (commandline -opc)\n"
                  "    test \"$words[2]\" = $argv[1]\n"
                  "end\n");
  for (size_t i = 0; ws_commands[i]; i++) write_fish_command(script, ws_commands[i]);
}
