// The views of counts, for a profile whose right values are plain to see.
#include <jansson.h>

#include "cli/needs.h"
#include "output/text/annotate/annotate.h"
#include "output/text/summary.h"
#include "support/unit.h"

static ws_profile_t *profile;
static ws_count_kind_t counted;
static char *text;
static size_t text_size;

static const char *interned(const char *string) {
  assert_ok(ws_strings_intern(&profile->positions.strings, ws_bytes_of(string), &string));
  return string;
}

static const ws_position_t *at(const char *file, uint32_t line, const char *function,
                               const ws_position_t *call) {
  const ws_position_t *kept;
  ws_position_t position = {interned(file), interned(function), call, line, 0};
  assert_ok(ws_positions_intern(&profile->positions, position, &kept));
  return kept;
}

static void add_value(const char *metric, uint32_t function, uint32_t offset, uint64_t value) {
  uint32_t id;
  ws_frame_t frame = {function, offset, WS_NONE, WS_NONE,
                      ws_line_table_find(profile->functions.items[function].lines, offset)};
  assert_ok(ws_profile_add_frame(profile, frame, &id));
  assert_ok(ws_profile_add_node(profile, WS_NONE, id, WS_ANY_THREAD, &id));
  assert_ok(ws_profile_add_value(profile, ws_profile_find_metric(profile, metric)->id, id, value));
}

static uint32_t add_function(ws_function_t function) {
  uint32_t id;
  function.index = (uint32_t)profile->functions.count + 1;
  function.isa = WS_ISA_WASM;
  function.has_counts = true;
  if (counted < WS_COUNT_CALLS) function.counts.calls = 0;
  if (counted < WS_COUNT_BLOCKS) {
    function.counts.block_count = function.counts.branch_count = 0;
  }
  assert_ok(ws_profile_add_function(profile, function, &id));
  if (function.counts.calls) add_value("calls", id, WS_NONE, function.counts.calls);
  if (counted == WS_COUNT_ORDER && function.counts.first_call)
    add_value("functions", id, WS_NONE, 1);
  return id;
}

// Its body is a nop, and it starts at `first`, which may be NULL.
static void add_leaf(const char *name, const ws_position_t *first, uint32_t rank, uint64_t calls) {
  static const uint8_t body[] = {0, 0x01, 0x0b};
  static ws_line_row_t rows[16];
  static ws_block_count_t blocks[16];
  size_t next = profile->functions.count;
  rows[next] = (ws_line_row_t){.offset = 0x200, .position = first};
  blocks[next] = (ws_block_count_t){0x201, 0x203, calls};
  uint32_t id =
      add_function((ws_function_t){.name = name,
                                   .code = {body, sizeof body},
                                   .code_offset = 0x200,
                                   .lines = {&rows[next], 1},
                                   .counts = {rank, calls, &blocks[next], .block_count = 1}});
  if (counted == WS_COUNT_BLOCKS && calls) add_value("instructions", id, 0x201, calls);
}

// `work` runs ten times and has `twice` inlined at two places. The copy of `twice` that stands
// alone never runs.
static void add_work(void) {
  static const uint8_t body[] = {
      0,                    // 0x100  line 10
      0x02, 0x40,           // 0x101  block             10 times
      0x02, 0x40,           // 0x103    block
      0x20, 0,              // 0x105      local.get 0   line 11
      0x0d, 0,              // 0x107      br_if 0
      0x01,                 // 0x109      nop           7 times; twice, inlined at line 12
      0x20, 0,              // 0x10a      local.get 0   line 13
      0x0e, 2,    0, 1, 2,  // 0x10c      br_table 0 1 2
      0x0b,                 // 0x111    end             never; line 14
      0x01,                 // 0x112    nop             10 times; twice, inlined at line 15
      0x0f,                 // 0x113    return          line 11 again
      0x0b,                 // 0x114  end               never
      0x20, 0,              // 0x115  local.get 0       line 17
      0x0d, 0,              // 0x117  br_if 0
      0x0b,                 // 0x119  end               line 18
  };
  static ws_block_count_t blocks[] = {{0x101, 0x109, 10},
                                      {0x109, 0x111, 7},
                                      {0x111, 0x112, 0},
                                      {0x112, 0x114, 10},
                                      {0x114, 0x11a, 0}};
  static ws_branch_count_t arms[] = {{0x107, 0, 3}, {0x107, 1, 7}, {0x10c, 0, 7}, {0x10c, 1, 0},
                                     {0x10c, 2, 0}, {0x117, 0, 0}, {0x117, 1, 0}};
  static const uint32_t lines[][3] = {// Offset, line and executed instructions.
                                      {0x100, 10, 0},  {0x105, 11, 20}, {0x109, 12, 7},
                                      {0x10a, 13, 14}, {0x111, 14, 0},  {0x112, 15, 10},
                                      {0x113, 11, 10}, {0x115, 17, 0},  {0x119, 18, 0}};
  static ws_line_row_t rows[WS_COUNT_OF(lines)];
  for (size_t i = 0; i < WS_COUNT_OF(lines); i++) {
    const ws_position_t *position = at("/a.c", lines[i][1], "work", NULL);
    if (lines[i][1] == 12 || lines[i][1] == 15) position = at("/b.h", 3, "twice", position);
    rows[i] = (ws_line_row_t){.offset = lines[i][0], .position = position};
  }
  uint32_t id = add_function(
      (ws_function_t){.name = "work",
                      .code = {body, sizeof body},
                      .code_offset = 0x100,
                      .lines = {rows, WS_COUNT_OF(rows)},
                      .counts = {2, 10, blocks, WS_COUNT_OF(blocks), arms, WS_COUNT_OF(arms)}});
  for (size_t i = 0; i < WS_COUNT_OF(lines) && counted == WS_COUNT_BLOCKS; i++) {
    if (lines[i][2]) add_value("instructions", id, lines[i][0], lines[i][2]);
  }
}

static void add_metric(const char *unit, ws_resolution_t resolution) {
  ws_metric_t metric = {.name = unit,
                        .unit = unit,
                        .method = ws_count_kind_names[counted],
                        .resolution = resolution,
                        .is_complete = true};
  uint32_t id;
  assert_ok(ws_profile_add_metric(profile, metric, &id));
}

static void start_empty(ws_count_kind_t kind) {
  uint32_t id;
  ws_profile_destroy(profile);
  assert_ok(ws_profile_create(&profile));
  counted = kind;
  if (kind == WS_COUNT_NONE) {
    assert_ok(
        ws_profile_add_metric(profile, ws_time_metric(false, 0, WS_RESOLUTION_INSTRUCTION), &id));
  } else {
    if (kind == WS_COUNT_BLOCKS) add_metric("instructions", WS_RESOLUTION_INSTRUCTION);
    add_metric(kind == WS_COUNT_ORDER ? "functions" : "calls", WS_RESOLUTION_FUNCTION);
    profile->executions = (ws_executions_t){.method = ws_count_kind_names[kind],
                                            .has_calls = kind >= WS_COUNT_CALLS,
                                            .has_blocks = kind == WS_COUNT_BLOCKS};
  }
  ws_profile_choose_metric(profile, profile->metrics.items);
  assert_ok(
      ws_profile_add_module(profile, (ws_profile_module_t){"app.wasm", .has_lines = true}, &id));
}

static void start(ws_count_kind_t kind) {
  start_empty(kind);
  add_work();
  add_leaf("twice", at("/b.h", 2, "twice", NULL), 0, 0);
  add_leaf("tick", at("/a.c", 20, "tick", NULL), 3, 38);
  add_leaf("main", at("/a.c", 30, "main", NULL), 1, 1);
}

static int stop(void **state __attribute__((unused))) {
  ws_profile_destroy(profile);
  free(text);
  return 0;
}

static FILE *capture(void) {
  free(text);
  return open_memstream(&text, &text_size);
}

typedef ws_status_t format_t(const ws_profile_t *, const ws_report_options_t *, FILE *);

static ws_status_t report(format_t *format, ws_report_options_t options) {
  FILE *stream = capture();
  if (!options.limit) options.limit = SIZE_MAX;
  ws_status_t status = format == ws_report_lcov ? ws_need_counts(profile, WS_COUNT_BLOCKS, "lcov")
                                                : ws_check_report(profile, &options);
  if (!status) status = format(profile, &options, stream);
  assert_int_equal(fclose(stream), 0);
  return status;
}

static ws_status_t annotate(const char *function, double threshold, ws_levels_t levels) {
  FILE *stream = capture();
  ws_annotate_options_t options = {function, SIZE_MAX, threshold, .levels = levels};
  ws_status_t status = ws_check_annotate(profile, levels.native);
  if (!status) status = ws_annotate(profile, &options, stream);
  assert_int_equal(fclose(stream), 0);
  return status;
}

#define assert_shows(part) \
  if (!strstr(text, part)) fail_msg("wanted\n%s\nin\n%s", part, text)
#define assert_lacks(part) \
  if (strstr(text, part)) fail_msg("did not want\n%s\nin\n%s", part, text)

static const ws_report_options_t plain;

TEST(the_header_says_what_ran) {
  start(WS_COUNT_BLOCKS);
  assert_ok(report(ws_report_text, plain));
  assert_string_equal(text,
                      "100 instructions executed in 49 calls\n"
                      "Functions: 3 of 4 ran (75.0%), 1 never\n"
                      "Lines:     8 of 10 ran (80.0%), 2 never\n"
                      "Branches:  3 of 7 taken (42.9%), 4 never\n"
                      "Totals are of the linked code, without what the build dropped.\n\n"
                      "    self  instructions  calls  order  function\n"
                      "   61.0%            61     10      2  work\n"
                      "   38.0%            38     38      3  tick\n"
                      "    1.0%             1      1      1  main\n");
  profile->executions.is_inexact = true;
  profile->metrics.items[0].accuracy = WS_BOUNDED;
  assert_ok(ws_profile_add_warning(profile, "Inexact: a trap."));
  assert_ok(report(ws_report_text, plain));
  assert_shows("Inexact: ");
  assert_ok(report(ws_report_json, plain));
  assert_shows("\"exact\": false");
}

TEST(functions_sort_by_calls_and_by_first_call) {
  start(WS_COUNT_BLOCKS);
  assert_ok(report(ws_report_text, (ws_report_options_t){.sort = WS_SORT_CALLS, .limit = 1}));
  assert_shows(
      "   38.0%            38     38      3  tick\n"
      "   62.0%            62     11         ... 2 more\n");
  assert_ok(report(ws_report_text, (ws_report_options_t){.sort = WS_SORT_ORDER, .threshold = 2}));
  assert_shows("2  work\n   38.0%            38     38      3  tick\n    1.0%");
  start(WS_COUNT_ORDER);
  assert_ok(report(ws_report_text, plain));
  assert_shows("  order  bytes  function\n      1      3  main\n      2     26  work\n");
}

TEST(what_never_ran_is_listed_largest_first) {
  start(WS_COUNT_CALLS);
  profile->functions.items[0].counts = (ws_counts_t){0};
  assert_ok(report(ws_report_text, (ws_report_options_t){.never_ran = true}));
  assert_shows("never ran\n     26  work  a.c:10\n      3  twice  b.h:2\n");
  assert_lacks("tick");
}

TEST(equal_ranks_claim_no_order) {
  start_empty(WS_COUNT_ORDER);
  add_leaf("one", NULL, 1, 1);
  add_leaf("other", NULL, 1, 1);
  assert_ok(report(ws_report_text, plain));
  assert_shows("not in what order.\n\n  bytes  function\n");
  assert_ok(report(ws_report_json, plain));
  assert_lacks("first_call");
  assert_error(report(ws_report_text, (ws_report_options_t){.sort = WS_SORT_ORDER}), "has none");
}

TEST(lines_and_files_have_counts) {
  start(WS_COUNT_BLOCKS);
  assert_ok(report(ws_report_text, (ws_report_options_t){.by = WS_BY_LINE}));
  assert_shows("   30.0%            30     10  a.c:11     work\n");
  assert_shows("   17.0%            17     17  b.h:3      twice\n");
  assert_ok(report(ws_report_text, (ws_report_options_t){.by = WS_BY_FILE}));
  assert_shows(
      "    self  instructions  calls  functions ran  lines ran  file\n"
      "   83.0%            83     49         3 of 3     7 of 8  a.c\n"
      "   17.0%            17      0         0 of 1     1 of 2  b.h\n");
  start(WS_COUNT_CALLS);
  assert_ok(report(ws_report_text, (ws_report_options_t){.by = WS_BY_FILE}));
  assert_shows("  100.0%     49         3 of 3  a.c\n              0         0 of 1  b.h\n");
}

TEST(a_call_of_inlined_code_without_lines_is_not_said_to_have_never_run) {
  static const uint8_t body[] = {0, 0x01, 0x0b};
  static ws_block_count_t block = {0x201, 0x203, 5};
  static ws_line_row_t rows[2];
  start_empty(WS_COUNT_BLOCKS);
  rows[0] = (ws_line_row_t){.offset = 0x200, .position = at("/a.c", 1, "outer", NULL)};
  rows[1] = (ws_line_row_t){.offset = 0x201,
                            .position = at("/b.h", 0, "inner", at("/a.c", 2, "outer", NULL))};
  uint32_t id = add_function((ws_function_t){.name = "outer",
                                             .code = {body, sizeof body},
                                             .code_offset = 0x200,
                                             .lines = {rows, WS_COUNT_OF(rows)},
                                             .counts = {1, 5, &block, .block_count = 1}});
  add_value("instructions", id, 0x201, 5);
  assert_ok(report(ws_report_json, plain));
  assert_shows("\"line\": 1, \"function\": \"outer\", \"self\": 0, \"count\": 5}");
  assert_shows("\"line\": 2, \"function\": \"outer\", \"self\": 0}");
}

TEST(json_has_what_each_kind_knows) {
  start(WS_COUNT_BLOCKS);
  add_leaf("busy", NULL, 4, 9007199254740993);
  assert_ok(report(ws_report_json, plain));
  json_t *parsed = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
  assert_non_null(parsed);
  json_decref(parsed);
  assert_shows("\"calls\": 9007199254740993, \"first_call\": 4");
  assert_shows("\"twice\", \"kind\": \"guest\", \"self\": 0, \"calls\": 0, \"first_call\": 0");
  assert_shows("\"line\": 17, \"function\": \"work\", \"self\": 0, \"count\": 0}");
  assert_shows("\"br_if\", \"file\": \"/a.c\", \"line\": 11, \"taken\": 3, \"not_taken\": 7}");
  assert_shows("\"labels\": [{\"label\": 0, \"taken\": 7}, {\"label\": 1, \"taken\": 0}, ");
  start(WS_COUNT_CALLS);
  assert_ok(report(ws_report_json, plain));
  assert_shows("\"self\": 38, \"calls\": 38, \"first_call\": 3");
  assert_lacks("\"lines\"");
  assert_lacks("\"branches\"");
  start(WS_COUNT_ORDER);
  assert_ok(report(ws_report_json, plain));
  assert_shows("\"self\": 1, \"first_call\": 3");
  assert_lacks("\"calls\"");
}

TEST(lcov_counts_a_line_once_for_each_copy) {
  start(WS_COUNT_BLOCKS);
  assert_ok(report(ws_report_lcov, plain));
  assert_string_equal(text,
                      "TN:\nSF:/a.c\nFN:30,main\nFN:20,tick\nFN:10,work\n"
                      "FNDA:1,main\nFNDA:38,tick\nFNDA:10,work\nFNF:3\nFNH:3\n"
                      "BRDA:11,0,0,3\nBRDA:11,0,1,7\nBRDA:13,0,0,7\nBRDA:13,0,1,0\nBRDA:13,0,2,0\n"
                      "BRDA:17,0,0,-\nBRDA:17,0,1,-\nBRF:7\nBRH:3\n"
                      "DA:10,10\nDA:11,10\nDA:12,7\nDA:13,7\nDA:15,10\nDA:17,0\nDA:20,38\nDA:30,1\n"
                      "LF:8\nLH:7\nend_of_record\n"
                      "TN:\nSF:/b.h\nFN:2,twice\nFNDA:2,twice\nFNF:1\nFNH:1\nBRF:0\nBRH:0\n"
                      "DA:2,0\nDA:3,17\nLF:2\nLH:1\nend_of_record\n");
}

static void keep_notice(void *context, const char *message) {
  (void)snprintf(context, 200, "%s", message);
}

TEST(lcov_moves_what_lcov_2_rejects_and_says_so) {
  char notice[200] = "";
  start(WS_COUNT_BLOCKS);
  add_leaf("moved", at("/a.c", 17, "moved", NULL), 4, 1);
  assert_ok(report(ws_report_lcov, (ws_report_options_t){.notices = {keep_notice, notice}}));
  assert_shows("BRDA:13,0,2,0\nBRDA:13,1,0,-\nBRDA:13,1,1,-\nBRF:7\n");
  assert_non_null(strstr(notice, "/a.c:17, on line 13"));
}

TEST(lcov_keeps_odd_names_apart_and_on_one_line) {
  static const char file[] = "/x\nend_of_record\n.c";
  static const char *const names[] = {"f(a, b)",    "f(a, b)",   "f(a; b)",
                                      "f(a; b) #2", "g\nDA:1,1", ""};
  start_empty(WS_COUNT_BLOCKS);
  for (uint32_t i = 0; i < WS_COUNT_OF(names); i++) {
    add_leaf(names[i], at(file, i + 1, names[i], NULL), i + 1, i + 1);
  }
  add_leaf("f(a, b)", at(file, 1, "f(a, b)", NULL), 7, 10);
  assert_ok(report(ws_report_lcov, plain));
  assert_shows("SF:/x\\nend_of_record\\n.c\n");
  assert_shows(
      "FNDA:6,[unnamed]\nFNDA:11,f(a; b)\nFNDA:2,f(a; b) #2\nFNDA:3,f(a; b) #3\n"
      "FNDA:4,f(a; b) #2 #2\nFNDA:5,g\\nDA:1;1\n");
}

TEST(annotate_shows_counts_ratios_and_what_never_ran) {
  start(WS_COUNT_BLOCKS);
  assert_ok(annotate("work", 0, (ws_levels_t){.wasm = true}));
  assert_shows("61.0% self, 61 instructions in 10 calls; function 1 of app.wasm\n");
  assert_shows("   10.0%      10  0x000107    br_if 0  ;; taken 30.0% (3)\n");
  assert_shows(";; label 0 taken 100.0% (7)\n");
  assert_shows(";; 2 labels never taken\n");
  assert_shows("                  0x000114  end\n           never  0x000115  local.get 0\n");
  assert_ok(annotate("work", 0, (ws_levels_t){.source = true}));
  assert_shows("   30.0%      10      11\n");
  assert_shows("           never      17\n");
  assert_ok(annotate("work", 15, (ws_levels_t){.source = true, .wasm = true}));
  assert_shows("   30.0%      10  a.c:11\n");
  assert_ok(annotate("2", 0.5, (ws_levels_t){.source = true, .wasm = true}));
  assert_shows("== twice\n   never ran; function 2");
  assert_shows("never      0x000201  nop\n");
}

TEST(the_summary_fits_each_kind) {
  for (ws_count_kind_t kind = WS_COUNT_ORDER; kind <= WS_COUNT_BLOCKS; kind++) {
    start(kind);
    FILE *stream = capture();
    assert_ok(ws_view_summary(profile, NULL, (ws_terminal_t){0}, stream));
    assert_int_equal(fclose(stream), 0);
    assert_shows("Functions: 3 of 4 ran");
    assert_lacks("sample");
    assert_int_equal(strstr(text, "a.c:11") != NULL, kind == WS_COUNT_BLOCKS);
  }
}

TEST(what_a_profile_cannot_know_is_refused) {
  start(WS_COUNT_CALLS);
  assert_error(report(ws_report_lcov, plain), "lcov needs a profile made with --count blocks");
  assert_error(report(ws_report_text, (ws_report_options_t){.by = WS_BY_LINE}), "only calls");
  assert_error(annotate(NULL, 0, (ws_levels_t){.wasm = true}), "--count blocks");
  start(WS_COUNT_ORDER);
  assert_error(report(ws_report_text, (ws_report_options_t){.sort = WS_SORT_CALLS}),
               "--count calls");
  start_empty(WS_COUNT_NONE);
  assert_error(report(ws_report_text, (ws_report_options_t){.never_ran = true}), "not counted");
  start_empty(WS_COUNT_BLOCKS);
  add_leaf("bare", NULL, 1, 1);
  assert_error(report(ws_report_lcov, plain), "lcov needs source lines");
  assert_error(annotate(NULL, 0, (ws_levels_t){.native = true}), "--view native needs samples");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_header_says_what_ran),
      cmocka_unit_test(functions_sort_by_calls_and_by_first_call),
      cmocka_unit_test(what_never_ran_is_listed_largest_first),
      cmocka_unit_test(equal_ranks_claim_no_order),
      cmocka_unit_test(lines_and_files_have_counts),
      cmocka_unit_test(a_call_of_inlined_code_without_lines_is_not_said_to_have_never_run),
      cmocka_unit_test(json_has_what_each_kind_knows),
      cmocka_unit_test(lcov_counts_a_line_once_for_each_copy),
      cmocka_unit_test(lcov_moves_what_lcov_2_rejects_and_says_so),
      cmocka_unit_test(lcov_keeps_odd_names_apart_and_on_one_line),
      cmocka_unit_test(annotate_shows_counts_ratios_and_what_never_ran),
      cmocka_unit_test(the_summary_fits_each_kind),
      cmocka_unit_test(what_a_profile_cannot_know_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, stop);
}
