#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/options.h"

namespace coverset {

struct ClassSummary {
  std::size_t rows = 0;
  std::size_t groups = 0;
  /// How many rows or groups this label is ranked against. Its smallest p-value is 1/(this + 1).
  /// Under a source guarantee, the least among the sources.
  std::size_t ranked = 0;
};

struct SourceSummary {
  std::string name;
  std::size_t rows = 0;
  std::size_t groups = 0;
  std::vector<std::size_t> ranked;  ///< For each label: what a row from here is ranked against.
};

/// An expert, as a predictor remembers it.
struct MemberSummary {
  std::string source;
  std::size_t rows = 0;  ///< That trained it, without copies.
  std::vector<std::string> classes;
  double weight = 0;
  std::vector<std::string> digests;  ///< See ExpertSummary.
  /// It is right on the support far more often than on its validation rows, as if it had seen them.
  bool too_good = false;
};

struct EnsembleSummary {
  std::vector<MemberSummary> members;
  /// What `site-aware` adds to the weight of a row's own expert. Unset if no support row had one.
  std::optional<double> own_weight;
  std::size_t weighing_rows = 0;
  std::size_t trained_rows = 0;  ///< Support rows that trained the experts, if `fit` trained them.
  std::size_t seen_rows = 0;     ///< Rows left out, since an expert's record knows them.
};

/// Another choice for a support that is too small, and the set size estimated for it.
struct Remedy {
  enum class Change {
    more_labels,
    marginal,
    count_images,
    marginal_count_images,
    alpha,
    smooth,
    per_class,
    per_source,
    other_as_one
  };
  Change change = Change::more_labels;
  double size = 0;
  double alpha = 0;  ///< The rate to use, for Change::alpha.
};

/// Which rows are answered without review, under FitOptions::max_error.
struct Acceptance {
  /// A row's top probability must be above it. Unset if no threshold meets the bound.
  std::optional<double> threshold;
  std::size_t rows = 0;  ///< That calibrated it, one from each group.
  /// Of those, the ones that pass the threshold or, with none, the strictest that was tried.
  std::size_t passed = 0;
  std::size_t wrong = 0;               ///< Of those that pass.
  std::vector<std::size_t> predicted;  ///< For each label, how many of `rows` were given it.
  /// For each class, its share of `rows`, and how many of those pass with a wrong answer. Empty in
  /// a predictor of version 0.5.
  std::vector<std::size_t> class_rows = {};
  std::vector<std::size_t> class_wrong = {};
  /// No threshold met the bound with room to spare, so finding one may itself have been luck.
  bool barely_met = false;
};

/// For each number of rows, how many groups or bags have that many.
using SizeCounts = std::map<std::size_t, std::size_t>;

/// What a predictor was fitted on. Accuracies are means over the classes that have rows.
struct Summary {
  /// As used: `procedure` and `score` are set, and so is `solver` for features.
  FitOptions options;
  Content content = Content::features;
  std::size_t width = 0;
  std::optional<EncoderIdentity> encoder;
  bool has_prototypes = false;

  std::vector<std::string> classes;
  /// For graded probabilities or logits: each class's place in rows that do not name their columns.
  std::vector<std::size_t> class_columns;
  std::vector<ClassSummary> by_class;
  std::size_t rows = 0;
  std::size_t groups = 0;  ///< After joining duplicates.
  bool groups_given = false;
  std::size_t joined_rows = 0;   ///< Rows that share a group with a duplicate from another group.
  std::size_t crowded_rows = 0;  ///< Near-copies in clusters too large to join.
  std::size_t stored_rows = 0;   ///< Rows whose features the predictor holds.
  std::size_t ranked_rows = 0;   ///< Rows that calibrate.
  std::size_t tied_rows = 0;     ///< Of those, the ones whose score equals another's.

  double left_out_accuracy = 0;
  std::optional<double> zero_shot_accuracy;
  double estimated_size = 0;     ///< At the recorded alpha, from left-out scores.
  std::vector<Remedy> remedies;  ///< Empty unless the sets would be nearly or partly full.

  /// Empty unless the guarantee or the ensemble depends on a row's source.
  std::vector<SourceSummary> sources;
  std::optional<EnsembleSummary> ensemble;
  Provenance provenance;
  std::size_t suspect_rows = 0;  ///< Of the rows that calibrate. See Predictor::suspects.
  /// If it was fitted on the models' own part of features with inner layers, those features' parts.
  std::vector<EncoderSpan> taken_from;
  std::string group_by;  ///< The support's; see Schema.

  /// Under full conformal with repeated groups: how many of the guarantee's bins take each rule.
  std::size_t thinned_bins = 0;
  std::size_t jackknifed_bins = 0;
  std::size_t halved_bins = 0;
  /// A bin is halved in place of the jackknife+ if that leaves it so many groups. 0 is never.
  std::size_t least_halved = 0;

  Outcomes outcomes;
  /// Rows that would have calibrated, but for `confidence`, which takes one from each group.
  std::size_t spare_rows = 0;
  std::optional<Acceptance> acceptance;
  /// If the labels are findings. `classes` then has these, and after them each one's absence.
  std::vector<std::string> findings;

  // A predictor of version 0.5 has none of these.
  SizeCounts group_sizes;
  SizeCounts bag_sizes;
  /// With findings as one: each finding's coverage in the calibration rows, as a mean over groups.
  std::vector<double> finding_coverages;
  std::size_t train_only_rows = 0;  ///< They are not among `rows`.
  /// Rows that were given only to train, and share a patient or an image with the support.
  std::size_t shared_rows = 0;
  bool many_suspects = false;  ///< More than its own probabilities would give among right labels.

  std::vector<std::size_t> blocks;  ///< See Schema.
  bool weighs_blocks = false;       ///< Otherwise any blocks are joined.
  /// If so, the weights that the labelled rows alone give them: one list, or one for each finding.
  std::vector<std::vector<double>> block_weights;

  /// With more memory, the procedure would have been full. A predictor's file does not keep it.
  bool split_for_memory = false;

  /// What the input's labels, and the columns of probabilities, are named.
  const std::vector<std::string>& named_classes() const {
    return findings.empty() ? classes : findings;
  }
  /// What sets are made of.
  const std::vector<std::string>& labels() const {
    return outcomes.empty() ? named_classes() : outcomes.names;
  }
  /// The rate of each class.
  std::vector<double> rates(const Alpha& alpha) const {
    std::vector<double> all = alpha.resolve(classes, outcomes);
    for (std::size_t k = 0; options.all_findings && options.as_one.empty() && k < findings.size();
         ++k)
      all[k] /= static_cast<double>(findings.size());
    return all;
  }
};

/// The method in a few words, such as "ridge, full conformal, randomised APS".
std::string describe_method(const Summary& summary);

/// What is promised at `alpha`, for whom, and what that means for decisions, in two sentences.
std::string describe_guarantee(const Summary& summary, const Alpha& alpha);

/// What that promise leaves out, a sentence each.
std::vector<std::string> describe_limits(const Summary& summary);

/// What belongs beside it: the threshold of FitOptions::max_error, and how each class fares that
/// has no promise of its own.
std::vector<std::string> describe_costs(const Summary& summary);

/// Under FitOptions::max_error: which rows are answered or, if none is, why.
std::optional<std::string> describe_acceptance(const Summary& summary);

/// Which labels can never be ruled out at `alpha`, and the numbers that would mend that.
std::optional<std::string> describe_shortage(const Summary& summary, const Alpha& alpha);

/// The option, the estimated size, and what is no longer promised.
std::string describe(const Remedy& remedy, const Summary& summary);

/// If the sets would be nearly or partly full: why, and each way out on a line.
std::optional<std::string> describe_ways_out(const Summary& summary);

/// Ways in which the guarantee is weaker than its name, for whoever reads the sets.
std::vector<std::string> describe_cautions(const Summary& summary, const PredictOptions& options);

/// Those, after any shortage that smoothing does not mend: all that goes with the sets at `alpha`.
std::vector<std::string> describe_cautions(const Summary& summary, const PredictOptions& options,
                                           const Alpha& alpha);

/// For that many rows with Prediction::new_source.
std::string describe_new_sources(const Summary& summary, std::size_t rows);

/// The same for Prediction::returning and Prediction::small_bag.
std::string describe_returning(std::size_t rows);
std::string describe_small_bags(const Summary& summary, std::size_t bags);

/// What gets one answer, in the plural: "images", "slides" or "patients".
std::string_view answered_units(const Summary& summary);

std::string describe_no_familiarity(const Summary& summary);

/// If the support was too large for exact `ridge`: what was fitted instead.
std::optional<std::string> describe_size(const Summary& summary);

/// The rows that fitting joined or left out, and any change of procedure.
std::vector<std::string> describe_changes(const Summary& summary);

/// Those, what else fitting did with the rows, and what it noticed in them.
std::vector<std::string> describe_rows(const Summary& summary);

/// What each block is: a part of an encoder's features, or only its number.
std::vector<std::string> block_names(const Summary& summary);

/// Each block's weight, as a mean over any findings. Empty for one block.
std::vector<double> mean_block_weights(const Summary& summary);

/// How the blocks are weighed or joined, and what their weights must not be used for.
std::vector<std::string> describe_weights(const Summary& summary);

/// What the predictor's file gives away.
std::string describe_contents(const Summary& summary);

}  // namespace coverset
