#include "sample/process.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

#include "sample/proc.h"

// Slower, but emulators and sandboxes have it.
static ssize_t read_through_file(pid_t thread, uint64_t address, void *out_bytes, size_t size) {
  int descriptor = ws_proc_open(thread, "mem");
  if (descriptor < 0) return -1;
  ssize_t count = pread(descriptor, out_bytes, size, (off_t)address);
  close(descriptor);
  return count;
}

size_t ws_read_memory(pid_t thread, uint64_t address, void *out_bytes, size_t size) {
  struct iovec local = {out_bytes, size};
  struct iovec remote = {(void *)(uintptr_t)address, size};  // NOLINT(performance-no-int-to-ptr)
  ssize_t count = process_vm_readv(thread, &local, 1, &remote, 1, 0);
  if (count < 0 && (errno == ENOSYS || errno == EPERM)) {
    count = read_through_file(thread, address, out_bytes, size);
  }
  return count < 0 ? 0 : (size_t)count;
}

size_t ws_process_read(const ws_process_t *process, uint64_t address, void *out_bytes,
                       size_t size) {
  size_t count = ws_read_memory(process->id, address, out_bytes, size);
  // The first thread may end before the others.
  if (count > 0 || !process->living_thread || process->living_thread == process->id) return count;
  return ws_read_memory(process->living_thread, address, out_bytes, size);
}

static uint64_t end_of(const ws_mapping_t *mapping) {
  return mapping->start + mapping->size;
}

static size_t first_ending_after(const ws_process_t *process, uint64_t address) {
  size_t low = 0;
  for (size_t high = process->mappings.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (end_of(&process->mappings.items[middle]) > address) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

const ws_mapping_t *ws_process_mapping_at(const ws_process_t *process, uint64_t address) {
  size_t at = first_ending_after(process, address);
  if (at == process->mappings.count || process->mappings.items[at].start > address) return NULL;
  return &process->mappings.items[at];
}

ws_status_t ws_process_add_mapping(ws_process_t *process, const ws_mapping_t *mapping) {
  size_t count = process->mappings.count;
  WS_TRY(WS_RESERVE(&process->mappings, count + 2));
  ws_mapping_t *all = process->mappings.items;
  size_t first = first_ending_after(process, mapping->start);
  size_t after = first;
  while (after < count && all[after].start < end_of(mapping)) after++;

  ws_mapping_t parts[3];
  size_t part_count = 0;
  if (first < after && all[first].start < mapping->start) {
    parts[part_count] = all[first];
    parts[part_count++].size = mapping->start - all[first].start;
  }
  parts[part_count++] = *mapping;
  if (first < after && end_of(&all[after - 1]) > end_of(mapping)) {
    ws_mapping_t rest = all[after - 1];
    uint64_t cut = end_of(mapping) - rest.start;
    rest.start += cut;
    rest.file_offset += cut;
    rest.size -= cut;
    parts[part_count++] = rest;
  }
  memmove(all + first + part_count, all + after, (count - after) * sizeof *all);
  memcpy(all + first, parts, part_count * sizeof *all);
  process->mappings.count = count - (after - first) + part_count;
  return WS_OK;
}

void ws_process_remove_mapping(ws_process_t *process, uint64_t address) {
  if (!ws_process_mapping_at(process, address)) return;
  size_t at = first_ending_after(process, address);
  ws_mapping_t *all = process->mappings.items;
  memmove(all + at, all + at + 1, (--process->mappings.count - at) * sizeof *all);
}

void ws_process_release(ws_process_t *process) {
  ws_code_map_release(&process->code);
  WS_RELEASE(&process->mappings);
}
