#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "coverset/error.h"
#include "coverset/evaluation.h"
#include "coverset/predictor.h"

namespace coverset::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// Gaussian classes around a direction that they share, as an encoder's features are.
struct WorldShape {
  std::size_t classes = 3;
  std::size_t width = 24;
  float common = 1;
  float separation = 0.35F;
  float noise = 0.6F;
  float patient = 0;  ///< The spread of an offset that a group's rows share.
  bool prototypes = true;
  double logit_scale = 100;
  std::vector<std::size_t> blocks = {};
};

class World {
 public:
  World(const WorldShape& shape, std::uint64_t seed);

  /// Adds one patient's rows, all of one class. They are a named group if there are several.
  void add_patient(Rows& rows, std::size_t label, std::size_t images = 1);
  /// `counts[c]` patients of class c.
  Dataset stratified(const std::vector<std::size_t>& counts, std::size_t images = 1);
  Dataset balanced(std::size_t each, std::size_t images = 1);
  /// Patients whose classes are drawn with these relative frequencies.
  Dataset sample(std::size_t patients, const std::vector<double>& prevalence,
                 std::size_t images = 1);

  /// `counts[s]` patients from the source "s0", "s1" and so on. Each has its own commonest class
  /// and its own offset, and each is noisier than the one before.
  Dataset sites(const std::vector<std::size_t>& counts, std::size_t images = 1);

  std::mt19937_64 random;
  Schema schema;

 private:
  std::vector<float> around(std::span<const float> centre, float spread);

  WorldShape shape_;
  std::vector<std::vector<float>> centres_;
  std::size_t patients_ = 0;
};

void append_row(Rows& rows, std::span<const float> values, const std::string& label);
Dataset subset(const Dataset& dataset, const std::vector<std::size_t>& rows);
Dataset without(const Dataset& dataset, std::size_t row);
Dataset from_source(const Dataset& dataset, const std::string& source);
Dataset repeated(const Dataset& dataset, std::size_t times);
Matrix<float> matrix_of(const std::vector<std::vector<float>>& rows);

/// The share of the rows whose plain set holds their label.
double coverage_of(const Predictor& predictor, const Dataset& test, double alpha = 0.1,
                   const PredictOptions& options = {});

std::string bytes_of(const std::filesystem::path& path);

/// A new folder that is removed with this object.
struct TemporaryFolder {
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  std::filesystem::path path;
};

/// The message that `action` throws.
template <class Exception = InputError, class Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

template <class Enum>
std::vector<Enum> every() {
  std::vector<Enum> values;
  for (const std::string_view name : choices<Enum>()) {
    if (const auto value = from_name<Enum>(name)) values.push_back(*value);
  }
  return values;
}

/// `fit` without its estimates, which take a refitted solver hundreds of fits.
Predictor quick_fit(const Dataset& support, const FitOptions& options);

/// One of each way to fit features, but for refitting by gradient steps, which is slow.
std::vector<FitOptions> every_method();
std::string name_for(const FitOptions& options);

}  // namespace coverset::testing
