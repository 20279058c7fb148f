#pragma once

#include <map>
#include <unordered_set>

#include "coverset/monitoring.h"
#include "data/classes.h"
#include "monitor/tally.h"

namespace coverset {

/// Empty for a row that names none. Sites may number their patients alike.
std::string patient_of(const LoggedRow& row);

/// A hash of that or, for a row that names no patient, its key.
inline std::uint64_t patient_key(const LoggedRow& row) {
  return row.group.empty() ? row.key : std::hash<std::string>()(patient_of(row));
}

/// The rows of a log whose true labels are known, which come in any order.
class LabelledRows {
 public:
  /// The predictor must outlive it.
  explicit LabelledRows(const Predictor& predictor);

  /// Whether its set held the label. Nothing if the row does not count.
  std::optional<bool> add(const LoggedRow& row, const std::string& origin);
  /// Fills all that labels can show. `result.alpha` must be set.
  void conclude(Monitoring& result) const;

 private:
  struct Source {
    Tally overall;
    std::map<std::size_t, Tally> by_ranked_class;
  };
  struct Decisions {
    double rows = 0;
    double answered = 0;
    double wrong = 0;
  };
  UnreviewedErrors errors(double bound) const;

  const Predictor& predictor_;
  NameIndex classes_;
  std::unordered_set<std::uint64_t> keys_;
  UnknownLabels unknown_;
  Tally overall_;
  std::vector<Tally> by_class_;
  std::vector<Tally> by_ranked_class_;
  std::map<std::string, Source> by_source_;
  std::unordered_map<std::uint64_t, Decisions> by_patient_;  // Only under `max_error`.
};

}  // namespace coverset
