#include "agent/jitdump.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os/clock.h"

#if defined(__x86_64__)
#define MACHINE EM_X86_64
#elif defined(__aarch64__)
#define MACHINE EM_AARCH64
#else
#define MACHINE EM_NONE
#endif

enum { MAGIC = 0x4a695444, VERSION = 1, RECORD_LOAD = 0, RECORD_LINES = 2, RECORD_CLOSE = 3 };

// The file is in the writer's byte order, and none of these has padding.
typedef struct header_t {
  uint32_t magic, version, size, machine, unused, process;
  uint64_t time, flags;
} header_t;

typedef struct record_t {
  uint32_t type, size;
  uint64_t time;
} record_t;

typedef struct load_t {
  uint32_t process, thread;
  uint64_t virtual_address, address, size, index;
} load_t;

typedef struct lines_t {
  uint64_t address, count;
} lines_t;

typedef struct line_t {
  uint64_t address;
  uint32_t line, discriminator;
} line_t;

#define WRITE_STRUCT(writer, value) \
  ws_write_bytes(writer, (ws_bytes_t){(const uint8_t *)&(value), sizeof(value)})

static ws_status_t write_header_and_mark(ws_jitdump_t *dump) {
  WS_TRY(ws_log_open(&dump->log, O_EXCL));
  header_t header = {.magic = MAGIC,
                     .version = VERSION,
                     .size = sizeof header,
                     .machine = MACHINE,
                     .process = (uint32_t)getpid(),
                     .time = ws_clock_now(CLOCK_MONOTONIC)};
  WRITE_STRUCT(&dump->log.pending, header);
  WS_TRY(ws_log_flush(&dump->log));
  void *marker =
      mmap(NULL, sizeof header, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump->log.descriptor, 0);
  if (marker == MAP_FAILED) {
    return ws_system_error(errno, "%s: perf needs the dump mapped as executable (is this noexec?)",
                           dump->parent);
  }
  dump->marker = marker;
  return WS_OK;
}

static ws_status_t start_file(ws_jitdump_t *dump) {
  ws_log_release(&dump->log);
  ws_writer_t *path = &dump->log.path;
  ws_write_format(path, "%s/wasmscope-jit-XXXXXX", dump->parent[1] ? dump->parent : "");
  WS_TRY(ws_writer_status(path));
  if (!mkdtemp((char *)path->data)) {
    return ws_system_error(errno, "%s: cannot make a folder for the dump", dump->parent);
  }
  size_t folder_size = path->size;
  ws_write_format(path, "/jit-%d.dump", (int)getpid());
  ws_status_t status = write_header_and_mark(dump);
  if (!status) return WS_OK;
  if (dump->log.is_open) unlink(ws_log_path(&dump->log));
  path->data[folder_size] = 0;
  rmdir(ws_log_path(&dump->log));
  ws_jitdump_close(dump);
  return status;
}

ws_status_t ws_jitdump_create(ws_jitdump_t *dump, const char *parent) {
  if (MACHINE == EM_NONE) return ws_error("jitdump is written only on x86-64 and AArch64");
  dump->parent = realpath(parent, NULL);
  if (!dump->parent) return ws_system_error(errno, "%s: cannot hold the dump", parent);
  return start_file(dump);
}

// Gives where the record starts.
static size_t begin_record(ws_writer_t *out, uint32_t type) {
  size_t start = out->size;
  record_t record = {type, sizeof record, ws_clock_now(CLOCK_MONOTONIC)};
  WRITE_STRUCT(out, record);
  return start;
}

static void end_record(ws_writer_t *out, size_t start) {
  out->failed |= out->size - start > UINT32_MAX;
  if (out->failed) return;
  uint32_t size = (uint32_t)(out->size - start);
  memcpy(out->data + start + offsetof(record_t, size), &size, sizeof size);
}

static void write_line(ws_writer_t *out, uint64_t address, uint32_t number, const char *file) {
  line_t line = {address, number, 0};
  WRITE_STRUCT(out, line);
  ws_write_bytes(out, (ws_bytes_t){(const uint8_t *)file, strlen(file) + 1});
}

// perf gives no line to the code after the last entry, so one more stands at the end.
static void write_lines(ws_writer_t *out, const wasmscope_code_t *code) {
  const char *file = ws_first_file(code);
  if (!file) return;
  size_t start = begin_record(out, RECORD_LINES);
  lines_t lines = {(uintptr_t)code->address, code->line_count + 1};
  WRITE_STRUCT(out, lines);
  for (size_t i = 0; i < code->line_count; i++) {
    const wasmscope_line_t *line = &code->lines[i];
    if (line->line) file = line->file;
    write_line(out, lines.address + line->offset, line->line, file);
  }
  write_line(out, lines.address + code->code_size, code->lines[code->line_count - 1].line, file);
  end_record(out, start);
}

// perf report takes pieces with one index for one function, even if they are in different dumps.
// Other JITs count from 0, and the clock also keeps apart the copies of this library in a process.
static uint64_t next_index(void) {
  static uint64_t last;
  uint64_t now = ws_clock_now(CLOCK_MONOTONIC);
  last = now > last ? now : last + 1;
  return last;
}

ws_status_t ws_jitdump_announce(ws_jitdump_t *dump, const ws_code_batch_t *batch) {
  if (!dump->log.is_open) WS_TRY(start_file(dump));
  ws_writer_t *out = &dump->log.pending;
  load_t load = {.process = (uint32_t)getpid(), .thread = (uint32_t)syscall(SYS_gettid)};
  for (size_t i = 0; i < batch->codes.count; i++) {
    const wasmscope_code_t *code = &batch->codes.items[i];
    // Never between lines and their load: perf gives lines to whichever load comes next.
    WS_TRY(ws_log_flush_if_full(&dump->log));
    write_lines(out, code);
    size_t start = begin_record(out, RECORD_LOAD);
    load.virtual_address = load.address = (uintptr_t)code->address;
    load.size = code->code_size;
    load.index = next_index();
    WRITE_STRUCT(out, load);
    ws_write_full_label(out, batch->module_name, code->name);
    ws_write_byte(out, 0);
    ws_write_bytes(out, (ws_bytes_t){code->address, code->code_size});
    end_record(out, start);
  }
  return ws_log_flush(&dump->log);
}

void ws_jitdump_close(ws_jitdump_t *dump) {
  if (dump->marker) munmap(dump->marker, sizeof(header_t));
  dump->marker = NULL;
  ws_log_close(&dump->log);
}

ws_status_t ws_jitdump_finish(ws_jitdump_t *dump) {
  ws_status_t status = WS_OK;
  if (dump->log.is_open) {
    begin_record(&dump->log.pending, RECORD_CLOSE);
    status = ws_log_flush(&dump->log);
  }
  ws_jitdump_close(dump);
  ws_log_release(&dump->log);
  free(dump->parent);
  return status;
}
