// Under the name of Deno: generates a loop, runs it, and lists it only as it ends. x86-64 only.
#include "mock_engine.h"

#include <sys/mman.h>

// push rbp; mov rbp, rsp; 1: dec rdi; jnz 1b; pop rbp; ret
static const char loop[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";

GUEST(caller)(void (*callee)(long)) {
  callee(1000000);
}

int main(void) {
  list_code("JS:caller-0-liftoff", __start_guest_caller, __stop_guest_caller);
  char *code =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(code != MAP_FAILED);
  char *never = code + 64;
  memcpy(code, loop, sizeof loop);
  memcpy(never, loop, sizeof loop);
  FOR_CPU_SECONDS(0.3) caller((void (*)(long))code);
  FOR_CPU_SECONDS(0.3) caller((void (*)(long))never);
  list_code("JS:late-1-turbofan", code, code + sizeof loop);
}
