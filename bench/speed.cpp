// Time to predict, against one sgemm of the same rows with the support. Each ratio is the median
// over pairs of runs made back to back, so that a busy moment affects both of its terms.
#include <cblas.h>
#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>

#include "coverset/predictor.h"
#include "coverset/threads.h"
#include "kernels/tile.h"

namespace coverset {
namespace {

constexpr int classes = 16;
constexpr int support_rows = 256;
constexpr int width = 512;
constexpr int new_rows = 24'000;
constexpr int rounds = 21;

/// Like an encoder's features: one strong common direction, weaker classes, and noise.
Matrix<float> features(int rows, float noise, unsigned seed) {
  std::mt19937 fixed(0);
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  Matrix<float> centres(classes + 1, width);
  for (float& value : centres.flat()) value = normal(fixed);
  Matrix<float> values(rows, width);
  for (int i = 0; i < rows; ++i) {
    for (int k = 0; k < width; ++k) {
      values(i, k) = centres(classes, k) + 0.12F * centres(i % classes, k) + noise * normal(random);
    }
  }
  return values;
}

template <class Work>
double seconds_for(int threads, const Work& work) {
  const ThreadLimit limit(threads);
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void run() {
  Dataset support{{.width = width, .prototypes = features(classes, 0.3F, 1)},
                  {.values = features(support_rows, 0.6F, 2)}};
  for (int i = 0; i < support_rows; ++i) support.rows.labels.push_back(std::to_string(i % classes));
  const Matrix<float> rows = features(new_rows, 0.6F, 3);
  Matrix<float> products(new_rows, support_rows);

  openblas_set_num_threads(1);
  const auto multiply_into = [&](Matrix<float>& out) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, new_rows, support_rows, width, 1,
                rows.data(), width, support.rows.values.data(), width, 0, out.data(), support_rows);
  };

  const auto product = [&] { multiply_into(products); };

  fmt::print("C = {}, N = {}, D = {}; OpenBLAS kernel {}, Highway target {}\n", classes,
             support_rows, width, openblas_get_corename(), hwy::TargetName(kernels::targets()[0]));
  fmt::print("{:<22} {:>9} {:>8} {:>6} {:>10} {:>16}\n", "", "us a row", "x sgemm", "x LAC",
             "2 threads", "2 sgemms at once");
  // What two cores give on this machine, right now, to work that shares nothing.
  Matrix<float> other_products = products;
  const auto two_products = [&] {
    const std::jthread other([&] { multiply_into(other_products); });
    product();
  };
  for (const Solver solver : {Solver::ss_text, Solver::ridge}) {
    for (const Guarantee guarantee : {Guarantee::per_class, Guarantee::marginal}) {
      double lac_ratio = 0;
      for (const Score score : {Score::lac, Score::aps, Score::raps}) {
        const Predictor predictor =
            fit(support, {.solver = solver, .score = score, .guarantee = guarantee});
        const auto predict = [&] { predictor.predict(rows); };
        std::vector<double> times;
        std::vector<double> ratios;
        std::vector<double> speedups;
        std::vector<double> ceilings;
        for (int round = 0; round < rounds; ++round) {
          const double floor = seconds_for(1, product);
          times.push_back(seconds_for(1, predict));
          ratios.push_back(times.back() / floor);
          speedups.push_back(times.back() / seconds_for(2, predict));
          ceilings.push_back(2 * floor / seconds_for(2, two_products));
        }
        if (score == Score::lac) lac_ratio = median(ratios);
        fmt::print("{:<8} {:<8} {:<4} {:>9.2f} {:>8.2f} {:>6.2f} {:>10.2f} {:>16.2f}\n",
                   name_of(solver), name_of(guarantee), name_of(score),
                   1e6 * median(times) / new_rows, median(ratios), median(ratios) / lac_ratio,
                   median(speedups), median(ceilings));
      }
    }
  }
}

}  // namespace
}  // namespace coverset

int main() { coverset::run(); }
