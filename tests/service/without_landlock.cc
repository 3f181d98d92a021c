// without_landlock PROGRAM ARGUMENT...: runs it as on a kernel that has no Landlock.

#include <seccomp.h>
#include <unistd.h>

#include <cerrno>

int main(int /*count*/, char** arguments) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(landlock_create_ruleset), 0);
  if (seccomp_load(filter) == 0) execv(arguments[1], arguments + 1);
  return 127;
}
