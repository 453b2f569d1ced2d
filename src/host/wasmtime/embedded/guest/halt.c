// Epochs would change the guest's code, and a signal could stop it while it holds a lock of the
// allocator. So its code is made not executable: it faults at its next instruction, where it holds
// no lock, and the handler keeps it there.
#include "host/wasmtime/embedded/guest/halt.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_t halted_thread;

static void stay(int number) {
  while (pthread_equal(pthread_self(), halted_thread)) pause();
  signal(number, SIG_DFL);
}

void ws_guest_halt(const ws_guest_t *guest, pthread_t thread) {
  halted_thread = thread;
  struct sigaction action = {.sa_handler = stay, .sa_flags = SA_ONSTACK};
  sigfillset(&action.sa_mask);
  sigaction(SIGSEGV, &action, NULL);

  ws_bytes_t component = guest->component.elf;
  if (component.size) mprotect((void *)component.data, component.size, PROT_READ);
  for (size_t i = 0; i < guest->modules.count; i++) {
    void *start = NULL;
    void *end = NULL;
    wasmtime_module_image_range(guest->modules.items[i].compiled, &start, &end);
    mprotect(start, (size_t)((char *)end - (char *)start), PROT_READ);
  }
}
