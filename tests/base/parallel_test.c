#include "base/os/parallel.h"

#include "base/os/file.h"
#include "base/os/output.h"
#include "base/vector.h"
#include "support/unit.h"

enum { ITEM_COUNT = 5000 };

typedef struct tally_t {
  uint32_t first_bad;
  uint32_t kept;
  bool is_in_order;
} tally_t;

static size_t uneven_size(const void *context, uint32_t item) {
  (void)context;
  return item % 7;
}

static ws_status_t work(const void *context, void *scratch, ws_batch_t batch) {
  const tally_t *tally = context;
  *(uint32_t *)scratch = batch.first;
  for (uint32_t item = batch.first; item < batch.end; item++) {
    if (item >= tally->first_bad) return ws_error("item %u", item);
  }
  return WS_OK;
}

static ws_status_t keep(void *context, void *scratch, ws_batch_t batch) {
  tally_t *tally = context;
  tally->is_in_order &= batch.first == tally->kept && *(uint32_t *)scratch == batch.first;
  tally->kept = batch.end;
  return WS_OK;
}

static ws_status_t run(size_t thread_count, tally_t *tally) {
  return ws_run_in_batches(
      (ws_items_t){ITEM_COUNT, uneven_size, NULL, 10, thread_count},
      (ws_batch_job_t){work, keep, .scratch_size = sizeof(uint32_t), .context = tally});
}

TEST(any_number_of_threads_keeps_the_order_and_gives_the_first_error) {
  for (size_t thread_count = 1; thread_count <= 16; thread_count++) {
    tally_t tally = {.first_bad = ITEM_COUNT, .is_in_order = true};
    assert_ok(run(thread_count, &tally));
    assert_true(tally.is_in_order);
    assert_int_equal(tally.kept, ITEM_COUNT);

    tally = (tally_t){.first_bad = 1234, .is_in_order = true};
    assert_error(run(thread_count, &tally), "item 1234");
    assert_true(tally.is_in_order);
    assert_in_range(tally.kept, 1224, 1234);
  }
}

TEST(a_large_file_is_read_whole_after_what_was_there) {
  ws_writer_t written = {0}, read = {0};
  for (uint32_t i = 0; i < 2500001; i++) ws_write_fixed(&written, i, sizeof i);
  assert_ok(ws_output_write_file("large", ws_writer_bytes(&written)));
  ws_write_bytes(&read, BYTES("abc"));
  assert_ok(ws_file_read("large", written.size, &read));
  assert_int_equal(read.size, 3 + written.size);
  assert_memory_equal(read.data, "abc", 3);
  assert_memory_equal(read.data + 3, written.data, written.size);
  ws_writer_release(&written);
  ws_writer_release(&read);
}

TEST(sorting_in_threads_gives_what_one_thread_gives) {
  enum { COUNT = 100001 };
  static uint32_t items[COUNT], expected[COUNT];
  for (uint32_t i = 0; i < COUNT; i++) items[i] = expected[i] = i * 2654435761U >> 16;
  ws_sort(expected, COUNT, sizeof *expected, ws_compare_u32);
  ws_sort_in_threads(items, COUNT, sizeof *items, ws_compare_u32);
  assert_memory_equal(items, expected, sizeof items);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_number_of_threads_keeps_the_order_and_gives_the_first_error),
      cmocka_unit_test(sorting_in_threads_gives_what_one_thread_gives),
      cmocka_unit_test(a_large_file_is_read_whole_after_what_was_there),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
