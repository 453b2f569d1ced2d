#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/metrics.h"
#include "base/os/file.h"
#include "base/os/output.h"
#include "base/reader.h"
#include "interop/open.h"
#include "resolve/recorder.h"
#include "support/unit.h"

enum { FRAME_COUNT = 300, DEPTH_LIMIT = 200, HEADER_SIZE = 32, FRAMING_SIZE = 20 };

// One function, which is exported as "f" and whose body lies at offsets 29 to 32.
#define MODULE "\0asm\1\0\0\0\1\4\1\x60\0\0\3\2\1\0\7\5\1\1f\0\0\12\6\1\4\0\1\1\13"

static ws_binary_t *binary;
static uint64_t random_state;

static uint32_t random_below(uint32_t limit) {
  random_state = random_state * UINT64_C(6364136223846793005) + 1;
  return (uint32_t)((random_state >> 32) * limit >> 32);
}

// A sum over the samples that any wrong frame, order or weight changes.
typedef struct digest_t {
  uint64_t running;
  uint64_t all;
} digest_t;

static uint64_t extend(uint64_t stack, uint32_t native_offset) {
  const uint64_t key[] = {stack, native_offset};
  return ws_hash(key, sizeof key);
}

// The host's frame, which is the first, is in no machine code.
static uint32_t frame_number(const ws_frame_t *frame) {
  return frame->body == WS_NONE ? 0 : frame->native_offset;
}

static uint64_t digest_of(const ws_profile_t *profile) {
  WS_VECTOR(uint64_t) stacks = {0};
  uint64_t digest = 0;
  for (size_t i = 0; i < profile->nodes.count; i++) {
    const ws_node_t *node = &profile->nodes.items[i];
    uint64_t stack = extend(node->parent < stacks.count ? stacks.items[node->parent] : 0,
                            frame_number(&profile->frames.items[node->frame]));
    assert_ok(WS_PUSH(&stacks, stack));
    digest += stack * ws_node_value(profile->metric, i);
  }
  WS_RELEASE(&stacks);
  return digest;
}

// Frame N has the native offset N.
static ws_recorder_t *start(const char *path, const char *machine_code, uint32_t frame_count) {
  ws_recorder_t *recorder;
  ws_recorder_options_t options = {.path = path, .command = "app.wasm x", .rate = 1000};
  assert_ok(ws_recorder_create(&options, &recorder));
  ws_recorder_publish(recorder);
  const ws_address_row_t rows[] = {{0, WS_NONE}, {2, 30}};
  ws_native_code_t native = {WS_ISA_X86_64, ws_bytes_of(machine_code), rows,
                             .row_count = WS_COUNT_OF(rows)};
  uint32_t module, guest, host, again;
  assert_ok(ws_recorder_add_module(recorder, binary, binary, &module));
  assert_ok(ws_recorder_add_function(recorder, module, 0, &native, &guest));
  assert_ok(ws_recorder_add_named_function(recorder, WS_FUNCTION_HOST, "fd_write", &host));
  assert_ok(ws_recorder_add_named_function(recorder, WS_FUNCTION_HOST, "fd_write", &again));
  assert_int_equal(again, host);
  for (uint32_t i = 0, id; i < frame_count; i++) {
    assert_ok(ws_recorder_add_frame(recorder, i ? guest : host, i ? 30 : WS_NONE, i, &id));
    assert_int_equal(id, i);
  }
  return recorder;
}

static digest_t record(const char *path, uint32_t sample_count, uint32_t frame_count) {
  ws_recorder_t *recorder = start(path, "code", frame_count);
  digest_t digest = {0};
  uint32_t frames[DEPTH_LIMIT];
  ws_sample_t sample = {.frames = frames};
  for (uint32_t i = 0; i < sample_count; i++) {
    size_t kept = random_below((uint32_t)sample.depth + 1);
    sample.depth = 1 + random_below(frame_count < DEPTH_LIMIT ? frame_count : DEPTH_LIMIT);
    for (; kept < sample.depth; kept++) frames[kept] = random_below(frame_count);
    sample.time += random_below(2000000);
    sample.running = random_below(3);
    sample.waiting = random_below(2) * random_below(1000);
    assert_ok(ws_recorder_add_sample(recorder, &sample));
    uint64_t stack = 0;
    for (size_t j = 0; j < sample.depth; j++) stack = extend(stack, frames[j]);
    digest.running += stack * sample.running;
    digest.all += stack * (sample.running + sample.waiting);
    if (random_below(1 + sample_count / 4) == 0) assert_ok(ws_recorder_flush(recorder));
  }
  assert_ok(ws_recorder_add_lost(recorder, 7));
  assert_ok(ws_recorder_add_note(recorder, "100% a note."));
  ws_run_t run = {.ending = "exit status 3", .start_up_time = 1, .wall_time = 3, .cpu_time = 2};
  assert_ok(ws_recorder_finish(recorder, &run));
  ws_recorder_destroy(recorder);
  return digest;
}

static ws_profile_t *load(const char *path, bool include_waiting) {
  ws_profile_t *profile;
  ws_open_options_t options = {ws_formats, .metric = include_waiting ? WS_WALL_METRIC : NULL};
  assert_ok(ws_profile_open(path, &options, &profile));
  return profile;
}

static ws_writer_t contents_of(const char *path) {
  ws_writer_t contents = {0};
  assert_ok(ws_file_read(path, INT32_MAX, &contents));
  return contents;
}

static const char *joined(ws_bytes_t first, ws_bytes_t second) {
  ws_writer_t both = {0};
  ws_write_bytes(&both, first);
  ws_write_bytes(&both, second);
  // Replacing a file makes some file systems wait for the disk.
  unlink("joined");
  assert_ok(ws_output_write_file("joined", ws_writer_bytes(&both)));
  ws_writer_release(&both);
  return "joined";
}

static bool has_note(const ws_profile_t *profile, const char *part) {
  for (size_t i = 0; i < profile->notes.count; i++) {
    if (strstr(profile->notes.items[i], part)) return true;
  }
  return false;
}

TEST(stacks_and_weights_come_back) {
  for (uint32_t seed = 1; seed <= 6; seed++) {
    random_state = seed;
    digest_t expected = record("a", seed * seed * 200, seed % 2 ? FRAME_COUNT : 4);
    ws_profile_t *running = load("a", false), *all = load("a", true);
    assert_int_equal(digest_of(running), expected.running);
    assert_int_equal(digest_of(all), expected.all);
    assert_int_equal(running->metric->total, ws_sample_counts(all).running);
    assert_int_equal(all->metric->total,
                     running->metric->total + ws_sample_counts(running).waiting);
    ws_profile_destroy(running);
    ws_profile_destroy(all);
  }
}

TEST(the_run_and_its_code_come_back) {
  record("a", 10, 4);
  ws_profile_t *profile = load("a", false);
  const ws_run_t *run = profile->run;
  assert_string_equal(run->command, "app.wasm x");
  assert_string_equal(run->ending, "exit status 3");
  assert_true(profile->metric->rate == 1000 && run->lost_samples == 7);
  assert_true(run->start_up_time == 1 && run->cpu_time == 2 && run->wall_time == 3);
  assert_true(has_note(profile, "100% a note."));
  assert_int_equal(profile->functions.count, 2);
  const ws_function_t *guest = &profile->functions.items[ws_profile_find_function(profile, 0, 0)];
  assert_string_equal(guest->name, "f");
  assert_int_equal(guest->code_offset, 29);
  assert_true(ws_bytes_equal(guest->code, BYTES("\0\1\1\13")));
  const ws_native_code_t *body = &profile->bodies.items[guest->first_body];
  assert_true(body->isa == WS_ISA_X86_64 && ws_bytes_are(body->bytes, "code"));
  const ws_address_row_t rows[] = {{0, WS_NONE}, {2, 30}};
  assert_int_equal(body->row_count, 2);
  assert_memory_equal(body->rows, rows, sizeof rows);
  ws_profile_destroy(profile);
}

TEST(joined_recordings_add_up) {
  uint64_t expected = record("a", 500, 5).all + record("b", 3000, FRAME_COUNT).all;
  ws_writer_t a = contents_of("a"), b = contents_of("b");
  ws_profile_t *profile = load(joined(ws_writer_bytes(&a), ws_writer_bytes(&b)), true);
  assert_int_equal(digest_of(profile), expected);
  assert_true(profile->modules.count == 1 && profile->functions.count == 2);
  assert_true(profile->run->wall_time == 6 && profile->run->lost_samples == 14);
  assert_false(has_note(profile, "cut off"));
  ws_profile_destroy(profile);
  ws_writer_release(&a);
  ws_writer_release(&b);
}

TEST(offsets_in_other_machine_code_stay_with_it) {
  record("a", 0, 0);
  ws_recorder_t *recorder = start("b", "other code", 3);
  assert_ok(ws_recorder_finish(recorder, &(ws_run_t){0}));
  ws_recorder_destroy(recorder);
  ws_writer_t a = contents_of("a"), b = contents_of("b");
  ws_profile_t *profile = load(joined(ws_writer_bytes(&a), ws_writer_bytes(&b)), true);
  assert_true(profile->frames.count == 3 && profile->bodies.count == 2);
  for (uint32_t i = 1; i < 3; i++) {
    const ws_frame_t *frame = &profile->frames.items[i];
    assert_true(frame->offset == 30 && frame->native_offset == i);
    assert_true(ws_bytes_are(profile->bodies.items[frame->body].bytes, "other code"));
  }
  ws_profile_destroy(profile);
  ws_writer_release(&a);
  ws_writer_release(&b);
}

static uint64_t digest_of_cut(ws_bytes_t first, ws_bytes_t second) {
  ws_profile_t *profile = load(joined(first, second), true);
  assert_true(has_note(profile, "is cut off at offset"));
  assert_null(profile->run->ending);
  uint64_t digest = digest_of(profile);
  ws_profile_destroy(profile);
  return digest;
}

static size_t chunk_size_at(ws_bytes_t file, size_t offset) {
  ws_reader_t reader = ws_reader_of((ws_bytes_t){file.data + offset + 8, 4}, 0, NULL);
  return FRAMING_SIZE + ws_read_fixed(&reader, 4);
}

TEST(every_cut_gives_the_whole_chunks_alone_or_joined) {
  uint64_t expected = record("a", 30, 5).all;
  ws_writer_t file = contents_of("a");
  ws_bytes_t whole = ws_writer_bytes(&file), nothing = {0};
  uint64_t of_whole_chunks = 0;
  for (size_t size = 1, boundary = HEADER_SIZE; size < whole.size; size++) {
    ws_bytes_t cut = {whole.data, size};
    if (size == boundary) {
      of_whole_chunks = digest_of_cut(cut, nothing);
      boundary += chunk_size_at(whole, boundary);
    }
    ws_profile_t *profile;
    if (size < HEADER_SIZE) {
      assert_error(ws_profile_open(joined(cut, nothing), &(ws_open_options_t){.format = ws_formats},
                                   &profile),
                   "header is cut off");
    } else {
      assert_int_equal(digest_of_cut(cut, nothing), of_whole_chunks);
    }
    assert_int_equal(digest_of_cut(cut, whole), of_whole_chunks + expected);
    assert_int_equal(digest_of_cut(whole, cut), of_whole_chunks + expected);
  }
  assert_int_equal(of_whole_chunks, expected);
  ws_writer_release(&file);
}

TEST(every_changed_byte_is_an_error) {
  record("a", 30, 5);
  ws_writer_t file = contents_of("a"), copy = contents_of("a");
  for (size_t at = 0; at < file.size; at++) {
    copy.data[at] ^= (uint8_t)(1 + random_below(255));
    ws_bytes_t next = at % 2 ? ws_writer_bytes(&file) : (ws_bytes_t){0};
    ws_profile_t *profile;
    assert_error(ws_profile_open(joined(ws_writer_bytes(&copy), next),
                                 &(ws_open_options_t){.format = ws_formats}, &profile),
                 at < 4 ? "not a" : "damaged");
    copy.data[at] = file.data[at];
  }
  ws_writer_release(&file);
  ws_writer_release(&copy);
}

static void limit_file_size(rlim_t size) {
  struct rlimit limit;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
  limit.rlim_cur = size < limit.rlim_max ? size : limit.rlim_max;
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static void assert_holds(const char *path, const char *text) {
  ws_writer_t contents = contents_of(path);
  assert_string_equal(ws_writer_text(&contents), text);
  ws_writer_release(&contents);
}

TEST(earlier_recordings_stay_until_the_new_one_is_published) {
  assert_ok(ws_output_write_file("kept", BYTES("earlier")));
  assert_ok(ws_output_write_file("kept.old", BYTES("earliest")));
  ws_recorder_options_t options = {.path = "kept"};
  ws_recorder_t *recorder;
  limit_file_size(10);
  ws_status_t status = ws_recorder_create(&options, &recorder);
  limit_file_size(RLIM_INFINITY);
  assert_error(status, "kept: cannot write: File too large");
  assert_ok(ws_recorder_create(&options, &recorder));
  ws_recorder_destroy(recorder);
  assert_holds("kept", "earlier");
  assert_holds("kept.old", "earliest");
  record("kept", 1, 1);
  assert_holds("kept.old", "earlier");
  options.path = "missing/a";
  assert_error(ws_recorder_create(&options, &recorder), "missing/a: cannot write: No such file");
}

TEST(a_disk_that_fills_leaves_a_readable_file) {
  ws_recorder_t *recorder = start("a", "code", 2);
  const uint32_t frames[] = {1};
  ws_sample_t sample = {.running = 1, .frames = frames, .depth = 1};
  limit_file_size(200000);
  ws_status_t status = WS_OK;
  for (int i = 0; i < 100000 && !status; i++) status = ws_recorder_add_sample(recorder, &sample);
  limit_file_size(RLIM_INFINITY);
  assert_error(status, "a: cannot write: File too large");
  assert_error(ws_recorder_finish(recorder, &(ws_run_t){0}), "a: cannot write: File too large");
  ws_recorder_destroy(recorder);
  ws_profile_t *profile = load("a", false);
  assert_true(has_note(profile, "cut off"));
  assert_in_range(profile->metric->total, 25000, 40000);
  ws_profile_destroy(profile);
}

int main(void) {
  (void)signal(SIGXFSZ, SIG_IGN);
  ws_writer_t file = {0};
  ws_write_bytes(&file, BYTES(MODULE));
  assert_ok(ws_binary_create("app.wasm", &file, (ws_notices_t){0}, &binary));
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(stacks_and_weights_come_back),
      cmocka_unit_test(the_run_and_its_code_come_back),
      cmocka_unit_test(joined_recordings_add_up),
      cmocka_unit_test(offsets_in_other_machine_code_stay_with_it),
      cmocka_unit_test(every_cut_gives_the_whole_chunks_alone_or_joined),
      cmocka_unit_test(every_changed_byte_is_an_error),
      cmocka_unit_test(earlier_recordings_stay_until_the_new_one_is_published),
      cmocka_unit_test(a_disk_that_fills_leaves_a_readable_file),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  ws_binary_destroy(binary);
  return failures;
}
