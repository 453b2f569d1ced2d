#include "cli/inputs.h"
#include "cli/manual/manual.h"

static const char head[] =
    ".TH WASMSCOPE 1 \"\" \"wasmscope " WS_VERSION
    "\" \"User Commands\"\n"
    ".nh\n"
    ".ad l\n"
    ".SH NAME\n"
    "wasmscope \\- " WS_PURPOSE
    "\n"
    ".SH SYNOPSIS\n"
    "\\fBwasmscope\\fR COMMAND [OPTIONS] ...\n"
    ".br\n"
    "\\fBwasmscope\\fR \\fB\\-\\-help\\fR | \\fB\\-\\-version\\fR\n"
    ".SH DESCRIPTION\n"
    "wasmscope profiles a finished module, down to the source line and the instruction.\n"
    "It samples on embedded Wasmtime, and counts exactly on any engine.\n"
    "Build with \\fB\\-g\\fR for lines, record with \\fBrun\\fR or \\fBnode\\fR, and read the\n"
    "recording with \\fBreport\\fR or \\fBannotate\\fR.\n"
    ".SH COMMANDS\n";

static const char tail[] =
    ".SH EXIT STATUS\n"
    "0 on success, 1 on failure, and 2 for a wrong command line.\n"
    "\\fBrun\\fR and \\fBnode\\fR pass on the status of the program.\n"
    "\\fBrun\\fR gives 134 after a trap or a timeout.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n"
    ".B NO_COLOR\n"
    "Turns colour off.\n"
    ".SH FILES\n"
    ".TP\n"
    ".I " WS_DEFAULT_RECORDING
    "\n"
    "The recording that is written and read where no other is named.\n"
    ".SH SEE ALSO\n"
    "The manual, in \\fIshare/doc/wasmscope\\fR under the prefix that holds this page.\n";

// Otherwise roff would typeset hyphens and quotes, which then could not be pasted.
static void write_text(ws_writer_t *page, const char *before, const char *text) {
  ws_write_format(page, "%s", before);
  for (; *text; text++) {
    const char *escape = *text == '-'    ? "\\-"
                         : *text == '\'' ? "\\(aq"
                         : *text == '\\' ? "\\e"
                                         : NULL;
    if (escape) {
      ws_write_format(page, "%s", escape);
    } else {
      ws_write_byte(page, (uint8_t)*text);
    }
  }
}

static void write_option(ws_writer_t *page, const ws_option_t *option) {
  ws_write_format(page, "\n.TP\n");
  if (option->letter) ws_write_format(page, "\\fB\\-%c\\fR, ", option->letter);
  write_text(page, "\\fB\\-\\-", option->name);
  if (option->value)
    write_text(page, ws_needs_value(option) ? "\\fR \\fI" : "\\fR\\fI", option->value);
  write_text(page, "\\fR\n\\&", option->help);
}

static void write_command(ws_writer_t *page, const ws_command_t *command) {
  write_text(page, ".SS wasmscope ", command->name);
  write_text(page, " [OPTIONS] ", command->operands);
  write_text(page, "\n\\&", command->summary);
  ws_write_byte(page, '.');
  if (command->has_guest) write_text(page, "\n", WS_GUEST_NOTE);
  ws_option_list_t options = ws_shown_options(command);
  for (size_t i = 0; i < options.count; i++) write_option(page, options.items[i]);
  write_text(page, "\n.TP\nExample:\n.EX\n\\&", command->example);
  ws_write_format(page, "\n.EE\n");
}

void ws_write_man_page(ws_writer_t *page) {
  ws_write_format(page, "%s", head);
  for (size_t i = 0; ws_commands[i]; i++) write_command(page, ws_commands[i]);
  ws_write_format(page, "%s", tail);
}
