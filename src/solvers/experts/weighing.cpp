#include "solvers/experts/weighing.h"

#include "base/fail.h"
#include "base/vectors.h"
#include "data/classes.h"
#include "solvers/ensemble.h"

namespace coverset {
namespace {

/// The loss, and its first two derivatives by one weight, if that weight grew by `step`.
struct Slope {
  double loss = 0;
  double first = 0;
  double second = 0;
};

Slope slope_of(std::span<const Mixture> rows, const Matrix<double>& logits, std::size_t term,
               double step, double offset) {
  Slope slope{(offset + step) * (offset + step) / 2, offset + step, 1};
  std::vector<double> moved(logits.cols());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto values = rows[i].terms.row(term);
    for (std::size_t c = 0; c < moved.size(); ++c) moved[c] = logits(i, c) + step * values[c];
    const double total = log_sum_exp(moved);
    double mean = 0;
    double squares = 0;
    for (std::size_t c = 0; c < moved.size(); ++c) {
      const double part = std::exp(moved[c] - total) * values[c];
      mean += part;
      squares += part * values[c];
    }
    slope.loss += total - moved[rows[i].label];
    slope.first += mean - values[rows[i].label];
    slope.second += std::max(squares - mean * mean, 0.0);
  }
  return slope;
}

}  // namespace

Solution gather_experts(std::span<const Expert> experts, std::span<const std::string> classes,
                        std::span<const std::string> sources) {
  constexpr std::size_t units = Network::units;
  static_assert(units == ExpertNetworks::units);
  const std::size_t count = experts.size();
  Solution solution;
  auto& hidden = solution["hidden"] = {count * units, experts[0].summary.width};
  auto& hidden_bias = solution["hidden_bias"] = {1, count * units};
  auto& output = solution["output"] = {count * classes.size(), units};
  auto& output_bias = solution["output_bias"] = {1, count * classes.size()};
  auto& rows = solution["rows"] = {count, classes.size()};
  auto& examples = solution["examples"] = rows;
  auto& own = solution["own"] = {1, std::max<std::size_t>(sources.size(), 1), -1};
  solution["weights"] = {2, count + 1, 1 / static_cast<float>(count)};

  const NameIndex class_index(classes);
  const NameIndex source_index(sources);
  for (std::size_t e = 0; e < count; ++e) {
    const auto& [summary, network, origin, seen] = experts[e];
    std::ranges::copy(network.hidden.flat(), &hidden(e * units, 0));
    std::ranges::copy(network.hidden_bias.flat(), &hidden_bias(0, e * units));
    if (const auto source = source_index.find(summary.source))
      own(0, *source) = static_cast<float>(e);
    for (std::size_t k = 0; k < summary.classes.size(); ++k) {
      const auto c = static_cast<std::size_t>(class_index.find(summary.classes[k]).value_or(0));
      std::ranges::copy(network.output.row(k), &output(e * classes.size() + c, 0));
      output_bias(0, e * classes.size() + c) = network.output_bias(0, k);
      rows(e, c) = static_cast<float>(summary.rows[k]);
      examples(e, c) = static_cast<float>(summary.rows[k] + summary.copies[k]);
    }
  }
  return solution;
}

// The loss is convex, so a Newton step on each weight in turn finds its least value.
std::vector<double> best_weights(std::span<const Mixture> rows, std::size_t terms) {
  constexpr int most_rounds = 200;
  const double equal = 1 / static_cast<double>(terms);
  std::vector<double> weights(terms);
  Matrix<double> logits(rows.size(), rows.empty() ? 0 : rows[0].fixed.size());
  for (std::size_t i = 0; i < rows.size(); ++i)
    std::ranges::copy(rows[i].fixed, logits.row(i).begin());
  for (int round = 0; round < most_rounds; ++round) {
    double gain = 0;
    for (std::size_t term = 0; term < terms; ++term) {
      const double offset = weights[term] - equal;
      const Slope here = slope_of(rows, logits, term, 0, offset);
      double step = std::max(-here.first / here.second, -weights[term]);
      while (std::abs(step) > 1e-9) {
        const double loss = slope_of(rows, logits, term, step, offset).loss;
        if (loss > here.loss) {
          step /= 2;
          continue;
        }
        gain += here.loss - loss;
        weights[term] += step;
        for (std::size_t i = 0; i < rows.size(); ++i) {
          for (std::size_t c = 0; c < logits.cols(); ++c)
            logits(i, c) += step * rows[i].terms(term, c);
        }
        break;
      }
    }
    if (gain < 1e-4) break;
  }
  return weights;
}

bool weigh_experts(const Matrix<float>& rows, std::span<const std::int32_t> labels,
                   std::span<const std::int32_t> sources, Training& training) {
  const ExpertNetworks networks(training);
  const Matrix<float>& own_experts = training.solution.at("own");
  const auto mixture = [&](std::int32_t own, Matrix<double> terms, std::int32_t label) {
    const auto prior = networks.log_prior(own);
    return Mixture{{prior.begin(), prior.end()}, std::move(terms), label};
  };
  std::vector<Mixture> without_own_expert;
  std::vector<Mixture> at_home;
  kernels::Chunk chunk = networks.make_chunk();
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    const std::size_t t = i % kernels::chunk_rows;
    if (t == 0 &&
        !networks.run(rows.view().slice(i, std::min(kernels::chunk_rows, rows.rows() - i)),
                      chunk)) {
      fail("a row's features are all zero or not finite. Correct or remove that row");
    }
    Matrix<double> terms(networks.size() + 1, training.classes);
    networks.evidence(chunk, t, terms);
    without_own_expert.push_back(mixture(-1, terms, labels[i]));
    const auto own = static_cast<std::int32_t>(sources.empty() ? -1 : own_experts(0, sources[i]));
    if (own < 0) continue;
    std::ranges::copy(terms.row(own), terms.row(networks.size()).begin());
    at_home.push_back(mixture(own, std::move(terms), labels[i]));
  }
  Matrix<float>& weights = training.solution.at("weights");
  std::ranges::copy(best_weights(without_own_expert, networks.size()), weights.row(0).begin());
  std::ranges::copy(best_weights(at_home, networks.size() + 1), weights.row(1).begin());
  return !at_home.empty();
}

}  // namespace coverset
