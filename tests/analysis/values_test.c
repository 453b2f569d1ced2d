// Tables, trees and neighbours of random profiles, against sums taken one stack at a time.
#include "analysis/calls.h"
#include "support/unit.h"

enum { FUNCTIONS = 6, POSITIONS = 14, FRAMES = 40, NODES = 150, LONGEST_STACK = NODES * POSITIONS };

static uint32_t random_below(uint32_t bound) {
  static uint64_t seed = 2026;
  seed = seed * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(seed >> 33) % bound;
}

static const char *any_text(ws_profile_t *profile) {
  static const char *const texts[] = {"a", "b", "c"};
  const char *text;
  assert_ok(
      ws_strings_intern(&profile->positions.strings, ws_bytes_of(texts[random_below(3)]), &text));
  return text;
}

static const ws_position_t *any_position(const ws_profile_t *profile) {
  uint32_t count = (uint32_t)profile->positions.all.count;
  return count && random_below(3) ? profile->positions.all.items[random_below(count)] : NULL;
}

static ws_profile_t *random_profile(void) {
  ws_profile_t *profile;
  uint32_t id;
  assert_ok(ws_profile_create(&profile));
  assert_ok(
      ws_profile_add_metric(profile, ws_time_metric(false, 0, WS_RESOLUTION_INSTRUCTION), &id));
  ws_profile_choose_metric(profile, &profile->metrics.items[id]);
  for (uint64_t hash = 0; hash < 2; hash++) {
    assert_ok(ws_profile_add_module(profile, (ws_profile_module_t){"m", .hash = hash}, &id));
  }
  for (uint32_t i = 0; i < FUNCTIONS; i++) {
    ws_function_t function = {.module = i % 2, .index = i, .name = any_text(profile)};
    assert_ok(ws_profile_add_function(profile, function, &id));
  }
  for (uint32_t i = 0; i < POSITIONS; i++) {
    ws_position_t position = {.file = any_text(profile)};
    position.function = any_text(profile);
    position.inlined_at = any_position(profile);
    position.line = random_below(3);
    const ws_position_t *kept;
    assert_ok(ws_positions_intern(&profile->positions, position, &kept));
  }
  for (uint32_t i = 0; i < FRAMES; i++) {
    ws_frame_t frame = {i % FUNCTIONS, i, WS_NONE, WS_NONE, any_position(profile)};
    assert_ok(ws_profile_add_frame(profile, frame, &id));
  }
  for (uint32_t i = 0; i < NODES; i++) {
    uint32_t parent =
        i && random_below(20) ? random_below((uint32_t)profile->nodes.count) : WS_NONE;
    assert_ok(ws_profile_add_node(profile, parent, random_below(FRAMES), WS_ANY_THREAD, &id));
    assert_ok(ws_profile_add_value(profile, profile->metric->id, id, random_below(3)));
  }
  return profile;
}

typedef struct level_t {
  uint32_t function;
  const ws_position_t *position;
} level_t;

// Innermost first.
static size_t stack_of(const ws_profile_t *profile, uint32_t node, bool inlined, level_t *levels) {
  size_t count = 0;
  for (; node != WS_NONE; node = profile->nodes.items[node].parent) {
    const ws_frame_t *frame = &profile->frames.items[profile->nodes.items[node].frame];
    const ws_position_t *position = inlined ? frame->position : NULL;
    do {
      levels[count++] = (level_t){frame->function, position};
    } while (position && (position = position->inlined_at));
  }
  return count;
}

static bool belongs(const ws_profile_t *profile, level_t level, ws_grouping_t grouping,
                    const ws_group_t *group) {
  const ws_function_t *function = &profile->functions.items[level.function];
  const ws_position_t *position = level.position;
  bool inlined = position && position->inlined_at;
  const char *name = inlined ? position->function : function->name;
  const char *file = position && position->line ? position->file : NULL;
  if (grouping == WS_BY_MODULE) return function->module == group->module;
  if (grouping == WS_BY_FILE) return file == group->file;
  if (grouping == WS_BY_LINE && (file || group->file)) {
    return file && file == group->file && position->line == group->line && name == group->name;
  }
  if (!inlined) return level.function == group->function;
  return group->inlined && name == group->name && function->module == group->module;
}

typedef struct case_t {
  ws_profile_t *profile;
  ws_walk_t walk;
  ws_table_t table;
} case_t;

static level_t levels[LONGEST_STACK];

static size_t load_stack(const case_t *test, uint32_t node) {
  return stack_of(test->profile, node, test->table.grouping != WS_BY_FUNCTION, levels);
}

static bool is_row(const case_t *test, size_t level, uint32_t row) {
  return belongs(test->profile, levels[level], test->table.grouping,
                 &test->table.rows.items[row].group);
}

// With `caller`, only the stacks in which it calls `row`.
static uint64_t naive_inclusive(const case_t *test, uint32_t row, uint32_t caller) {
  uint64_t sum = 0;
  for (uint32_t node = 0; node < test->profile->nodes.count; node++) {
    bool holds = false;
    for (size_t i = 0, count = load_stack(test, node); i < count; i++) {
      holds |= is_row(test, i, row) &&
               (caller == WS_NONE || (i + 1 < count && is_row(test, i + 1, caller)));
    }
    if (holds) sum += ws_node_value(test->profile->metric, node);
  }
  return sum;
}

static void check_table(const case_t *test) {
  uint64_t total = 0;
  for (uint32_t row = 0; row < test->table.rows.count; row++) {
    uint64_t self = 0;
    for (uint32_t node = 0; node < test->profile->nodes.count; node++) {
      load_stack(test, node);
      if (is_row(test, 0, row)) self += ws_node_value(test->profile->metric, node);
    }
    assert_int_equal(test->table.rows.items[row].self, self);
    assert_int_equal(test->table.rows.items[row].inclusive, naive_inclusive(test, row, WS_NONE));
    assert_true(row == 0 || test->table.rows.items[row - 1].self >= self);
    total += self;
  }
  assert_int_equal(total, test->profile->metric->total);
}

static uint64_t value_of_edge(const ws_call_edges_t *edges, uint32_t row) {
  for (size_t i = 0; i < edges->count; i++) {
    if (edges->items[i].row == row) return edges->items[i].value;
  }
  return 0;
}

static void check_neighbours(const case_t *test) {
  for (uint32_t row = 0; row < test->table.rows.count; row++) {
    ws_neighbours_t found;
    assert_ok(ws_neighbours_make(&test->walk, &test->table, row, &found));
    for (uint32_t other = 0; other < test->table.rows.count; other++) {
      assert_int_equal(value_of_edge(&found.callers, other), naive_inclusive(test, row, other));
      assert_int_equal(value_of_edge(&found.callees, other), naive_inclusive(test, other, row));
    }
    ws_neighbours_release(&found);
  }
}

static void check_branch(const case_t *test, const ws_branch_t *branch, const uint32_t *path) {
  uint64_t self = 0;
  uint64_t inclusive = 0;
  for (uint32_t node = 0; node < test->profile->nodes.count; node++) {
    size_t left = load_stack(test, node);
    uint32_t depth = 0;
    for (; depth <= branch->depth && left && is_row(test, left - 1, path[depth]); depth++) {
      while (left && is_row(test, left - 1, path[depth])) left--;
    }
    if (depth > branch->depth) inclusive += ws_node_value(test->profile->metric, node);
    if (depth > branch->depth && !left) self += ws_node_value(test->profile->metric, node);
  }
  assert_int_equal(branch->self, self);
  assert_int_equal(branch->inclusive, inclusive);
}

static void check_tree(const case_t *test) {
  static uint32_t path[LONGEST_STACK];
  ws_call_tree_t tree;
  ws_call_tree_t pruned;
  assert_ok(ws_call_tree_make(test->profile, &test->table, WS_NONE, 0, &tree));
  assert_ok(ws_call_tree_make(test->profile, &test->table, WS_NONE, 5, &pruned));
  uint64_t total = 0;
  size_t heavy = 0;
  for (size_t i = 0; i < tree.count; i++) {
    path[tree.items[i].depth] = tree.items[i].row;
    check_branch(test, &tree.items[i], path);
    total += tree.items[i].self;
    heavy += tree.items[i].inclusive * 20 >= test->profile->metric->total;
  }
  assert_int_equal(total, test->profile->metric->total);
  assert_int_equal(pruned.count, heavy);
  WS_RELEASE(&tree);
  WS_RELEASE(&pruned);
}

TEST(values_equal_naive_sums) {
  static const ws_grouping_t groupings[] = {WS_BY_FUNCTION, WS_BY_LINE, WS_BY_FILE, WS_BY_MODULE,
                                            WS_BY_SOURCE_FUNCTION};
  for (int round = 0; round < 20; round++) {
    case_t test = {.profile = random_profile()};
    assert_ok(ws_walk_make(test.profile, &test.walk));
    for (size_t i = 0; i < WS_COUNT_OF(groupings); i++) {
      ws_grouping_t by = groupings[i];
      assert_ok(ws_table_make(&test.walk, by, &test.table));
      check_table(&test);
      if (by == WS_BY_FUNCTION || by == WS_BY_SOURCE_FUNCTION) {
        check_neighbours(&test);
        check_tree(&test);
      }
      ws_table_release(&test.table);
    }
    ws_walk_release(&test.walk);
    ws_profile_destroy(test.profile);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(values_equal_naive_sums)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
