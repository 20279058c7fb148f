#include "helpers/helpers.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <sstream>

#include "base/vectors.h"
#include "data/classes.h"
#include "data/sources.h"
#include "fitting/fit.h"

namespace coverset::testing {

World::World(const WorldShape& shape, std::uint64_t seed) : random(seed), shape_(shape) {
  schema.width = shape.width;
  schema.logit_scale = shape.logit_scale;
  schema.blocks = shape.blocks;
  const auto common = around(std::vector<float>(shape.width), shape.common);
  std::vector<std::vector<float>> prototypes;
  for (std::size_t c = 0; c < shape.classes; ++c) {
    schema.classes.push_back(fmt::format("c{}", c));
    centres_.push_back(around(common, shape.separation));
    prototypes.push_back(around(centres_.back(), shape.noise / 2));
  }
  if (shape.prototypes) schema.prototypes = unit_rows<float>(matrix_of(prototypes));
}

std::vector<float> World::around(std::span<const float> centre, float spread) {
  std::normal_distribution<float> normal;
  std::vector<float> point(centre.begin(), centre.end());
  for (float& value : point) value += spread * normal(random);
  return point;
}

void World::add_patient(Rows& rows, std::size_t label, std::size_t images) {
  const auto centre = around(centres_[label], shape_.patient);
  const std::string name = images > 1 ? fmt::format("p{}", patients_++) : "";
  for (std::size_t i = 0; i < images; ++i) {
    append_row(rows, around(centre, shape_.noise), schema.classes[label]);
    rows.groups.push_back(name);
  }
}

Dataset World::stratified(const std::vector<std::size_t>& counts, std::size_t images) {
  Dataset dataset{schema, {}};
  for (std::size_t c = 0; c < counts.size(); ++c) {
    for (std::size_t i = 0; i < counts[c]; ++i) add_patient(dataset.rows, c, images);
  }
  return dataset;
}

Dataset World::balanced(std::size_t each, std::size_t images) {
  return stratified(std::vector<std::size_t>(shape_.classes, each), images);
}

Dataset World::sample(std::size_t patients, const std::vector<double>& prevalence,
                      std::size_t images) {
  std::discrete_distribution<std::size_t> label(prevalence.begin(), prevalence.end());
  Dataset dataset{schema, {}};
  for (std::size_t i = 0; i < patients; ++i) add_patient(dataset.rows, label(random), images);
  return dataset;
}

Dataset World::sites(const std::vector<std::size_t>& counts, std::size_t images) {
  Dataset dataset{schema, {}};
  Rows& rows = dataset.rows;
  for (std::size_t s = 0; s < counts.size(); ++s) {
    std::vector<double> prevalence(shape_.classes, 1);
    prevalence[s % shape_.classes] = 3;
    std::discrete_distribution<std::size_t> label(prevalence.begin(), prevalence.end());
    for (std::size_t i = 0; i < counts[s]; ++i) add_patient(rows, label(random), images);
    for (std::size_t i = rows.sources.size(); i < rows.size(); ++i) {
      std::ranges::copy(around(rows.values.row(i), shape_.noise * static_cast<float>(s)),
                        rows.values.row(i).begin());
      rows.values(i, s) += 2;
      rows.sources.push_back(fmt::format("s{}", s));
    }
  }
  return dataset;
}

void append_row(Rows& rows, std::span<const float> values, const std::string& label) {
  auto grown = Matrix<float>::uninitialised(rows.size() + 1, values.size());
  std::ranges::copy(values, std::ranges::copy(rows.values.flat(), grown.data()).out);
  rows.values = std::move(grown);
  rows.labels.push_back(label);
}

Dataset subset(const Dataset& dataset, const std::vector<std::size_t>& rows) {
  return {dataset.schema, select(dataset.rows, rows)};
}

Dataset without(const Dataset& dataset, std::size_t row) {
  std::vector<std::size_t> rows(dataset.rows.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::erase(rows, row);
  return subset(dataset, rows);
}

Dataset from_source(const Dataset& dataset, const std::string& source) {
  return {dataset.schema, rows_from(dataset.schema, dataset.rows, source)};
}

Dataset repeated(const Dataset& dataset, std::size_t times) {
  std::vector<std::size_t> rows(dataset.rows.size() * times);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = i % dataset.rows.size();
  return subset(dataset, rows);
}

Matrix<float> matrix_of(const std::vector<std::vector<float>>& rows) {
  Matrix<float> matrix(rows.size(), rows[0].size());
  for (std::size_t i = 0; i < rows.size(); ++i) std::ranges::copy(rows[i], matrix.row(i).begin());
  return matrix;
}

double coverage_of(const Predictor& predictor, const Dataset& test, double alpha,
                   const PredictOptions& options) {
  const Prediction prediction = predictor.predict(test, options);
  const auto labels = label_indices(test.schema, test.rows, predictor.classes());
  double covered = 0;
  for (std::size_t i = 0; i < labels.size(); ++i)
    covered += kept(prediction.p_values(i, labels[i]), alpha) ? 1 : 0;
  return covered / static_cast<double>(labels.size());
}

std::string bytes_of(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

TemporaryFolder::TemporaryFolder()
    : path(std::filesystem::temp_directory_path() /
           fmt::format("coverset-test-{}", std::random_device()())) {
  std::filesystem::create_directory(path);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

Predictor quick_fit(const Dataset& support, const FitOptions& options) {
  const FitOptions resolved = resolve_options(support.schema, support.rows.size(), options);
  const Support rows(support, resolved);
  return fit_without_estimates(support, rows, assign_roles(rows, resolved), resolved);
}

std::vector<FitOptions> every_method() {
  std::vector<FitOptions> methods;
  for (const Guarantee guarantee : {Guarantee::per_class, Guarantee::marginal}) {
    for (const Score score : {Score::lac, Score::aps, Score::raps}) {
      for (const Solver solver : {Solver::ridge, Solver::ss_text, Solver::zero_shot}) {
        methods.push_back({.solver = solver, .score = score, .guarantee = guarantee});
      }
    }
    for (const Solver solver : {Solver::ridge, Solver::ss_text}) {
      methods.push_back({.solver = solver, .procedure = Procedure::split, .guarantee = guarantee});
    }
  }
  constexpr Guarantee marginal = Guarantee::marginal;
  methods.insert(
      methods.end(),
      {{.solver = Solver::ridge, .score = Score::saps},
       {.solver = Solver::ss_text, .score = Score::top_k, .guarantee = marginal},
       {.solver = Solver::zero_shot, .score = Score::margin},
       {.solver = Solver::simpleshot, .score = Score::margin, .guarantee = marginal},
       {.solver = Solver::tip_adapter},
       {.solver = Solver::landmark_ridge, .procedure = Procedure::split},
       {.solver = Solver::ss_text_lambda_one},
       {.solver = Solver::ss_text_lambda_class, .guarantee = marginal},
       {.solver = Solver::lp_plus_plus_free},
       {.solver = Solver::tip_adapter, .procedure = Procedure::split, .score = Score::top_k},
       {.solver = Solver::clap, .procedure = Procedure::split, .score = Score::saps}});
  return methods;
}

std::string name_for(const FitOptions& options) {
  return fmt::format("{} {} {} {}, counting {}", name_of(options.solver.value_or(Solver::ridge)),
                     name_of(options.procedure.value_or(Procedure::full)),
                     name_of(options.chosen_score()), name_of(options.guarantee),
                     name_of(options.count));
}

}  // namespace coverset::testing
