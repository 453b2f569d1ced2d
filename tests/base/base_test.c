#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/output.h"
#include "base/reader.h"
#include "base/text.h"
#include "support/unit.h"

TEST(integers_survive_writing_and_reading) {
  ws_writer_t writer = {0};
  for (unsigned bit = 0; bit < 64; bit++) {
    for (uint64_t near = 0; near < 3; near++) {
      uint64_t value = (UINT64_C(1) << bit) + near - 1;
      writer.size = 0;
      ws_write_uleb(&writer, value);
      ws_write_sleb(&writer, (int64_t)value);
      ws_write_sleb(&writer, (int64_t)~value);
      ws_write_fixed(&writer, value, 8);
      ws_reader_t reader = ws_reader_of(ws_writer_bytes(&writer), 0, NULL);
      assert_int_equal(ws_read_u64(&reader), value);
      assert_int_equal(ws_read_sleb(&reader, 64), value);
      assert_int_equal(ws_read_sleb(&reader, 64), ~value);
      assert_int_equal(ws_read_fixed(&reader, 8), value);
      assert_int_equal(ws_reader_remaining(&reader), 0);
      assert_ok(ws_reader_status(&reader));
    }
  }
  ws_writer_release(&writer);
}

TEST(padding_is_accepted_but_excess_bits_are_not) {
  ws_reader_t reader = ws_reader_of(BYTES("\x81\x80\x80\x80\x00\xff\xff\xff\xff\x1f"), 16, "part");
  assert_int_equal(ws_read_u32(&reader), 1);
  assert_int_equal(ws_read_u32(&reader), 0);
  assert_error(ws_reader_status(&reader), "part, offset 0x15: ");
}

TEST(a_count_must_fit_in_what_remains) {
  ws_reader_t reader = ws_reader_of(BYTES("\x03"
                                          "abcde"),
                                    0, NULL);
  assert_int_equal(ws_read_count(&reader, 2), 0);
  assert_int_equal(ws_read_byte(&reader), 0);
  assert_error(ws_reader_status(&reader), "offset 0x0");
}

TEST(printable_text_cannot_steer_a_terminal) {
  ws_writer_t writer = {0};
  // NOLINTNEXTLINE(misc-misleading-bidirectional)
  ws_write_printable(&writer, "a\n\x1b[2J\xe2\x80\xae\xff\u00e9");
  assert_string_equal(ws_writer_text(&writer), "a\\n\\x1b[2J\\u202e\\xff\u00e9");
  ws_writer_release(&writer);
  assert_int_equal(ws_text_columns("a\u00e9\u65e5"), 4);
}

static void assert_contents(const char *path, const char *wanted) {
  ws_writer_t contents = {0};
  assert_ok(ws_file_read(path, 100, &contents));
  assert_string_equal(ws_writer_text(&contents), wanted);
  ws_writer_release(&contents);
}

TEST(a_failed_output_leaves_the_file_as_it_was) {
  assert_ok(ws_output_write_file("file", BYTES("before")));
  ws_output_t output;
  assert_ok(ws_output_open("file", &output));
  fputs("half", output.stream);
  assert_error(ws_output_close(&output, ws_error("failed")), "failed");
  assert_contents("file", "before");
}

TEST(an_output_is_written_through_a_link) {
  assert_ok(ws_output_write_file("target", BYTES("before")));
  assert_int_equal(symlink("target", "link"), 0);
  assert_ok(ws_output_write_file("link", BYTES("after")));
  assert_contents("target", "after");
}

TEST(a_link_is_followed_to_a_file_that_is_yet_to_be_made) {
  assert_int_equal(mkdir("folder", 0700), 0);
  assert_int_equal(symlink("folder/second", "first"), 0);
  assert_int_equal(symlink("made", "folder/second"), 0);
  assert_ok(ws_output_write_file("first", BYTES("new")));
  assert_contents("folder/made", "new");
}

TEST(a_path_from_a_module_leads_only_to_a_regular_file_within_the_limit) {
  ws_writer_t contents = {0};
  assert_int_equal(mkfifo("pipe", 0600), 0);
  assert_error(ws_file_read_regular("pipe", 100, &contents), "pipe: ");
  assert_ok(ws_output_write_file("large", BYTES("12345")));
  assert_error(ws_file_read_regular("large", 4, &contents), "large: ");
  ws_writer_release(&contents);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(integers_survive_writing_and_reading),
      cmocka_unit_test(padding_is_accepted_but_excess_bits_are_not),
      cmocka_unit_test(a_count_must_fit_in_what_remains),
      cmocka_unit_test(printable_text_cannot_steer_a_terminal),
      cmocka_unit_test(a_failed_output_leaves_the_file_as_it_was),
      cmocka_unit_test(an_output_is_written_through_a_link),
      cmocka_unit_test(a_link_is_followed_to_a_file_that_is_yet_to_be_made),
      cmocka_unit_test(a_path_from_a_module_leads_only_to_a_regular_file_within_the_limit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
