// Stands in for VTune's collector, and reads events through Intel's own header. It writes one line
// with tabs for each to the file that COLLECTOR_LOG names. With COLLECTOR_IDLE it is not sampling.
#include <inttypes.h>
#include <jitprofiling.h>
#include <stdio.h>
#include <stdlib.h>

unsigned Initialize(void);
unsigned NotifyEvent(iJIT_JVM_EVENT event, void *data);

static FILE *log_file;

unsigned Initialize(void) {
  const char *path = getenv("COLLECTOR_LOG");
  if (path) log_file = fopen(path, "a");
  if (log_file) fprintf(log_file, "initialize\n");
  return getenv("COLLECTOR_IDLE") ? iJIT_NOTHING_RUNNING : iJIT_SAMPLING_ON;
}

static const char *or_dash(const char *text) {
  return text ? text : "-";
}

static void log_load(const iJIT_Method_Load_V2 *method) {
  fprintf(log_file, "load\t%u\t%" PRIuPTR "\t%u\t%s\t%s\t%s\t%s", method->method_id,
          (uintptr_t)method->method_load_address, method->method_size, or_dash(method->module_name),
          method->method_name, or_dash(method->class_file_name), or_dash(method->source_file_name));
  for (unsigned i = 0; i < method->line_number_size; i++) {
    LineNumberInfo entry = method->line_number_table[i];
    fprintf(log_file, "\t%u:%u", entry.Offset, entry.LineNumber);
  }
  fputc('\n', log_file);
}

unsigned NotifyEvent(iJIT_JVM_EVENT event, void *data) {
  if (!log_file) return 1;
  if (event == iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2) {
    log_load(data);
  } else if (event == iJVM_EVENT_TYPE_METHOD_UNLOAD_START) {
    fprintf(log_file, "unload\t%u\n", ((const iJIT_Method_Load *)data)->method_id);
  } else {
    fprintf(log_file, "%s\n", event == iJVM_EVENT_TYPE_SHUTDOWN && !data ? "shutdown" : "unknown");
    fflush(log_file);
  }
  return 1;
}
