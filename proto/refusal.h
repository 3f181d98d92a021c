#pragma once

#include <stdexcept>
#include <utility>

#include "base/error.h"
#include "proto/kernel.pb.h"

namespace tunectl {

/// Another process's answer that it could not serve a request. `what()` is ready to print.
class Refusal : public std::runtime_error {
 public:
  explicit Refusal(v1::Failure failure)
      : std::runtime_error(failure.message()), failure_(std::move(failure)) {}
  const v1::Failure& failure() const { return failure_; }

 private:
  v1::Failure failure_;
};

/// Any exception, as it is sent to another process or shown to the user.
inline v1::Failure failureOf(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) return refusal->failure();
  v1::Failure failure;
  failure.set_bad_input(dynamic_cast<const InputError*>(&error) != nullptr);
  failure.set_message(failure.bad_input() ? error.what() : render({.cause = error.what()}));
  return failure;
}

}  // namespace tunectl
