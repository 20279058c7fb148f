// Time to predict, against one sgemm of the same rows with the support. The cases take turns, and
// each reports its best round, so that a busy moment affects none of the ratios.
#include <cblas.h>
#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <random>

#include "coverset/predictor.h"
#include "coverset/threads.h"
#include "kernels/tile.h"

namespace coverset {
namespace {

constexpr int classes = 16;
constexpr int support_rows = 256;
constexpr int width = 512;
constexpr int new_rows = 24'000;
constexpr int rounds = 25;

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

struct Case {
  std::string name;
  std::function<void()> run;
  int threads = 1;
  double seconds = 1e9;
};

void time_in_turns(std::vector<Case>& cases) {
  for (int round = 0; round < rounds; ++round) {
    for (Case& one : cases) {
      const ThreadLimit limit(one.threads);
      const auto start = std::chrono::steady_clock::now();
      one.run();
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      one.seconds = std::min(one.seconds, taken.count());
    }
  }
}

void run() {
  Dataset support{{.width = width, .prototypes = features(classes, 0.3F, 1)},
                  {.values = features(support_rows, 0.6F, 2)}};
  for (int i = 0; i < support_rows; ++i) support.rows.labels.push_back(std::to_string(i % classes));
  const Matrix<float> rows = features(new_rows, 0.6F, 3);
  Matrix<float> products(new_rows, support_rows);

  openblas_set_num_threads(1);
  std::vector<Case> cases{{"sgemm", [&] {
                             cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, new_rows,
                                         support_rows, width, 1, rows.data(), width,
                                         support.rows.values.data(), width, 0, products.data(),
                                         support_rows);
                           }}};
  for (const Solver solver : {Solver::ss_text, Solver::ridge}) {
    for (const Guarantee guarantee : {Guarantee::per_class, Guarantee::marginal}) {
      for (const Score score : {Score::lac, Score::aps, Score::raps}) {
        const Predictor predictor =
            fit(support, {.solver = solver, .score = score, .guarantee = guarantee});
        const std::string name =
            fmt::format("{} {} {}", name_of(solver), name_of(guarantee), name_of(score));
        for (const int threads : {1, 2}) {
          cases.push_back({name, [predictor, &rows] { predictor.predict(rows); }, threads});
        }
      }
    }
  }
  time_in_turns(cases);

  fmt::print("C = {}, N = {}, D = {}; OpenBLAS kernel {}, Highway target {}\n", classes,
             support_rows, width, openblas_get_corename(), hwy::TargetName(kernels::targets()[0]));
  fmt::print("{:<22} {:>9} {:>8} {:>6} {:>20}\n", "", "us a row", "x sgemm", "x LAC",
             "two threads' speed");
  fmt::print("{:<22} {:>9.2f}\n", cases[0].name, 1e6 * cases[0].seconds / new_rows);
  double lac_seconds = 0;
  for (std::size_t i = 1; i < cases.size(); i += 2) {
    const double seconds = cases[i].seconds;
    if (cases[i].name.ends_with("lac")) lac_seconds = seconds;
    fmt::print("{:<22} {:>9.2f} {:>8.2f} {:>6.2f} {:>20.2f}\n", cases[i].name,
               1e6 * seconds / new_rows, seconds / cases[0].seconds, seconds / lac_seconds,
               seconds / cases[i + 1].seconds);
  }
}

}  // namespace
}  // namespace coverset

int main() { coverset::run(); }
