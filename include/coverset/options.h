#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/dataset.h"

namespace coverset {

/// FNV-1a. A solver is known by its name, so that no list has to keep the order of another.
constexpr std::uint32_t id_of(std::string_view name) {
  std::uint32_t hash = 2'166'136'261;
  for (const unsigned char letter : name) hash = (hash ^ letter) * 16'777'619;
  return hash;
}

/// `from_name` gives any solver, whether or not it has a constant here.
enum class Solver : std::uint32_t {
  ridge = id_of("ridge"),
  ss_text = id_of("ss-text"),
  zero_shot = id_of("zero-shot"),
  simpleshot = id_of("simpleshot"),
  tip_adapter = id_of("tip-adapter"),
  zs_lp = id_of("zs-lp"),
  clap = id_of("clap"),
  lp_plus_plus = id_of("lp++"),
  lp_plus_plus_free = id_of("lp++-free"),
  // SS-Text with lambda = 0.1, 1 or 10 over tau, or one lambda a class.
  ss_text_lambda_tenth = id_of("ss-text-lambda-0.1"),
  ss_text_lambda_one = id_of("ss-text-lambda-1"),
  ss_text_lambda_ten = id_of("ss-text-lambda-10"),
  ss_text_lambda_class = id_of("ss-text-lambda-class"),
  ensemble = id_of("ensemble"),
  landmark_ridge = id_of("landmark-ridge")
};
enum class Procedure { full, split };
enum class Score { lac, aps, raps, saps, top_k, margin, ordinal };
/// Which support rows a candidate label is ranked against: its own class's, all, those of the new
/// row's source, or those of both its class and that source.
enum class Guarantee { per_class, marginal, per_source, per_class_and_source };
/// How an ensemble's experts are put together.
enum class Combine { site_aware, mean };
/// What counts once when ranking. `images` is only approximately valid when groups repeat.
enum class Count { groups, images };

/// What gets one answer, in place of each row.
enum class Per { group, slide };
/// How its rows become one.
enum class Pooling { mean, max };

/// What becomes of the rows that have `cannot_tell_label`.
enum class CannotTell { as_class, leave_out };

/// Each value's name on the command line and in files, in the enum's order.
template <class Enum>
inline constexpr std::array<std::string_view, 0> names_of{};
template <>
inline constexpr auto names_of<Procedure> = std::to_array<std::string_view>({"full", "split"});
template <>
inline constexpr auto names_of<Score> =
    std::to_array<std::string_view>({"lac", "aps", "raps", "saps", "top-k", "margin", "ordinal"});
template <>
inline constexpr auto names_of<Guarantee> =
    std::to_array<std::string_view>({"class", "marginal", "source", "class+source"});
template <>
inline constexpr auto names_of<Combine> = std::to_array<std::string_view>({"site-aware", "mean"});
template <>
inline constexpr auto names_of<Count> = std::to_array<std::string_view>({"groups", "images"});
template <>
inline constexpr auto names_of<Per> = std::to_array<std::string_view>({"group", "slide"});
template <>
inline constexpr auto names_of<Pooling> = std::to_array<std::string_view>({"mean", "max"});
template <>
inline constexpr auto names_of<CannotTell> =
    std::to_array<std::string_view>({"class", "leave-out"});
template <>
inline constexpr auto names_of<Content> =
    std::to_array<std::string_view>({"features", "probabilities", "logits"});

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of<Enum>.at(static_cast<std::size_t>(value));
}

template <class Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  for (std::size_t i = 0; i < names_of<Enum>.size(); ++i) {
    if (names_of<Enum>[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

/// The names that `from_name` knows.
template <class Enum>
std::span<const std::string_view> choices() {
  return names_of<Enum>;
}

// The solvers' names are in their own table.
std::string_view name_of(Solver solver);
template <>
std::optional<Solver> from_name<Solver>(std::string_view name);
template <>
std::span<const std::string_view> choices<Solver>();

constexpr bool is_by_class(Guarantee guarantee) {
  return guarantee == Guarantee::per_class || guarantee == Guarantee::per_class_and_source;
}

constexpr bool is_by_source(Guarantee guarantee) {
  return guarantee == Guarantee::per_source || guarantee == Guarantee::per_class_and_source;
}

/// The name as it is written in a sentence, such as "LAC".
std::string_view title_of(Score score);

/// The decision, in results, for a row that a person must look at.
inline constexpr std::string_view review_name = "review";

/// Classes that call for the same action, under one name.
struct OutcomeOption {
  /// The outcome of the classes that no other holds.
  static constexpr std::string_view other = "other";

  /// Reads "cancer=akiec,bcc,mel".
  static OutcomeOption parse(std::string_view text);

  std::string name = {};
  std::vector<std::string> classes = {};
};

/// A predictor's outcomes. Without any it is empty, and each class stands for itself.
struct Outcomes {
  std::vector<std::string> names = {};
  std::vector<std::int32_t> of_class = {};
  /// Under FitOptions::as_one, also for findings: for each class, the first of those that are
  /// calibrated with it.
  std::vector<std::int32_t> first_as_one = {};

  bool empty() const { return names.empty(); }
  /// The label that answers for class c.
  std::int32_t of(std::size_t c) const {
    return empty() ? static_cast<std::int32_t>(c) : of_class[c];
  }
  /// The class that stands for c in calibration.
  std::int32_t ranked_as(std::size_t c) const {
    return first_as_one.empty() ? static_cast<std::int32_t>(c) : first_as_one[c];
  }
  /// Whether c is calibrated together with another class.
  bool is_as_one(std::size_t c) const { return std::ranges::count(first_as_one, ranked_as(c)) > 1; }
};

/// Shares of a population, by class or by outcome.
using Prevalence = std::map<std::string, double>;

/// Reads "cancer=0.05,other=0.95".
Prevalence parse_prevalence(std::string_view text);

/// The rate at which a set may miss the true label.
struct Alpha {
  Alpha(double rate = 0.1) : overall(rate) {}

  /// Reads "0.1" or "0.1,mel=0.02". Text with no overall rate, such as "mel=0.02", changes only
  /// those classes of `before`.
  static Alpha parse(std::string_view text, const Alpha& before = {});
  /// These rates, with others for some classes.
  Alpha with(const std::map<std::string, double>& changes) const;
  std::string text() const;

  /// Throws OptionError for a rate outside (0, 1), or rates by class under another guarantee.
  void validate(Guarantee guarantee) const;
  /// One rate for each class. Throws InputError if `by_class` names an unknown one. It may name
  /// an outcome, for those of its classes that have no rate of their own.
  std::vector<double> resolve(std::span<const std::string> classes,
                              const Outcomes& outcomes = {}) const;

  double overall;
  std::map<std::string, double> by_class;
};

struct FitOptions {
  /// Unset: `ridge` for features, or `landmark-ridge` for more rows than that can take.
  /// Probabilities and logits take no solver.
  std::optional<Solver> solver = {};
  /// Unset: `full`, or `split` for a solver that is trained by gradient steps. With nothing to
  /// train, the two coincide and all rows calibrate.
  std::optional<Procedure> procedure = {};
  std::optional<Score> score = {};  ///< Unset: see `chosen_score`.
  Guarantee guarantee = Guarantee::per_class;
  Count count = Count::groups;
  Alpha alpha = {};
  bool ignore_groups = false;  ///< Duplicated rows are joined all the same.
  double visual_weight = 1;    ///< `ss-text` only: g in w = t + g S.
  bool randomised = true;      ///< False takes U = 0 in the scores that have one, for larger sets.
  std::uint64_t seed = 0;      ///< For the scores' U, the split, and which row of a group is kept.
  Combine combine = Combine::site_aware;  ///< `ensemble` only.
  /// Every class, in the order of its grade. The predictor's classes then have that order, and each
  /// set is a run of neighbours.
  std::vector<std::string> ordered = {};
  /// The support numbers its patients independently of the experts' training rows, or of the rows
  /// that only train.
  bool independent_groups = false;
  /// Sets are then of outcomes, while each class keeps its own rate.
  std::vector<OutcomeOption> outcomes = {};
  /// The rate holds for this very predictor with this confidence. It selects `split`.
  std::optional<double> confidence = {};
  /// With that confidence, at most this share of the answers given without review is wrong.
  std::optional<double> max_error = {};
  std::optional<Per> per = {};  ///< See bags.h.
  Pooling pool = Pooling::mean;
  /// For findings: alpha is for missing any of an image's, and is shared equally among them.
  bool all_findings = false;
  /// The support is a random sample, even if its classes are equally many under `max_error`, or
  /// its labels seem to follow a predictor's decisions. A predictor's file does not keep it.
  bool random_sample = false;
  /// Outcomes whose classes are calibrated together, so that the rate holds only for their mix.
  /// With `all_findings`, "findings" ranks one score for all of an image's.
  std::vector<std::string> as_one = {};
  std::optional<CannotTell> cannot_tell = {};  ///< Unset: such rows are refused.

  bool joins_findings() const { return all_findings && !as_one.empty(); }
  std::optional<double> chosen_confidence() const {
    constexpr double usual = 0.9;
    return max_error ? confidence.value_or(usual) : confidence;
  }
  Score chosen_score() const {
    return score.value_or(ordered.empty() ? Score::lac : Score::ordinal);
  }
  /// Throws OptionError.
  void validate() const;
};

struct PredictOptions {
  bool smooth = false;     ///< Break ties at random, so that coverage is 1 - alpha and no more.
  std::uint64_t seed = 0;  ///< For smoothing.
  /// If above 0, only sets at this alpha or a larger one are wanted. P-values that are not above it
  /// are then given as 0, which lets their labels be skipped. The others are unchanged.
  double least_alpha = 0;
  /// A group that has the name of one of the support's is another patient, and is not flagged.
  bool independent_groups = false;
};

}  // namespace coverset
