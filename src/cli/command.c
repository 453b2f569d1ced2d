#include "cli/command.h"

#include <getopt.h>
#include <stdio.h>

#include "base/suggest.h"
#include "cli/messages.h"

enum { FIRST_LONG_CODE = 256, HELP_COLUMN = 30 };

static const ws_option_t help_option = {"help", 'h', NULL, "Show this help"};

static ws_option_list_t options_of(const ws_command_t *command, bool with_hidden) {
  ws_option_list_t list = {0};
  for (size_t group = 0; group < WS_COUNT_OF(command->option_groups); group++) {
    for (const ws_option_t *option = command->option_groups[group]; option && option->name;
         option++) {
      if (list.count == WS_MOST_OPTIONS - 1) abort();
      if (option->help || with_hidden) list.items[list.count++] = option;
    }
  }
  list.items[list.count++] = &help_option;
  return list;
}

ws_option_list_t ws_all_options(const ws_command_t *command) {
  return options_of(command, true);
}

ws_option_list_t ws_shown_options(const ws_command_t *command) {
  return options_of(command, false);
}

static ws_bytes_t long_name_in(const char *word) {
  word += strspn(word, "-");
  return (ws_bytes_t){(const uint8_t *)word, strcspn(word, "=")};
}

const ws_option_t *ws_command_option(const ws_command_t *command, const char *word) {
  if (word[0] != '-' || !word[1]) return NULL;
  ws_option_list_t list = ws_all_options(command);
  for (size_t i = 0; i < list.count; i++) {
    const ws_option_t *option = list.items[i];
    if (word[1] == '-' ? ws_bytes_are(long_name_in(word), option->name)
                       : word[1] == option->letter && !word[2]) {
      return option;
    }
  }
  return NULL;
}

static void print_help(const ws_command_t *command) {
  printf("%s\n\nUsage: wasmscope %s [OPTIONS] %s\n\nOptions:\n", command->summary, command->name,
         command->operands);
  ws_option_list_t list = ws_shown_options(command);
  for (size_t i = 0; i < list.count; i++) {
    const ws_option_t *option = list.items[i];
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s%s%s", option->name, ws_needs_value(option) ? " " : "",
                    option->value ? option->value : "");
    if (width >= HELP_COLUMN) {
      printf("\n");
      width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
  }
  if (command->has_guest) printf("\n%s\n", WS_GUEST_NOTE);
  printf("\nExample:\n  %s\n", command->example);
}

void ws_usage_error(const ws_arguments_t *arguments, const char *format, ...) {
  va_list values;
  va_start(values, format);
  ws_status_t cause = ws_error_v(format, values);
  va_end(values);
  ws_say("%s (see 'wasmscope %s --help')", wasmscope_status_message(cause),
         arguments->command->name);
  wasmscope_status_destroy(cause);
  _Exit(2);
}

void ws_refuse_option(const ws_arguments_t *arguments, const char *word) {
  ws_suggestion_t suggestion = {.typed = long_name_in(word)};
  ws_option_list_t list = ws_shown_options(arguments->command);
  for (size_t i = 0; i < list.count; i++) ws_suggestion_consider(&suggestion, list.items[i]->name);
  if (!suggestion.best) ws_usage_error(arguments, "unknown option %s", word);
  ws_usage_error(arguments, "unknown option %s; did you mean --%s?", word, suggestion.best);
}

// After getopt has failed. It stays on a word such as -format while letters of it are left.
_Noreturn static void refuse_last(const ws_arguments_t *arguments, const ws_option_list_t *list,
                                  char **argv, int earlier_index) {
  if (optopt >= FIRST_LONG_CODE) {
    ws_usage_error(arguments, "--%s takes no value", list->items[optopt - FIRST_LONG_CODE]->name);
  }
  const char *last = argv[optind - 1];
  bool has_left_word = optind > earlier_index && last[0] == '-' && last[1];
  ws_refuse_option(arguments, has_left_word ? last : argv[optind]);
}

static const ws_option_t *option_with_code(const ws_option_list_t *list, int code) {
  if (code >= FIRST_LONG_CODE) return list->items[code - FIRST_LONG_CODE];
  size_t i = 0;
  while (i + 1 < list->count && list->items[i]->letter != code) i++;
  return list->items[i];
}

static ws_status_t parse_options(ws_arguments_t *arguments, int argc, char **argv) {
  ws_option_list_t list = ws_all_options(arguments->command);
  struct option longs[WS_MOST_OPTIONS + 1] = {0};
  char letters[2 * WS_MOST_OPTIONS + 3] = "+:";
  char *next_letter = letters + 2;
  for (size_t i = 0; i < list.count; i++) {
    const ws_option_t *option = list.items[i];
    longs[i] = (struct option){option->name,
                               !option->value           ? no_argument
                               : ws_needs_value(option) ? required_argument
                                                        : optional_argument,
                               NULL, FIRST_LONG_CODE + (int)i};
    if (option->letter) *next_letter++ = option->letter;
    if (option->letter && option->value) *next_letter++ = ':';
  }

  const char *short_options = arguments->command->has_guest ? letters : letters + 1;
  for (int code, index = optind; (code = getopt_long(argc, argv, short_options, longs, NULL)) != -1;
       index = optind) {
    if (code == '?') refuse_last(arguments, &list, argv, index);
    const ws_option_t *option = option_with_code(&list, code == ':' ? optopt : code);
    if (code == ':') ws_usage_error(arguments, "--%s needs %s", option->name, option->value);
    // getopt takes abbreviations, which a later option could make ambiguous.
    const char *word = argv[optind - (optarg && optarg == argv[optind - 1] ? 2 : 1)];
    if (code >= FIRST_LONG_CODE && !ws_bytes_are(long_name_in(word), option->name)) {
      ws_refuse_option(arguments, word);
    }
    WS_TRY(WS_PUSH(&arguments->options,
                   (ws_given_option_t){option, optarg || !option->value ? optarg : ""}));
  }
  arguments->operands = argv + optind;
  arguments->operand_count = (size_t)(argc - optind);
  return WS_OK;
}

static int run_parsed(const ws_arguments_t *arguments) {
  const ws_command_t *command = arguments->command;
  if (ws_argument_given(arguments, help_option.name)) {
    print_help(command);
    return 0;
  }
  if (arguments->operand_count < command->min_operands) {
    ws_usage_error(arguments, "%s needs %s", command->name, command->operands);
  }
  if (!command->has_guest && arguments->operand_count > command->max_operands) {
    ws_usage_error(arguments, "unexpected argument '%s'",
                   arguments->operands[command->max_operands]);
  }
  return command->main(arguments);
}

int ws_command_run(const ws_command_t *command, int argc, char **argv) {
  ws_arguments_t arguments = {.command = command};
  int code =
      ws_exit_code((command->parse ? command->parse : parse_options)(&arguments, argc, argv));
  if (code == 0) code = run_parsed(&arguments);
  WS_RELEASE(&arguments.options);
  return code;
}
