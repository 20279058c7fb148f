#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "coverset/evaluation.h"

namespace coverset {

/// Counts labelled rows by their group, class and decision.
class DecisionTally {
 public:
  /// The summary must outlive it.
  explicit DecisionTally(const Summary& summary) : summary_(summary) {}

  /// `group` is empty for a row that is its own.
  void add(const std::string& group, std::int32_t own_class, std::int32_t decision);

  /// For one random row of each group, as `max_error` promises it, and whatever the shares.
  Rate error() const;
  /// `measured` must have its coverages. If `reweighted`, each class counts by its share.
  DecisionFigures figures(const Evaluation& measured, std::vector<double> shares,
                          bool reweighted) const;

 private:
  static constexpr std::int32_t alone = -1;
  struct Cell {
    std::int32_t group;
    std::int32_t own_class;
    std::int32_t decision;
    auto operator<=>(const Cell&) const = default;
  };
  /// Of a row's true label and its decision.
  using Test = std::function<bool(std::int32_t, std::int32_t)>;

  /// Of the rows that pass `among`, the share that pass `hit`. Given the groups' sizes, each group
  /// counts as one row.
  Rate counted(const Test& among, const Test& hit, std::span<const double> sizes = {}) const;
  Rate weighed(const Test& among, const Test& hit, const Evaluation& measured,
               std::span<const double> shares) const;

  const Summary& summary_;
  std::unordered_map<std::string, std::int32_t> groups_;
  std::map<Cell, double> cells_;
  std::map<std::pair<std::int32_t, std::int32_t>, double> by_class_and_decision_;
};

}  // namespace coverset
