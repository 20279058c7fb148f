#include "helpers/twin.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/classes.h"
#include "helpers/twin_heads.h"
#include "scores/score.h"

namespace coverset::testing {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

Logits to_logits(const VectorXd& values) { return {values.data(), values.data() + values.size()}; }

std::vector<std::int32_t> labels_of(const Dataset& support) {
  return label_indices(support.schema, support.rows, support.schema.classes);
}

bool same_group(const Dataset& support, std::size_t i, std::size_t j) {
  const auto& groups = support.rows.groups;
  return i == j || (std::max(i, j) < groups.size() && !groups[i].empty() && groups[i] == groups[j]);
}

/// Each row's logits and variance, from a new fit without its group. `v` has the rows that the
/// kernel compares, and `z` their zero-shot logits.
Refit one_ridge(const Dataset& support, const MatrixXd& v, const MatrixXd& z,
                const MatrixXd& one_hot) {
  MatrixXd prior = MatrixXd::Zero(v.rows(), one_hot.cols());
  for (Index i = 0; i < v.rows() && !support.schema.prototypes.empty(); ++i)
    prior.row(i) = 0.5 * VectorXd::Map(softmax(to_logits(0.5 * z.row(i))).data(), z.cols());
  MatrixXd kernel(v.rows(), v.rows());
  for (Index i = 0; i < v.rows(); ++i) {
    kernel.col(i) = 2 - (v.rowwise() - v.row(i)).rowwise().norm().array();
  }
  kernel.diagonal().array() += 0.01;
  const MatrixXd targets = one_hot - prior;

  Refit fit;
  VectorXd f;
  for (Index i = 0; i < v.rows(); ++i) {
    std::vector<Index> outside;
    for (Index j = 0; j < v.rows(); ++j) {
      if (!same_group(support, i, j)) outside.push_back(j);
    }
    const VectorXd k = kernel(outside, i);
    const VectorXd weights = MatrixXd(kernel(outside, outside)).llt().solve(k);
    f = prior.row(i) + weights.transpose() * targets(outside, Eigen::placeholders::all);
    fit.logits.push_back(to_logits(5 * f + 0.1 * z.row(i).transpose()));
    fit.variances.push_back(kernel(i, i) - k.dot(weights));
  }
  const Eigen::ArrayXd counts = one_hot.topRows(v.rows() - 1).colwise().sum();
  const Eigen::ArrayXd balance = (counts.mean() / counts).sqrt();
  fit.point_logits =
      to_logits(5 * (f.array() * balance).matrix() + 0.1 * z.bottomRows(1).transpose());
  return fit;
}

/// Classes x blocks: what each block adds to some logits at a weight of 1.
template <class LogitsOf>
MatrixXd by_block(const std::vector<Refit>& fits, const LogitsOf& logits_of) {
  MatrixXd z(std::ssize(fits[0].point_logits), std::ssize(fits));
  for (Index b = 0; b < z.cols(); ++b)
    z.col(b) = VectorXd::Map(logits_of(fits[b]).data(), z.rows()) / 5;
  return z;
}

MatrixXd row_by_block(const std::vector<Refit>& fits, Index i) {
  return by_block(fits, [&](const Refit& fit) -> auto& { return fit.logits[i]; });
}

/// Two Newton steps from `w`, on the summed cross-entropy plus |w - equal|^2 / 2.
VectorXd newton(const std::vector<Refit>& fits, const MatrixXd& one_hot, VectorXd w) {
  for (int step = 0; step < 2; ++step) {
    VectorXd gradient = w.array() - 5.0 / static_cast<double>(w.size());
    MatrixXd hessian = MatrixXd::Identity(w.size(), w.size());
    for (Index i = 0; i < one_hot.rows(); ++i) {
      const MatrixXd z = row_by_block(fits, i);
      const VectorXd p = VectorXd::Map(softmax(to_logits(z * w)).data(), z.rows());
      gradient += z.transpose() * (p - one_hot.row(i).transpose());
      hessian += z.transpose() * (MatrixXd(p.asDiagonal()) - p * p.transpose()) * z;
    }
    w -= hessian.llt().solve(gradient);
  }
  return w;
}

Refit ridge(const Dataset& support, const MatrixXd& rows, const MatrixXd& one_hot,
            BlockWeights source) {
  std::vector<MatrixXd> blocks;
  MatrixXd whole = rows;
  for (Index first = 0; const std::size_t width : support.schema.blocks) {
    const auto columns = static_cast<Index>(width);
    blocks.emplace_back(rows.middleCols(first, columns).rowwise().normalized());
    whole.middleCols(std::exchange(first, first + columns), columns) = blocks.back();
  }
  whole.rowwise().normalize();
  MatrixXd z = MatrixXd::Zero(rows.rows(), one_hot.cols());
  if (!support.schema.prototypes.empty()) {
    const MatrixXd t = to_eigen(support.schema.prototypes).rowwise().normalized();
    z = support.schema.logit_scale * whole * t.transpose();
  }
  if (blocks.empty()) return one_ridge(support, whole, z, one_hot);

  const Index n = rows.rows() - 1;
  std::vector<Refit> fits;
  std::vector<Refit> of_support;
  for (const MatrixXd& v : blocks) {
    fits.push_back(one_ridge(support, v, z, one_hot));
    of_support.push_back(one_ridge(support, v.topRows(n), z.topRows(n), one_hot.topRows(n)));
  }
  const auto count = static_cast<double>(blocks.size());
  const VectorXd equal = VectorXd::Constant(std::ssize(blocks), 5 / count);
  const VectorXd own = newton(of_support, one_hot.topRows(n), equal);
  VectorXd w = source == BlockWeights::equal || source == BlockWeights::from_all_rows ? equal : own;
  if (source == BlockWeights::from_all_rows || source == BlockWeights::started_at_support)
    w = newton(fits, one_hot, w);

  Refit fit{.variances = std::vector<double>(n + 1)};
  for (Index i = 0; i <= n; ++i) {
    fit.logits.push_back(to_logits(row_by_block(fits, i) * w));
    for (const Refit& block : fits) fit.variances[i] += block.variances[i] / count;
  }
  fit.point_logits =
      to_logits(by_block(fits, [](const Refit& one) -> auto& { return one.point_logits; }) * own);
  return fit;
}

Refit in_sample(const Dataset& support, const MatrixXd& v, const MatrixXd& one_hot,
                const FitOptions& options) {
  const MatrixXd text = support.schema.prototypes.empty() ? MatrixXd::Zero(one_hot.cols(), v.cols())
                                                          : to_eigen(support.schema.prototypes);
  const auto logits_from = [&](Index rows) {
    // A lambda counts the new row under full conformal, even for the point prediction.
    const Index counted = options.procedure == Procedure::split ? rows : v.rows();
    return head_logits(
        {v.topRows(rows), one_hot.topRows(rows), text, support.schema.logit_scale, counted},
        options, v);
  };
  Refit fit;
  const MatrixXd logits = logits_from(v.rows());
  for (Index i = 0; i < v.rows(); ++i) fit.logits.push_back(to_logits(logits.row(i)));
  fit.point_logits = to_logits(logits_from(v.rows() - 1).row(v.rows() - 1));
  return fit;
}

struct Scored {
  double value;
  double sensitivity;
};

/// Grows the run one grade at a time, and gives the mass that is outside it before the label joins.
double ordinal_tail(const Logits& p, std::size_t label) {
  auto low = static_cast<std::size_t>(std::ranges::max_element(p) - p.begin());
  std::size_t high = low;
  if (label == low) return 1 + p[label];
  while (true) {
    const bool leftwards = high + 1 == p.size() || (low > 0 && p[low - 1] > p[high + 1]);
    if ((leftwards ? low - 1 : high + 1) == label) break;
    leftwards ? --low : ++high;
  }
  double tail = 0;
  for (std::size_t c = 0; c < p.size(); ++c) tail += c < low || c > high ? p[c] : 0;
  return tail;
}

/// The score in a form that does not saturate; see textbook_score.
Scored stable_score(const Logits& logits, std::size_t label, Score score, double draw) {
  const Logits p = softmax(logits);
  double others = 0;
  double tail = draw * p[label];
  double above = 0;
  for (std::size_t c = 0; c < p.size(); ++c) {
    if (c == label) continue;
    others += p[c];
    if (p[c] > p[label]) {
      ++above;
    } else {
      tail += p[c];
    }
  }
  if (score == Score::ordinal) return {-ordinal_tail(p, label), ordinal_tail(p, label)};
  if (score == Score::lac) return {std::log(others) - std::log(p[label]), 1};
  if (score == Score::saps)
    return {textbook_score(logits, label, score, draw), std::ranges::max(p)};
  if (score == Score::top_k) return {1 + above - draw, 1e-3 * (1 + above)};
  if (score == Score::margin) {
    Logits rest = p;
    rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(label));
    std::ranges::sort(rest);
    const double lesser = std::accumulate(rest.begin(), rest.end() - 1, 0.0);
    return {std::log((2 * rest.back() + lesser) / (2 * p[label] + lesser)), 1};
  }
  return {(score == Score::raps ? 0.001 * above : 0) - tail, tail};
}

}  // namespace

Logits softmax(const Logits& logits) {
  const Eigen::ArrayXd z = Eigen::ArrayXd::Map(logits.data(), std::ssize(logits));
  const Eigen::ArrayXd masses = (z - z.maxCoeff()).unaryExpr([](double x) { return std::exp(x); });
  return to_logits(masses / masses.sum());
}

double textbook_score(const Logits& logits, std::size_t label, Score score, double draw) {
  const Logits p = softmax(logits);
  if (score == Score::ordinal) return 1 - ordinal_tail(p, label);
  if (score == Score::lac) return 1 - p[label];
  Logits sorted = p;
  std::ranges::sort(sorted, std::greater{});
  double cumulative = 0;
  std::size_t rank = 0;
  do {
    cumulative += sorted[rank];
  } while (sorted[rank++] != p[label]);
  const auto r = static_cast<double>(rank);
  if (score == Score::top_k) return r - draw;
  if (score == Score::margin) return sorted[rank == 1 ? 1 : 0] - p[label];
  if (score == Score::saps)
    return rank == 1 ? (1 - draw) * sorted[0] : sorted[0] + 0.2 * (r - 1 - draw);
  const double penalty = score == Score::raps ? 0.001 * (r - 1) : 0;
  return cumulative - draw * p[label] + penalty;
}

Refit refit(const Dataset& support, std::span<const float> row, std::size_t candidate,
            const FitOptions& options, BlockWeights weights) {
  const auto n = static_cast<Index>(support.rows.size());
  MatrixXd v(n + 1, std::ssize(row));
  v.topRows(n) = to_eigen(support.rows.values);
  v.bottomRows(1) = to_eigen({row.data(), 1, row.size()});
  v.rowwise().normalize();
  MatrixXd one_hot = MatrixXd::Zero(n + 1, std::ssize(support.schema.classes));
  for (Index i = 0; const std::int32_t label : labels_of(support)) one_hot(i++, label) = 1;
  one_hot(n, static_cast<Index>(candidate)) = 1;
  if (options.solver == Solver::ridge) return ridge(support, v, one_hot, weights);
  return in_sample(support, v, one_hot, options);
}

double twin_p_value(const Refit& fit, const Dataset& support, std::span<const float> row,
                    std::size_t candidate, const FitOptions& options, double tolerance, double draw,
                    const std::string& source) {
  const auto labels = labels_of(support);
  std::vector<std::size_t> reference;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (is_by_source(options.guarantee) && support.rows.sources[i] != source) continue;
    if (!is_by_class(options.guarantee) || std::cmp_equal(labels[i], candidate)) {
      reference.push_back(i);
    }
  }
  const Scored own =
      stable_score(fit.logits.back(), candidate, options.chosen_score(), score_draw(row, options));
  double count = draw;
  double total = 1;
  for (const std::size_t i : reference) {
    const bool alone = support.rows.groups.empty() || support.rows.groups[i].empty();
    const auto mates =
        alone ? 1
              : std::ranges::count_if(reference, [&](auto j) { return same_group(support, i, j); });
    const double weight = options.count == Count::images ? 1 : 1 / static_cast<double>(mates);
    const Scored other = stable_score(fit.logits[i], labels[i], options.chosen_score(),
                                      score_draw(support.rows.values.row(i), options));
    const double slack = tolerance * (own.sensitivity + other.sensitivity) / 2;
    if (other.value >= own.value - slack)
      count += other.value > own.value + slack ? weight : weight * draw;
    total += weight;
  }
  return count / total;
}

}  // namespace coverset::testing
