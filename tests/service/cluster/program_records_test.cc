// What a server keeps of `tunectl optimize`.

#include "tests/service/cluster/privacy.h"

namespace tunectl {
namespace {

using grpc::StatusCode;
using testing::HasSubstr;

class ProgramRecords : public Privacy {
 protected:
  /// A client whose session lasts as long as it does.
  class Client {
   public:
    explicit Client(const Endpoint& endpoint) : stub_(v1::Tuner::NewStub(openChannel(endpoint))) {
      v1::AttachRequest request;
      request.set_session("mine");
      v1::AttachReply reply;
      EXPECT_TRUE(stream_->Write(request) && stream_->Read(&reply));
    }
    ~Client() {
      stream_->WritesDone();
      stream_->Finish();
    }

    StatusCode save(const std::string& fields, const std::string& session = "mine") {
      v1::ProgramRecord record;
      record.ParseFromString(bytesOf<v1::ProgramRecord>(fields));
      record.set_session(session);
      grpc::ClientContext context;
      v1::SaveProgramReply reply;
      return stub_->SaveProgram(&context, record, &reply).error_code();
    }

   private:
    std::unique_ptr<v1::Tuner::Stub> stub_;
    grpc::ClientContext context_;
    std::unique_ptr<grpc::ClientReaderWriter<v1::AttachRequest, v1::AttachReply>> stream_ =
        stub_->Attach(&context_);
  };

  Json programsOf(const std::string& token) {
    return Json::parse(get(token, "/api/programs?limit=200").body)["programs"];
  }
};

TEST_F(ProgramRecords, AreBoundedAndOnlyTheirOwnerReplacesThem) {
  Client bos(with(bo));
  Client adas(with(ada));
  ASSERT_EQ(bos.save("folder: '/bo'"), StatusCode::OK);
  EXPECT_EQ(adas.save("id: 1 folder: '/ada'"), StatusCode::INVALID_ARGUMENT);
  EXPECT_EQ(adas.save("", "never attached"), StatusCode::UNAVAILABLE);
  for (const std::string& bad : Words{"error: '" + std::string(600'000, 'x') + "'", "state: 9",
                                      "report { nests { share: nan } }"})
    EXPECT_EQ(adas.save(bad), StatusCode::INVALID_ARGUMENT) << bad.substr(0, 40);

  for (int k = 0; k < 101; ++k) ASSERT_EQ(adas.save("submitter: 'bo'"), StatusCode::OK);
  const Json kept = programsOf(ada);
  ASSERT_EQ(kept.size(), 100);
  EXPECT_EQ(kept.back()["program_id"], 3);
  EXPECT_EQ(kept.back()["submitter"], "ada_lovelace");
  EXPECT_EQ(programsOf(bo).at(0)["folder"], "/bo");
}

TEST_F(ProgramRecords, AreBackedUpAndPrunedOnceTheyHaveEnded) {
  const auto prunes = [&](const std::string& age) {
    return json({"prune", "--older-than", age})["programs"] == 1;
  };
  {
    Client adas(with(ada));
    adas.save("folder: '/still_running'");
    adas.save("folder: '/ended' state: STATE_DONE");
    json({"backup", "-o", "copy.db"});
    EXPECT_THAT(readFile(scratch.path("copy.db")), HasSubstr("/still_running"));
    EXPECT_FALSE(prunes("1d"));
    EXPECT_TRUE(eventually([&] { return prunes("1s"); }));
    EXPECT_EQ(programsOf(ada).at(0)["state"], "running");
  }
  EXPECT_EQ(programsOf(ada).at(0)["state"], "lost");
  EXPECT_TRUE(prunes("1s"));
}

}  // namespace
}  // namespace tunectl
