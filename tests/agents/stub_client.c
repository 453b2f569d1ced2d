// stub_client FIRST_ID BASE
// The "methods" scenario of tests/drivers/announce.c, through Intel's own library.
#include <jitprofiling.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  if (argc != 3 || iJIT_IsProfilingActive() != iJIT_SAMPLING_ON) return 1;
  unsigned first = (unsigned)strtoul(argv[1], NULL, 10);
  char *base = (char *)strtoull(argv[2], NULL, 10);  // NOLINT(performance-no-int-to-ptr)
  LineNumberInfo lines[] = {{2, 0}, {4, 10}, {9, 20}, {12, 0}, {16, 30}};
  iJIT_Method_Load_V2 methods[] = {
      {first, "lined", base, 16, 5, lines, .source_file_name = "a.c", .module_name = "app"},
      {first + 1, "bare", base + 16, 8, .module_name = "app"},
      {first + 2, "stub", base + 32, 4, .module_name = NULL},
  };
  for (int i = 0; i < 3; i++)
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2, &methods[i]);
  for (unsigned i = 0; i < 2; i++) {
    iJIT_Method_Load method = {.method_id = first + i};
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UNLOAD_START, &method);
  }
  iJIT_NotifyEvent(iJVM_EVENT_TYPE_SHUTDOWN, NULL);
  return 0;
}
