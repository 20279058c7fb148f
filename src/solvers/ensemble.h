#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "solvers/solver.h"

// An ensemble's Solution. E is its experts, H their hidden units, and S the support's sources.
//   hidden, hidden_bias   E H x width and 1 x E H
//   output, output_bias   E C x H and 1 x E C, with zeros for a class that an expert lacks
//   rows, examples        E x C: each expert's training rows, without and with their copies
//   own                   1 x S: each source's expert, or -1
//   weights               2 x (E + 1): for a row with no expert of its own, and for one that has
//                         one, whose further weight comes last
namespace coverset {

/// The experts, before they are put together.
class ExpertNetworks {
 public:
  static constexpr std::size_t units = 128;  ///< In each expert.

  explicit ExpertNetworks(const Training& training);

  std::size_t size() const { return examples_.rows; }
  kernels::Chunk make_chunk() const;
  /// Runs every expert on a chunk of rows. False if a row is zero or not finite.
  bool run(MatrixView<float> rows, kernels::Chunk& chunk) const;

  /// After `run`: experts x classes, minus infinity where an expert lacks the class.
  void log_probabilities(const kernels::Chunk& chunk, std::size_t place, Matrix<double>& out) const;
  /// After `run`: r_e, the log of an expert's probability over its training frequency. That is 0,
  /// or no evidence, where it lacks the class.
  void evidence(const kernels::Chunk& chunk, std::size_t place, Matrix<double>& out) const;

  /// The log of an expert's class frequencies or, for -1, of all experts' together.
  std::span<const double> log_prior(std::int32_t expert) const {
    return log_priors_.row(expert + 1);
  }

 private:
  MatrixView<float> examples_;
  MatrixView<float> hidden_;
  MatrixView<float> hidden_bias_;
  MatrixView<float> output_;
  MatrixView<float> output_bias_;
  std::vector<float> origin_;
  Matrix<double> log_priors_;
  Matrix<double> log_examples_;
};

}  // namespace coverset
