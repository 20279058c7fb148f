#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "coverset/predictor.h"

// Signs that the guarantee has stopped applying.
namespace coverset {

/// How some new rows compare with the support. It needs no labels.
struct Shift {
  std::size_t rows = 0;        ///< Those that have a familiarity.
  std::size_t unfamiliar = 0;  ///< Of those, the ones that are flagged.
  double familiarity = 0;      ///< Their mean.
  double expected = 0;         ///< The mean for rows like the support.
  double z = 0;                ///< By how many standard errors it falls short.
  bool alarm = false;
  std::size_t least_familiar = 0;  ///< The rows with a familiarity of at most 0.1.
  /// The chance of so many of those without a shift, where the least familiar count for most.
  double p_value = 1;
  std::string label = {};  ///< Set if too many of the rows with this prediction are among them.
};

/// Follows a predictor's answers, in bounded memory. Copying a new one is quicker than making
/// another.
class ShiftMonitor {
 public:
  explicit ShiftMonitor(const Predictor& predictor);

  void add(const Rows& rows, const Prediction& prediction);
  /// Nothing if no row had a familiarity.
  std::optional<Shift> result() const;

 private:
  /// Of the new rows of one stratum, or with one prediction.
  struct Count {
    double rows = 0;
    double weight = 0;
    double expected = 0;
  };
  double effective_rows() const;

  Predictor predictor_;
  std::vector<Count> by_stratum_;
  std::vector<Count> by_label_;
  Shift sums_;
  std::map<std::size_t, double> group_rows_;  // By a hash of the group.
  double lone_rows_ = 0;
  // Of each row's familiarity less its stratum's.
  double squares_ = 0;
  double neighbours_ = 0;
  double last_ = 0;
};

/// What was found, and what to do, in a few sentences.
std::string describe(const Shift& shift);

/// The label whose share of the predictions is furthest from its share of those that calibrated.
struct Mix {
  std::string label;
  double share = 0;
  double expected = 0;
  bool alarm = false;
};

/// The bound of FitOptions::max_error needs an unchanged prevalence. This watches for another.
class MixMonitor {
 public:
  explicit MixMonitor(Predictor predictor);

  void add(const Rows& rows, const Prediction& prediction);
  /// Nothing if the predictor has no such bound, or there were no rows.
  std::optional<Mix> result() const;

 private:
  Predictor predictor_;
  std::vector<double> predicted_;
  std::vector<bool> seen_groups_;  // By a hash of the group.
};

std::string describe(const Mix& mix);

/// The promise is for patients and bags of the sizes that the support's had. This watches for
/// others, in bounded memory.
class SizeMonitor {
 public:
  explicit SizeMonitor(Predictor predictor) : predictor_(std::move(predictor)) {}

  void add(const Rows& rows);
  /// A sentence on each kind of size that differs by more than chance.
  std::vector<std::string> warnings() const;

 private:
  Predictor predictor_;
  std::unordered_map<std::size_t, std::size_t> group_rows_;  // By a hash of the group.
  SizeCounts bags_;
};

/// Coverage that is below its promise by more than the luck of the support and of the test rows.
struct Shortfall {
  std::string label;    ///< Empty for all classes.
  std::string source;   ///< Empty for all sources.
  double coverage = 0;  ///< The mean over groups.
  double promised = 0;

  /// Such as "all rows" or "the class mel".
  std::string what() const;
};

/// There must be at least one.
std::string describe(std::span<const Shortfall> shortfalls);

}  // namespace coverset
