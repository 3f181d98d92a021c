#include "engine/library_headers.h"

#include <string_view>
#include <vector>

#include "base/pattern.h"

namespace tunectl::engine {
namespace {

/// The folders, and the headers without their `.h`, that glibc and Linux install.
constexpr std::string_view kOfTheSystem =
    " arpa/ asm/ asm-generic/ bits/ c++/ gnu/ linux/ misc/ mtd/ net/ netash/ netatalk/ netax25/"
    " neteconet/ netinet/ netipx/ netiucv/ netpacket/ netrom/ netrose/ nfs/ protocols/ rpc/ scsi/"
    " sound/ sys/ video/ xen/"
    " a.out aio aliases alloca ar argp argz assert byteswap complex cpio ctype dirent dlfcn elf"
    " endian envz err errno error execinfo fcntl features features-time64 fenv fmtmsg fnmatch"
    " fpu_control fstab fts ftw gconv getopt glob gnu-versions grp gshadow iconv ieee754 ifaddrs"
    " inttypes langinfo lastlog libgen libintl limits link locale malloc math mcheck memory mntent"
    " monetary mqueue netdb nl_types nss obstack paths poll printf proc_service pthread pty pwd"
    " re_comp regex regexp resolv sched search semaphore setjmp sgtty shadow signal spawn stab"
    " stdbit stdc-predef stdint stdio stdio_ext stdlib string strings syscall sysexits syslog tar"
    " termio termios tgmath thread_db threads time ttyent uchar ucontext ulimit unistd utime utmp"
    " utmpx values wait wchar wctype wordexp ";

}  // namespace

bool isLibraryHeader(const std::string& path) {
  static const Pattern installed(R"(/usr/include/(?:\w+-linux-\w+/)?(?:([^/]+/).*|(.*?)(?:\.h)?))");
  const std::vector<std::string> match = installed.groupsOf(path);
  return !match.empty() &&
         kOfTheSystem.find(' ' + match[1] + match[2] + ' ') == std::string_view::npos;
}

}  // namespace tunectl::engine
