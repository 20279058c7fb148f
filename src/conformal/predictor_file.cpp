// The predictor file's arrays, and the checks on loading one.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "conformal/predictor_json.h"
#include "coverset/limits.h"
#include "coverset/predictor.h"
#include "data/sealed_file.h"
#include "data/vectors.h"

namespace coverset {
namespace {

constexpr std::string_view solved_prefix = "solved_";

/// The arrays' names and order are the file format.
template <class State, class Visit>
void for_each_array(State& saved, const Visit& visit) {
  visit("features", saved.training.features);
  visit("labels", saved.training.labels);
  visit("groups", saved.training.groups);
  visit("prototypes", saved.training.prototypes);
  visit("ranked_labels", saved.ranked.labels);
  visit("ranked_groups", saved.ranked.groups);
  visit("ranked_shares", saved.ranked.shares);
  if (!saved.summary.sources.empty()) visit("ranked_sources", saved.ranked.sources);
  visit("ranked_scores", saved.scores);
  visit("ranked_novelty", saved.novelty);
  visit("sketches", saved.sketches);
  for (auto& [name, part] : saved.training.solution) visit(std::string(solved_prefix) + name, part);
}

bool is_finite(const Matrix<float>& matrix) {
  return std::ranges::all_of(matrix.flat(), [](float x) { return std::isfinite(x); });
}

/// A NaN would leave the sweeps' tables with no order to be sorted in.
bool is_sound(const Training& training) {
  for (const Matrix<float>* const rows : {&training.features, &training.prototypes}) {
    for (std::size_t i = 0; i < rows->rows(); ++i) {
      if (squared_length(rows->row(i)) == 0) return false;
    }
  }
  return std::ranges::all_of(training.solution | std::views::values, is_finite);
}

/// Whether the parts fit together, so that even a forged checksum cannot cause a stray access.
bool is_consistent(const Saved& saved) {
  const auto& [summary, training, ranked, scores, novelty, sketches, suspects] = saved;
  const auto within = [](const std::vector<std::int32_t>& values, std::size_t size,
                         std::int32_t low, std::size_t end) {
    return values.size() == size && std::ranges::all_of(values, [&](std::int32_t value) {
             return value >= low && std::cmp_less(value, end);
           });
  };
  const auto has_shape = [](const Matrix<float>& matrix, std::size_t rows, std::size_t cols) {
    return matrix.rows() == rows && (matrix.cols() == cols || (rows == 0 && matrix.cols() == 0)) &&
           is_finite(matrix);
  };
  const std::size_t classes = training.classes;
  const std::size_t stored = summary.stored_rows;
  const std::size_t count = summary.ranked_rows;
  const FitOptions& options = summary.options;
  const bool full = options.procedure == Procedure::full;
  const bool features = summary.content == Content::features;
  const bool suits_solver =
      options.solver ? features && rule_for(*options.solver).trains == (stored > 0) &&
                           (summary.has_prototypes || !rule_for(*options.solver).needs_prototypes)
                     : !features && !full && summary.width == classes;
  const std::size_t sources = summary.sources.size();
  const bool suits_sources =
      sources <= limits::sources && sources * classes <= limits::sources_by_classes &&
      (sources > 0 || !is_by_source(options.guarantee)) &&
      within(ranked.sources, sources > 0 ? count : 0, 0, sources) &&
      std::ranges::all_of(summary.sources,
                          [&](const auto& one) { return one.ranked.size() == classes; });
  const bool suits_ensemble =
      (options.solver == Solver::ensemble) == summary.ensemble.has_value() &&
      !(full && stored == 0) && (!features || training.features.cols() == summary.width);
  const bool sound_columns =
      summary.class_columns.empty() ||
      (!features && std::ranges::is_permutation(summary.class_columns, every_index(classes)));
  const bool sound_scale = training.logit_scale >= 0 && training.logit_scale <= limits::logit_scale;
  return is_sound(training) && sound_columns && sound_scale && suits_solver && suits_sources &&
         suits_ensemble && options.procedure && classes >= 2 && classes <= limits::classes &&
         summary.width > 0 && summary.width <= limits::width && summary.rows <= limits::rows &&
         summary.by_class.size() == classes && count > 0 &&
         has_shape(training.features, stored, summary.width) &&
         has_shape(training.prototypes, summary.has_prototypes ? classes : 0, summary.width) &&
         has_shape(sketches, features ? summary.rows : 0, Sketches::length) &&
         within(training.labels, stored, 0, classes) &&
         within(training.groups, stored, 0, summary.rows) &&
         within(ranked.labels, count, 0, classes) &&
         within(ranked.groups, count, 0, summary.rows) &&
         within(ranked.shares, count, 1, summary.rows + 1) &&
         (full ? ranked.labels == training.labels : scores.size() == count) &&
         std::ranges::none_of(scores, [](double x) { return std::isnan(x); }) &&
         std::ranges::all_of(novelty, [](double x) { return x >= 0 && x < 1e6; }) &&
         (novelty.size() == count ||
          (novelty.empty() && (full || options.solver != Solver::ridge)));
}

}  // namespace

void Predictor::save(const std::filesystem::path& path) const {
  const Saved& saved = fitted_->saved;
  write_sealed(path, "predictor", write_predictor_json(saved),
               [&](const auto& visit) { for_each_array(saved, visit); });
}

Predictor Predictor::load(const std::filesystem::path& path) {
  const SealedReader file(path, "predictor");
  const std::string origin = path.string();
  Saved saved;
  read_predictor_json(file.json(), origin, saved);
  if (const auto solver = saved.summary.options.solver) {
    rule_for(*solver).check_size({.origin = origin, .width = saved.summary.width},
                                 saved.summary.stored_rows);
  }
  for (const std::string& name : file.array_names()) {
    if (name.starts_with(solved_prefix)) saved.training.solution[name.substr(solved_prefix.size())];
  }
  if (!file.read([&](const auto& visit) { for_each_array(saved, visit); }) ||
      !is_consistent(saved)) {
    fail("{}: it was altered after it was saved, so its guarantee is void. Fit it again", origin);
  }
  saved.summary.options.validate();
  return Predictor(std::make_shared<Fitted>(std::move(saved)));
}

}  // namespace coverset
