// The text of the views, for a profile whose right values are plain to see.
#include <unistr.h>

#include "output/report.h"
#include "output/short_name.h"
#include "output/text/annotate/annotate.h"
#include "output/text/page.h"
#include "output/text/summary.h"
#include "profile/sources.h"
#include "resolve/resolve.h"
#include "support/unit.h"

static ws_profile_t *profile;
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

static uint32_t add_function(ws_function_t function) {
  uint32_t id;
  if (function.kind != WS_FUNCTION_GUEST) function.module = function.index = WS_NONE;
  assert_ok(ws_profile_add_function(profile, function, &id));
  return id;
}

static uint32_t add_stack(uint32_t parent, ws_frame_t frame, uint64_t value) {
  uint32_t id;
  assert_ok(ws_profile_add_frame(profile, frame, &id));
  assert_ok(ws_profile_add_node(profile, parent, id, WS_ANY_THREAD, &id));
  assert_ok(ws_profile_add_value(profile, profile->metric->id, id, value));
  return id;
}

static void add_line(const char *file, uint64_t hash, uint32_t line, const char *statement) {
  assert_ok(ws_profile_add_source_line(profile,
                                       (ws_source_line_t){interned(file), hash, line, statement}));
}

static int start_empty(void **state __attribute__((unused))) {
  uint32_t id;
  assert_ok(ws_profile_create(&profile));
  for (int waits = 0; waits < 2; waits++) {
    assert_ok(ws_profile_add_metric(profile, ws_time_metric(waits, 1000, WS_RESOLUTION_INSTRUCTION),
                                    &id));
  }
  ws_run_t run = {WS_SAMPLING_METHOD, "app.wasm", "exit status 0", .count = 1};
  assert_ok(ws_profile_add_run(profile, run, &id));
  ws_profile_choose_metric(profile, profile->metrics.items);
  assert_ok(
      ws_profile_add_module(profile, (ws_profile_module_t){"app.wasm", .has_lines = true}, &id));
  return 0;
}

// main calls work, which has square inlined, and calls itself and the host. 200 samples.
static int start(void **state) {
  // 0x101 local.get 0; 0x103 i32.mul; 0x104 call 2; 0x106 end
  static const uint8_t body[] = {0, 0x20, 0, 0x6c, 0x10, 2, 0x0b};
  // push rbp; imul eax, eax; call; ret
  static const uint8_t machine[] = {0x55, 0x0f, 0xaf, 0xc0, 0xe8, 0, 0, 0, 0, 0xc3};
  static const ws_address_row_t addresses[] = {{0, WS_NONE}, {1, 0x103}, {4, 0x104}, {9, 0x106}};
  static ws_line_row_t rows[3];
  start_empty(state);
  rows[0] = (ws_line_row_t){.offset = 0x101, .position = at("/a/x/util.c", 10, "work", NULL)};
  rows[1] = (ws_line_row_t){.offset = 0x103,
                            .position = at("/a/y/util.c", 3, "square", rows[0].position)};
  rows[2] = (ws_line_row_t){.offset = 0x104, .position = at("/a/x/util.c", 11, "work", NULL)};
  add_line("/a/x/util.c", 1, 10, "\tn = square(n);");
  add_line("/a/x/util.c", 1, 11, "\twork(n);\033[2J");
  add_line("/a/y/util.c", 2, 3, "return n * n;");
  uint32_t outer = add_function((ws_function_t){.index = 1, .name = "main"});
  uint32_t work = add_function((ws_function_t){.index = 2,
                                               .name = "work",
                                               .raw_name = "_Z4work",
                                               .isa = WS_ISA_WASM,
                                               .code = {body, sizeof body},
                                               .code_offset = 0x100,
                                               .lines = {rows, 3}});
  ws_native_code_t native = {WS_ISA_X86_64, {machine, sizeof machine}, addresses, .row_count = 4};
  uint32_t compiled;
  assert_ok(ws_profile_add_body(profile, work, native, &compiled));
  assert_ok(ws_profile_offer_name(profile,
                                  (ws_function_name_t){0, 2, WS_NAME_ORIGINAL, "work", "_Z4work"}));
  uint32_t host = add_function((ws_function_t){.kind = WS_FUNCTION_HOST, .name = "fd_write"});
  ws_frame_t multiply = {work, 0x103, compiled, 1, rows[1].position};
  ws_frame_t call = {work, 0x104, compiled, 8, rows[2].position};
  uint32_t root = add_stack(
      WS_NONE, (ws_frame_t){outer, 9, WS_NONE, WS_NONE, at("/a/main.c", 5, "main", NULL)}, 10);
  add_stack(root, multiply, 100);
  add_stack(root, (ws_frame_t){work, WS_NONE, compiled, 0, NULL}, 20);
  uint32_t twice = add_stack(add_stack(root, call, 0), call, 0);
  add_stack(twice, multiply, 40);
  add_stack(twice, ws_frame_of(host), 30);
  return 0;
}

static int stop(void **state __attribute__((unused))) {
  ws_profile_destroy(profile);
  free(text);
  text = NULL;
  return 0;
}

static FILE *capture(void) {
  free(text);
  return open_memstream(&text, &text_size);
}

static ws_status_t report(ws_report_options_t options) {
  FILE *stream = capture();
  if (!options.limit) options.limit = SIZE_MAX;
  ws_status_t status = ws_report_text(profile, &options, stream);
  assert_int_equal(fclose(stream), 0);
  return status;
}

static void annotate(const char *function, ws_levels_t levels) {
  FILE *stream = capture();
  ws_annotate_options_t options = {function, SIZE_MAX, 0.5, .levels = levels};
  assert_ok(ws_annotate(profile, &options, stream));
  assert_int_equal(fclose(stream), 0);
}

#define assert_shows(part) \
  if (!strstr(text, part)) fail_msg("wanted\n%s\nin\n%s", part, text)

TEST(tables_count_recursion_once) {
  assert_ok(report((ws_report_options_t){0}));
  assert_shows(
      "   80.0%   95.0%      160  work\n"
      "   15.0%   15.0%       30  fd_write [host]\n"
      "    5.0%  100.0%       10  main\n");
  assert_ok(report((ws_report_options_t){.inlined = true, .limit = 1}));
  assert_shows(
      "   70.0%   70.0%      140  square [inlined]\n"
      "   30.0%               60  ... 3 more\n");
  assert_ok(report((ws_report_options_t){.by = WS_BY_LINE}));
  assert_shows(
      "   70.0%   70.0%      140  y/util.c:3   square    return n * n;\n"
      "   15.0%   15.0%       30  [no line]    fd_write [host]\n"
      "   10.0%   10.0%       20  [no line]    work\n"
      "    5.0%  100.0%       10  main.c:5     main\n"
      "           70.0%        0  x/util.c:10  work      n = square(n);\n"
      "           35.0%        0  x/util.c:11  work      work(n);\\x1b[2J\n");
  assert_ok(report((ws_report_options_t){.by = WS_BY_MODULE}));
  assert_shows("   85.0%  100.0%      170  app.wasm\n   15.0%   15.0%       30  [host]\n");
}

TEST(calls_are_shown_as_a_tree_and_as_neighbours) {
  assert_ok(report((ws_report_options_t){.tree = true, .threshold = 20, .raw_names = true}));
  assert_shows(
      "    5.0%  100.0%  main\n"
      "   80.0%   95.0%  | _Z4work [recursive]\n"
      "   15.0%          ... in calls under 20%\n");
  assert_ok(report((ws_report_options_t){.function = "work"}));
  assert_shows("callers\n   95.0%        190  main\n   35.0%         70  work\n");
  assert_shows("callees\n   35.0%         70  work\n   15.0%         30  fd_write [host]\n");
}

TEST(functions_are_found_by_name_index_or_part) {
  static const char *const spellings[] = {"work", "_Z4work", "2", "app.wasm#2", "or"};
  for (size_t i = 0; i < WS_COUNT_OF(spellings); i++) {
    assert_ok(report((ws_report_options_t){.function = spellings[i]}));
    assert_shows("\nwork\n80.0% self");
  }
  assert_error(report((ws_report_options_t){.function = "w"}), ": work, fd_write [host]");
  assert_error(report((ws_report_options_t){.function = "square"}), "or annotate work");
  assert_error(report((ws_report_options_t){.function = "other.wasm#2"}), "no function");
  assert_int_equal(text_size, 0);
  add_stack(WS_NONE, ws_frame_of(add_function((ws_function_t){.index = 7, .name = "work"})), 1);
  assert_error(report((ws_report_options_t){.function = "work"}),
               "work [app.wasm#2], work [app.wasm#7]");
}

TEST(annotation_interleaves_three_levels) {
  annotate("work", (ws_levels_t){true, true, true});
  assert_shows("   70.0%          square at x/util.c:10\n");
  assert_shows(
      "                  [no wasm instruction]\n"
      "   10.0%                  +0x0000  push rbp\n"
      "                  square, inlined at x/util.c:10\n"
      "   70.0%          | y/util.c:3  return n * n;\n"
      "   70.0%              0x000103  i32.mul\n"
      "   70.0%                  +0x0001  imul eax, eax\n"
      "           35.0%  x/util.c:11  work(n);\\x1b[2J\n"
      "           35.0%      0x000104  call $work\n"
      "           35.0%          +0x0004  call");
  annotate("work", (ws_levels_t){.wasm = true});
  assert_shows("   70.0%          0x000103  i32.mul\n");
  assert_shows("   10.0%          [no wasm instruction]");
  annotate("work", (ws_levels_t){.source = true});
  assert_shows("/a/x/util.c\n           70.0%      10          n = square(n);\n");
  assert_shows("square [inlined], /a/y/util.c\n   70.0%               3  return n * n;\n");
  assert_shows("   10.0%          [no line]\n");
}

TEST(annotation_says_what_is_missing) {
  annotate(NULL, (ws_levels_t){true, true, true});
  assert_shows("== fd_write [host]\n");
  assert_shows("    5.0%   95.0%       5\n");
  assert_shows("no wasm code for 1 function above");
  assert_shows("no machine code for 1 function above");
  assert_shows("Source text is missing, such as that of /a/main.c.");
}

TEST(the_header_says_how_far_to_trust_the_figures) {
  assert_ok(report((ws_report_options_t){0}));
  assert_shows("No samples: the guest ended before the first.");
  ws_metric_t *cpu = &profile->metrics.items[0], *wall = &profile->metrics.items[1];
  ws_run_t *run = &profile->runs.items[0];
  cpu->rate = wall->rate = 0;
  annotate("any", (ws_levels_t){.source = true});
  assert_shows("--rate 0");
  add_stack(WS_NONE, ws_frame_of(add_function((ws_function_t){.name = "f"})), 20);
  add_stack(WS_NONE,
            ws_frame_of(add_function((ws_function_t){WS_FUNCTION_MARKER, .name = "[cut]"})), 5);
  assert_ok(ws_profile_add_value(profile, wall->id, 0, 75));
  *run = (ws_run_t){.method = run->method,
                    .start_up_time = 2500000,
                    .wall_time = 1500000000,
                    .cpu_time = 25000000,
                    .lost_samples = 25};
  assert_ok(ws_warn_of_lost_samples(profile));
  assert_ok(ws_profile_add_note(profile, "Last words."));
  FILE *stream = capture();
  assert_ok(ws_view_summary(profile, NULL, (ws_terminal_t){0}, stream));
  assert_int_equal(fclose(stream), 0);
  assert_shows("25 ms CPU, 1.50 s wall, after 2.5 ms of start-up\n");
  assert_shows("off by 20 points");
  assert_shows("Lost: 25 samples, 20% of");
  assert_shows("Left out: 75.0% of the time");
  assert_shows("Incomplete stacks: 20.0%");
  assert_shows("\n\nNote: Last words.\n");
  assert_null(strstr(text, "Not sampled"));

  cpu->rate = wall->rate = 1000;
  run->cpu_time = 200000000;
  stream = capture();
  assert_ok(ws_view_summary(profile, NULL, (ws_terminal_t){0}, stream));
  assert_int_equal(fclose(stream), 0);
  assert_shows("Not sampled: 75% of the CPU time");

  cpu->resolution = wall->resolution = WS_RESOLUTION_FUNCTION;
  stream = capture();
  assert_ok(ws_view_summary(profile, NULL, (ws_terminal_t){0}, stream));
  assert_int_equal(fclose(stream), 0);
  assert_null(strstr(text, "Not sampled"));
}

TEST(counts_without_stacks_have_no_inclusive_column) {
  uint32_t id;
  assert_ok(ws_profile_create(&profile));
  assert_ok(ws_profile_add_module(profile, (ws_profile_module_t){.name = "app.wasm"}, &id));
  assert_ok(
      ws_profile_add_metric(profile, (ws_metric_t){"calls", "calls", .method = "calls"}, &id));
  ws_profile_choose_metric(profile, &profile->metrics.items[id]);
  add_stack(WS_NONE, ws_frame_of(add_function((ws_function_t){.name = "f"})), INT64_MAX);
  assert_ok(report((ws_report_options_t){0}));
  assert_shows("  100.0%  9,223,372,036,854,775,807  f\n");
}

TEST(a_very_deep_stack_gives_short_lines) {
  uint32_t functions[] = {add_function((ws_function_t){.index = 0, .name = "even"}),
                          add_function((ws_function_t){.index = 1, .name = "odd"})};
  uint32_t node = WS_NONE;
  for (size_t i = 0; i < 100000; i++) node = add_stack(node, ws_frame_of(functions[i % 2]), 1);
  assert_ok(report((ws_report_options_t){.tree = true, .threshold = 99}));
  assert_shows("| (1000) even\n");
  assert_in_range(text_size, 1000, 100000);
  assert_ok(report((ws_report_options_t){.function = "odd"}));
  assert_shows("99,999  even\n");
}

TEST(wide_characters_are_cut_whole_to_fit_a_terminal) {
  static const char name[] = "start_関数関数関数関数関数関数関数関数関数関数関数関数_end";
  for (size_t columns = 16; columns < 30; columns++) {
    ws_page_t page = {.stream = capture(), .terminal.columns = columns};
    ws_page_name(&page, name, 0);
    assert_in_range(page.column, columns - 3, columns);
    ws_page_end_line(&page);
    ws_page_code(&page, name, WS_WIDEST_CODE);
    assert_in_range(page.column, columns - 1, columns);
    ws_page_end_line(&page);
    assert_int_equal(fclose(page.stream), 0);
    assert_ok(ws_page_close(&page, WS_OK));
    assert_null(u8_check((const uint8_t *)text, text_size));
    assert_shows("_end\nstart_");
  }
}

TEST(short_names_keep_what_names_the_function) {
  static const char *const cases[][2] = {
      {"void std::sort<std::less<int> >(int*, int*)", "void std::sort<..>(..)"},
      {"map<int, int>::operator[](int const&) const", "map<..>::operator[](..) const"},
      {"less<int>::operator()(long, long)", "less<int>::operator()(..)"},
      {"(anonymous namespace)::operator<(box<long>, box<long>)",
       "(anonymous namespace)::operator<(..)"},
      {"<Vec<fn() -> u8> as Drop>::drop", "<Vec<..> as Drop>::drop"},
      {"never<closed(at all)", "never<closed(at all)"},
  };
  for (size_t i = 0; i < WS_COUNT_OF(cases); i++) {
    ws_writer_t name = {0};
    ws_write_short_name(&name, cases[i][0]);
    assert_string_equal(ws_writer_text(&name), cases[i][1]);
    ws_writer_release(&name);
  }
}

int main(void) {
#define WITH(test, setup) cmocka_unit_test_setup_teardown(test, setup, stop)
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(short_names_keep_what_names_the_function),
      WITH(tables_count_recursion_once, start),
      WITH(calls_are_shown_as_a_tree_and_as_neighbours, start),
      WITH(functions_are_found_by_name_index_or_part, start),
      WITH(annotation_interleaves_three_levels, start),
      WITH(annotation_says_what_is_missing, start),
      WITH(the_header_says_how_far_to_trust_the_figures, start_empty),
      WITH(counts_without_stacks_have_no_inclusive_column, NULL),
      WITH(a_very_deep_stack_gives_short_lines, start_empty),
      WITH(wide_characters_are_cut_whole_to_fit_a_terminal, start_empty),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
