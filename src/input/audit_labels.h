#pragma once

#include <unordered_map>

#include "formats/listing.h"

namespace coverset {

/// An audit as the second table. Unlike any other, it is meant to lack most of the rows.
class AuditLabels {
 public:
  /// With `needs.shared_cases`, the caller checks that every case was met.
  AuditLabels(const LabelOrigin& audit, const Needs& needs);

  /// Gives each of `count` rows its case's label or its bag's, or none.
  void add_to(Schema& schema, Rows& rows, std::size_t count, bool is_last);

 private:
  const AuditCase* case_of(const Schema& schema, const Rows& rows, std::size_t row) const;

  std::unordered_map<std::uint64_t, std::size_t> by_key_;
  std::unordered_map<std::string, std::size_t> by_id_;
  LabelOrigin audit_;
  std::optional<Per> per_;
  MetCases* shared_;
  MetCases own_;
};

/// Throws InputError unless every case was.
void check_all_met(const MetCases& cases, const std::string& origin);

}  // namespace coverset
