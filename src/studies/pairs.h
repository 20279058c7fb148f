#pragma once

#include <optional>
#include <span>
#include <vector>

#include "coverset/comparison.h"

// Two tasks that have the same images, such as the features of two encoders.
namespace coverset {

/// The second, with its rows in the order of the first's. Nothing unless they have the same ids,
/// labels and groups, or no ids and the same labels and groups in the same order.
std::optional<Task> aligned_with(const Task& first, const Task& second);

/// Both have the runs of the same settings, a draw at a time.
std::vector<Difference> differences_of(std::span<const Run> first, std::span<const Run> second,
                                       std::size_t draws, const TaskSummary& task);

}  // namespace coverset
