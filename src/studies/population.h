#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "coverset/comparison.h"

namespace coverset {

struct TestPart {
  TestPart(Dataset rows, std::vector<std::int32_t> row_labels, std::vector<double> row_weights,
           std::span<const std::int32_t> row_groups, std::size_t classes);

  Dataset dataset;
  std::vector<std::int32_t> labels;
  std::vector<double> weights;  ///< They add up to 1.
  /// Kish's effective numbers, overall and for each class.
  double groups = 0;
  std::vector<double> class_groups;
};

/// What every method gets. No group is in both parts.
struct Draw {
  Dataset support;  ///< Its classes are named, and its groups are numbers that join duplicates too.
  std::shared_ptr<const TestPart> test;
  std::uint64_t seed = 0;
};

/// The most rows a class that can be drawn, and why.
struct Capacity {
  Capacity(std::span<const std::string> classes, std::span<const std::int32_t> labels,
           std::span<const std::int32_t> groups, bool sets_test_aside);

  std::size_t shots = 0;
  std::string cause;
  std::size_t class_rows = 0;  ///< Of the class that `cause` names.
};

/// A task's rows, ready to be drawn from.
class Population {
 public:
  Population(Task task, bool ignore_groups);
  /// With the draws of `first`, whose task had these rows in this order.
  Population(const Population& first, Task task);

  const Schema& schema() const { return data_.schema; }
  Capacity capacity() const { return {data_.schema.classes, labels_, groups_, !fixed_test_}; }
  bool has_fixed_test() const { return fixed_test_ != nullptr; }
  std::size_t rows() const { return labels_.size(); }
  std::size_t groups() const { return group_count_; }

  /// One draw for each of the rising `shots`. They share a test part, and each support holds the
  /// smaller ones.
  std::vector<Draw> draw(std::uint64_t seed, std::span<const std::size_t> shots) const;

  std::vector<std::string> warnings;

 private:
  struct Queues {
    std::vector<std::vector<std::size_t>> supports;
    std::vector<std::vector<std::size_t>> tests;
  };

  std::vector<bool> test_groups(std::uint64_t seed, std::size_t shots) const;
  Queues queues(std::uint64_t seed, const std::vector<bool>& tested) const;
  std::shared_ptr<const TestPart> balanced_test(const std::vector<std::size_t>& rows) const;

  Dataset data_;                    // In an order that does not depend on the input's.
  std::vector<std::size_t> order_;  // Of those rows in the task.
  std::vector<std::int32_t> labels_;
  std::vector<std::int32_t> groups_;
  std::size_t group_count_ = 0;
  std::shared_ptr<const TestPart> fixed_test_;
};

}  // namespace coverset
