#define _GNU_SOURCE
#include "neap_confinement.h"

#include <sys/resource.h>
#include <unistd.h>

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static void restrict_files(const char *const *readable) {
  struct landlock_ruleset_attr all = {.handled_access_fs = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1};
  int rules = (int)syscall(SYS_landlock_create_ruleset, &all, sizeof all, 0);
  if (rules < 0) return;
  for (; *readable; readable++) {
    struct landlock_path_beneath_attr rule = {LANDLOCK_ACCESS_FS_READ_FILE, open(*readable, O_PATH)};
    if (rule.parent_fd < 0) continue;
    syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
  }
  syscall(SYS_landlock_restrict_self, rules, 0);
  close(rules);
}

#ifdef __x86_64__
#define ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#endif
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define REFUSE_IF(test, number) BPF_JUMP(BPF_JMP | test | BPF_K, number, 0, 1), REFUSE

/* Calls of another architecture, and those of x32, have other numbers, so they are refused whole. */
static void restrict_calls(void) {
  struct sock_filter filter[] = {
      LOAD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0), REFUSE,
      LOAD(nr), REFUSE_IF(BPF_JGE, 0x40000000),
      REFUSE_IF(BPF_JEQ, SYS_socket), REFUSE_IF(BPF_JEQ, SYS_io_uring_setup), REFUSE_IF(BPF_JEQ, SYS_ptrace),
      REFUSE_IF(BPF_JEQ, SYS_execve), REFUSE_IF(BPF_JEQ, SYS_execveat),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static void restrict_kernel(const char *const *readable) {
  closefrom(STDERR_FILENO + 1);
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  restrict_files(readable);
  restrict_calls();
}
#else
static void restrict_kernel(const char *const *readable) { (void)readable; }
#endif

static bool lower(int resource, rlim_t most) {
  struct rlimit limit;
  if (getrlimit(resource, &limit)) return false;
  if (most < limit.rlim_max) limit.rlim_max = most;
  limit.rlim_cur = limit.rlim_max;
  return !setrlimit(resource, &limit);
}

bool neap_confine(size_t bytes, unsigned seconds, const char *const *readable) {
  restrict_kernel(readable);
  /* The parent keeps the time. This ends a child whose parent has gone. */
  alarm(seconds + 1);
  return lower(RLIMIT_DATA, bytes) && lower(RLIMIT_FSIZE, 0) && lower(RLIMIT_CORE, 0);
}
