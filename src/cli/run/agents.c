#include "cli/run/agents.h"

#include <ctype.h>
#include <errno.h>

#include "cli/messages.h"

// Beyond this many functions, `perf inject` takes long enough to deserve a warning.
enum { MANY_CODES = 10000 };

unsigned ws_argument_agents(const ws_arguments_t *arguments) {
  unsigned kinds = ws_argument_choices(arguments, "agent", 0);
  if (kinds && ws_argument_given(arguments, "count")) {
    ws_usage_error(arguments,
                   "--count cannot go with --agent: the profiler would measure the counters");
  }
  return kinds;
}

static void write_shell_word(ws_writer_t *line, const char *word) {
  bool is_plain = *word;
  for (const char *at = word; *at; at++) {
    is_plain &= isalnum((unsigned char)*at) || strchr("+,-./:=@_", *at);
  }
  ws_write_format(line, is_plain ? " " : " '");
  for (const char *at = word; *at; at++) {
    if (*at == '\'') ws_write_format(line, "'\\'");
    ws_write_byte(line, (uint8_t)*at);
  }
  if (!is_plain) ws_write_byte(line, '\'');
}

static void write_own_command(ws_writer_t *line, const ws_arguments_t *arguments) {
  write_shell_word(line, program_invocation_name);
  write_shell_word(line, arguments->command->name);
  for (size_t i = 0; i < arguments->options.count; i++) {
    ws_given_option_t given = arguments->options.items[i];
    ws_write_format(line, " --%s", given.option->name);
    if (given.option->value) write_shell_word(line, given.value);
  }
  if (arguments->operands[0][0] == '-') write_shell_word(line, "--");
  for (size_t i = 0; i < arguments->operand_count; i++) {
    write_shell_word(line, arguments->operands[i]);
  }
}

static ws_status_t describe_perf(const ws_announcer_t *announcer, const ws_arguments_t *arguments) {
  bool has_dump = announcer->agents[WS_AGENT_JITDUMP] != NULL;
  ws_say("if perf recorded this run%s, type:", has_dump ? " with -k mono" : "");
  if (has_dump) ws_say("  perf inject --jit -i perf.data -o perf.jit.data");
  ws_say("  perf report%s", has_dump ? " -i perf.jit.data" : "");
  ws_writer_t line = {0};
  write_own_command(&line, arguments);
  ws_say("if not, start with:");
  ws_say("  perf record%s%s", has_dump ? " -k mono" : "", ws_writer_text(&line));
  if (!has_dump) {
    ws_say("a map holds only names; for lines and 'perf annotate', use --agent jitdump");
  } else if (announcer->code_count > MANY_CODES) {
    ws_say("perf inject will write %zu files; for names alone, --agent perfmap is much quicker",
           announcer->code_count);
  }
  ws_status_t status = ws_writer_status(&line);
  ws_writer_release(&line);
  return status;
}

ws_status_t ws_describe_agents(const ws_announcer_t *announcer, const ws_arguments_t *arguments) {
  const char *map = ws_announcer_path(announcer, WS_AGENT_PERF_MAP);
  const char *dump = ws_announcer_path(announcer, WS_AGENT_JITDUMP);
  if (map) ws_say("wrote %s", map);
  if (dump) ws_say("wrote %s", dump);
  for (size_t i = 0; i < announcer->listings.paths.count; i++) {
    ws_say("wrote %s, for the functions that have no source lines",
           announcer->listings.paths.items[i]);
  }
  if (announcer->agents[WS_AGENT_VTUNE]) {
    ws_say("told VTune of %zu functions and trampolines; type: vtune -report hotspots",
           announcer->code_count);
  }
  return map || dump ? describe_perf(announcer, arguments) : WS_OK;
}
