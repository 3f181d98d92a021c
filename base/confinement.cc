#include "base/confinement.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/landlock.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "base/bundle.h"
#include "base/descriptor.h"

namespace tunectl {
namespace {

// clang-format off
/// Programs, libraries and headers, and the kernel's description of the processor.
constexpr std::array kToolchain = {
    "/bin", "/lib", "/lib64", "/usr/bin", "/usr/include", "/usr/lib", "/usr/lib64", "/usr/libexec",
    "/usr/local/bin", "/usr/local/include", "/usr/local/lib", "/usr/local/libexec",
    "/etc/ld.so.cache", "/dev/urandom", "/proc/cpuinfo", "/proc/meminfo", "/sys/bus", "/sys/class",
    "/sys/devices"};

constexpr std::array kComputing = {
    "read", "readv", "pread64", "write", "writev", "lseek", "close", "close_range", "dup", "dup2",
    "dup3", "poll", "ppoll", "access", "faccessat", "faccessat2", "stat", "lstat", "fstat",
    "newfstatat", "statx", "statfs", "fstatfs", "readlink", "readlinkat", "getdents64", "getcwd",
    "brk", "mmap", "munmap", "mremap", "mprotect", "madvise", "mincore", "memfd_create",
    "get_mempolicy", "futex", "set_robust_list", "set_tid_address", "rseq", "arch_prctl",
    "membarrier", "sched_yield", "sched_getaffinity", "sched_setaffinity", "getcpu", "exit",
    "exit_group", "rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "rt_sigpending",
    "rt_sigtimedwait", "sigaltstack", "pause", "restart_syscall", "clock_gettime", "clock_getres",
    "clock_nanosleep", "nanosleep", "gettimeofday", "time", "times", "setitimer", "getrusage",
    "getrlimit", "getpid", "getppid", "gettid", "getuid", "geteuid", "getgid", "getegid", "uname",
    "sysinfo", "getrandom", "perf_event_open"};

constexpr std::array kBuilding = {
    "clone", "fork", "vfork", "execve", "wait4", "waitid", "kill", "tgkill", "setpgid", "prctl",
    "prlimit64", "setrlimit", "pipe", "pipe2", "fcntl", "ioctl", "chdir", "umask", "mkdir", "mkdirat",
    "rmdir", "unlink", "unlinkat", "rename", "renameat", "pwrite64", "ftruncate", "fallocate",
    "fsync", "msync", "rt_sigsuspend", "seccomp", "landlock_create_ruleset", "landlock_add_rule",
    "landlock_restrict_self"};

/// NVIDIA's driver also listens on a socket of its own. Nothing can connect it, accept or send.
constexpr std::array kDriving = {
    "ioctl", "eventfd2", "pipe", "pipe2", "bind", "listen", "setsockopt", "mbind", "set_mempolicy",
    "sched_get_priority_max", "sched_get_priority_min"};
constexpr std::array kOfDriver = {
    "/proc/driver/nvidia", "/proc/driver/nvidia-uvm", "/proc/devices", "/proc/modules",
    "/proc/sys/vm/mmap_min_addr", "/sys/module", "/dev/nvidia-caps"};
// clang-format on

/// All that Landlock's first version can deny. Later versions are left unused, so that every kernel
/// behaves alike: seccomp denies truncation, sockets and signals.
constexpr uint64_t kEveryAccess = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1;
constexpr uint64_t kReading =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr uint64_t kWriting = kReading | LANDLOCK_ACCESS_FS_WRITE_FILE |
                              LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_DIR |
                              LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR;
constexpr uint64_t kOfFiles =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE;

using Grants = std::vector<std::pair<std::string, uint64_t>>;

/// The driver reads its process's own state, and fails unless it can name its threads there. A
/// rule is for a folder that exists, so a process whose children will drive must leave all open.
Grants grantsForGpu(bool isForChildren) {
  constexpr uint64_t kUsing = kReading | LANDLOCK_ACCESS_FS_WRITE_FILE;
  Grants grants = {{isForChildren ? "/proc" : "/proc/self", kReading},
                   {isForChildren ? "/proc" : "/proc/self/task", kUsing}};
  for (const char* path : kOfDriver) grants.emplace_back(path, kReading);
  for (const char* name : {"ctl", "-uvm", "-uvm-tools"})
    grants.emplace_back(fmt::format("/dev/nvidia{}", name), kUsing);
  constexpr int kMostDevices = 64;
  for (int number = 0; number < kMostDevices; ++number)
    grants.emplace_back(fmt::format("/dev/nvidia{}", number), kUsing);
  return grants;
}

void restrictFiles(const std::vector<std::string>& readable, const std::string& scratch,
                   const Grants& more) {
  const landlock_ruleset_attr handled = {.handled_access_fs = kEveryAccess};
  const Descriptor rules(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  if (!rules) throwErrno("cannot make Landlock's rules");
  const auto allow = [&](const std::string& path, uint64_t access) {
    const Descriptor place(open(path.c_str(), O_PATH | O_CLOEXEC));
    struct stat status{};
    if (!place || fstat(place.get(), &status) != 0) return;  // Not every system has each.
    const landlock_path_beneath_attr rule = {S_ISDIR(status.st_mode) ? access : access & kOfFiles,
                                             place.get()};
    if (syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0) {
      throwErrno("cannot give access to " + path);
    }
  };
  for (const char* path : kToolchain) allow(path, kReading);
  if (const auto& bundle = bundleFolder()) allow(*bundle, kReading);
  for (const std::string& path : readable) allow(path, kReading);
  allow("/dev/null", kWriting);
  allow(scratch, kWriting);
  for (const auto& [path, access] : more) allow(path, access);
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      syscall(SYS_landlock_restrict_self, rules.get(), 0) != 0) {
    throwErrno("cannot apply Landlock's rules");
  }
}

scmp_arg_cmp equals(unsigned argument, uint64_t value) { return {argument, SCMP_CMP_EQ, value}; }

scmp_arg_cmp masked(unsigned argument, uint64_t mask, uint64_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

/// A call with no rule fails as if the kernel lacked it, which libraries are ready for. That also
/// turns them from clone3, whose flags seccomp cannot read, to clone.
class CallFilter {
 public:
  CallFilter() {
    for (const char* name : kComputing) allow(name);
    // Landlock lets a file that may be read be emptied.
    for (const auto& [name, flags] : {std::pair("open", 1U), {"openat", 2U}}) {
      allow(name, {masked(flags, O_TRUNC, 0)});
      allow(name, {masked(flags, O_ACCMODE, O_WRONLY)});
      allow(name, {masked(flags, O_ACCMODE, O_RDWR)});
    }
  }

  void allow(const char* name, const std::vector<scmp_arg_cmp>& tests = {}) {
    add(SCMP_ACT_ALLOW, name, tests);
  }

  void add(uint32_t action, const char* name, const std::vector<scmp_arg_cmp>& tests = {}) {
    check(seccomp_rule_add_array(filter_.get(), action, seccomp_syscall_resolve_name(name),
                                 tests.size(), tests.data()));
  }

  void allowDriving() {
    for (const char* name : kDriving) allow(name);
    allow("socket", {equals(0, AF_UNIX)});
    add(SCMP_ACT_ERRNO(ENOENT), "connect");  // As where no server shares the GPU.
  }

  void load() {
    // Before Linux 5.16, a filter would also stop loads from passing stores, and so slow kernels.
    check(seccomp_attr_set(filter_.get(), SCMP_FLTATR_CTL_SSB, 1));
    check(seccomp_load(filter_.get()));
  }

 private:
  static void check(int result) {
    errno = -result;
    if (result != 0) throwErrno("cannot filter system calls");
  }

  std::unique_ptr<void, decltype(&seccomp_release)> filter_{seccomp_init(SCMP_ACT_ERRNO(ENOSYS)),
                                                            seccomp_release};
};

}  // namespace

std::optional<std::string> obstacleToConfinement() {
  if (syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION) < 0) {
    return fmt::format("this kernel gives no Landlock ({})", std::strerror(errno));
  }
  constexpr unsigned kApiWithSpeculation = 4;
  if (seccomp_api_get() < kApiWithSpeculation) return "this kernel gives no seccomp filters";
  return std::nullopt;
}

void confineToComputing(const std::vector<std::string>& readable, bool withGpu) {
  restrictFiles(readable, "", withGpu ? grantsForGpu(/*isForChildren=*/false) : Grants());
  CallFilter filter;
  if (withGpu) {
    filter.allowDriving();
    for (const int option : {PR_SET_NAME, PR_GET_NAME}) filter.allow("prctl", {equals(0, option)});
    filter.allow("fcntl", {equals(1, F_SETFL), masked(2, O_ASYNC, 0)});
  }
  filter.add(
      SCMP_ACT_TRAP, "socket",
      withGpu ? std::vector<scmp_arg_cmp>{{0, SCMP_CMP_NE, AF_UNIX}} : std::vector<scmp_arg_cmp>{});

  filter.allow("clone", {masked(0, CLONE_THREAD, CLONE_THREAD)});
  filter.add(SCMP_ACT_TRAP, "clone", {masked(0, CLONE_THREAD, 0)});
  for (const char* name : {"kill", "tgkill"}) {
    filter.allow(name, {equals(0, getpid())});
    filter.add(SCMP_ACT_TRAP, name, {{0, SCMP_CMP_NE, static_cast<uint64_t>(getpid())}});
  }
  filter.allow("prlimit64", {equals(0, 0), equals(2, 0)});  // To read its own limits.
  // To make way for others: an int that is negative has higher bits set.
  filter.allow("setpriority", {equals(0, PRIO_PROCESS), equals(1, 0), {2, SCMP_CMP_LE, 19}});
  // Not F_SETOWN, which would aim a signal at any process.
  for (const int command : {F_GETFD, F_SETFD, F_GETFL}) filter.allow("fcntl", {equals(1, command)});
  for (const char* name : {"socketpair", "fork", "vfork", "execve", "execveat", "ptrace"})
    filter.add(SCMP_ACT_TRAP, name);
  filter.load();
}

void confineToBuilding(const std::vector<std::string>& readable, const std::string& scratch,
                       bool withGpu) {
  restrictFiles(readable, scratch, withGpu ? grantsForGpu(/*isForChildren=*/true) : Grants());
  CallFilter filter;
  if (withGpu) filter.allowDriving();
  for (const char* name : kBuilding) filter.allow(name);
  // Linkers mark what they make as executable. Landlock does not govern modes, so this only
  // seems to work.
  for (const char* name : {"chmod", "fchmod", "fchmodat"}) filter.add(SCMP_ACT_ERRNO(0), name);
  filter.load();
}

void confineFilesToBuilding(const std::vector<std::string>& readable, const std::string& scratch) {
  restrictFiles(readable, scratch, {});
}

const char* describeForbiddenCall(int number) {
  switch (number) {
    case SYS_socket:
    case SYS_socketpair: return "opens a socket, which is forbidden";
    case SYS_kill:
    case SYS_tgkill:
    case SYS_ptrace: return "reaches for another process, which is forbidden";
    default: return "starts a process, which is forbidden";
  }
}

}  // namespace tunectl
