#pragma once

#include <span>
#include <string>

#include "arrays/npy_reader.h"
#include "coverset/read_options.h"

// What arrays and columns of numbers mean, where no name says.
namespace coverset {

/// Throws InputError unless the array is rows x width, within the limit.
std::size_t width_of(const ArrayReader& array);

/// With `classes`, an array's numeric label is a position in them. Otherwise it is its own name.
void name_numeric_labels(std::span<std::string> labels, std::span<const std::string> classes);

/// What rows of numbers with no telling name are, going by the options and the first few.
Content guess_content(const Matrix<float>& sample, const ReadOptions& options, Schema& schema);
/// Whether every row could be a classifier's probabilities, and they are not just one-hot labels.
/// Whether it is rows x findings.
bool holds_findings(const ArrayReader& labels);

/// The names of such an array's columns: the classes, or else their numbers.
std::vector<std::string> finding_names(const ArrayReader& labels,
                                       std::span<const std::string> classes);

/// The next rows of such an array, as labels.
std::vector<std::string> read_findings(ArrayReader& labels, std::size_t count,
                                       std::span<const std::string> names);

bool are_probabilities(const Matrix<float>& sample);

}  // namespace coverset
