// The symbols are those of docs/internals/methods.md.
#include "solvers/weighed_ridge.h"

#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>

#include <numbers>

#include "base/blas.h"
#include "base/memory.h"
#include "base/vectors.h"
#include "data/folds.h"
#include "kernels/weighed.h"
#include "solvers/ridge_fit.h"
#include "solvers/ridge_ranked.h"

namespace coverset {
namespace {

constexpr const char* block_weights_name = "block_weights";

/// Each finding has weights of its own.
std::size_t weighed_problems(const Training& training) {
  return std::max<std::size_t>(training.marks.cols(), 1);
}

MatrixView<float> solved_weights(const Training& training) {
  return training.solved(block_weights_name, weighed_problems(training), training.blocks.size());
}

/// Without what only a sweep needs.
kernels::WeighedRows weighed_rows(std::span<const kernels::RidgeRanked> fits,
                                  const Matrix<double>& zero_shot) {
  const std::size_t classes = fits[0].residuals.cols();
  const std::size_t stride = kernels::padded_blocks(fits.size());
  const Matrix<float> zeros(fits[0].labels.size(), classes * stride);
  kernels::WeighedRows rows{fits.size(), classes, fits[0].labels, zeros, zeros};
  for (std::size_t i = 0; i < zeros.rows(); ++i) {
    for (std::size_t b = 0; b < fits.size(); ++b) {
      const double own = left_out_logit(fits[b], zero_shot, i, rows.labels[i]);
      for (std::size_t c = 0; c < classes; ++c) {
        rows.gaps(i, c * stride + b) = static_cast<float>(
            (left_out_logit(fits[b], zero_shot, i, c) - own) * std::numbers::log2e);
        rows.residuals(i, c * stride + b) = fits[b].residuals(i, c);
      }
    }
  }
  return rows;
}

using SharesOfProblems = std::vector<std::vector<float>>;

/// For each problem, the shares that those rows of the training set give. `fits` has only them.
SharesOfProblems shares_from(const Training& training, std::span<const std::size_t> rows,
                             std::span<const kernels::RidgeRanked> fits,
                             const Matrix<double>& zero_shot) {
  const std::size_t findings = training.marks.cols();
  if (findings == 0) return {kernels::support_shares(weighed_rows(fits, pick(zero_shot, rows)))};
  SharesOfProblems shares;
  for (std::size_t k = 0; k < findings; ++k) {
    const auto mark_of = [&](std::size_t r) { return training.marks(rows[r], k); };
    auto certain = every_index(rows.size());
    std::erase_if(certain, [&](std::size_t r) { return mark_of(r) == mark::uncertain; });
    std::vector<kernels::RidgeRanked> own(fits.size());
    for (std::size_t b = 0; b < fits.size(); ++b) {
      own[b].residuals = {certain.size(), 2};
      for (std::size_t place = 0; const std::size_t r : certain) {
        own[b].labels.push_back(mark_of(r) == mark::present ? 0 : 1);
        own[b].residuals(place, 0) = fits[b].residuals(r, k);
        own[b].residuals(place++, 1) = fits[b].residuals(r, findings + k);
      }
    }
    shares.push_back(kernels::support_shares(weighed_rows(own, {})));
  }
  return shares;
}

/// Each block's fit without some rows, for all the others.
struct ThinnedFits {
  ThinnedFits(const Training& training, const RidgeFits& whole, const Subproblem& problem,
              const std::vector<std::size_t>& dropped)
      : kept(every_index_but(training.labels.size(), dropped)),
        group_ends(group_ends_of(pick(training.groups, kept))) {
    for (const kernels::RidgeTables& tables : whole.tables) {
      ThinnedRidge fit(tables.solver, problem, dropped, kept, group_ends);
      removals.push_back(std::move(fit.removal));
      left_out.push_back(std::move(fit.ranked));
      group_inverses.push_back(std::move(fit.group_inverses));
    }
  }

  std::vector<std::size_t> kept;
  std::vector<std::size_t> group_ends;
  std::vector<kernels::RidgeRemoval> removals;
  std::vector<kernels::RidgeRanked> left_out;
  std::vector<std::vector<float>> group_inverses;
};

using BlockChunks = tbb::enumerable_thread_specific<std::vector<kernels::Chunk>>;

class ThinnedBlocks final : public Sweeper {
 public:
  ThinnedBlocks(std::vector<kernels::RidgeRemoval> removals, kernels::WeighedRows rows,
                BlockChunks& chunks)
      : removals_(std::move(removals)), rows_(std::move(rows)), chunks_(chunks) {}

  void sweep(const kernels::Sweep& sweep, kernels::Chunk& chunk,
             kernels::Panels<std::int32_t>& counts) const override {
    std::vector<kernels::Chunk>& parts = chunks_.local();
    for (std::size_t b = 0; b < parts.size(); ++b)
      kernels::ridge_remove(removals_[b], chunk.blocks[b], parts[b]);
    kernels::weighed_sweep(rows_, parts, sweep, chunk, counts);
  }

 private:
  std::vector<kernels::RidgeRemoval> removals_;
  kernels::WeighedRows rows_;
  BlockChunks& chunks_;
};

class WeighedRidge final : public GroupModel {
 public:
  WeighedRidge(const Training& training, const FitOptions& options)
      : training_(training),
        full_(options.procedure == Procedure::full),
        weights_(solved_weights(training)),
        fits_(training),
        part_chunks_([this, classes = training.marks.cols() > 0 ? 2 : training.classes] {
          return std::vector(fits_.tables.size(),
                             fits_.make_chunk(training_.labels.size(), classes));
        }) {
    if (!full_) return;
    left_out_ = left_out_rows(training, training.solution);
    if (training.marks.cols() > 0) return;  // Each finding is swept through `without`.
    rows_ = weighed_rows(left_out_, fits_.zero_shot);
    rows_.group_ends = fits_.tables[0].group_ends;
    for (const kernels::RidgeTables& fit : fits_.tables)
      rows_.group_inverses.emplace_back(fit.group_inverses.begin(), fit.group_inverses.end());
    rows_.swept = every_index(training.labels.size());

    mean_.labels = training.labels;
    mean_.residuals = {training.labels.size(), training.classes};
    for (const kernels::RidgeRanked& fit : left_out_)
      blas::add_scaled(1 / static_cast<float>(left_out_.size()), fit.residuals, mean_.residuals);
    tabulate_rivals(mean_, fits_.zero_shot);
  }

  kernels::Chunk make_chunk() const override {
    kernels::Chunk chunk(0, 0, training_.classes);
    chunk.spare_counts = kernels::Panels<std::int32_t>(training_.classes);
    for (const std::size_t width : training_.blocks)
      chunk.blocks.push_back(fits_.make_chunk(width, training_.classes));
    return chunk;
  }

  bool predict(MatrixView<float> rows, kernels::Chunk& chunk) const override {
    if (!fits_.predict(rows, chunk.blocks)) return false;
    chunk.size = rows.rows;
    add_up(&kernels::Chunk::logits, chunk);
    add_up(&kernels::Chunk::probabilities, chunk);
    kernels::softmax(chunk);
    chunk.novelty = {};
    for (const kernels::Chunk& block : chunk.blocks) {
      for (std::size_t t = 0; t < chunk.size; ++t)
        chunk.novelty[t] += block.novelty[t] / static_cast<float>(chunk.blocks.size());
    }
    if (full_) kernels::ridge_familiarity(fits_.tables, chunk.blocks, chunk);
    return true;
  }

  bool has_novelty() const override { return true; }

  void sweep(const kernels::Sweep& sweep, kernels::Chunk& chunk,
             kernels::Panels<std::int32_t>& counts) const override {
    kernels::weighed_sweep(rows_, chunk.blocks, sweep, chunk, counts);
  }

  /// Every row that is kept takes part in fitting the weights, whether or not it is ranked.
  std::unique_ptr<Sweeper> without(std::vector<std::size_t> dropped,
                                   std::vector<std::size_t> ranked,
                                   const Subproblem& problem) const override {
    auto [kept, group_ends, removals, left_out, group_inverses] =
        ThinnedFits(training_, fits_, problem, dropped);
    kernels::WeighedRows rows = weighed_rows(left_out, pick(fits_.zero_shot, kept));
    rows.group_ends = std::move(group_ends);
    rows.group_inverses = std::move(group_inverses);
    for (std::size_t& row : ranked)
      row = static_cast<std::size_t>(std::ranges::lower_bound(kept, row) - kept.begin());
    rows.swept = std::move(ranked);
    return std::make_unique<ThinnedBlocks>(std::move(removals), std::move(rows), part_chunks_);
  }

  void jackknife(const kernels::Sweep& sweep, kernels::Chunk& chunk,
                 kernels::Panels<std::int32_t>& counts) const override {
    kernels::ridge_jackknife({left_out_, chunk.blocks, mean_, rows_.group_ends}, sweep, chunk,
                             counts);
  }

  /// A row's weights come from fits that never saw its fold, or they would flatter it.
  HeldOut left_out(Guarantee /*guarantee*/) const override {
    // The groups come class by class, so the folds are alike.
    const Folds folds(training_.groups, 10);
    const Subproblem whole{every_index(training_.classes), training_.labels};
    std::vector<std::size_t> fold_of(training_.labels.size());
    std::vector<SharesOfProblems> shares(folds.inside.size());
    tbb::parallel_for(std::size_t{0}, shares.size(), [&](std::size_t fold) {
      for (const std::size_t row : folds.inside[fold]) fold_of[row] = fold;
      const ThinnedFits others(training_, fits_, whole, folds.inside[fold]);
      shares[fold] = shares_from(training_, others.kept, others.left_out, fits_.zero_shot);
    });
    return fits_.left_out(left_out_, [&](std::size_t block, std::size_t row, std::size_t c) {
      return shares[fold_of[row]][c % weights_.rows][block];
    });
  }

 private:
  /// The blocks' logits, by the weights of the training rows alone.
  void add_up(kernels::Panels<float> kernels::Chunk::* logits, kernels::Chunk& chunk) const {
    (chunk.*logits).clear(chunk.size);
    for (std::size_t b = 0; b < chunk.blocks.size(); ++b) {
      for (std::size_t c = 0; c < training_.classes; ++c) {
        const auto share =
            static_cast<float>(weights_.row(c % weights_.rows)[b] / kernels::ridge::gain);
        for (std::size_t t = 0; t < chunk.size; t += kernels::max_lanes) {
          float* const sums = &(chunk.*logits)(c, t);
          const float* const own = &(chunk.blocks[b].*logits)(c, t);
          for (std::size_t v = 0; v < kernels::max_lanes; ++v) sums[v] += share * own[v];
        }
      }
    }
  }

  const Training& training_;
  bool full_;
  MatrixView<float> weights_;
  RidgeFits fits_;
  std::vector<kernels::RidgeRanked> left_out_;
  kernels::WeighedRows rows_;
  kernels::RidgeRanked mean_;  // For the jackknife+, which has equal weights.
  // Shared by all thinned fits, as a thread sweeps one at a time.
  mutable BlockChunks part_chunks_;
};

}  // namespace

void add_block_weights(const Training& training, Solution& solution) {
  const auto shares = shares_from(training, every_index(training.labels.size()),
                                  left_out_rows(training, solution), zero_shot_of(training));
  auto& weights = solution[block_weights_name] = {shares.size(), training.blocks.size()};
  for (std::size_t k = 0; k < shares.size(); ++k) {
    std::ranges::transform(shares[k], weights.row(k).begin(), [](float share) {
      return static_cast<float>(share * kernels::ridge::gain);
    });
  }
}

std::unique_ptr<Model> make_weighed_ridge(const Training& training, const FitOptions& options) {
  return std::make_unique<WeighedRidge>(training, options);
}

std::vector<std::vector<double>> block_weights_of(const Training& training) {
  if (!training.weighs_blocks) return {};
  const MatrixView<float> weights = solved_weights(training);
  std::vector<std::vector<double>> lists(weights.rows);
  for (std::size_t k = 0; k < weights.rows; ++k)
    lists[k].assign(weights.row(k).begin(), weights.row(k).end());
  return lists;
}

bool suits_weighing(const Training& training, Procedure procedure) {
  // Multiplications for one new row. So many take about a tenth as long as encoding its image.
  constexpr double budget = 5e8;
  const auto blocks = static_cast<double>(training.blocks.size());
  const auto rows = static_cast<double>(training.labels.size());
  const auto problems = static_cast<double>(weighed_problems(training));
  const double classes = static_cast<double>(training.classes) / problems;
  const bool full = procedure == Procedure::full;
  const bool thins = full && group_ends_of(training.groups).size() < training.labels.size();
  // Each block's A counts three times, since it must also be inverted, saved and loaded.
  const double entries = blocks * rows * (rows + classes * problems);
  const double fits = entries * (3 + (thins ? problems : 0));
  const auto padded = static_cast<double>(kernels::padded_blocks(training.blocks.size()));
  const double weights =
      problems * rows * classes * (classes + 6) * (padded * (padded + 7) / 2 + 10);
  return blocks > 1 && fits + (full ? weights : 0) <= budget &&
         16 * entries <= static_cast<double>(memory_limit());
}

}  // namespace coverset
