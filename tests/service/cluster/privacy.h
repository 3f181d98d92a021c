#pragma once

// A lab in which one user has a job with secrets.

#include <google/protobuf/stubs/strutil.h>
#include <google/protobuf/text_format.h>

#include <regex>
#include <set>

#include "tests/service/cluster/lab.h"

namespace tunectl {

template <typename Message>
inline std::string bytesOf(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message.SerializeAsString();
}

class Privacy : public Lab {
 protected:
  Privacy() {
    std::filesystem::create_directory(scratch.path("secret_folder"));
    scratch.write(kAdasFile, "int secret_before;\n" + kMatmul + "int secret_after;\n");
  }

  Json submitAs(const std::string& token, Words more) const {
    more.insert(more.begin(), "submit");
    more.insert(more.end(),
                {"--detach", "--budget", "1h", "--trials", "1", "--machine", "scripted"});
    return jsonAs(token, more);
  }

  /// The original takes one second.
  void finishAt(double seconds) {
    worker.perform(kPrepare, 1);
    worker.perform(kTrial, seconds);
    worker.perform(kConfirm, seconds);
  }

  void tuneAdas(double seconds = 0.5) {
    submitAs(ada, {kAdasFile, "-D", "secret_macro=31337", "-I", "secret_folder"});
    finishAt(seconds);
  }

  Json bestAs(const std::string& token) const {
    return jsonAs(token, {"best", "matmul.c", "--machine", "scripted"});
  }

  std::vector<int> jobsOf(const std::string& token) const {
    std::vector<int> numbers;
    const Json listed = jsonAs(token, {"jobs"});
    for (const Json& job : listed["jobs"]) numbers.push_back(job["job_id"]);
    return numbers;
  }

  static constexpr const char* kAdasFile = "secret_folder/secret.c";
  std::string admin = scratch.path("admin.token");
  std::string ada = addToken("ada_lovelace", "submit");
  std::string bo = addToken("bo", "submit");
  ScriptedWorker worker{with(scratch.path("worker.token")), "node"};
};

}  // namespace tunectl
