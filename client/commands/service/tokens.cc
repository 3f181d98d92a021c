#include <fmt/chrono.h>

#include "client/commands.h"
#include "client/connection.h"
#include "client/kernel_flags.h"
#include "client/output.h"
#include "proto/records.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

Json tokenJson(const v1::Token& token) {
  return {{"name", token.name()},
          {"role", nameOf(token.role())},
          {"created_unix_seconds", token.created_unix_seconds()}};
}

v1::Role roleNamed(const std::string& name) {
  for (const v1::Role role : {v1::ROLE_READ, v1::ROLE_SUBMIT, v1::ROLE_WORKER, v1::ROLE_ADMIN}) {
    if (nameOf(role) == name) return role;
  }
  return v1::ROLE_UNSPECIFIED;
}

}  // namespace

Exit addToken(const Arguments& arguments) {
  checkUtf8("NAME", arguments.tokenName);
  const v1::Token token = Connection(arguments).addToken(
      arguments.tokenName, roleNamed(arguments.role), arguments.inherits);
  if (token.earlier_jobs() > 0 && !token.inherits()) {
    printWarning(fmt::format(
        "this {0} is a new user, and does not get the {1} of the last {0}, which admins still "
        "see; --inherit makes a token for the same user",
        token.name(), countOf(token.earlier_jobs(), "job")));
  }
  if (arguments.json) {
    Json report = tokenJson(token);
    report["token"] = token.secret();
    printJson(report);
  } else {
    printLine(fmt::format("This is {}'s token. The server keeps only its hash.", token.name()));
    printResult(token.secret() + '\n');
  }
  return Exit::Done;
}

Exit revokeToken(const Arguments& arguments) {
  checkUtf8("NAME", arguments.tokenName);
  Connection(arguments).revokeToken(arguments.tokenName);
  if (arguments.json) {
    printJson({{"revoked", arguments.tokenName}});
  } else {
    printResult(
        fmt::format("The token {} is revoked, and its user's unfinished jobs are cancelled\n",
                    arguments.tokenName));
  }
  return Exit::Done;
}

Exit listTokens(const Arguments& arguments) {
  const v1::TokenList known = Connection(arguments).tokens();
  Json list = Json::array();
  std::vector<std::vector<std::string>> rows = {{"NAME", "ROLE", "CREATED"}};
  for (const v1::Token& token : known.tokens()) {
    list.push_back(tokenJson(token));
    rows.push_back({token.name(), nameOf(token.role()),
                    fmt::format("{:%F %R}", fmt::localtime(token.created_unix_seconds()))});
  }
  arguments.json ? printJson({{"tokens", list}}) : printResult(formatTable(rows));
  return Exit::Done;
}

}  // namespace tunectl::client
