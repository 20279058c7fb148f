// The sentences that coverset says about a predictor, so that every front end says the same.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "coverset/expert.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "data/outcomes.h"
#include "scores/score.h"
#include "solvers/solver.h"
#include "wording/phrases.h"

namespace coverset {
namespace {

std::string describe_rules(const Summary& summary) {
  const auto subject = [&](std::size_t bins) -> std::string {
    const auto kinds = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"class", "classes"},
         {},
         {"source", "sources"},
         {"class at a source", "classes at a source"}});
    if (!summary.findings.empty()) return "each finding is";
    if (summary.options.guarantee == Guarantee::marginal) return "every label is";
    const auto& [one, several] = kinds.at(static_cast<std::size_t>(summary.options.guarantee));
    return bins == 1 ? fmt::format("1 {} is", one) : fmt::format("{} {} are", bins, several);
  };
  std::vector<std::string> rules;
  if (summary.thinned_bins > 0)
    rules.push_back(subject(summary.thinned_bins) + " calibrated on one row of each group");
  if (summary.halved_bins > 0)
    rules.push_back(subject(summary.halved_bins) +
                    " calibrated on one row from each of half its groups, while the others train");
  if (summary.jackknifed_bins > 0)
    rules.push_back(
        subject(summary.jackknifed_bins) +
        " calibrated by the strict jackknife+, which leaves out a whole group at a time");
  return fmt::format("Some groups have several rows, so {}.", fmt::join(rules, ", and "));
}

/// A miss rate that was meant for one class may have gone to the whole outcome of that name.
void describe_shared_names(const Summary& summary, std::vector<std::string>& notes) {
  const NameIndex classes(summary.classes);
  const ClassFinder finder(summary.classes, summary.outcomes);
  for (const auto& [name, rate] : summary.options.alpha.by_class) {
    if (!classes.find(name) || finder.find(name, "alpha").classes.size() < 2) continue;
    notes.push_back(
        fmt::format("{0} names both an outcome and a class, so its miss rate is for the whole "
                    "outcome. For the class alone, give ‹alpha={1}{0}={2}›."_marked,
                    name, class_prefix, rate));
  }
}

void describe_ensemble(const Summary& summary, const EnsembleSummary& ensemble,
                       std::vector<std::string>& notes) {
  notes.push_back(
      fmt::format("{}{}{} rows calibrated the ensemble.",
                  ensemble.trained_rows > 0
                      ? fmt::format("{} rows trained the experts. ", ensemble.trained_rows)
                      : "",
                  ensemble.weighing_rows > 0
                      ? fmt::format("{} rows set the experts' weights. ", ensemble.weighing_rows)
                      : "",
                  summary.ranked_rows));
  std::set<std::string> known;
  std::set<std::string> experts;
  for (const MemberSummary& member : ensemble.members) {
    known.insert(member.classes.begin(), member.classes.end());
    experts.insert(folded(member.source));
  }
  std::vector<std::string> unknown;
  std::vector<std::string> unlabelled;
  for (std::size_t c = 0; c < summary.classes.size(); ++c) {
    if (!known.contains(summary.classes[c])) unknown.push_back(summary.classes[c]);
    if (summary.by_class[c].rows == 0) unlabelled.push_back(summary.classes[c]);
  }
  if (!unknown.empty())
    notes.push_back(fmt::format("No expert knows these classes: {}.", listed(unknown)));
  if (!unlabelled.empty())
    notes.push_back(
        fmt::format("The support set has no rows of these classes: {}.", listed(unlabelled)));
  if (summary.options.combine == Combine::mean) return;
  std::vector<std::string> without;
  for (const SourceSummary& source : summary.sources) {
    if (!experts.contains(folded(source.name))) without.push_back(source.name);
  }
  if (!without.empty())
    notes.push_back(fmt::format("These sources have no expert of their own: {}.", listed(without)));
  if (summary.sources.empty()) {
    notes.emplace_back(
        "The support set names no source, so no expert gets extra weight as the local one. "
        "‹source=NAME› can shrink the sets."_marked);
  }
}

}  // namespace

std::string describe_method(const Summary& summary) {
  const FitOptions& options = summary.options;
  std::string model = options.solver ? std::string(name_of(*options.solver))
                                     : fmt::format("your own {}", name_of(summary.content));
  if (options.visual_weight != 1)
    model += fmt::format(" (visual weight {})", options.visual_weight);
  if (rule_for(options).prototypes == SolverRule::Prototypes::helpful && summary.has_prototypes)
    model += " with text prototypes";
  if (rule_for(options).takes_blocks && !summary.blocks.empty())
    model += fmt::format(" on {} {}", summary.blocks.size(),
                         summary.weighs_blocks ? "weighed blocks" : "blocks of equal weight");
  if (summary.ensemble) {
    const std::size_t count = summary.ensemble->members.size();
    model = fmt::format("{} ensemble of {} expert{}", name_of(options.combine), count,
                        count == 1 ? "" : "s");
  }
  std::string score(title_of(options.chosen_score()));
  if (rule_for(options.chosen_score()).takes_draw) {
    score.insert(0, options.randomised ? "randomised " : "deterministic ");
  }
  return fmt::format(
      "{}, {} conformal, {}{}{}{}", model, name_of(options.procedure.value_or(Procedure::full)),
      score, options.ordered.empty() ? "" : ", in runs of neighbouring grades",
      summary.findings.empty() ? "" : ", for each finding",
      options.per
          ? fmt::format(", on the {} of each {}'s rows",
                        options.pool == Pooling::mean ? "mean" : "maximum", name_of(*options.per))
          : "");
}

std::vector<std::string> describe_cautions(const Summary& summary, const PredictOptions& options) {
  std::vector<std::string> cautions;
  if (summary.options.count == Count::images && groups_repeat(summary)) {
    cautions.emplace_back(
        "‹count=images› lets a group count several times, so coverage is approximate, not "
        "guaranteed."_marked);
  }
  if (summary.acceptance && !summary.acceptance->threshold)
    cautions.push_back(describe_acceptance(summary).value_or(""));
  if (summary.acceptance && summary.acceptance->threshold && summary.acceptance->barely_met) {
    cautions.emplace_back(
        "the bound of ‹max_error› was barely met. A threshold that is found so narrowly breaks the "
        "bound more often than the confidence suggests, so check it on other patients."_marked);
  }
  if (summary.options.ignore_groups && summary.groups_given) {
    cautions.emplace_back(
        "the support set's groups were ignored. If its rows share patients or slides, coverage on "
        "new ones is not guaranteed.");
  }
  const EnsembleSummary ensemble = summary.ensemble.value_or(EnsembleSummary{});
  for (const MemberSummary& member : ensemble.members) {
    if (!member.too_good) continue;
    cautions.push_back(
        fmt::format("the expert of {} is right on the support set far more often than on its own "
                    "validation rows. If it was trained on some of those rows, or on the same "
                    "patients, the sets are too small and the guarantee does not hold.",
                    member.source));
  }
  if (options.smooth && 2 * summary.tied_rows > summary.ranked_rows) {
    cautions.emplace_back(
        "most scores are tied, and equal rows share one random draw, so smoothed coverage holds on "
        "average over seeds but can be too low for this seed.");
  }
  return cautions;
}

std::vector<std::string> describe_cautions(const Summary& summary, const PredictOptions& options,
                                           const Alpha& alpha) {
  std::vector<std::string> cautions = describe_cautions(summary, options);
  if (const auto shortage = describe_shortage(summary, alpha); shortage && !options.smooth)
    cautions.insert(cautions.begin(), *shortage);
  return cautions;
}

std::optional<std::string> describe_size(const Summary& summary) {
  if (!rule_for(summary.options).for_large_supports) return std::nullopt;
  return fmt::format(
      "landmark-ridge is used in place of ridge for more than {} rows, or where memory is short. "
      "It is split conformal, with the same guarantee, and keeps {} rows as landmarks. It uses no "
      "prompts.",
      limits::ridge_rows, summary.stored_rows);
}

std::vector<std::string> describe_changes(const Summary& summary) {
  std::vector<std::string> notes;
  if (summary.ensemble && summary.ensemble->seen_rows > 0) {
    notes.push_back(fmt::format(
        "{} rows were left out, since an expert was trained or validated on them or on their "
        "group.",
        summary.ensemble->seen_rows));
  }
  if (summary.joined_rows > 0) {
    notes.push_back(fmt::format(
        "{} rows are duplicates or near-copies, and were joined into groups that count once.",
        summary.joined_rows));
  }
  if (summary.shared_rows > 0) {
    notes.push_back(fmt::format(
        "{} rows of ‹train_only› were left out, since their patient or a copy of them is in the "
        "support set, where it calibrates. If the same ids mean different patients there, give "
        "‹independent_groups›."_marked,
        summary.shared_rows));
  }
  if (summary.split_for_memory) {
    notes.emplace_back(
        "Split conformal is used in place of full, since some groups have several rows and one fit "
        "for each class is too large for this machine's memory. The guarantee is the same, but a "
        "machine with more memory would give other sets. ‹procedure=split› gives these on any."_marked);
  }
  return notes;
}

std::vector<std::string> describe_rows(const Summary& summary) {
  std::vector<std::string> notes = describe_changes(summary);
  if (const auto size = describe_size(summary)) notes.insert(notes.begin(), *size);
  if (summary.train_only_rows > 0) {
    notes.push_back(fmt::format(
        "{} more rows only train the solver. The guarantee rests on the support set alone, and is "
        "for patients like those.",
        summary.train_only_rows));
  }
  if (const auto cleared = cleared_outcome(summary)) {
    notes.push_back(
        fmt::format("Reports count the decision `{}` as cleared, so check that each of its classes "
                    "is harmless.",
                    summary.outcomes.names[*cleared]));
  }
  describe_shared_names(summary, notes);
  if (summary.crowded_rows > 0 && !uses_groups(summary)) {
    notes.push_back(
        fmt::format("{} rows lie in tight clusters that are too large to be treated as copies of "
                    "one image. If a cluster is one patient or slide, the guarantee needs a "
                    "`group` column or ‹group_by› to say so."_marked,
                    summary.crowded_rows));
  }
  if (summary.options.procedure == Procedure::full && summary.ranked_rows < summary.rows) {
    notes.push_back(fmt::format(
        "This solver cannot leave a group out, so it kept one row per group and class: {} of {}.",
        summary.ranked_rows, summary.rows));
  }
  if (summary.thinned_bins + summary.jackknifed_bins + summary.halved_bins > 0)
    notes.push_back(describe_rules(summary));
  if (summary.options.procedure == Procedure::split && summary.stored_rows > 0) {
    notes.push_back(fmt::format(
        "{} rows trained the solver and {} calibrated it.",
        summary.train_only_rows + summary.rows - summary.ranked_rows - summary.spare_rows,
        summary.ranked_rows));
  }
  if (summary.spare_rows > 0) {
    notes.push_back(fmt::format(
        "{} rows do not calibrate, since a guarantee with a confidence uses only one row of a "
        "group for each {}.",
        summary.spare_rows, is_by_class(summary.options.guarantee) ? "class" : "guarantee"));
  }
  if (summary.ensemble) describe_ensemble(summary, *summary.ensemble, notes);
  if (summary.joined_rows == 0 && 10 * summary.tied_rows > summary.ranked_rows) {
    notes.push_back(fmt::format(
        "{} of {} scores are tied. Ties keep a label, so coverage may be well above the target.",
        summary.tied_rows, summary.ranked_rows));
  }
  const auto [fewest, most] = std::ranges::minmax(summary.by_class, {}, &ClassSummary::rows);
  if (summary.options.guarantee == Guarantee::marginal && fewest.rows == most.rows) {
    notes.emplace_back(
        "Every class has the same number of rows. If they were chosen so, they are not the random "
        "sample that the marginal guarantee needs; ‹guarantee=class› does not need one."_marked);
  }
  if (summary.many_suspects) {
    notes.push_back(fmt::format(
        "{} of the {} calibration rows may be mislabelled, since the other rows point strongly to "
        "another class; ‹suspects=FILE.csv› lists them. Check them against the patients' records, "
        "or have all rows read again blind. Relabelling only these by their images breaks the "
        "guarantee, as does dropping them."_marked,
        summary.suspect_rows, summary.ranked_rows));
  }
  return notes;
}

std::string describe_new_sources(const Summary& summary, std::size_t rows) {
  std::vector<std::string> names;
  for (const SourceSummary& source : summary.sources) {
    if (std::ranges::max(source.ranked) > 0) names.push_back(source.name);
  }
  return fmt::format(
      "{} rows are not from a calibrated source ({}), so {}. To fix that, fit again with labelled "
      "rows from their source",
      rows, fmt::join(names, ", "),
      is_by_source(summary.options.guarantee) ? "their sets hold every label"
                                              : "their sets have no guarantee");
}

std::string describe_returning(std::size_t rows) {
  return fmt::format(
      "{} rows are of patients who are in the support set. The guarantee is for new patients, so "
      "they have the flag `returning` and go to review. If the same ids mean different patients "
      "here, give ‹independent_groups›"_marked,
      rows);
}

std::string describe_small_bags(const Summary& summary, std::size_t bags) {
  return fmt::format(
      "{} {} have fewer tiles or images than 95% of the support set's, so they have the flag "
      "`small-bag` and go to review",
      bags, answered_units(summary));
}

std::string describe_no_familiarity(const Summary& summary) {
  return fmt::format("this predictor cannot tell whether images are unlike its labelled ones. {}",
                     summary.content == Content::features
                         ? "Fit it again to add that check"
                         : "That check needs a predictor fitted on images or features");
}

std::string describe_contents(const Summary& summary) {
  constexpr std::string_view never =
      "It holds no ids or image paths, and group names only as salted hashes.";
  if (summary.stored_rows > 0) {
    return fmt::format(
        "The file holds the features and labels of {} rows of the support set{}: treat it as "
        "patient data. {}",
        summary.stored_rows, summary.train_only_rows > 0 ? " and of those that only train" : "",
        never);
  }
  return fmt::format(
      "The file holds no row's features, but a score for each of {} rows of the support set. "
      "Anyone who has one of those images can use its score to look up its label, so treat the "
      "file as patient data.{} {}",
      summary.ranked_rows,
      summary.ensemble ? " It also holds the experts' weights, which were learnt from patient data."
                       : "",
      never);
}

std::string describe_contents(const ExpertSummary& /*summary*/) {
  return "The file holds weights, class names and counts, the source's name and the encoder's "
         "identity, and no rows. Weights can still reveal something of the rows, most of all from "
         "a small site.";
}

}  // namespace coverset
