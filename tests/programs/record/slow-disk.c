// A library to preload, with which every file system outside memory is slow to sync.
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

int fsync(int descriptor) {
  struct statfs facts;
  if (fstatfs(descriptor, &facts) != 0) return -1;
  return facts.f_type == TMPFS_MAGIC ? 0 : usleep(100 * 1000);
}
