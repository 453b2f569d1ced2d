// dump_profile [--wall] [--total] [--module FILE]... [--remap FROM TO]... RECORDING
// Prints a loaded profile as JSON, with no view in between. --total prints the total alone.
#include <jansson.h>
#include <stdio.h>

#include "interop/open.h"
#include "profile/sources.h"
#include "support/binary_file.h"

static void check(ws_status_t status) {
  if (!status) return;
  (void)fprintf(stderr, "%s\n", wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  exit(1);
}

static json_t *number(uint64_t value) {
  return value == WS_NONE ? json_null() : json_integer((json_int_t)value);
}

// File, line, function and source text, from the innermost frame out.
static json_t *chain_of(const ws_profile_t *profile, const ws_position_t *position) {
  json_t *chain = json_array();
  for (; position; position = position->inlined_at) {
    const char *text;
    check(ws_profile_source_line(profile, position->file, position->line, &text));
    json_array_append_new(
        chain, json_pack("{ss? so ss? ss?}", "file", position->file, "line", number(position->line),
                         "function", position->function, "text", text));
  }
  return chain;
}

static json_t *function_of(const ws_function_t *function) {
  ws_writer_t code = {0};
  for (size_t i = 0; i < function->code.size; i++) {
    ws_write_format(&code, "%02x", function->code.data[i]);
  }
  json_t *result =
      json_pack("{so so ss ss so ss}", "module", number(function->module), "index",
                number(function->index), "name", function->name, "rawName", function->raw_name,
                "offset", number(function->code_offset), "code", ws_writer_text(&code));
  ws_writer_release(&code);
  return result;
}

static json_t *callees_of(const ws_profile_t *profile) {
  json_t *callees = json_array();
  if (profile->modules.count == 0) return callees;
  const ws_profile_module_t *module = &profile->modules.items[0];
  for (uint32_t i = 0; i < module->imported_function_count + module->defined_function_count; i++) {
    const ws_function_name_t *name = ws_profile_find_name(profile, 0, i);
    json_array_append_new(callees, json_pack("s?", name ? name->text : NULL));
  }
  return callees;
}

static json_t *json_of(const ws_profile_t *profile) {
  json_t *functions = json_array(), *frames = json_array();
  json_t *nodes = json_array(), *notes = json_array();
  for (size_t i = 0; i < profile->functions.count; i++) {
    json_array_append_new(functions, function_of(&profile->functions.items[i]));
  }
  for (size_t i = 0; i < profile->frames.count; i++) {
    const ws_frame_t *frame = &profile->frames.items[i];
    json_array_append_new(
        frames, json_pack("{so so so}", "function", number(frame->function), "offset",
                          number(frame->offset), "chain", chain_of(profile, frame->position)));
  }
  for (size_t i = 0; i < profile->nodes.count; i++) {
    const ws_node_t *node = &profile->nodes.items[i];
    json_array_append_new(
        nodes, json_pack("{so so so}", "parent", number(node->parent), "frame", number(node->frame),
                         "value", number(ws_node_value(profile->metric, i))));
  }
  for (size_t i = 0; i < profile->notes.count; i++) {
    json_array_append_new(notes, json_string(profile->notes.items[i]));
  }
  return json_pack("{so ss? so so so so so}", "total", number(profile->metric->total), "ending",
                   profile->run->ending, "functions", functions, "callees", callees_of(profile),
                   "frames", frames, "nodes", nodes, "notes", notes);
}

int main(int argc, char **argv) {
  static WS_VECTOR(ws_remap_t) remaps;
  static ws_open_options_t options = {.format = ws_formats};
  bool total_only = false;
  int at = 1;
  for (; at < argc - 1; at++) {
    if (strcmp(argv[at], "--wall") == 0) {
      options.metric = WS_WALL_METRIC;
    } else if (strcmp(argv[at], "--total") == 0) {
      total_only = true;
    } else if (strcmp(argv[at], "--module") == 0) {
      ws_binary_t *binary;
      check(load_binary(argv[++at], options.notices, &binary));
      check(WS_PUSH(&options.modules, binary));
    } else if (strcmp(argv[at], "--remap") == 0 && at + 2 < argc) {
      check(WS_PUSH(&remaps, (ws_remap_t){ws_bytes_of(argv[at + 1]), ws_bytes_of(argv[at + 2])}));
      at += 2;
    } else {
      break;
    }
  }
  if (at != argc - 1) check(ws_error("usage: dump_profile [OPTIONS] RECORDING"));
  options.remaps = (ws_remaps_t){remaps.items, remaps.count};
  ws_profile_t *profile;
  check(ws_profile_open(argv[at], &options, &profile));
  // The profile must not need them.
  ws_binary_list_release(&options.modules);
  WS_RELEASE(&remaps);

  json_t *json = total_only ? number(profile->metric->total) : json_of(profile);
  bool printed = json_dumpf(json, stdout, JSON_ENCODE_ANY) == 0;
  json_decref(json);
  ws_profile_destroy(profile);
  return !printed;
}
