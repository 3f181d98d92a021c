#include "base/host.h"

#include <sys/utsname.h>

#include "base/descriptor.h"

namespace tunectl {

std::string version() { return TUNECTL_VERSION; }

std::string hostName() {
  utsname names{};
  if (uname(&names) != 0) throwErrno("cannot read the host's name");
  return names.nodename;
}

}  // namespace tunectl
