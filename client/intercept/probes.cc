#include "client/intercept/probes.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/byte_order_mark.h"
#include "base/files.h"
#include "base/language.h"
#include "base/parts.h"
#include "client/intercept/probe_runtime.h"
#include "proto/engine_child.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRuntimeFile = "runtime";
constexpr const char* kNumbersFile = "numbers";  ///< It grows by a byte for each probe.

std::string literalOf(const std::string& bytes) {
  std::string text;
  for (const unsigned char c : bytes) text += fmt::format("\\{:03o}", c);
  return '"' + text + '"';
}

}  // namespace

Probes::Probes() {
  const std::map<std::string, long> constants = {
      {"SLOTS", board::kSlots},   {"FRAMES", board::kFrames},
      {"VALUES", board::kValues}, {"OPENAT", SYS_openat},
      {"READ", SYS_read},         {"MMAP", SYS_mmap},
      {"CLOSE", SYS_close},       {"OPEN_FLAGS", O_RDWR | O_CLOEXEC},
      {"GETTID", SYS_gettid}};
  std::string text =
      fmt::format("#define TUNECTL_BOARD {}\n#define TUNECTL_MAP_FLAGS {}L, {}L\n",
                  literalOf(fs::absolute(board())), PROT_READ | PROT_WRITE, MAP_SHARED);
  for (const auto& [name, value] : constants)
    text += fmt::format("#define TUNECTL_{} {}L\n", name, value);
  writeFileAtomically(folder() / kRuntimeFile, text.append(kProbeRuntime));
  writeFileAtomically(folder() / kNumbersFile, "");
}

int Probes::count() const { return static_cast<int>(fs::file_size(folder() / kNumbersFile)); }

std::string withProbeRuntime(const fs::path& folder, int count, const std::string& text,
                             v1::Compile::File& record) {
  const Descriptor numbers(open((folder / kNumbersFile).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!numbers) throwErrno("cannot number the probes");
  writeAll(numbers.get(), std::string(count, '.'));
  record.set_first_probe(static_cast<int>(lseek(numbers.get(), 0, SEEK_CUR)) - count);
  if (isFortranName(record.path()) && partsOf(text).size() == 1) return text;
  std::vector<std::string> parts = partsOf(text);
  std::string& c = parts.back();
  c = fmt::format("#define TUNECTL_FIRST {}\n{}{}", record.first_probe(),
                  readFile(folder / kRuntimeFile), c.substr(byteOrderMarkLength(c)));
  return joinedParts(parts);
}

Substitute probed(const v1::InstrumentRequest& request, const fs::path& folder,
                  v1::Compile::File& record) {
  v1::InstrumentReply reply = EngineChild().instrument(request);
  Substitute substitute = {withProbeRuntime(folder, reply.nests_size(), reply.text(), record)};
  for (const v1::SourceFile& header : reply.headers())
    substitute.headers[header.path()] = header.text();
  reply.clear_text();
  reply.clear_headers();
  *record.mutable_probes() = std::move(reply);
  return substitute;
}

}  // namespace tunectl::client
