// Callgrind's format: for each function, the cost of its lines and of the calls that they make.
#include <ctype.h>
#include <inttypes.h>

#include "output/export/export.h"
#include "output/export/stacks.h"

// Readers add up the calls of a function for its inclusive cost, so every stack gets this caller.
static const ws_symbol_t root = {.label = "[all]", .module = WS_NONE};
static const char unknown[] = "???";

// What a call from a site cost or, without a callee, the site itself. The root's has no symbol.
typedef struct cost_t {
  ws_stack_site_t site;
  uint32_t callee;
  uint64_t value;
  uint64_t calls;
  bool has_other_calls;
} cost_t;

typedef enum name_kind_t { MODULES, FILES, FUNCTIONS, NAME_KINDS } name_kind_t;

typedef struct callgrind_t {
  ws_stacks_t stacks;
  FILE *stream;
  ws_sums_t calls;
  ws_key_set_t cost_keys;
  WS_VECTOR(cost_t) costs;
  WS_VECTOR(uint32_t) activations;  // By symbol, on the stack.
  ws_key_set_t names[NAME_KINDS];   // Numbers text by its address.
  ws_writer_t printable;
} callgrind_t;

static ws_status_t add_cost(callgrind_t *callgrind, uint32_t site, uint32_t callee, uint64_t value,
                            uint32_t node) {
  const uint32_t key[] = {site, callee};
  uint32_t id;
  WS_TRY(ws_key_set_add(&callgrind->cost_keys, key, sizeof key, &id));
  if (id == callgrind->costs.count) {
    cost_t cost = {.site = {.symbol = WS_NONE}, .callee = callee};
    if (site != WS_NONE) cost.site = *ws_stacks_site(&callgrind->stacks, site);
    WS_TRY(WS_PUSH(&callgrind->costs, cost));
  }
  callgrind->costs.items[id].value += value;
  callgrind->costs.items[id].calls += ws_sum_at(&callgrind->calls, node);
  callgrind->costs.items[id].has_other_calls |=
      callgrind->stacks.tree.nodes.items[node].lacks_callers;
  return WS_OK;
}

// A call of a function that is already on the stack has no cost, since it would count twice.
static ws_status_t add_costs(callgrind_t *callgrind) {
  ws_stacks_t *stacks = &callgrind->stacks;
  const ws_profile_t *profile = stacks->profile;
  const ws_metric_t *calls = profile->metric->has_stacks ? ws_calls_metric(profile) : NULL;
  if (calls) WS_TRY(ws_stack_tree_add(&stacks->tree, profile, calls));
  callgrind->calls = ws_stack_tree_take(&stacks->tree);
  WS_TRY(ws_stack_tree_add(&stacks->tree, profile, profile->metric));
  WS_TRY(WS_RESIZE(&callgrind->activations, stacks->symbols.count));
  for (ws_step_t step = {0}; ws_tour_next(&stacks->tree.tour, &step);) {
    uint32_t symbol = ws_stacks_site(stacks, step.frame)->symbol;
    if (!step.value) {
      callgrind->activations.items[symbol]--;
      continue;
    }
    bool is_known = step.caller != WS_NONE || profile->metric->has_stacks;
    bool is_outermost = callgrind->activations.items[symbol]++ == 0;
    if (is_known && (is_outermost || ws_sum_at(&callgrind->calls, step.node))) {
      WS_TRY(add_cost(callgrind, step.caller, symbol, is_outermost ? step.value : 0, step.node));
    }
    uint64_t self = stacks->tree.self.items[step.node];
    if (self) WS_TRY(add_cost(callgrind, step.frame, WS_NONE, self, step.node));
  }
  return WS_OK;
}

static int compare_costs(const void *first, const void *second) {
  const cost_t *a = first;
  const cost_t *b = second;
  int order = WS_COMPARE(a->site.symbol, b->site.symbol);
  if (!order) order = ws_compare_text(a->site.file, b->site.file);
  if (!order) order = WS_COMPARE(a->site.line, b->site.line);
  if (!order) order = WS_COMPARE(b->callee, a->callee);
  return order ? order : WS_COMPARE(a->value, b->value);
}

static void put_line(callgrind_t *callgrind, const char *start, const char *text) {
  callgrind->printable.size = 0;
  ws_write_printable(&callgrind->printable, text);
  (void)fprintf(callgrind->stream, "%s%s\n", start, ws_writer_text(&callgrind->printable));
}

// After its first use, a name goes by its number.
static ws_status_t put_name(callgrind_t *callgrind, const char *field, name_kind_t kind,
                            const char *text) {
  if (!text || !*text) text = unknown;
  size_t known = callgrind->names[kind].count;
  uint32_t id;
  WS_TRY(ws_key_set_add(&callgrind->names[kind], &text, sizeof text, &id));
  (void)fprintf(callgrind->stream, "%s=(%" PRIu32 ")", field, id + 1);
  put_line(callgrind, id < known ? "" : " ", id < known ? "" : text);
  return WS_OK;
}

// callgrind_annotate stumbles over a source file of which no line has a cost.
static const char *file_of(const callgrind_t *callgrind, const ws_symbol_t *symbol) {
  return ws_knows_lines(callgrind->stacks.profile->metric) ? symbol->file : NULL;
}

static ws_status_t put_symbol(callgrind_t *callgrind, const ws_symbol_t *symbol, bool is_callee) {
  const ws_profile_t *profile = callgrind->stacks.profile;
  const char *module =
      symbol->module == WS_NONE ? NULL : profile->modules.items[symbol->module].name;
  WS_TRY(put_name(callgrind, is_callee ? "cob" : "\nob", MODULES, module));
  WS_TRY(put_name(callgrind, is_callee ? "cfi" : "fl", FILES, file_of(callgrind, symbol)));
  return put_name(callgrind, is_callee ? "cfn" : "fn", FUNCTIONS, symbol->label);
}

static ws_status_t write_costs(callgrind_t *callgrind) {
  const ws_symbol_t *symbols = callgrind->stacks.symbols.items;
  const char *current_file = NULL;
  for (size_t i = 0; i < callgrind->costs.count; i++) {
    const cost_t *cost = &callgrind->costs.items[i];
    const ws_symbol_t *symbol = cost->site.symbol == WS_NONE ? &root : &symbols[cost->site.symbol];
    if (i == 0 || cost->site.symbol != cost[-1].site.symbol) {
      WS_TRY(put_symbol(callgrind, symbol, false));
      current_file = file_of(callgrind, symbol);
    }
    const char *file = cost->site.file ? cost->site.file : file_of(callgrind, symbol);
    if (file != current_file) WS_TRY(put_name(callgrind, "fi", FILES, file));
    current_file = file;
    // A function's own cost has no line then, so its file may need one with a cost of 0.
    if (callgrind->stacks.profile->metric->knows_only_calls && file) {
      (void)fprintf(callgrind->stream, "%" PRIu32 " 0\n",
                    cost->site.line ? cost->site.line : symbol->line);
    }
    if (cost->callee != WS_NONE) {
      WS_TRY(put_symbol(callgrind, &symbols[cost->callee], true));
      // The format cannot say "unknown", and readers take 0 for no call.
      uint64_t calls = cost->calls && !cost->has_other_calls ? cost->calls : 1;
      (void)fprintf(callgrind->stream, "calls=%" PRIu64 " %" PRIu32 "\n", calls,
                    symbols[cost->callee].line);
    }
    (void)fprintf(callgrind->stream, "%" PRIu32 " %" PRIu64 "\n", cost->site.line, cost->value);
  }
  return ws_writer_status(&callgrind->printable);
}

static void write_header(callgrind_t *callgrind) {
  const ws_profile_t *profile = callgrind->stacks.profile;
  (void)fputs("# callgrind format\nversion: 1\ncreator: wasmscope\n", callgrind->stream);
  put_line(callgrind, "cmd: ", ws_profile_title(profile));
  put_line(callgrind, "desc: Calls: ",
           profile->metric->has_stacks && ws_calls_metric(profile)
               ? "a count of 1 can stand for calls of a recursive function"
               : "their costs are measured, but not their number");
  for (size_t i = 0; ws_caveat(profile, i); i++) {
    put_line(callgrind, "desc: Note: ", ws_caveat(profile, i));
  }
  put_line(callgrind, "desc: Metric: ", profile->metric->name);
  // The name of an event is one plain word.
  (void)fputs("positions: line\nevents: ", callgrind->stream);
  for (const char *at = *profile->metric->unit ? profile->metric->unit : "_"; *at; at++) {
    (void)fputc(isalnum((uint8_t)*at) && (uint8_t)*at < 0x80 ? *at : '_', callgrind->stream);
  }
  (void)fputc('\n', callgrind->stream);
}

ws_status_t ws_export_callgrind(const ws_profile_t *profile, const ws_report_options_t *options,
                                FILE *stream) {
  callgrind_t callgrind = {.stream = stream};
  ws_status_t status = ws_stacks_make(profile, options, WS_WITH_LINES, &callgrind.stacks);
  if (!status) status = add_costs(&callgrind);
  if (!status) {
    WS_SORT(&callgrind.costs, compare_costs);
    write_header(&callgrind);
    status = write_costs(&callgrind);
    (void)fprintf(stream, "\ntotals: %" PRIu64 "\n", profile->metric->total);
  }
  ws_stacks_release(&callgrind.stacks);
  ws_key_set_release(&callgrind.cost_keys);
  WS_RELEASE(&callgrind.costs);
  WS_RELEASE(&callgrind.activations);
  WS_RELEASE(&callgrind.calls);
  for (int kind = 0; kind < NAME_KINDS; kind++) ws_key_set_release(&callgrind.names[kind]);
  ws_writer_release(&callgrind.printable);
  return status;
}
