#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "data/logs/event_log.h"
#include "spare/store/v1/version.pb.h"

// The quality gate's tests of the log itself, which need no model.
namespace spare {

// Records the log's size and times, which these tests and those of later nights compare.
void DescribeLog(const EventLog& log, store::v1::Training& training);

// Whether a version's log ended after its training did, which only a wrong clock explains.
bool HasImpossibleEnd(const store::v1::Training& training);

// `recent` are the current version and those that were current before it, newest first. Adds a
// refusal if `fault` finds one against the current version and against most of them. So one odd
// night is not the measure for the next, and a change that was promoted once needs no second time.
void RefuseIfUnlikeRecent(
    std::span<const store::v1::Training> recent,
    const std::function<std::optional<std::string>(const store::v1::Training&)>& fault,
    store::v1::Verdict& verdict);

// `training` describes `log`. `recent` may be empty.
void CheckLog(const EventLog& log, const store::v1::Training& training,
              std::span<const store::v1::Training> recent, store::v1::Verdict& verdict);

}  // namespace spare
