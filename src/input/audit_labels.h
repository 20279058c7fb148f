#pragma once

#include <set>
#include <unordered_map>

#include "coverset/dataset.h"

namespace coverset {

/// An audit as the second table. Unlike any other, it is meant to lack most of the rows.
class AuditLabels {
 public:
  AuditLabels(const Rows& audit, std::string origin);

  /// Gives `count` rows the label of their id or their bag's, or none. After the last, it throws
  /// InputError if a case was not among them.
  void add_to(Schema& schema, Rows& rows, std::size_t count, bool is_last);

 private:
  struct Case {
    std::string label;
    std::string group;
  };

  std::string origin_;
  std::unordered_map<std::string, Case> cases_;
  std::set<std::string> unmet_;
  bool has_groups_;
};

}  // namespace coverset
