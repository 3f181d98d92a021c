#pragma once

#include "proto/service.pb.h"
#include "server/caller.h"

/// From a request to the record of a job that is ready to run. These throw InputError.
namespace tunectl::server {

v1::Job newJob(const v1::SubmitRequest& request, const Caller& caller);

v1::Job resumed(v1::Job job, const v1::ResumeJobRequest& request);

}  // namespace tunectl::server
