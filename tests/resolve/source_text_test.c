#include <stdio.h>
#include <sys/stat.h>

#include "base/os/output.h"
#include "resolve/disk.h"
#include "resolve/source_file.h"
#include "support/unit.h"
#include "symbols/remap.h"

// `expected` has a bar after each line.
static void assert_lines(const char *path, ws_bytes_t contents, const char *expected) {
  assert_ok(ws_output_write_file(path, contents));
  ws_source_file_t file;
  ws_roots_t *roots;
  assert_ok(ws_roots_create(&roots));
  assert_ok(ws_source_file_read(roots, path, NULL, &(size_t){0}, &file));
  ws_roots_destroy(roots);
  ws_writer_t lines = {0};
  ws_arena_t arena = {0};
  for (uint32_t line = 1; line <= file.line_starts.count; line++) {
    const char *text;
    assert_ok(ws_source_file_line(&file, line, &arena, &text));
    ws_write_format(&lines, "%s|", text);
  }
  ws_arena_release(&arena);
  assert_string_equal(ws_writer_text(&lines), expected);
  ws_writer_release(&lines);
  ws_source_file_release(&file);
}

TEST(every_line_end_gives_the_same_lines) {
  assert_lines("a.c", BYTES("a\n\nb\n"), "a||b|");
  assert_lines("a.c", BYTES("a\n\nb"), "a||b|");
  assert_lines("a.c", BYTES("a\r\n\r\nb\r\n"), "a||b|");
  assert_lines("a.c", BYTES("a\r\rb\r"), "a||b|");
  assert_lines("a.c", BYTES("a\r\r\nb"), "a||b|");
  assert_lines("a.c", BYTES("a\n\rb"), "a||b|");
  assert_lines("a.c", BYTES("\357\273\277a\n\nb"), "a||b|");
  assert_lines("a.c", BYTES(""), "");
}

TEST(rust_ends_no_line_at_a_lone_return) {
  assert_lines("a.rs", BYTES("a\rb\r\nc"), "a\rb|c|");
}

TEST(what_is_not_utf8_is_replaced) {
  assert_lines("a.c", BYTES("caf\351\n\0x\n"), "caf\uFFFD|\uFFFDx|");
}

TEST(a_long_line_is_cut_between_characters) {
  ws_writer_t line = {0}, expected = {0};
  for (int i = 0; i < 500; i++) ws_write_format(&line, "€");
  for (int i = 0; i < 333; i++) ws_write_format(&expected, "€");
  ws_write_format(&expected, "…|");
  assert_lines("a.c", ws_writer_bytes(&line), ws_writer_text(&expected));
  ws_writer_release(&line);
  ws_writer_release(&expected);
}

static const char *line_of(ws_profile_t *profile, const char *file, uint32_t line) {
  const char *text;
  assert_ok(ws_profile_keep_text(profile, &file));
  assert_ok(ws_profile_source_line(profile, file, line, &text));
  return text ? text : "(none)";
}

TEST(the_disk_serves_only_regular_files_without_recorded_text) {
  assert_int_equal(mkdir("folder", 0700), 0);
  assert_int_equal(mkfifo("pipe.c", 0600), 0);
  assert_ok(ws_output_write_file("folder/beside.c", BYTES("one\ntwo\n")));
  assert_ok(ws_output_write_file("recorded.c", BYTES("new\nnew\n")));
  ws_profile_t *profile;
  assert_ok(ws_profile_create(&profile));
  uint32_t id;
  assert_ok(ws_profile_add_module(
      profile, (ws_profile_module_t){"app.wasm", .path = "folder/app.wasm"}, &id));
  ws_roots_t *roots;
  assert_ok(ws_roots_create(&roots));
  assert_ok(ws_add_disk(profile, roots, (ws_binaries_t){0}, (ws_notices_t){0}));
  ws_source_line_t recorded = {"recorded.c", 1, 1, "old"};
  assert_ok(ws_profile_keep_text(profile, &recorded.file));
  assert_ok(ws_profile_add_source_line(profile, recorded));
  assert_string_equal(line_of(profile, "folder/beside.c", 2), "two");
  assert_string_equal(line_of(profile, "folder/beside.c", 0), "(none)");
  assert_string_equal(line_of(profile, "folder/beside.c", 3), "(none)");
  assert_string_equal(line_of(profile, "pipe.c", 1), "(none)");
  assert_string_equal(line_of(profile, "folder", 1), "(none)");
  assert_string_equal(line_of(profile, "recorded.c", 1), "old");
  assert_string_equal(line_of(profile, "recorded.c", 2), "(none)");
  ws_profile_destroy(profile);
}

static void assert_remapped(const char *from, const char *to, const char *path,
                            const char *expected) {
  ws_remap_t rules[] = {{ws_bytes_of(from), ws_bytes_of(to)}, {BYTES("/build"), BYTES("/later")}};
  ws_writer_t result = {0};
  ws_write_remapped(&result, (ws_remaps_t){rules, WS_COUNT_OF(rules)}, path);
  assert_string_equal(ws_writer_text(&result), expected);
  ws_writer_release(&result);
}

TEST(remaps_replace_whole_folders) {
  assert_remapped("/build", "/home", "/build/a.c", "/home/a.c");
  assert_remapped("/build/", "/home/", "/build/a.c", "/home/a.c");
  assert_remapped("/build", "/home", "/builder/a.c", "/builder/a.c");
  assert_remapped("/other", "/home", "/build/a.c", "/later/a.c");
  assert_remapped("/build", "", "/build/a.c", "a.c");
  assert_remapped("/build", "/", "/build/a.c", "/a.c");
  assert_remapped("/", "/mount", "/build/a.c", "/mount/build/a.c");
  assert_remapped("", "/home", "a.c", "/home/a.c");
  assert_remapped("/build/a.c", "b.c", "/build/a.c", "b.c");
  assert_remapped("C:\\work", "/home", "C:\\work\\src\\a.c", "/home/src/a.c");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_line_end_gives_the_same_lines),
      cmocka_unit_test(rust_ends_no_line_at_a_lone_return),
      cmocka_unit_test(what_is_not_utf8_is_replaced),
      cmocka_unit_test(a_long_line_is_cut_between_characters),
      cmocka_unit_test(the_disk_serves_only_regular_files_without_recorded_text),
      cmocka_unit_test(remaps_replace_whole_folders),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
