#include "base/host.h"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>

#include "base/descriptor.h"

namespace tunectl {

std::string version() { return TUNECTL_VERSION; }

std::string hostName() {
  utsname names{};
  if (uname(&names) != 0) throwErrno("cannot read the host's name");
  return names.nodename;
}

std::string userName() {
  const passwd* entry = getpwuid(geteuid());
  return entry != nullptr ? entry->pw_name : std::to_string(geteuid());
}

std::string environmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace tunectl
