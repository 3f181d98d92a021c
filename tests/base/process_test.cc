#include "base/process.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "base/child.h"
#include "proto/kernel.pb.h"
#include "tests/support/eventually.h"

namespace tunectl {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

ProcessOptions shell(const std::string& script) { return {.arguments = {"sh", "-c", script}}; }

v1::SourceFile messageOf(size_t bytes) {
  v1::SourceFile message;
  message.set_text(std::string(bytes, '\xff'));
  return message;
}

ChildLost lossOf(const std::string& script, double limitSeconds = kTestPatienceSeconds) {
  try {
    v1::SourceFile reply;
    Child(shell(script)).call(messageOf(1), reply, limitSeconds);
  } catch (const ChildLost& lost) {
    return lost;
  }
  throw std::logic_error("the child answered");
}

TEST(Process, GivesOutputErrorsAndStatus) {
  ProcessOptions options = shell("echo \"$WORD in $(pwd)\"; echo bad >&2; exit 3");
  options.environment = {{"WORD", "a b"}};
  options.directory = "/usr";
  const ProgramResult result = runProgram(options);
  EXPECT_EQ(result.output, "a b in /usr\n");
  EXPECT_EQ(result.errors, "bad\n");
  EXPECT_EQ(result.status.describe(), "exited with status 3");
}

TEST(Process, NamesAProgramThatCannotStart) {
  EXPECT_THAT(
      [] { runProgram({.arguments = {"/no/such/program"}}); },
      ThrowsMessage<SystemError>("cannot start /no/such/program: No such file or directory"));
}

TEST(Process, SetsLimits) {
  ProcessOptions options = shell("ulimit -v; ulimit -t; ulimit -c");
  options.memoryBytes = 1 << 30;
  options.cpuSeconds = 7;
  EXPECT_EQ(runProgram(options).output, "1048576\n7\n0\n");
}

TEST(Process, InheritsNoOtherDescriptor) {
  const Descriptor kept(fcntl(STDERR_FILENO, F_DUPFD, 50));
  const std::string script = "test -e /proc/self/fd/" + std::to_string(kept.get());
  EXPECT_EQ(runProgram(shell(script)).status.code, 1);
}

TEST(Process, EndlessErrorsNeitherBlockNorGrow) {
  EXPECT_EQ(runProgram(shell("head -c 20000000 /dev/zero >&2")).errors.size(), 16U << 20);
}

TEST(Process, TimesOut) {
  EXPECT_THROW(runProgram(shell("sleep 1000"), secondsFromNow(0.05)), TimedOut);
}

// The pipe ends only once the shell and its own child have both gone.
TEST(Process, TakesItsGroupWithIt) {
  std::optional<Process> process(shell("sleep 1000 & echo started; wait"));
  const Descriptor output(dup(process->output()));
  std::array<char, 100> line{};
  ASSERT_GT(readSome(output.get(), line), 0U);
  process.reset();
  EXPECT_EQ(readToEnd(output.get(), secondsFromNow(kTestPatienceSeconds)), "");
}

TEST(Process, OutlivesTheThreadThatStartedIt) {
  const std::unique_ptr<Process> cat = std::async(std::launch::async, [] {
                                         return std::make_unique<Process>(shell("exec cat"));
                                       }).get();
  writeAll(cat->input(), "still here");
  cat->closeInput();
  EXPECT_EQ(readToEnd(cat->output()), "still here");
  EXPECT_TRUE(cat->wait()->succeeded());
}

TEST(Framing, CarriesMessagesOfEveryLengthOfLength) {
  const Process cat(shell("exec cat"));
  for (const size_t bytes : {0, 1, 125, 126, 20'000, 3'000'000}) {
    const std::jthread writer([&] { writeMessage(cat.input(), messageOf(bytes)); });
    v1::SourceFile echo;
    ASSERT_TRUE(readMessage(cat.output(), echo));
    EXPECT_EQ(echo.text(), messageOf(bytes).text());
  }
}

TEST(Framing, TellsAnEndFromDamage) {
  const auto read = [](const std::string& bytes) {
    v1::SourceFile message;
    return readMessage(Process(shell("printf '" + bytes + "'")).output(), message);
  };
  EXPECT_FALSE(read(""));
  EXPECT_THAT([&] { read("\\5ab"); }, ThrowsMessage<SystemError>(HasSubstr("inside a message")));
  EXPECT_THAT([&] { read("\\200"); }, ThrowsMessage<SystemError>(HasSubstr("inside a message")));
  EXPECT_THAT([&] { read("\\1\\377"); }, ThrowsMessage<SystemError>(HasSubstr("malformed")));
  EXPECT_THAT([&] { read("\\377\\377\\377\\377\\7"); },
              ThrowsMessage<SystemError>(HasSubstr("past the limit")));
}

TEST(Framing, AClosedPipeIsAnErrorAndAFullOneTimesOut) {
  const Process gone(shell("exit"));
  gone.wait();
  EXPECT_THROW(writeMessage(gone.input(), messageOf(1)), SystemError);
  const Process deaf(shell("sleep 1000"));
  EXPECT_THROW(writeMessage(deaf.input(), messageOf(5'000'000), secondsFromNow(0.05)), TimedOut);
}

TEST(Child, ThatStaysStoppedIsNotWaitedFor) {
  const ChildLost lost = lossOf("kill -STOP $$");
  EXPECT_EQ(lost.cause(), ChildLost::Cause::Timeout);
  EXPECT_STREQ(lost.what(), "sh was stopped by a signal for 5 s");
}

TEST(Child, IsNotHeldUpByAStoppedDescendant) {
  EXPECT_THAT(
      lossOf("sh -c 'sh -c \"kill -STOP \\$\\$\"; echo pass ended by $? >&2'; exit 3").what(),
      HasSubstr("pass ended by 137"));
}

TEST(Child, NamesHowItWasLost) {
  const ChildLost crash = lossOf("echo last words >&2; kill -SEGV $$");
  EXPECT_EQ(crash.cause(), ChildLost::Cause::Crash);
  EXPECT_STREQ(crash.what(), "sh was killed by SIGSEGV (Segmentation fault):\nlast words");
  EXPECT_EQ(lossOf("kill -KILL $$").cause(), ChildLost::Cause::OutOfMemory);
  EXPECT_EQ(lossOf("echo std::bad_alloc >&2; kill -ABRT $$").cause(),
            ChildLost::Cause::OutOfMemory);
  EXPECT_EQ(lossOf("sleep 1000", 0.05).cause(), ChildLost::Cause::Timeout);
}

}  // namespace
}  // namespace tunectl
