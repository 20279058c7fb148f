// Everything here is in double, and is rounded once for the kernels.
#include "solvers/ridge_fit.h"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "base/blas.h"
#include "base/vectors.h"
#include "data/blocks.h"
#include "kernels/cholesky.h"
#include "kernels/product.h"
#include "solvers/ridge_ranked.h"
#include "solvers/zero_shot.h"

namespace coverset {
namespace {

namespace ridge = kernels::ridge;

/// Y - m.
Matrix<double> targets_of(const Training& training, const Matrix<double>& zero_shot) {
  Matrix<double> targets(training.labels.size(), training.classes);
  for (std::size_t i = 0; i < targets.rows(); ++i) {
    if (!zero_shot.empty()) {
      const double top = std::ranges::max(zero_shot.row(i));
      double total = 0;
      for (std::size_t c = 0; c < targets.cols(); ++c)
        total += targets(i, c) = std::exp(ridge::prior_sharpness * (zero_shot(i, c) - top));
      for (double& target : targets.row(i)) target *= -ridge::prior_weight / total;
    }
    training.for_classes_of(i, [&](std::size_t c) { targets(i, c) += 1; });
  }
  return targets;
}

std::size_t inverse_entries(std::span<const std::size_t> group_ends) {
  std::size_t entries = 0;
  for (std::size_t begin = 0; const std::size_t end : group_ends) {
    entries += (end - begin) * (end - begin);
    begin = end;
  }
  return entries;
}

/// What an array of that fit is named in the solution.
std::string name_in(const Training& training, std::size_t fit, std::string_view array) {
  return training.weighs_blocks ? fmt::format("{}_{}", array, fit + 1) : std::string(array);
}

Geometry geometry_of(const Training& training, std::size_t fit) {
  return training.weighs_blocks ? Geometry(block_of(training.features, training.blocks, fit))
                                : Geometry(training.features, training.blocks);
}

/// Their products with the fits' unit rows add up to the cosines with the whole row.
Matrix<double> prototypes_of(const Training& training, std::size_t fit) {
  Matrix<double> whole = unit_rows<double>(training.prototypes);
  if (!training.weighs_blocks || whole.empty()) return whole;
  Matrix<double> own = block_of<double>(whole, training.blocks, fit);
  for (double& value : own.flat()) value /= std::sqrt(training.blocks.size());
  return own;
}

/// Each block's chunk has a part of the cosines with the prototypes, and needs their sum.
void share_cosines(std::size_t first, std::size_t classes, std::span<kernels::Chunk> chunks) {
  for (std::size_t t = 0; t < chunks[0].size; t += kernels::max_lanes) {
    const auto of = [&](kernels::Chunk& chunk) {
      return std::span(&chunk.products(first, t), classes * kernels::max_lanes);
    };
    for (kernels::Chunk& chunk : chunks.subspan(1))
      std::ranges::transform(of(chunks[0]), of(chunk), of(chunks[0]).begin(), std::plus{});
    for (kernels::Chunk& chunk : chunks.subspan(1))
      std::ranges::copy(of(chunks[0]), of(chunk).begin());
  }
}

}  // namespace

std::size_t fits_of(const Training& training) {
  return training.weighs_blocks ? training.blocks.size() : 1;
}

std::vector<std::size_t> group_ends_of(std::span<const std::int32_t> groups) {
  std::vector<std::size_t> ends;
  for (std::size_t i = 1; i <= groups.size(); ++i) {
    if (i == groups.size() || groups[i] != groups[i - 1]) ends.push_back(i);
  }
  return ends;
}

Matrix<double> zero_shot_of(const Training& training) {
  if (training.prototypes.empty()) return {};
  return zero_shot_logits(unit_rows<double>(training.features, training.blocks),
                          training.prototypes, training.logit_scale);
}

Solution solve_ridge_fits(const Training& training) {
  const auto group_ends = group_ends_of(training.groups);
  const Matrix<double> targets = targets_of(training, zero_shot_of(training));
  Solution solution;
  for (std::size_t fit = 0; fit < fits_of(training); ++fit) {
    Matrix<double> inverse = geometry_of(training, fit).kernel();
    blas::invert(inverse);
    const Matrix<double> coefficients = blas::product(inverse, targets);
    const auto array = [&](std::string_view name) -> auto& {
      return solution[name_in(training, fit, name)];
    };
    array("inverse") = stacked(inverse, transposed<double>(coefficients));
    auto& residuals = array("residuals") = Matrix<float>(inverse.rows(), training.classes);
    float* next = (array("blocks") = Matrix<float>(1, inverse_entries(group_ends))).data();
    for (std::size_t begin = 0; const std::size_t end : group_ends) {
      const std::size_t size = end - begin;
      Matrix<double> own(size, size);
      for (std::size_t r = 0; r < size; ++r)
        std::ranges::copy(inverse.row(begin + r).subspan(begin, size), own.row(r).begin());
      blas::invert(own);
      const Matrix<double> e = blas::product(own, coefficients.view().slice(begin, size));
      std::ranges::copy(e.flat(), &residuals(begin, 0));
      next = std::ranges::copy(own.flat(), next).out;
      begin = end;
    }
  }
  return solution;
}

std::vector<kernels::RidgeRanked> left_out_rows(const Training& training,
                                                const Solution& solution) {
  const auto group_ends = group_ends_of(training.groups);
  const std::size_t rows = training.labels.size();
  std::vector<kernels::RidgeRanked> all(fits_of(training));
  for (std::size_t fit = 0; kernels::RidgeRanked& own : all) {
    own.labels = training.labels;
    own.residuals = {rows, training.classes};
    std::copy_n(
        solved_in(solution, name_in(training, fit, "residuals"), rows, training.classes).data,
        rows * training.classes, own.residuals.data());
    const float* inverse =
        solved_in(solution, name_in(training, fit++, "blocks"), 1, inverse_entries(group_ends))
            .data;
    for (const std::size_t end : group_ends) {
      const std::size_t size = end - own.variances.size();
      for (std::size_t r = 0; r < size; ++r) own.variances.push_back(inverse[r * size + r]);
      inverse += size * size;
    }
  }
  return all;
}

std::vector<double> own_variances(const Training& training) {
  std::vector<double> means(training.labels.size());
  for (const kernels::RidgeRanked& fit : left_out_rows(training, training.solution)) {
    for (std::size_t i = 0; i < means.size(); ++i)
      means[i] += fit.variances[i] / static_cast<double>(fits_of(training));
  }
  return means;
}

RidgeFits::RidgeFits(const Training& training)
    : zero_shot(zero_shot_of(training)), tables(fits_of(training)), training_(training) {
  const std::size_t rows = training.labels.size();
  const Matrix<float> targets = stacked(targets_of(training, zero_shot));
  std::vector<double> centre_cosines(training.prototypes.rows());
  for (std::size_t fit = 0; fit < tables.size(); ++fit) {
    kernels::RidgeTables& own = tables[fit];
    own.group_ends = group_ends_of(training.groups);
    own.ranked_groups = own.group_ends.size() - training.unranked;
    own.solver = training.solved(name_in(training, fit, "inverse"), rows + training.classes, rows);
    own.group_inverses =
        training.solved(name_in(training, fit, "blocks"), 1, inverse_entries(own.group_ends))
            .row(0);

    const Geometry geometry = geometry_of(training, fit);
    const Matrix<double> prototypes = prototypes_of(training, fit);
    for (std::size_t c = 0; c < prototypes.rows(); ++c) {
      centre_cosines[c] += std::inner_product(geometry.centre.begin(), geometry.centre.end(),
                                              prototypes.row(c).begin(), 0.0);
    }
    own.centre = geometry.centre;
    own.vectors = stacked(geometry.centred, prototypes);
    own.norms.assign(geometry.norms.begin(), geometry.norms.end());
    own.scale = static_cast<float>(training.logit_scale * std::numbers::log2e);
    own.distances = geometry.distances<float>();
    own.targets = targets;
    own.class_balance = class_balance(training.labels, training.classes);
  }
  for (kernels::RidgeTables& own : tables)
    own.centre_cosines.assign(centre_cosines.begin(), centre_cosines.end());
}

kernels::Chunk RidgeFits::make_chunk(std::size_t width, std::size_t classes) const {
  kernels::Chunk chunk(width, tables[0].solver.rows, classes);
  chunk.solved = chunk.products;
  return chunk;
}

bool RidgeFits::predict(MatrixView<float> rows, std::span<kernels::Chunk> chunks) const {
  for (std::size_t fit = 0, first = 0; fit < tables.size(); first += tables[fit++].centre.size()) {
    const kernels::RidgeTables& own = tables[fit];
    kernels::Chunk& chunk = chunks[fit];
    if (!(training_.weighs_blocks ? kernels::normalise_block(rows, first, own.centre, chunk)
                                  : kernels::normalise(rows, own.centre, chunk, training_.blocks)))
      return false;
    kernels::multiply_units(own.vectors, chunk);
    kernels::distances(own.vectors, own.norms, chunk);
    kernels::ridge_differences(own, chunk);
    kernels::multiply(own.solver, chunk.products, chunk.size, chunk.solved);
  }
  if (!zero_shot.empty()) share_cosines(zero_shot.rows(), zero_shot.cols(), chunks);
  for (std::size_t fit = 0; fit < tables.size(); ++fit)
    kernels::ridge_logits(tables[fit], chunks[fit]);
  return true;
}

HeldOut RidgeFits::left_out(
    std::span<const kernels::RidgeRanked> fits,
    const std::function<double(std::size_t, std::size_t, std::size_t)>& share) const {
  HeldOut held{Matrix<double>(training_.labels.size(), training_.classes), {}};
  for (std::size_t i = 0; i < held.logits.rows(); ++i) {
    std::vector<double> point(training_.classes);
    for (std::size_t fit = 0; const kernels::RidgeRanked& rows : fits) {
      for (std::size_t c = 0; c < point.size(); ++c) {
        const double logit = training_.marks.cols() > 0
                                 ? ridge::gain * (tables[0].targets(i, c) - rows.residuals(i, c))
                                 : left_out_logit(rows, zero_shot, i, c);
        const double own = share(fit, i, c);
        held.logits(i, c) += own * logit;
        point[c] += own * left_out_logit(rows, zero_shot, i, c, tables[0].class_balance[c]);
      }
      ++fit;
    }
    held.best.push_back(index_of_largest(std::span(point)));
  }
  return held;
}

}  // namespace coverset
