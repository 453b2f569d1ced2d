// A library to preload in wasmscope, which then stalls while it passes a signal on, as on a busy
// machine.
#include <sys/syscall.h>
#include <unistd.h>

int setpgid(pid_t process, pid_t group) {
  usleep(100 * 1000);
  return (int)syscall(SYS_setpgid, process, group);
}
