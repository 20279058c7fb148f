// `ridge` for many rows: the same fit, among sums of the kernel at a fixed number of landmarks
// (the Nystrom method). Its time grows as N, and what it keeps does not grow at all.
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>

#include "base/vectors.h"
#include "kernels/cholesky.h"
#include "kernels/product.h"
#include "kernels/ridge.h"
#include "solvers/geometry.h"
#include "solvers/solver.h"

namespace coverset {
namespace {

constexpr std::size_t most_landmarks = 2048;

/// The classes take turns, so that rare ones have landmarks too. Each spreads its own evenly over
/// its rows, and so over its groups.
std::vector<std::size_t> landmarks_of(const Training& training) {
  std::vector<std::vector<std::size_t>> by_class(training.classes);
  for (std::size_t i = 0; const std::int32_t label : training.labels)
    by_class[label].push_back(i++);
  std::vector<std::size_t> shares(training.classes);
  for (std::size_t c = 0, left = std::min(most_landmarks, training.labels.size()); left > 0;
       c = (c + 1) % shares.size()) {
    if (shares[c] == by_class[c].size()) continue;
    ++shares[c];
    --left;
  }
  std::vector<std::size_t> landmarks;
  for (std::size_t c = 0; c < shares.size(); ++c) {
    for (std::size_t k = 0; k < shares[c]; ++k)
      landmarks.push_back(by_class[c][k * by_class[c].size() / shares[c]]);
  }
  return landmarks;
}

class Landmarks {
 public:
  Landmarks(const Geometry& geometry, std::span<const std::size_t> blocks)
      : blocks_(blocks),
        centre_(geometry.centre),
        vectors_(stacked(geometry.centred)),
        norms_(geometry.norms.begin(), geometry.norms.end()) {}

  kernels::Chunk make_chunk(std::size_t classes) const {
    return {centre_.size(), norms_.size(), classes};
  }

  /// Fills the chunk's `products` with the rows' distances.
  bool measure(MatrixView<float> rows, kernels::Chunk& chunk) const {
    if (!kernels::normalise(rows, centre_, chunk, blocks_)) return false;
    kernels::multiply_units(vectors_, chunk);
    kernels::distances(vectors_, norms_, chunk);
    return true;
  }

 private:
  std::span<const std::size_t> blocks_;
  std::vector<float> centre_;
  Matrix<float> vectors_;
  std::vector<float> norms_;
};

/// With k a row's kernel at the landmarks, (sum k k' + lambda (K + lambda I)) W = sum k Y'.
Solution solve_landmark_ridge(const Training& training, const FitOptions& /*options*/) {
  constexpr std::size_t rows_at_once = 16 * kernels::chunk_rows;
  const Geometry geometry(pick(training.features, landmarks_of(training)), training.blocks);
  const Landmarks landmarks(geometry, training.blocks);
  Matrix<double> normal = geometry.kernel();
  for (double& value : normal.flat()) value *= kernels::ridge::lambda;
  Matrix<double> weights(training.classes, normal.rows());

  tbb::enumerable_thread_specific<kernels::Chunk> chunks([&] { return landmarks.make_chunk(0); });
  Matrix<double> kernel;
  for (std::size_t first = 0; first < training.labels.size(); first += rows_at_once) {
    const std::size_t count = std::min(rows_at_once, training.labels.size() - first);
    if (kernel.cols() != count) kernel = {normal.rows(), count};
    tbb::parallel_for(std::size_t{0}, count, kernels::chunk_rows, [&](std::size_t at) {
      kernels::Chunk& chunk = chunks.local();
      landmarks.measure(
          training.features.view().slice(first + at, std::min(kernels::chunk_rows, count - at)),
          chunk);
      for (std::size_t j = 0; j < kernel.rows(); ++j) {
        for (std::size_t t = 0; t < chunk.size; ++t) kernel(j, at + t) = 2.0 - chunk.products(j, t);
      }
    });
    blas::add_gram(kernel, normal);
    tbb::parallel_for(std::size_t{0}, kernel.rows(), [&](std::size_t j) {
      std::vector<double> sums(training.classes);
      for (std::size_t i = 0; i < count; ++i)
        training.for_classes_of(first + i, [&](std::size_t c) { sums[c] += kernel(j, i); });
      for (std::size_t c = 0; c < sums.size(); ++c) weights(c, j) += sums[c];
    });
  }
  blas::solve(std::move(normal), weights);

  Matrix<float> balance(1, training.classes);
  std::ranges::copy(class_balance(training.labels, training.classes), balance.data());
  return {{"weights", stacked(weights)}, {"balance", balance}};
}

class LandmarkRidge final : public Model {
 public:
  explicit LandmarkRidge(const Training& training)
      : landmarks_(Geometry(training.features, training.blocks), training.blocks),
        weights_(training.solved("weights", training.classes, training.labels.size())),
        balance_(training.solved("balance", 1, training.classes).row(0)) {
    for (std::size_t c = 0; c < weights_.rows; ++c) {
      const auto row = weights_.row(c);
      at_no_distance_.push_back(
          static_cast<float>(2 * std::accumulate(row.begin(), row.end(), 0.0)));
    }
  }

  kernels::Chunk make_chunk() const override { return landmarks_.make_chunk(weights_.rows); }

  bool predict(MatrixView<float> rows, kernels::Chunk& chunk) const override {
    if (!landmarks_.measure(rows, chunk)) return false;
    kernels::multiply(weights_, chunk.products, chunk.size, chunk.logits);
    for (std::size_t c = 0; c < weights_.rows; ++c) {
      for (std::size_t t = 0; t < chunk.size; ++t) {
        float& logit = chunk.logits(c, t);
        logit = kernels::ridge::gain_in_bits * (at_no_distance_[c] - logit);
        chunk.probabilities(c, t) = balance_[c] * logit;
      }
    }
    kernels::softmax(chunk);
    return true;
  }

 private:
  Landmarks landmarks_;
  MatrixView<float> weights_;
  std::span<const float> balance_;
  std::vector<float> at_no_distance_;
};

std::unique_ptr<Model> make_landmark_ridge(const Training& training,
                                           const FitOptions& /*options*/) {
  return std::make_unique<LandmarkRidge>(training);
}

}  // namespace

extern const SolverCode landmark_ridge_code{
    .model = make_landmark_ridge, .solve = solve_landmark_ridge, .kept_rows = landmarks_of};

}  // namespace coverset
