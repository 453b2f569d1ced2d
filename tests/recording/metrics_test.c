// Metrics, threads, stacks, values and marks, from the writer to a profile and through a merge.
#include <stdio.h>
#include <unistd.h>

#include "base/os/output.h"
#include "interop/open.h"
#include "recording/writer.h"
#include "support/unit.h"

enum { METRIC_LIMIT = 64, NAME_LIMIT = 64, DEPTH_LIMIT = 16384, BODY_LIMIT = 1024 };

static ws_chunk_writer_t writer;
static ws_profile_t *profile;

static const ws_metric_t sent = {"sent", "bytes", "meter", .has_stacks = true};
static const ws_metric_t held = {"held", "bytes", "meter", .aggregation = WS_LEVEL,
                                 .has_stacks = true};

// Frame 0 is in "outer", and frame 1 in "inner".
static void begin(void) {
  ws_chunk_writer_release(&writer);
  writer = (ws_chunk_writer_t){0};
  ws_put_header(&writer);
  for (int i = 0; i < 2; i++) {
    ws_function_t function = {.kind = WS_FUNCTION_HOST, .name = i ? "inner" : "outer"};
    ws_put_frame(&writer, ws_put_function(&writer, &function, NULL), WS_NONE, WS_NONE);
  }
}

static const char *store(const char *path, const ws_writer_t *chunks) {
  assert_ok(ws_writer_status(chunks));
  // Replacing a file makes some file systems wait for the disk.
  unlink(path);
  assert_ok(ws_output_write_file(path, ws_writer_bytes(chunks)));
  return path;
}

static const char *end(const char *path, uint64_t wall_time) {
  ws_put_end(&writer, &(ws_run_t){.wall_time = wall_time});
  return store(path, &writer.chunks);
}

static ws_status_t load(const char *path) {
  ws_profile_destroy(profile);
  return ws_profile_open(path, &(ws_open_options_t){.with_timeline = true}, &profile);
}

// Writes "sum". `second` may be NULL.
static ws_status_t merge(const char *first, const char *second) {
  ws_writer_t chunks = {0};
  ws_status_t status = ws_profiles_merge((const char *[]){first, second}, second ? 2 : 1,
                                         &(ws_open_options_t){0}, &chunks);
  if (!status) store("sum", &chunks);
  ws_writer_release(&chunks);
  return status;
}

static int stop(void **state __attribute__((unused))) {
  ws_chunk_writer_release(&writer);
  ws_profile_destroy(profile);
  return 0;
}

static const ws_metric_t *metric_named(const char *name) {
  const ws_metric_t *metric = ws_profile_find_metric(profile, name);
  assert_non_null(metric);
  return metric;
}

// Of the stacks that end in this function, on threads of this name or, for NULL, on all.
static uint64_t value_of(const char *metric, const char *function, const char *thread) {
  uint64_t sum = 0;
  for (size_t i = 0; i < profile->nodes.count; i++) {
    const ws_node_t *node = &profile->nodes.items[i];
    const char *name = profile->functions.items[profile->frames.items[node->frame].function].name;
    const char *own_thread = profile->threads.items[node->thread].name;
    if (strcmp(name, function) == 0 &&
        (!thread || (own_thread && strcmp(own_thread, thread) == 0))) {
      sum += ws_node_value(metric_named(metric), i);
    }
  }
  return sum;
}

static uint32_t put_outer(uint32_t thread) {
  return ws_put_stack(&writer, WS_NONE, 0, thread);
}

static uint32_t put_inner(uint32_t thread) {
  return ws_put_stack(&writer, put_outer(thread), 1, thread);
}

static uint32_t put_thread(const char *name, uint32_t number) {
  return ws_put_thread(&writer, &(ws_thread_t){"host", name, 7, number});
}

static void put_value(uint32_t metric, uint32_t stack, uint64_t time, uint64_t value) {
  ws_put_value(&writer, (ws_event_t){time, value, stack, metric});
}

static void put_sample(uint32_t thread, uint64_t time, uint32_t running, uint32_t waiting) {
  static const uint32_t frames[] = {0, 1};
  ws_put_sample(&writer, &(ws_sample_t){time, running, waiting, frames, 2, thread});
}

TEST(a_declaration_and_its_runs_come_back_from_a_merge) {
  const ws_metric_t declared = {"odd",      "things", "meter",
                                NULL,       WS_LEVEL, WS_RESOLUTION_APPROXIMATE_LINE,
                                WS_BOUNDED, 50,       .is_complete = true};
  begin();
  ws_put_metric(&writer, &declared);
  ws_put_runs(&writer,
              &(ws_run_t){"meter", "app x", "exit status 3", 2, 3, 5, 7, 11, .has_gaps = true});
  end("a", 0);
  assert_ok(merge("a", "a"));
  assert_ok(load("sum"));
  const ws_metric_t *metric = profile->metric;
  assert_int_equal(profile->metrics.count, 1);
  assert_string_equal(metric->name, "odd");
  assert_string_equal(metric->unit, "things");
  assert_true(metric->aggregation == WS_LEVEL && metric->accuracy == WS_BOUNDED);
  assert_true(metric->resolution == WS_RESOLUTION_APPROXIMATE_LINE && metric->rate == 50);
  assert_true(metric->is_complete && !metric->has_stacks && !metric->includes);
  const ws_run_t *run = profile->run;
  assert_string_equal(run->method, "meter");
  assert_string_equal(run->command, "app x");
  assert_string_equal(run->ending, "exit status 3");
  assert_true(run->count == 4 && run->start_up_time == 6 && run->wall_time == 10);
  assert_true(run->cpu_time == 14 && run->lost_samples == 22 && run->has_gaps && !run->is_cut_off);
}

TEST(values_keep_their_stacks_threads_and_times) {
  begin();
  uint32_t metric = ws_put_metric(&writer, &sent);
  uint32_t first = put_inner(put_thread("first", 1)), second = put_inner(put_thread("second", 2));
  put_value(metric, first, 0, 1);
  put_value(metric, second, WS_NO_TIME, 20);
  put_value(metric, second, 30, 300);
  put_value(metric, put_outer(WS_ANY_THREAD), WS_NO_TIME, 4000);
  end("a", 100);
  assert_ok(merge("a", "a"));
  assert_ok(merge("sum", "a"));
  assert_ok(load("sum"));
  assert_int_equal(profile->threads.count, 3);
  const ws_thread_t *thread = &profile->threads.items[2];
  assert_true(strcmp(thread->process, "host") == 0 && thread->process_number == 7 &&
              thread->number == 2);
  assert_int_equal(value_of("sent", "inner", "first"), 3);
  assert_int_equal(value_of("sent", "inner", "second"), 960);
  assert_int_equal(value_of("sent", "outer", NULL), 12000);
  assert_false(ws_has_timeline(profile->metric));
  static const uint64_t times[] = {0, 30, 100, 130, 200, 230};
  assert_int_equal(profile->timeline.count, WS_COUNT_OF(times));
  for (size_t i = 0; i < WS_COUNT_OF(times); i++) {
    assert_int_equal(profile->timeline.items[i].time, times[i]);
    assert_int_equal(profile->timeline.items[i].value, i % 2 ? 300 : 1);
  }
}

TEST(samples_of_threads_in_turn_stay_apart_over_many_chunks) {
  enum { ROUNDS = 30000 };
  begin();
  ws_put_run(&writer, 1000, "app");
  uint32_t first = put_thread("first", 1), second = put_thread("second", 2);
  for (uint64_t i = 0; i < ROUNDS; i++) {
    put_sample(second, 30 * i, 1, 0);
    put_sample(WS_ANY_THREAD, 30 * i + 10, 4, 0);
    put_sample(first, 30 * i + 20, 0, 2);
    if (i == ROUNDS / 2) put_thread("late", 3);
  }
  assert_ok(merge(end("a", UINT64_C(30) * ROUNDS), NULL));
  for (int is_merged = 0; is_merged < 2; is_merged++) {
    assert_ok(load(is_merged ? "sum" : "a"));
    assert_int_equal(value_of("cpu", "inner", "second"), ROUNDS);
    assert_int_equal(value_of("cpu", "inner", "first"), 0);
    assert_int_equal(value_of("wall", "inner", "first"), 2 * ROUNDS);
    assert_int_equal(value_of("wall", "inner", "late"), 0);
    assert_true(metric_named("cpu")->total == UINT64_C(5) * ROUNDS &&
                metric_named("wall")->total == UINT64_C(7) * ROUNDS);
    assert_true(ws_has_timeline(metric_named("cpu")) && ws_has_timeline(metric_named("wall")));
    assert_int_equal(profile->timeline.count, 3 * ROUNDS);
    for (size_t i = 0; i < profile->timeline.count; i++) {
      assert_int_equal(profile->timeline.items[i].time, 10 * i);
    }
  }
}

TEST(a_metric_that_includes_another_counts_it_once) {
  ws_metric_t all = sent;
  all.name = "all";
  all.includes = "sent";
  begin();
  uint32_t part = ws_put_metric(&writer, &sent), rest = ws_put_metric(&writer, &all);
  uint32_t stack = put_inner(WS_ANY_THREAD);
  put_value(part, stack, 5, 1);
  put_value(part, stack, WS_NO_TIME, 20);
  put_value(rest, stack, 6, 300);
  put_value(rest, stack, WS_NO_TIME, 4000);
  assert_ok(merge(end("a", 10), NULL));
  assert_ok(merge("sum", "a"));
  assert_ok(load("sum"));
  assert_int_equal(value_of("sent", "inner", NULL), 2 * 21);
  assert_int_equal(value_of("all", "inner", NULL), 2 * 4321);
}

TEST(cpu_time_alone_joins_wall_time_in_either_order_with_a_note) {
  for (int waits = 0; waits < 2; waits++) {
    begin();
    ws_put_run(&writer, 1000, "app");
    ws_metric_t cpu = ws_time_metric(false, 1000, WS_RESOLUTION_INSTRUCTION);
    if (!waits) ws_put_metric(&writer, &cpu);
    put_sample(WS_ANY_THREAD, 5, waits ? 20 : 1, waits ? 300 : 0);
    end(waits ? "b" : "a", 10);
  }
  for (int i = 0; i < 2; i++) {
    assert_ok(merge(i ? "a" : "b", i ? "b" : "a"));
    assert_ok(load("sum"));
    assert_int_equal(value_of("cpu", "inner", NULL), 21);
    assert_int_equal(value_of("wall", "inner", NULL), 321);
    assert_true(ws_has_timeline(metric_named("wall")));
    assert_int_equal(profile->notes.count, 1);
    assert_non_null(strstr(profile->notes.items[0], "did not sample waiting"));
  }
}

TEST(a_level_is_the_last_reading_of_each_run) {
  begin();
  uint32_t metric = ws_put_metric(&writer, &held);
  uint32_t outer = put_outer(WS_ANY_THREAD), inner = put_inner(WS_ANY_THREAD);
  put_value(metric, outer, 10, 500);
  put_value(metric, inner, 10, 600);
  put_value(metric, inner, 20, 7);
  ws_chunk_writer_flush(&writer);
  put_value(metric, inner, 20, 1);
  assert_ok(load(end("a", 100)));
  assert_true(value_of("held", "outer", NULL) == 0 && value_of("held", "inner", NULL) == 8);
  assert_ok(merge("a", "a"));
  assert_ok(merge("sum", "a"));
  assert_ok(load("sum"));
  assert_int_equal(profile->metric->total, 3 * 8);

  begin();
  metric = ws_put_metric(&writer, &held);
  outer = put_outer(WS_ANY_THREAD);
  put_value(metric, outer, 10, 500);
  put_value(metric, outer, 20, 0);
  assert_ok(load(end("a", 100)));
  assert_int_equal(profile->metric->total, 0);
}

TEST(a_sample_that_is_written_late_keeps_its_time) {
  begin();
  ws_put_run(&writer, 1000, "app");
  uint32_t thread = put_thread("first", 1);
  static const uint64_t times[] = {30, 10, 40, 20};
  for (size_t i = 0; i < WS_COUNT_OF(times); i++) put_sample(thread, times[i], 1, 0);
  assert_ok(load(end("a", 100)));
  assert_int_equal(profile->timeline.count, WS_COUNT_OF(times));
  for (size_t i = 0; i < WS_COUNT_OF(times); i++) {
    assert_int_equal(profile->timeline.items[i].time, 10 * (i + 1));
  }
}

TEST(marks_move_with_their_run) {
  for (int i = 0; i < 2; i++) {
    begin();
    ws_put_run(&writer, 1000, "app");
    uint32_t thread = put_thread(i ? "second" : "first", 1);
    put_sample(thread, 40, 1, 0);
    ws_put_mark(&writer, (ws_mark_t){40, .name = i ? "stop" : "go", .method = WS_SAMPLING_METHOD,
                                     .thread = thread});
    end(i ? "b" : "a", 100);
  }
  assert_ok(merge("a", "b"));
  assert_ok(merge("b", "sum"));
  assert_ok(load("sum"));
  assert_int_equal(profile->marks.count, 3);
  for (size_t i = 0; i < 3; i++) {
    const ws_mark_t *mark = &profile->marks.items[i];
    assert_int_equal(mark->time, 40 + 100 * i);
    assert_int_equal(mark->time, profile->timeline.items[i].time);
    assert_string_equal(mark->name, i == 1 ? "go" : "stop");
    assert_string_equal(profile->threads.items[mark->thread].name, i == 1 ? "first" : "second");
  }
}

// A stack in a foreign function whose machine code is `code`, with a value of 1.
static void put_in_body(uint32_t metric, const char *label, const char *code) {
  ws_function_t function = {.kind = WS_FUNCTION_FOREIGN, .name = "f", .origin = "script"};
  ws_native_code_t body = {WS_ISA_X86_64, ws_bytes_of(code), .label = label};
  uint32_t frame = ws_put_frame(&writer, ws_put_function(&writer, &function, &body), WS_NONE, 0);
  put_value(metric, ws_put_stack(&writer, WS_NONE, frame, WS_ANY_THREAD), WS_NO_TIME, 1);
}

TEST(equal_bodies_are_stored_once_and_others_stay_apart) {
  begin();
  uint32_t metric = ws_put_metric(&writer, &sent);
  put_in_body(metric, "quick", "one");
  put_in_body(metric, "optimised", "one");
  put_in_body(metric, NULL, "two");
  put_in_body(metric, "quick", "one");
  end("a", 0);
  assert_ok(merge("a", "a"));
  assert_ok(load("sum"));
  assert_true(profile->functions.count == 3 && profile->bodies.count == 3);
  const ws_function_t *function = &profile->functions.items[2];
  assert_true(function->kind == WS_FUNCTION_FOREIGN && strcmp(function->origin, "script") == 0);
  const ws_native_code_t *bodies = profile->bodies.items;
  assert_string_equal(bodies[0].label, "quick");
  assert_string_equal(bodies[1].label, "optimised");
  assert_true(!bodies[2].label && ws_bytes_are(bodies[2].bytes, "two"));
  assert_int_equal(profile->nodes.count, 3);
  for (size_t i = 0; i < 3; i++) {
    assert_int_equal(profile->frames.items[profile->nodes.items[i].frame].body, i);
    assert_int_equal(ws_node_value(profile->metric, i), i ? 2 : 4);
  }
}

TEST(bodies_past_the_limit_keep_their_values) {
  begin();
  uint32_t metric = ws_put_metric(&writer, &sent);
  for (int i = 0; i < BODY_LIMIT + 5; i++) {
    char code[16];
    (void)snprintf(code, sizeof code, "%d", i);
    put_in_body(metric, NULL, code);
  }
  assert_ok(merge(end("a", 0), NULL));
  assert_ok(load("sum"));
  assert_int_equal(profile->bodies.count, BODY_LIMIT);
  assert_int_equal(value_of("sent", "f", NULL), BODY_LIMIT + 5);
}

static const char *declaring(const char *path, ws_metric_t metric) {
  begin();
  ws_put_metric(&writer, &metric);
  return end(path, 0);
}

TEST(a_sum_of_declarations_claims_only_what_both_do) {
  ws_metric_t fine = sent, rough = sent;
  fine.resolution = WS_RESOLUTION_INSTRUCTION;
  fine.is_complete = true;
  rough.accuracy = WS_SAMPLED;
  declaring("a", fine);
  declaring("b", rough);
  for (int i = 0; i < 2; i++) {
    assert_ok(merge(i ? "a" : "b", i ? "b" : "a"));
    assert_ok(load("sum"));
    const ws_metric_t *sum = profile->metric;
    assert_true(sum->resolution == WS_RESOLUTION_FUNCTION && sum->accuracy == WS_SAMPLED);
    assert_false(sum->is_complete);
  }
  ws_metric_t others[] = {sent, sent, sent, sent};
  others[0].unit = "packets";
  others[1].method = "guess";
  others[2].aggregation = WS_LEVEL;
  others[3].has_stacks = false;
  for (size_t i = 0; i < WS_COUNT_OF(others); i++) {
    assert_error(merge("a", declaring("b", others[i])), "'sent' was measured in another way");
  }
}

TEST(an_id_that_nothing_has_defined_is_refused) {
  enum { METRIC, STACK, PARENT, FRAME, STACK_THREAD, MARK_THREAD, SAMPLE_THREAD, NOTHING };
  for (int wrong = METRIC; wrong <= NOTHING; wrong++) {
    begin();
    ws_put_metric(&writer, &sent);
    ws_put_stack(&writer, WS_NONE, wrong == FRAME ? 2 : 1, wrong == STACK_THREAD);
    if (wrong == PARENT) {
      // The second stack, two after its parent.
      ws_chunk_writer_flush(&writer);
      ws_write_chunk_copy(&writer.chunks, BYTES("stks"), 1, BYTES("\1\1\2\0"));
    }
    put_value(wrong == METRIC, wrong == STACK, WS_NO_TIME, 1);
    ws_put_mark(&writer, (ws_mark_t){0, .name = "go", .method = WS_SAMPLING_METHOD,
                                     .thread = wrong == MARK_THREAD});
    put_sample(wrong == SAMPLE_THREAD ? 2 : WS_ANY_THREAD, 0, 1, 0);
    if (wrong == NOTHING) {
      assert_ok(load(end("a", 0)));
    } else {
      assert_error(load(end("a", 0)), "an id that nothing has defined");
    }
  }
}

TEST(a_chunk_that_is_missing_or_repeated_is_refused) {
  static const ws_chunk_type_t types[] = {WS_CHUNK_METRIC, WS_CHUNK_STACKS, WS_CHUNK_VALUES};
  for (size_t i = 0; i < WS_COUNT_OF(types); i++) {
    begin();
    writer.batches[types[i]].first = 1;
    ws_put_metric(&writer, &sent);
    put_outer(WS_ANY_THREAD);
    put_value(0, 0, WS_NO_TIME, 1);
    assert_error(load(end("a", 0)), "missing or repeated");
  }
}

TEST(an_impossible_declaration_is_refused) {
  char name[NAME_LIMIT + 2] = "";
  memset(name, 'n', NAME_LIMIT);
  assert_ok(load(declaring("a", (ws_metric_t){name, name, .method = "meter"})));
  name[NAME_LIMIT] = 'n';
  const ws_metric_t misnamed[] = {
      {name, .unit = "u"}, {"n", .unit = name}, {.unit = "u"}, {.name = "n"}};
  for (size_t i = 0; i < WS_COUNT_OF(misnamed); i++) {
    assert_error(load(declaring("a", misnamed[i])), "1 to 64 bytes");
  }
  const ws_metric_t unknown[] = {{"n", "u", .aggregation = WS_LEVEL + 1},
                                 {"n", "u", .resolution = WS_RESOLUTION_INSTRUCTION + 1},
                                 {"n", "u", .accuracy = WS_SAMPLED + 1}};
  for (size_t i = 0; i < WS_COUNT_OF(unknown); i++) {
    assert_error(load(declaring("a", unknown[i])), "a: metric chunk, offset 0x");
  }
  assert_error(load(declaring("a", (ws_metric_t){"n", "u", .includes = "n"})), "cannot include");

  begin();
  uint32_t flat = ws_put_metric(&writer, &(ws_metric_t){"n", .unit = "u"});
  put_value(flat, put_inner(WS_ANY_THREAD), WS_NO_TIME, 1);
  assert_error(load(end("a", 0)), "a stack in a metric that has none");
}

static const char *with_metrics(int count) {
  begin();
  for (int i = 0; i < count; i++) {
    char name[16];
    (void)snprintf(name, sizeof name, "m%d", i);
    ws_put_metric(&writer, &(ws_metric_t){name, "things", .method = name});
  }
  return end("a", 0);
}

static const char *with_depth(int depth) {
  begin();
  uint32_t metric = ws_put_metric(&writer, &sent), stack = WS_NONE;
  for (int i = 0; i < depth; i++) stack = ws_put_stack(&writer, stack, 0, WS_ANY_THREAD);
  put_value(metric, stack, WS_NO_TIME, INT64_MAX);
  return end("a", 0);
}

TEST(each_limit_can_be_reached_and_not_passed) {
  assert_ok(merge(with_metrics(METRIC_LIMIT), NULL));
  assert_ok(load("sum"));
  assert_error(load(with_metrics(METRIC_LIMIT + 1)), "more metrics than the limit of 64");
  assert_ok(merge(with_depth(DEPTH_LIMIT), NULL));
  assert_ok(load("sum"));
  assert_int_equal(profile->metric->total, INT64_MAX);
  assert_error(merge("a", "sum"), "larger than 2^63 - 1");
  assert_error(load(with_depth(DEPTH_LIMIT + 1)), "deeper than the limit of 16384");

  begin();
  ws_put_run(&writer, 1000, "app");
  ws_put_mark(&writer, (ws_mark_t){INT64_MAX - 1, .name = "late", .method = WS_SAMPLING_METHOD,
                                   .thread = WS_ANY_THREAD});
  assert_ok(load(end("a", 1)));
  assert_error(merge("a", "a"), "larger than 2^63 - 1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_declaration_and_its_runs_come_back_from_a_merge),
      cmocka_unit_test(values_keep_their_stacks_threads_and_times),
      cmocka_unit_test(samples_of_threads_in_turn_stay_apart_over_many_chunks),
      cmocka_unit_test(a_metric_that_includes_another_counts_it_once),
      cmocka_unit_test(cpu_time_alone_joins_wall_time_in_either_order_with_a_note),
      cmocka_unit_test(a_level_is_the_last_reading_of_each_run),
      cmocka_unit_test(a_sample_that_is_written_late_keeps_its_time),
      cmocka_unit_test(marks_move_with_their_run),
      cmocka_unit_test(equal_bodies_are_stored_once_and_others_stay_apart),
      cmocka_unit_test(bodies_past_the_limit_keep_their_values),
      cmocka_unit_test(a_sum_of_declarations_claims_only_what_both_do),
      cmocka_unit_test(an_id_that_nothing_has_defined_is_refused),
      cmocka_unit_test(a_chunk_that_is_missing_or_repeated_is_refused),
      cmocka_unit_test(an_impossible_declaration_is_refused),
      cmocka_unit_test(each_limit_can_be_reached_and_not_passed),
  };
  return cmocka_run_group_tests(tests, NULL, stop);
}
