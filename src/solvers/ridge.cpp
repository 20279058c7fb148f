// `ridge` on rows of one block, or of blocks that are joined at equal weight.
#include <oneapi/tbb/enumerable_thread_specific.h>

#include "base/fail.h"
#include "base/memory.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "solvers/ridge_fit.h"
#include "solvers/ridge_ranked.h"
#include "solvers/weighed_ridge.h"

namespace coverset {
namespace {

using Chunks = tbb::enumerable_thread_specific<kernels::Chunk>;

class ThinnedSweeper final : public Sweeper {
 public:
  ThinnedSweeper(ThinnedRidge fit, Chunks& chunks) : fit_(std::move(fit)), chunks_(chunks) {}

  void sweep(const kernels::Sweep& sweep, kernels::Chunk& chunk,
             kernels::Panels<std::int32_t>& counts) const override {
    kernels::Chunk& part = chunks_.local();
    kernels::ridge_remove(fit_.removal, chunk, part);
    kernels::ridge_sweep(fit_.ranked, sweep, part, counts);
  }

 private:
  ThinnedRidge fit_;
  Chunks& chunks_;
};

class Ridge final : public GroupModel {
 public:
  Ridge(const Training& training, const FitOptions& options)
      : full_(options.procedure == Procedure::full),
        fits_(training),
        tables_(fits_.tables[0]),
        part_chunks_([this, classes = training.marks.cols() > 0 ? 2 : training.classes] {
          return chunk_for(tables_.rows(), classes);
        }) {
    if (!full_) return;
    ranked_ = std::move(left_out_rows(training, training.solution)[0]);
    tabulate_rivals(ranked_, fits_.zero_shot);
  }

  kernels::Chunk make_chunk() const override {
    return chunk_for(tables_.centre.size(), tables_.class_balance.size());
  }

  bool predict(MatrixView<float> rows, kernels::Chunk& chunk) const override {
    if (!fits_.predict(rows, {&chunk, 1})) return false;
    kernels::softmax(chunk);
    if (full_) kernels::ridge_familiarity(fits_.tables, {&chunk, 1}, chunk);
    return true;
  }

  bool has_novelty() const override { return true; }

  void sweep(const kernels::Sweep& sweep, kernels::Chunk& chunk,
             kernels::Panels<std::int32_t>& counts) const override {
    kernels::ridge_sweep(ranked_, sweep, chunk, counts);
  }

  std::unique_ptr<Sweeper> without(std::vector<std::size_t> dropped,
                                   std::vector<std::size_t> ranked,
                                   const Subproblem& problem) const override {
    std::vector<std::size_t> each_alone(ranked.size());
    std::iota(each_alone.begin(), each_alone.end(), 1);
    ThinnedRidge fit(tables_.solver, problem, std::move(dropped), std::move(ranked), each_alone);
    tabulate_rivals(fit.ranked, pick(fits_.zero_shot, fit.removal.ranked));
    return std::make_unique<ThinnedSweeper>(std::move(fit), part_chunks_);
  }

  void jackknife(const kernels::Sweep& sweep, kernels::Chunk& chunk,
                 kernels::Panels<std::int32_t>& counts) const override {
    kernels::ridge_jackknife({{&ranked_, 1}, {&chunk, 1}, ranked_, tables_.group_ends}, sweep,
                             chunk, counts);
  }

  HeldOut left_out(Guarantee /*guarantee*/) const override {
    return fits_.left_out({&ranked_, 1}, [](std::size_t, std::size_t, std::size_t) { return 1; });
  }

 private:
  kernels::Chunk chunk_for(std::size_t width, std::size_t classes) const {
    kernels::Chunk chunk = fits_.make_chunk(width, classes);
    chunk.drifts = kernels::Panels<float>(ranked_.labels.size());
    return chunk;
  }

  bool full_;
  RidgeFits fits_;
  const kernels::RidgeTables& tables_;
  kernels::RidgeRanked ranked_;
  mutable Chunks part_chunks_;  // Shared by all thinned fits, since a thread sweeps one at a time.
};

Solution solve_ridge(const Training& training, const FitOptions& /*options*/) {
  Solution solution = solve_ridge_fits(training);
  if (training.weighs_blocks) add_block_weights(training, solution);
  return solution;
}

std::unique_ptr<Model> make_ridge(const Training& training, const FitOptions& options) {
  if (training.weighs_blocks) return make_weighed_ridge(training, options);
  return std::make_unique<Ridge>(training, options);
}

/// A in double and in float, room for the groups' blocks, and the features in their several forms.
std::size_t bytes_needed(std::size_t rows, std::size_t width) {
  return 16 * rows * rows + 24 * rows * width;
}

void check_ridge_size(const Schema& schema, std::size_t rows) {
  constexpr std::string_view instead =
      "Use ‹solver=landmark-ridge›, which is split conformal and which fit chooses by itself "
      "unless the solver or ‹procedure=full› is given"_marked;
  if (rows > limits::ridge_rows) {
    fail("{}: ridge inverts an N x N matrix, and N = {} exceeds its limit of {}. {}", schema.origin,
         rows, limits::ridge_rows, instead);
  }
  if (!suits_ridge(rows, schema.width)) {
    fail("{}: ridge's N x N matrices need {} MB at N = {}, and this process may use {} MB. {}",
         schema.origin, bytes_needed(rows, schema.width) >> 20, rows, memory_limit() >> 20,
         instead);
  }
}

}  // namespace

bool suits_ridge(std::size_t rows, std::size_t width) {
  return rows <= limits::ridge_rows && bytes_needed(rows, width) <= memory_limit();
}

extern const SolverCode ridge_code{.model = make_ridge,
                                   .solve = solve_ridge,
                                   .check_size = check_ridge_size,
                                   .own_novelty = own_variances};

}  // namespace coverset
