#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "conformal/reference.h"

// What a rank among n rows means, on average over supports or with a confidence for this one.
namespace coverset {

/// The least alpha at which that rank, from 1 for the highest score, rules a label out.
double p_value_of_rank(std::size_t rank, std::size_t n, std::optional<double> confidence);

/// How many of the n + 1 ranks do.
std::size_t ruled_out_ranks(std::size_t n, double alpha, std::optional<double> confidence);

/// The least n at which any does.
double rows_needed(double alpha, std::optional<double> confidence = {});

/// The alpha at which plain p-values rule out the same ranks as a confidence would, remembered.
class RuledOutShares {
 public:
  explicit RuledOutShares(std::optional<double> confidence) : confidence_(confidence) {}

  double of(std::size_t n, double alpha);

 private:
  std::optional<double> confidence_;
  std::map<std::pair<std::size_t, double>, double> known_;
};

/// `p_value_of_rank` for each bin, worked out once for each rank that is met.
class ConfidentPValues {
 public:
  /// Every score must weigh 1.
  ConfidentPValues(double confidence, const PooledScores& scores, std::size_t bins);

  double of(std::size_t bin, const Rank& rank) const;

 private:
  double confidence_;
  std::vector<std::size_t> starts_;
  mutable std::vector<std::atomic<double>> known_;  // 0 until it is.
};

}  // namespace coverset
