#include "client/follow.h"

namespace tunectl::client {

Exit watch(const Arguments& arguments) {
  Connection connection(arguments);
  const v1::Job job = follow(connection, connection.job(arguments.job));
  printReport(arguments, job);
  return exitFor({job});
}

}  // namespace tunectl::client
