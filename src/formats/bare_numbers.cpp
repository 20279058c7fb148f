#include "formats/bare_numbers.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"

namespace coverset {

std::size_t width_of(const ArrayReader& array) {
  const NpyHeader& header = array.header();
  if (header.shape.size() != 2)
    fail("{} has the shape {}; it must be rows x width", array.where(), header.shape_text());
  if (header.shape[1] == 0 || header.shape[1] > limits::width)
    fail("{} has width {}; the limits are 1 and {}", array.where(), header.shape[1], limits::width);
  return header.shape[1];
}

void name_numeric_labels(std::span<std::string> labels, std::span<const std::string> classes) {
  for (std::string& label : labels) {
    const auto number = parse_number(label);
    if (!number) {
      label.clear();
    } else if (!classes.empty()) {
      // Left as a number it might match a class named "3", so it gets a name that cannot.
      const bool valid = *number >= 0 && *number < static_cast<double>(classes.size()) &&
                         *number == std::floor(*number);
      label = valid ? classes[static_cast<std::size_t>(*number)]
                    : fmt::format("{} (as a position in `classes`, counting from 0)", label);
    }
  }
}

bool holds_findings(const ArrayReader& labels) {
  const NpyHeader& header = labels.header();
  return !header.is_text() && header.shape.size() == 2 && header.shape[1] > 1;
}

std::vector<std::string> finding_names(const ArrayReader& labels,
                                       std::span<const std::string> classes) {
  const std::size_t count = labels.header().shape[1];
  if (count > limits::classes || (!classes.empty() && classes.size() != count)) {
    fail("{} has the shape {}; it must have a column for each of {} classes", labels.where(),
         labels.header().shape_text(),
         classes.empty() ? fmt::format("at most {}", limits::classes)
                         : fmt::format("the {}", classes.size()));
  }
  std::vector<std::string> names(classes.begin(), classes.end());
  while (names.size() < count) names.push_back(std::to_string(names.size()));
  return names;
}

std::vector<std::string> read_findings(ArrayReader& labels, std::size_t count,
                                       std::span<const std::string> names) {
  Matrix<float> marks(count, names.size());
  labels.read_numbers(marks.flat());
  return findings_texts(marks, names, labels.where());
}

bool are_probabilities(const Matrix<float>& sample) {
  for (std::size_t i = 0; i < sample.rows(); ++i) {
    const auto row = sample.row(i);
    if (!(std::abs(std::accumulate(row.begin(), row.end(), 0.0) - 1) <= 0.03)) return false;
  }
  return sample.cols() > 1 && std::ranges::all_of(sample.flat(), [](float x) { return x >= 0; }) &&
         std::ranges::any_of(sample.flat(), [](float x) { return x > 0 && x < 1; });
}

Content guess_content(const Matrix<float>& sample, const ReadOptions& options, Schema& schema) {
  if (options.content) return *options.content;
  if (options.expected_content == Content::features || !are_probabilities(sample))
    return options.expected_content.value_or(Content::features);
  if (!options.expected_content) {
    schema.warnings.push_back(
        schema.origin +
        ": its rows sum to 1, so they are taken as a classifier's probabilities. If they are not, "
        "give ‹content=features›");
  }
  return Content::probabilities;
}

}  // namespace coverset
