// The branches of the source: without the checks that a compiler adds, and with one for the copies
// of a branch in several modules.
#include "analysis/coverage.h"
#include "wasm/instruction.h"

// How far a check's failing side is followed to its call.
enum { STEP_LIMIT = 64 };

// The branch after one of these asks whether the call threw, or which handler takes the exception.
static const char *const checked_imports[] = {"invoke_", "__invoke_", "llvm_eh_typeid_for", NULL};
static const char *const checked_calls[] = {"_Unwind_CallPersonality", NULL};
// Only the checks that rustc adds call these: of overflow, division, indices and pointers.
static const char *const failed_checks[] = {"core::panicking::panic_const::",
                                            "core::panicking::panic_bounds_check",
                                            "core::panicking::panic_misaligned_pointer_dereference",
                                            "core::panicking::panic_null_pointer_dereference",
                                            "core::panicking::panic_invalid_enum_construction",
                                            NULL};

typedef struct step_t {
  ws_opcode_t opcode;
  uint32_t offset;
  uint32_t callee;  // Of a direct call.
  // For `br` and `br_if`, the step that opens their label. For a step that opens one, where a jump
  // to it goes.
  uint32_t link;
} step_t;

typedef struct finder_t {
  const ws_profile_t *profile;
  ws_coverage_t *coverage;
  const ws_function_t *function;
  WS_VECTOR(step_t) steps;
  WS_VECTOR(uint32_t) open;
  uint64_t shape;  // A hash of the opcodes and labels, which linking does not change.
  ws_key_set_t keys;
  WS_VECTOR(size_t) branch_of_key;
} finder_t;

static ws_status_t add_step(finder_t *finder, const ws_instruction_t *instruction) {
  uint32_t id = (uint32_t)finder->steps.count;
  unsigned flow = ws_opcodes[instruction->opcode].flow;
  step_t step = {instruction->opcode, instruction->offset, WS_NONE, WS_NONE};
  uint64_t shape[] = {finder->shape, step.opcode, 0};
  if (step.opcode == WS_OP_CALL) {
    step.callee = instruction->index;
  } else if (step.opcode == WS_OP_BR || step.opcode == WS_OP_BR_IF) {
    size_t label = shape[2] = instruction->index;
    if (label < finder->open.count) step.link = finder->open.items[finder->open.count - 1 - label];
  } else if (flow == WS_FLOW_OPENS) {
    if (step.opcode == WS_OP_LOOP) step.link = id;
    WS_TRY(WS_PUSH(&finder->open, id));
  } else if (flow == WS_FLOW_CLOSES && finder->open.count) {
    step_t *opener = &finder->steps.items[finder->open.items[--finder->open.count]];
    if (opener->link == WS_NONE) opener->link = id;
  }
  if (finder->function->original_plus_one) finder->shape = ws_hash(shape, sizeof shape);
  return WS_PUSH(&finder->steps, step);
}

static ws_status_t read_steps(finder_t *finder) {
  finder->steps.count = finder->open.count = finder->shape = 0;
  ws_reader_t reader = ws_reader_of(finder->function->code, finder->function->code_offset, NULL);
  (void)ws_read_locals(&reader);
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    WS_TRY(add_step(finder, &instruction));
  }
  return ws_reader_status(&reader);
}

static bool is_checked_call(const finder_t *finder, const step_t *step) {
  const ws_profile_module_t *module = &finder->profile->modules.items[finder->function->module];
  bool is_import = step->callee < module->imported_function_count;
  return ws_calls_one_of(finder->profile, finder->function, step->callee,
                         is_import ? checked_imports : checked_calls);
}

static size_t target_of(const finder_t *finder, const step_t *jump) {
  return jump->link == WS_NONE ? WS_NONE : finder->steps.items[jump->link].link;
}

static bool is_straight(const step_t *step) {
  unsigned flow = ws_opcodes[step->opcode].flow;
  return flow == WS_FLOW_CONTINUES || flow == WS_FLOW_CLOSES ||
         (flow == WS_FLOW_OPENS && step->opcode != WS_OP_IF);
}

static bool fails_check(const finder_t *finder, size_t at) {
  for (int left = STEP_LIMIT; left > 0 && at < finder->steps.count; left--) {
    const step_t *step = &finder->steps.items[at];
    if (step->opcode == WS_OP_BR) {
      at = target_of(finder, step);
    } else if (is_straight(step)) {
      at++;
    } else {
      return ws_calls_one_of(finder->profile, finder->function, step->callee, failed_checks);
    }
  }
  return false;
}

static bool is_check(const finder_t *finder, size_t at) {
  const step_t *steps = finder->steps.items;
  size_t start = at;
  while (start > 0 && is_straight(&steps[start - 1]) && steps[start - 1].opcode != WS_OP_END) {
    start--;
  }
  if (start > 0 && is_checked_call(finder, &steps[start - 1])) return true;
  if (steps[at].opcode == WS_OP_IF) return fails_check(finder, at + 1);
  return steps[at].opcode == WS_OP_BR_IF &&
         (fails_check(finder, at + 1) || fails_check(finder, target_of(finder, &steps[at])));
}

// Compilers give the end of a scope to the code that asks which of its values are to be destroyed.
static bool ends_scope(const ws_profile_t *profile, const ws_position_t *position) {
  const char *text = ws_has_line(position)
                         ? ws_profile_recorded_line(profile, position->file, position->line)
                         : NULL;
  return text && strchr(text, '}') && !text[strspn(text, " \t});")];
}

// Copies add up only if they were compiled alike, since a compiler may turn a condition round.
static ws_status_t add_branch(finder_t *finder, ws_fork_t fork, size_t step) {
  ws_coverage_t *coverage = finder->coverage;
  if (!finder->function->original_plus_one) return WS_PUSH(&coverage->branches, fork);
  const uint64_t key[] = {finder->function->original_plus_one, finder->shape, step, fork.arms.count,
                          (uintptr_t)fork.position};
  uint32_t id;
  WS_TRY(ws_key_set_add(&finder->keys, key, sizeof key, &id));
  if (id == finder->branch_of_key.count) {
    WS_TRY(WS_PUSH(&finder->branch_of_key, coverage->branches.count));
    fork.arms.items =
        ws_arena_copy(&coverage->sums, fork.arms.items, fork.arms.count * sizeof *fork.arms.items);
    return fork.arms.items ? WS_PUSH(&coverage->branches, fork) : ws_out_of_memory();
  }
  ws_branch_count_t *sums =
      (ws_branch_count_t *)coverage->branches.items[finder->branch_of_key.items[id]].arms.items;
  for (size_t i = 0; i < fork.arms.count; i++) {
    sums[i].count = ws_count_of_both(finder->profile, sums[i].count, fork.arms.items[i].count);
  }
  return WS_OK;
}

static ws_status_t find(finder_t *finder) {
  ws_coverage_t *coverage = finder->coverage;
  for (size_t i = 0, step = 0; i < coverage->forks.count; i++) {
    const ws_fork_t *fork = &coverage->forks.items[i];
    if (i == 0 || fork->function != fork[-1].function) {
      finder->function = &finder->profile->functions.items[fork->function];
      WS_TRY(read_steps(finder));
      step = 0;
    }
    size_t count = finder->steps.count;
    while (step < count && finder->steps.items[step].offset < fork->arms.items->offset) step++;
    if (step == count)
      return ws_error("a branch of %s is at no instruction", finder->function->name);
    ws_fork_t branch = *fork;
    if (branch.is_off_line) branch.position = NULL;
    if (finder->profile->own_files.count && !ws_has_line(branch.position)) continue;
    if (is_check(finder, step) || ends_scope(finder->profile, branch.position)) continue;
    WS_TRY(add_branch(finder, branch, step));
  }
  for (size_t i = 0; i < coverage->branches.count; i++) {
    ws_arms_t arms = coverage->branches.items[i].arms;
    for (size_t arm = 0; arm < arms.count; arm++) {
      ws_ratio_add(&coverage->arms_run, arms.items[arm].count);
    }
  }
  return WS_OK;
}

ws_status_t ws_find_branches(const ws_profile_t *profile, ws_coverage_t *coverage) {
  finder_t finder = {.profile = profile, .coverage = coverage};
  ws_status_t status = find(&finder);
  WS_RELEASE(&finder.steps);
  WS_RELEASE(&finder.open);
  ws_key_set_release(&finder.keys);
  WS_RELEASE(&finder.branch_of_key);
  return status;
}
