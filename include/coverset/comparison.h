#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/notices.h"
#include "coverset/options.h"

// Methods side by side, over repeated draws of a few labelled rows a class.
namespace coverset {

/// A paper's experiments.
enum class Protocol { fca, ce_vits };
template <>
inline constexpr auto names_of<Protocol> = std::to_array<std::string_view>({"fca", "ce-vits"});

/// What is known of a method's coverage.
enum class Promise { guaranteed, approximate, twice_alpha, none, invalid };
template <>
inline constexpr auto names_of<Promise> =
    std::to_array<std::string_view>({"yes", "approximate", "1-2alpha", "none", "INVALID"});

/// An empty list takes the protocol's choice or, with no protocol, a practitioner's.
struct CompareOptions {
  std::optional<Protocol> protocol = {};
  std::vector<std::string> methods = {};
  std::vector<std::size_t> shots = {};  ///< Support rows a class.
  std::vector<Score> scores = {};
  std::vector<double> alphas = {};
  std::optional<Guarantee> guarantee = {};
  Count count = Count::groups;
  bool ignore_groups = false;
  double visual_weight = 1;  ///< For the methods that use `ss-text`.
  bool smooth = false;
  std::size_t seeds = 20;                    ///< The number of draws.
  std::uint64_t seed = 0;                    ///< The first draw's. The others count up from it.
  std::vector<OutcomeOption> outcomes = {};  ///< See FitOptions.

  /// Throws OptionError.
  void validate() const;
};

struct Task {
  Dataset labelled;
  /// Without one, each draw sets some groups of `labelled` aside.
  std::optional<Dataset> test = {};
};

struct MethodSummary {
  std::string name;
  Promise promise = Promise::guaranteed;
  std::string description;
};

struct SetSetting {
  Score score = Score::lac;
  double alpha = 0;
  Guarantee guarantee = Guarantee::marginal;
  Promise promise = Promise::guaranteed;

  bool operator==(const SetSetting&) const = default;
};

struct Setting {
  std::string method;
  std::size_t shots = 0;  ///< 0 under the ce-vits protocol.
  /// Unset for a solver that is only trained on the whole support, for its accuracy.
  std::optional<SetSetting> sets = {};
  std::string source = {};  ///< If not empty, only this source's test rows are measured.

  bool operator==(const Setting&) const = default;
};

/// One setting on one draw. A figure that needs sets is NaN if there are none.
struct Run {
  std::size_t task = 0;
  Setting setting;
  std::uint64_t seed = 0;
  double balanced_accuracy = 0;
  double coverage = 0;
  double size = 0;
  double ccv = 0;
  std::vector<double> class_coverage = {};  ///< NaN for a class with no test rows.
};

struct Mean {
  double value = 0;
  double error = 0;  ///< The standard error among draws. NaN for one draw.
};

/// One setting over all draws.
struct Result {
  Setting setting;
  Mean balanced_accuracy = {};
  Mean coverage = {};
  Mean size = {};
  Mean ccv = {};
  Mean worst_class = {};  ///< The lowest of the classes' mean coverages.
  /// Coverage, or under the class guarantee a class's, is below 1 - alpha by a t-test at 1%.
  bool falls_short = false;
};

/// Under full conformal, on one thread. A fit is one image with one candidate label.
struct FitRate {
  Solver solver = Solver::ss_text;
  std::size_t shots = 0;
  double fits_a_second = 0;
};

/// What one setting's sets hold, as shares of each true class's test rows.
struct SetContents {
  Setting setting;
  Matrix<double> sizes;   ///< Classes x (classes + 1).
  Matrix<double> labels;  ///< Classes x classes.
};

/// What the CE-ViTs paper says of an expert or of its ensemble, on all sources' test rows.
struct Profile {
  static constexpr std::size_t bins = 10;

  struct Cases {
    Mean size;
    Mean uncertainty;                      ///< 1 - the top probability.
    std::array<double, bins> histogram{};  ///< Shares, by equal ranges of uncertainty.
  };

  std::string method;
  // Means over classes.
  Mean precision;
  Mean recall;
  Mean f1;
  Mean own_accuracy;  ///< On the expert's own source. NaN for the ensemble.
  Mean accuracy;
  std::array<Cases, 2> by_correctness;  ///< Where the predicted label is right, then wrong.
  Mean middle_size;                     ///< The mean of those two sizes.
  std::vector<double> share_by_size;
  std::vector<double> coverage_by_size;  ///< NaN for a size that no set has.
};

/// One setting's figures on a task, less those on an earlier task of the same images.
struct Difference {
  /// With a 95% interval, which is NaN for one draw.
  struct Estimate {
    double value = 0;
    double low = 0;
    double high = 0;
  };

  Setting setting;
  Estimate size;
  Estimate balanced_accuracy;
};

struct Report {
  std::vector<Result> results;
  // For the fca protocol.
  std::vector<FitRate> rates = {};
  std::optional<SetContents> contents = {};
  // For the ce-vits protocol.
  std::vector<Profile> profiles = {};
  std::vector<Difference> differences = {};  ///< See TaskSummary::paired_with.
};

/// Each task weighs the same. It has no `contents`, and falls short if any task does. Not for the
/// ce-vits protocol, whose settings differ by task.
Report mean_of(std::span<const Report> reports);

/// Why the draws do not quite meet the condition of the guarantee, if they do not.
std::optional<std::string> describe_balance(const CompareOptions& resolved);

struct TaskSummary {
  std::string origin;
  std::vector<std::string> classes;
  std::size_t rows = 0;
  std::size_t groups = 0;
  std::size_t test_rows = 0;  ///< In the first draw.
  std::optional<std::string> test_origin;
  // For the ce-vits protocol.
  std::vector<std::string> sources = {};
  std::size_t copies = 0;
  /// An earlier task that has the same images. The two then get the same draws.
  std::optional<std::size_t> paired_with = {};
};

/// A report's differences as text, under a row of headings. The first two columns are names.
std::vector<std::vector<std::string>> difference_rows(const Report& report);

/// What the intervals of that task's differences allow for.
std::string describe_pairing(const TaskSummary& task);

/// Whether a mean over these tasks says anything, as it does for several that differ in their
/// images.
bool has_mean(const CompareOptions& options, std::span<const TaskSummary> tasks);

class Study;

class Comparison {
 public:
  /// Throws for a request that a task cannot meet, naming the largest that it can.
  Comparison(std::vector<Task> tasks, const CompareOptions& options);

  /// With every choice filled in.
  const CompareOptions& options() const;
  std::vector<TaskSummary> tasks() const;
  std::vector<MethodSummary> methods() const;
  std::vector<std::string> warnings() const;

  std::size_t runs() const;
  /// About how long `run` will spend on gradient training and refits, which dwarf all else.
  double seconds_of_training() const;

  /// `sink` gets the runs as they finish, in an order that never changes. So do the figures,
  /// rates aside. A run depends on neither the other methods nor the thread count.
  using Sink = std::function<void(std::span<const Run>)>;
  std::vector<Report> run(const Sink& sink = {}) const;

 private:
  std::size_t tasks_;
  std::shared_ptr<const Study> study_;
};

inline constexpr std::string_view plain_sets_note =
    "These are plain sets, as in the papers: the labels whose p-value is above alpha. predict also "
    "adds the predicted label, unless it is given ‹plain_sets›."_marked;

}  // namespace coverset
