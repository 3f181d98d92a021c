#include "client/preload/preload.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/host.h"

// Defines the bytes of FILE.so as NAME, and their end as NAMEEnd.
#define TUNECTL_EMBED(name, file)                                                    \
  __asm__(".pushsection .rodata\n" #name ": .incbin \"" TUNECTL_PRELOAD_DIR "/" file \
          ".so\"\n" #name "End:\n.popsection");                                      \
  extern "C" __attribute__((visibility("hidden"))) const char(name)[], name##End[]

TUNECTL_EMBED(handOverLibrary, "hand_over");
TUNECTL_EMBED(noteWritesLibrary, "note_writes");
TUNECTL_EMBED(recorderLibrary, "recorder");
TUNECTL_EMBED(skewClocksLibrary, "skew_clocks");

namespace tunectl::client {

Preload::Preload(Library library) : file_(memfd_create("tunectl-preload", MFD_CLOEXEC)) {
  if (!file_) throwErrno("cannot make a file in memory");
  switch (library) {
    case Library::HandOver: writeAll(file_.get(), {handOverLibrary, handOverLibraryEnd}); break;
    case Library::NoteWrites:
      writeAll(file_.get(), {noteWritesLibrary, noteWritesLibraryEnd});
      break;
    case Library::Recorder: writeAll(file_.get(), {recorderLibrary, recorderLibraryEnd}); break;
    case Library::SkewClocks:
      writeAll(file_.get(), {skewClocksLibrary, skewClocksLibraryEnd});
      break;
  }
}

std::string Preload::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_.get()); }

std::map<std::string, std::string> Preload::environment() const {
  const auto withOurs = [](const char* name, const std::string& ours) {
    const std::string theirs = environmentVariable(name);
    return std::pair(name, theirs.empty() ? ours : theirs + ':' + ours);
  };
  return {withOurs("LD_PRELOAD", path()),
          // A program that is built with AddressSanitizer would refuse to start.
          withOurs("ASAN_OPTIONS", "verify_asan_link_order=0")};
}

}  // namespace tunectl::client
