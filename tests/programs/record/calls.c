// Makes system calls that a careless tracer would disturb, and says how many were.
#include "mock_engine.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum { WAITERS = 4, WAITS = 100000, BLOCK = 1 << 20, BLOCKS = 240 };

static atomic_int disturbed;

GUEST(work)(long turns) {
  SPIN(turns);
}

// Neither call is restarted after a stop, unless the tracer sees to it.
static void *wait_often(void *unused) {
  int poll = epoll_create1(0);
  sigset_t none;
  sigemptyset(&none);
  prctl(PR_SET_TIMERSLACK, 1);
  for (int i = 0; i < WAITS / WAITERS; i++) {
    work(3000);
    struct epoll_event event;
    if (i % 50 == 0) {
      disturbed += epoll_wait(poll, &event, 1, 1) != 0;
    } else {
      disturbed += sigtimedwait(&none, NULL, &(struct timespec){0, 20000}) != -1 || errno != EAGAIN;
    }
  }
  return unused;
}

static void waits(void) {
  pthread_t threads[WAITERS];
  for (int i = 0; i < WAITERS; i++) CHECK(!pthread_create(&threads[i], NULL, wait_often, NULL));
  for (int i = 0; i < WAITERS; i++) pthread_join(threads[i], NULL);
}

static uint32_t sent[BLOCK / 4], received[BLOCK / 4];

static void *receive_blocks(void *socket) {
  for (int i = 0; i < BLOCKS; i++) {
    CHECK(recv(*(int *)socket, received, BLOCK, MSG_WAITALL) == BLOCK);
    CHECK(memcmp(sent, received, BLOCK) == 0);
  }
  return NULL;
}

static void transfers(void) {
  for (uint32_t i = 0; i < BLOCK / 4; i++) sent[i] = i * 2654435761u;
  int ends[2];
  pthread_t receiver;
  CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  CHECK(!pthread_create(&receiver, NULL, receive_blocks, &ends[1]));
  char *bytes = (char *)sent;
  struct iovec pieces[] = {{bytes, 300001}, {bytes, 0}, {bytes + 300001, BLOCK - 300001}};
  for (int i = 0; i < BLOCKS; i += 4) {
    work(100000);
    CHECK(write(ends[0], bytes, BLOCK) == BLOCK);
    CHECK(writev(ends[0], pieces, 3) == BLOCK);
    CHECK(send(ends[0], bytes, BLOCK, 0) == BLOCK);
    CHECK(sendmsg(ends[0], &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 3}, 0) == BLOCK);
  }
  pthread_join(receiver, NULL);
  int zeros = open("/dev/zero", O_RDONLY);
  for (int i = 0; i < BLOCKS; i++) disturbed += read(zeros, received, BLOCK) != BLOCK;
  for (int i = 0; i < BLOCKS / 8; i++) disturbed += getrandom(received, BLOCK, 0) != BLOCK;
}

static void notice(int number) {
  (void)number;
}

// Signals that are ignored keep coming for longer than the test may take. One that is handled must
// still end a wait.
static void signals(void) {
  work(20000000);
  pid_t parent = getpid();
  pid_t child = fork();
  for (; child == 0; usleep(20000)) {
    if (kill(parent, SIGWINCH) != 0) _exit(0);
  }
  int poll = epoll_create1(0);
  struct epoll_event event;
  double start = seconds_of(CLOCK_MONOTONIC);
  disturbed += epoll_wait(poll, &event, 1, 400) != 0;
  CHECK(seconds_of(CLOCK_MONOTONIC) - start >= 0.4);
  sigaction(SIGWINCH, &(struct sigaction){.sa_handler = notice}, NULL);
  CHECK(epoll_wait(poll, &event, 1, 100000) == -1 && errno == EINTR);
  kill(child, SIGKILL);
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  LIST(work);
  if (strcmp(argv[1], "waits") == 0) waits();
  if (strcmp(argv[1], "transfers") == 0) transfers();
  if (strcmp(argv[1], "signals") == 0) signals();
  printf("%d disturbed\n", disturbed);
}
