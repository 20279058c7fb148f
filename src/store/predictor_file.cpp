// The predictor file's arrays. Their names and order are the file format.
#include "base/vectors.h"
#include "store/predictor_checks.h"
#include "store/predictor_record.h"
#include "store/sealed_file.h"

namespace coverset {
namespace {

constexpr std::string_view solved_prefix = "solved_";

template <class State, class Visit, class Calibration>
void for_each_array(State& saved, const Visit& visit, const Calibration& visit_calibration) {
  visit("features", saved.training.features);
  visit("labels", saved.training.labels);
  visit("groups", saved.training.groups);
  visit("prototypes", saved.training.prototypes);
  visit_calibration();
  visit("sketches", saved.sketches);
  for (auto& [name, part] : saved.training.solution) visit(std::string(solved_prefix) + name, part);
}

template <class State, class Visit>
void for_each_array(State& saved, const Visit& visit) {
  for_each_array(saved, visit, [&] {
    if (!saved.summary.outcomes.empty()) visit("row_classes", saved.ranked.labels);
    if (!saved.summary.findings.empty()) visit("marks", saved.training.marks);
    visit("sources", saved.ranked.sources);
    visit("scores", saved.calibration.scores);
    visit("score_pools", saved.calibration.bins);
    visit("score_sharing", saved.calibration.sharing);
    visit("novelty", saved.novelty);
    visit("strata", saved.strata);
    visit("group_hashes", saved.group_hashes.hashes);
  });
}

bool read_arrays(const SealedReader& file, Saved& saved) {
  if (!file.read([&](const auto& visit) { for_each_array(saved, visit); })) return false;
  if (!has_sound_model(saved)) return false;
  if (saved.summary.options.procedure == Procedure::full) {
    const Training& training = saved.training;
    const std::vector<std::size_t> ranked = every_index(training.ranked());
    if (saved.summary.outcomes.empty()) saved.ranked.labels = pick(training.labels, ranked);
    saved.ranked.groups = pick(training.groups, ranked);
    saved.ranked.marks = pick(training.marks, ranked);
  }
  return true;
}

/// Formats 1 and 2 hold the ranked rows as they are before `seal`.
bool read_unsealed_arrays(const SealedReader& file, Saved& saved) {
  std::vector<std::int32_t> shares;  // Only the checksum needs them.
  std::vector<double> scores;
  const bool whole = file.read([&](const auto& visit) {
    for_each_array(saved, visit, [&] {
      visit("ranked_labels", saved.ranked.labels);
      visit("ranked_groups", saved.ranked.groups);
      visit("ranked_shares", shares);
      if (!saved.summary.sources.empty()) visit("ranked_sources", saved.ranked.sources);
      visit("ranked_scores", scores);
      visit("ranked_novelty", saved.novelty);
    });
  });
  if (!whole || !saved.summary.findings.empty() || !has_sound_model(saved) ||
      !has_sound_ranked_rows(saved, scores))
    return false;
  seal(saved, scores);
  return true;
}

}  // namespace

void Predictor::save(const std::filesystem::path& path) const {
  const Saved& saved = fitted_->saved;
  write_sealed(path, Output::predictor, "predictor", write_predictor_json(saved),
               [&](const auto& visit) { for_each_array(saved, visit); });
}

Predictor Predictor::load(const std::filesystem::path& path) {
  const SealedReader file(path, "predictor");
  const std::string origin = path.string();
  Saved saved;
  const int format = read_predictor_json(file.json(), origin, saved);
  if (const auto solver = saved.summary.options.solver) {
    rule_for(*solver).code->check_size({.origin = origin, .width = saved.summary.width},
                                       saved.summary.stored_rows);
  }
  for (const std::string& name : file.array_names()) {
    if (name.starts_with(solved_prefix)) saved.training.solution[name.substr(solved_prefix.size())];
  }
  if (!(format < 3 ? read_unsealed_arrays : read_arrays)(file, saved) ||
      !is_sound_after_sealing(saved))
    fail("{}: it was altered after it was saved, so its guarantee does not hold. Fit it again",
         origin);
  saved.summary.options.validate();
  saved.summary.block_weights = block_weights_of(saved.training);
  count_rules(saved);
  return Predictor(std::make_shared<Fitted>(std::move(saved)));
}

}  // namespace coverset
