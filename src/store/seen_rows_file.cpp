#include "store/seen_rows_file.h"

#include "data/rows.h"
#include "solvers/experts/backprop.h"
#include "store/json.h"
#include "store/sealed_file.h"

namespace coverset {
namespace {

constexpr int record_format = 1;

/// The arrays' names and order are the file format.
template <class Seen, class Visit>
void for_each_column(Seen& record, const Visit& visit) {
  visit("seen_features", record.features);
  visit("groups", record.groups);
  visit("file_names", record.file_names);
  visit("group_hashes", record.group_hashes.hashes);
}

std::string checksum_of(const Network& network) {
  Checksum checksum("");
  for (const auto part : network_parts) checksum.add(network.*part);
  return checksum.text();
}

}  // namespace

void save_seen_rows(const std::filesystem::path& path, const Expert& expert) {
  const SeenRows& record = *expert.seen;
  const nlohmann::json json{{"network", checksum_of(expert.network)},
                            {"salt", record.group_hashes.salts[0]}};
  write_sealed(path, Output::record, "record", format_json(json, record_format),
               [&](const auto& visit) { for_each_column(record, visit); });
}

SeenRows load_seen_rows(const std::filesystem::path& path, const Expert& expert) {
  const SealedReader file(path, "record");
  SeenRows record;
  std::string network;
  parse_json(file.json(), path.string(), record_format, [&](const nlohmann::json& json) {
    network = json.at("network");
    record.group_hashes.salts = {json.at("salt").get<std::uint64_t>()};
  });
  if (network != checksum_of(expert.network)) {
    fail(
        "{}: it records the training rows of a different expert than {}. Train that expert again "
        "or, if it came from another site, move this file away",
        path.string(), expert.origin);
  }
  const bool whole = file.read([&](const auto& visit) { for_each_column(record, visit); });
  const std::size_t rows = record.features.rows();
  if (!whole || rows == 0 || record.features.cols() != expert.summary.width ||
      record.groups.size() != rows || !record.group_hashes.is_sound() ||
      (!record.file_names.empty() && record.file_names.size() != rows))
    fail("{}: it was altered after it was saved. Train the expert again", path.string());
  check_values({.origin = path.string()}, {.values = record.features});
  return record;
}

}  // namespace coverset
