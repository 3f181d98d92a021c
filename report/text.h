#pragma once

#include <string>
#include <vector>

#include "proto/kernel.pb.h"

/// Quantities and tables, for people to read and write.
namespace tunectl {

/// Three digits in the unit that suits: "212 ms".
std::string formatSeconds(double seconds);

/// Three digits with a decimal prefix: "4.21 mJ", or with no unit "1.20 G".
std::string formatQuantity(double value, const std::string& unit);

/// Whole seconds: "45 s", "3 min 20 s".
std::string formatDuration(double seconds);

/// Three digits in the binary unit that suits: "1.25 MiB".
std::string formatBytes(double bytes);

/// "1 trial", "2 trials".
std::string countOf(int64_t count, const std::string& noun);

/// A stable name as words: "cut off" for "cut_off".
std::string spaced(std::string name);

/// "n=2000, steps=20", each followed by where it came from if asked.
std::string formatSizes(const google::protobuf::RepeatedPtrField<v1::Size>& sizes,
                        bool withOrigins = false);

/// Left-aligned columns. The last is not padded, so it may be long.
std::string formatTable(const std::vector<std::vector<std::string>>& rows);

}  // namespace tunectl
