#include "host/wasmtime/sampler/walk.h"

enum {
  // The host's ways into wasm differ in depth by less than this, and a nested entry by more.
  ENTRY_DEPTH_TOLERANCE = 384,
  // How far above an entry trampoline Wasmtime keeps the state of the activation outside it.
  SAVED_STATE_DISTANCE = 4096,
};

// Return addresses that end a walk.
#define END_WHOLE UINTPTR_MAX
#define END_BROKEN ((uintptr_t)WS_WALK_BROKEN)

// Other functions' frames hold the sanitizer's poison.
__attribute__((no_sanitize_address)) static uintptr_t load(uintptr_t address) {
  return *(const volatile uintptr_t *)ws_memory_at(address);
}

static bool is_compiled(const ws_walker_t *walker, uintptr_t address) {
  for (size_t i = 0; i < walker->text_count; i++) {
    if (ws_range_has(walker->texts[i], address)) return true;
  }
  return false;
}

// `lowest` is on the stack.
static bool can_be_record(const ws_walker_t *walker, uintptr_t address, uintptr_t lowest) {
  return address % WS_RECORD_SIZE == 0 && address >= lowest &&
         address <= walker->stack.start + walker->stack.size - WS_RECORD_SIZE;
}

static ws_link_t read_record(const ws_walker_t *walker, uintptr_t address, uintptr_t lowest) {
  if (!can_be_record(walker, address, lowest)) return (ws_link_t){.return_address = END_BROKEN};
  return (ws_link_t){load(address + WS_RECORD_RETURN_ADDRESS), load(address), address};
}

static bool is_exit(const ws_walker_t *walker, uintptr_t fp, uintptr_t return_address,
                    uintptr_t lowest) {
  return is_compiled(walker, return_address) &&
         read_record(walker, fp, lowest).return_address == return_address;
}

// A link to host code, whose fp is that of the exit trampoline that called it.
static ws_link_t host_link(uintptr_t exit_fp) {
  return (ws_link_t){WS_WALK_HOST, exit_fp, exit_fp - 1};
}

// Host frames cannot be walked. But on entering wasm again, Wasmtime saves the return address and
// frame pointer of the last exit, and the frame pointer of the last entry, side by side among them.
static ws_link_t leave_activation(const ws_walker_t *walker, uintptr_t entry) {
  uintptr_t outermost = walker->store->stack_limit + walker->outermost_entry_height;
  if (entry + ENTRY_DEPTH_TOLERANCE >= outermost) return (ws_link_t){.return_address = END_WHOLE};
  uintptr_t end = entry + SAVED_STATE_DISTANCE;
  uintptr_t stack_end = walker->stack.start + walker->stack.size - 3 * sizeof(uintptr_t);
  for (uintptr_t at = entry; at < end && at < stack_end; at += sizeof(uintptr_t)) {
    uintptr_t exit_fp = load(at + sizeof(uintptr_t));
    if (is_exit(walker, exit_fp, load(at), at) &&
        can_be_record(walker, load(at + 2 * sizeof(uintptr_t)), exit_fp)) {
      return host_link(exit_fp);
    }
  }
  return (ws_link_t){.return_address = END_BROKEN};
}

// A return address outside the compiled code is that of an entry trampoline.
static ws_link_t resolve(const ws_walker_t *walker, ws_link_t link) {
  if (is_compiled(walker, link.return_address)) return link;
  return link.found_at ? leave_activation(walker, link.found_at) : link;
}

static ws_link_t step(const ws_walker_t *walker, ws_link_t link) {
  return resolve(walker, read_record(walker, link.fp, link.found_at + 1));
}

static bool has_ended(ws_link_t link) {
  return link.return_address == END_WHOLE || link.return_address == END_BROKEN;
}

static size_t collect(const ws_walker_t *walker, ws_link_t *link, uintptr_t *words) {
  size_t count = 0;
  for (; count < WS_WALK_END_DEPTH && !has_ended(*link); *link = step(walker, *link)) {
    words[count++] = link->return_address;
  }
  return count;
}

// Walking a very deep stack can take longer than a tick, and the guest would never run. So the
// outer end is taken from where it began last time, if a chain of just that length still starts
// there. If none does, the guest has since rebuilt the stack, which cost it more than a walk.
static bool collect_known_outer_end(const ws_walker_t *walker, ws_link_t inner, uintptr_t *words) {
  ws_link_t link = walker->outer_end;
  if (link.found_at <= inner.found_at) return false;
  if (link.return_address != WS_WALK_HOST) {
    ws_link_t now = read_record(walker, link.found_at, inner.found_at);
    if (now.return_address != link.return_address || now.fp != link.fp) return false;
  }
  return collect(walker, &link, words) == WS_WALK_END_DEPTH && link.return_address == END_WHOLE;
}

static size_t collect_outer_end(ws_walker_t *walker, ws_link_t *link, uintptr_t *words) {
  if (collect_known_outer_end(walker, *link, words + 1)) {
    words[0] = WS_WALK_OMITTED;
    link->return_address = END_WHOLE;
    return 1 + WS_WALK_END_DEPTH;
  }
  ws_link_t outer_end = *link;
  size_t count = collect(walker, link, words);
  if (has_ended(*link)) return count;
  for (; !has_ended(*link); *link = step(walker, *link)) outer_end = step(walker, outer_end);
  walker->outer_end = outer_end;
  words[0] = WS_WALK_OMITTED;
  return 1 + collect(walker, &outer_end, words + 1);
}

static size_t walk_from(ws_walker_t *walker, ws_link_t link, uintptr_t *words) {
  size_t count = collect(walker, &link, words);
  if (!has_ended(link)) count += collect_outer_end(walker, &link, words + count);
  if (link.return_address == END_BROKEN) {
    if (count == WS_WALK_LIMIT - 1) count--;
    words[count++] = WS_WALK_BROKEN;
  }
  return count;
}

static ws_link_t first_link(const ws_walker_t *walker, const ws_registers_t *registers) {
  ws_caller_t caller = ws_find_caller(registers);
  switch (caller.place) {
    case WS_CALLER_ON_STACK:
      return (ws_link_t){load(caller.address), registers->fp, caller.address};
    case WS_CALLER_IN_LINK:
      return (ws_link_t){registers->link, registers->fp, caller.address - sizeof(uintptr_t)};
    default:
      return read_record(walker, caller.address, registers->sp);
  }
}

static size_t walk_lost_host(uintptr_t *words) {
  words[0] = WS_WALK_HOST;
  words[1] = WS_WALK_BROKEN;
  return 2;
}

// The exit state outlives the call that set it. It counts only while its record is on the live
// stack, and while the chain from there is whole.
static size_t walk_from_host(ws_walker_t *walker, uintptr_t sp, uintptr_t *words) {
  uintptr_t entry_fp = walker->store->entry_fp;
  uintptr_t exit_fp = walker->store->exit_fp;
  if (entry_fp == 0) {
    words[0] = WS_WALK_HOST;
    return 1;
  }
  if (exit_fp > entry_fp || !is_exit(walker, exit_fp, walker->store->exit_return_address, sp)) {
    return walk_lost_host(words);
  }
  size_t count = walk_from(walker, host_link(exit_fp), words);
  return words[count - 1] == WS_WALK_BROKEN ? walk_lost_host(words) : count;
}

size_t ws_walk(ws_walker_t *walker, const ws_registers_t *registers,
               uintptr_t out_words[WS_WALK_LIMIT]) {
  // Wasmtime handles a trap on a stack of its own.
  if (!ws_range_has(walker->stack, registers->sp)) return walk_lost_host(out_words);
  if (!is_compiled(walker, registers->pc)) return walk_from_host(walker, registers->sp, out_words);
  out_words[0] = registers->pc;
  return 1 + walk_from(walker, resolve(walker, first_link(walker, registers)), out_words + 1);
}
