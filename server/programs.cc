#include "server/programs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "server/privacy.h"

namespace tunectl::server {
namespace {

using v1::ProgramRecord;

constexpr size_t kMostProgramBytes = size_t{512} << 10;
constexpr int kMostProgramsOfAUser = 100;

/// JSON has no other numbers, and an admin's page shows everyone's records.
bool isFinite(const google::protobuf::Message& message) {
  using Field = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& values = *message.GetReflection();
  std::vector<const Field*> fields;
  values.ListFields(message, &fields);
  return std::ranges::all_of(fields, [&](const Field* field) {
    if (field->cpp_type() == Field::CPPTYPE_DOUBLE)
      return std::isfinite(values.GetDouble(message, field));
    if (field->cpp_type() != Field::CPPTYPE_MESSAGE) return true;
    if (!field->is_repeated()) return isFinite(values.GetMessage(message, field));
    for (int k = 0; k < values.FieldSize(message, field); ++k) {
      if (!isFinite(values.GetRepeatedMessage(message, field, k))) return false;
    }
    return true;
  });
}

void checkProgram(const ProgramRecord& record) {
  if (record.ByteSizeLong() > kMostProgramBytes)
    throw InputError(fmt::format("a program's record has up to {} KiB", kMostProgramBytes >> 10));
  if (record.session().empty() || !ProgramRecord::State_IsValid(record.state()) ||
      !isFinite(record))
    throw InputError("a program's record needs a session, a known state and finite numbers");
}

[[noreturn]] void throwNoProgram(const Caller& caller, int64_t id) {
  throw InputError(
      fmt::format("there is no program {}{}", id, caller.isAdmin() ? "" : " that you may see"));
}

/// For use inside an action.
ProgramRecord asOfNow(const Service& service, ProgramRecord record) {
  if (record.state() != ProgramRecord::STATE_RUNNING) return record;
  if (service.scheduler.hasSession(record.session())) {
    const auto since = static_cast<double>(std::time(nullptr) - record.saved_unix_seconds());
    record.set_used_seconds(record.used_seconds() + since);
  } else {
    record.set_state(ProgramRecord::STATE_LOST);
  }
  return record;
}

}  // namespace

int64_t saveProgram(const Service& service, const Caller& caller, ProgramRecord record) {
  checkProgram(record);
  record.set_submitter(caller.name);
  record.set_owner(caller.user);
  record.set_saved_unix_seconds(std::time(nullptr));
  record.set_started_unix_seconds(record.saved_unix_seconds());
  return service.ledger.change([&](Ledger::Lock&) {
    db::Store& store = service.ledger.store();
    if (record.id() != 0) {
      const std::optional<ProgramRecord> earlier = store.program(record.id());
      if (!earlier || earlier->owner() != caller.user) throwNoProgram(caller, record.id());
      record.set_started_unix_seconds(earlier->started_unix_seconds());
    }
    record.set_session(service.scheduler.attachedSession(caller, record.session()));
    return store.saveProgram(std::move(record), kMostProgramsOfAUser);
  });
}

ProgramRecord visibleProgram(const Service& service, const Caller& caller, int64_t id) {
  return service.ledger.read([&](Ledger::Lock&) {
    std::optional<ProgramRecord> record = service.ledger.store().program(id);
    if (!record || (!caller.isAdmin() && record->owner() != caller.user))
      throwNoProgram(caller, id);
    return asOfNow(service, *std::move(record));
  });
}

std::vector<ProgramRecord> listPrograms(const Service& service, const Caller& caller,
                                        const v1::ListJobsRequest& request) {
  return service.ledger.read([&](Ledger::Lock&) {
    std::vector<ProgramRecord> records = service.ledger.store().programs(request, readerOf(caller));
    for (ProgramRecord& record : records) record = asOfNow(service, std::move(record));
    return records;
  });
}

/// Takes the lock for one at a time, so that the service goes on.
int64_t prunePrograms(const Service& service, double olderThanSeconds) {
  const double latest = static_cast<double>(std::time(nullptr)) - olderThanSeconds;
  int64_t count = 0;
  v1::ListJobsRequest next;
  next.set_limit(1);
  const auto pruneNext = [&](Ledger::Lock&) {
    const std::vector<ProgramRecord> found = service.ledger.store().programs(next, std::nullopt);
    if (found.empty()) return false;
    const ProgramRecord record = asOfNow(service, found[0]);
    next.set_before_id(record.id());
    if (record.state() != ProgramRecord::STATE_RUNNING &&
        static_cast<double>(record.saved_unix_seconds()) <= latest) {
      service.ledger.store().deleteProgram(record.id());
      ++count;
    }
    return true;
  };
  while (service.ledger.change(pruneNext)) continue;
  return count;
}

}  // namespace tunectl::server
