#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "coverset/evaluation.h"

// Tests of all the answers that a predictor has given. They stay valid however often they are run.
namespace coverset {

/// The most that each alarm sounds by chance, over the whole life of a log. Together they are 5%.
inline constexpr double lasting_shift_level = 0.04;
inline constexpr double lasting_shortfall_level = 0.005;
inline constexpr double lasting_mix_level = 0.0025;
inline constexpr double lasting_error_level = 0.0025;

/// A place in a log.
struct Moment {
  std::size_t row = 0;    ///< Counting from 0.
  std::int64_t time = 0;  ///< Seconds since 1970.
};

/// In UTC, as ISO 8601 has it.
std::string time_text(std::int64_t time);

struct LoggedRow {
  Moment moment = {};
  std::string id = {};
  std::string group = {};
  std::string source = {};
  std::string label = {};
  std::int32_t best = 0;
  std::vector<std::int32_t> set = {};
  bool reviewed = false;
  double familiarity = NAN;
  std::uint64_t key = 0;  ///< The same whenever the same row is answered.
  bool in_support = false;
  std::string path = {};  ///< Of its image, if that was a file.
};

/// Some consecutive rows of a log.
struct Period {
  Moment last = {};
  std::size_t rows = 0;
  std::size_t reviewed = 0;
  std::size_t least_familiar = 0;  ///< The rows with a familiarity of at most 0.1.
  std::size_t labelled = 0;
  std::size_t covered = 0;
  double evidence = 0;  ///< The most that there was for a shift.
};

struct LastingShift {
  Moment began = {};  ///< An estimate.
  Moment noticed = {};
  std::string label = {};  ///< Set if it was noticed among the rows with this prediction.
  /// The ids of the least familiar rows since it began, the least first. They are patient data.
  std::vector<std::string> least_familiar = {};
};

/// The labelled answers that were given without review, under FitOptions::max_error.
struct UnreviewedErrors {
  std::size_t rows = 0;
  std::size_t wrong = 0;
  double share = 0;  ///< Counting one random image of each patient, as the bound does.
  double bound = 0;
  bool alarm = false;
};

struct Monitoring {
  std::size_t rows = 0;
  /// The rows that the test for shift counted: one of each group, and none twice.
  std::size_t counted = 0;
  Moment first = {};
  std::vector<Period> periods = {};   ///< At most 128.
  std::vector<Period> by_label = {};  ///< All rows, by their prediction. Empty for findings.

  /// The most that there has been. The alarm sounds at 1 / lasting_shift_level.
  std::optional<double> evidence = {};
  std::optional<LastingShift> shift = {};
  std::optional<Mix> mix = {};

  Coverage coverage = {};  ///< Of the rows that have a label.
  std::vector<Coverage> by_class = {};
  std::vector<double> alpha = {};  ///< For each class.
  std::vector<Shortfall> shortfalls = {};
  UnknownLabels unknown = {};
  std::optional<UnreviewedErrors> errors = {};

  bool has_labels = false;  ///< Some were known, whether or not they could be used.
  bool audited = false;     ///< Only an audit's cases count as labelled.
  /// The sign that the other labels followed the decisions, as a clause. They then count for
  /// nothing.
  std::optional<std::string> chosen_labels = {};

  Period total() const;
  bool alarm() const {
    return shift || !shortfalls.empty() || (mix && mix->alarm) || (errors && errors->alarm);
  }
};

/// What was found, and what to do, in a few sentences.
std::string describe(const LastingShift& shift);

std::string describe(const UnreviewedErrors& errors);

/// If the labels followed the decisions: that, and what coverage was measured on instead.
std::optional<std::string> describe_chosen_labels(const Monitoring& result);

/// If repeated groups may be hiding a shift from the test: that, and what to do.
std::optional<std::string> describe_uncounted(const Monitoring& result);

class LogMonitor {
 public:
  explicit LogMonitor(const Predictor& predictor);

  /// Takes the rows in the order in which they were answered.
  void add(const LoggedRow& row);
  /// Takes a row that was added, with its true label, in any order.
  void add_label(const LoggedRow& row, const std::string& origin);

  /// For labels that turn out to have been chosen by their answers.
  void forget_labels();

  /// Call it once, last. `alpha` has the miss rate of each class.
  Monitoring finish(std::vector<double> alpha);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace coverset
