// confine DENIED COMMAND...: runs a command without privileges. DENIED may name perf and ptrace,
// whose system calls then fail as they do in a container.
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/securebits.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int deny(unsigned call) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter});
}

int main(int argc, char **argv) {
  // Root keeps its files, but what it starts has no capabilities, like any other user.
  if (argc < 3 || (geteuid() == 0 && prctl(PR_SET_SECUREBITS, SECBIT_NOROOT) != 0) ||
      prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      (strstr(argv[1], "perf") && deny(SYS_perf_event_open) != 0) ||
      (strstr(argv[1], "ptrace") && deny(SYS_ptrace) != 0)) {
    perror("confine");
    return 125;
  }
  execvp(argv[2], argv + 2);
  perror(argv[2]);
  return 125;
}
