#pragma once

#include <span>
#include <string>
#include <vector>

#include "coverset/expert.h"

namespace coverset {

/// Checked rows, and which of them an expert may see. No group is in both lists.
struct ExpertRows {
  const Dataset& dataset;
  std::span<const std::string> classes;
  std::span<const std::int32_t> labels;
  std::vector<std::size_t> training = {};
  std::vector<std::size_t> validation = {};

  bool has_two_classes() const;
};

/// Only the training rows' augmented copies are used. The expert has no digests yet.
/// Throws InputError if those rows have one class, or if training diverges.
Expert train(const ExpertRows& expert_rows, const std::string& source, const ExpertOptions& options,
             const std::function<void(const Epoch&)>& watch = {});

}  // namespace coverset
