// LAC's sweep over FixedLogits against every comparison in double, on made-up parts whose moves
// are so alike that the strips' bounds are nearly attained.
#include <cmath>
#include <random>

#include "helpers/exactness.h"
#include "kernels/fixed_logits.h"

namespace coverset::testing {
namespace {

struct StripShape {
  std::size_t classes;
  float gaps;    // The spread of a row's logits.
  float moves;   // That of the images' moves, which differ between rows by a twentieth of it.
  float scales;  // That of the logarithms of the candidates' scales.
  bool text = false;
  bool by_source = false;
};

class MadeUpSweep {
 public:
  static constexpr std::size_t rows = 555;  // Two blocks, and a short strip.
  static constexpr std::size_t images = 41;

  explicit MadeUpSweep(const StripShape& shape)
      : shape_(shape),
        dots_(rows, shape.classes),
        text_dots_(shape.text ? rows : 0, shape.classes),
        chunk_(0, 0, 0) {
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    for (double& dot : dots_.flat()) dot = shape.gaps * normal(random);
    for (double& dot : text_dots_.flat()) dot = normal(random) > 0 ? 1 : -1;
    for (std::size_t i = 0; i < rows; ++i) {
      labels_.push_back(static_cast<std::int32_t>(random() % shape.classes));
      weights_.push_back(static_cast<std::int32_t>(1 + random() % 3));
      if (shape.by_source) sources_.push_back(static_cast<std::int32_t>(random() % 2));
    }
    const std::vector<float> lengths(shape.classes, 1);
    fixed_ = {{.labels = labels_, .dots = dots_, .lengths = lengths, .text_dots = text_dots_},
              {.score = Score::lac, .guarantee = Guarantee::marginal}};
    chunk_ = fixed_.make_chunk(1, rows, shape.classes);
    chunk_.size = images;
    for (std::size_t t = 0; t < images; ++t) {
      chunk_.sources[t] = static_cast<std::int32_t>(t % 2);
      const float common = normal(random);
      for (std::size_t i = 0; i < rows; ++i)
        chunk_.products(i, t) = shape.moves * (common + normal(random) / 20);
      for (std::size_t y = 0; y < shape.classes; ++y) {
        chunk_.moved(y, t) = chunk_.logits(y, t) = shape.gaps * normal(random);
        chunk_.scales(y, t) = std::exp(shape.scales * normal(random));
        if (shape.text) chunk_.changes(y, t) = 0.3F * normal(random);
      }
    }
  }

  /// Skips labels if `hopeless` is not negative.
  kernels::Panels<std::int32_t> counts(std::int32_t hopeless = -1) {
    kernels::Panels<std::int32_t> counts(shape_.classes);
    chunk_.hopeless_counts.fill(hopeless);
    kernels::sweep_fixed(fixed_,
                         {.all_candidates = true,
                          .skips = hopeless >= 0,
                          .weights = weights_,
                          .draws = {},
                          .sources = sources_},
                         chunk_, counts);
    return counts;
  }

  /// The weight of the rows that surely reach the last sweep's threshold, and of those that may.
  std::pair<int, int> count_in_double(std::size_t y, std::size_t t) const {
    std::pair<int, int> count;
    for (std::size_t i = 0; i < rows; ++i) {
      if (shape_.by_source && sources_[i] != chunk_.sources[t]) continue;
      double moved = dots_(i, y) + chunk_.products(i, t);
      if (shape_.text) moved += chunk_.changes(y, t) * text_dots_(i, y);
      const auto logit = [&](std::size_t c) {
        return c == y ? moved * chunk_.scales(y, t) : dots_(i, c);
      };
      double odds = 0;
      for (std::size_t c = 0; c < shape_.classes; ++c)
        odds += std::cmp_equal(c, labels_[i]) ? 0 : std::exp2(logit(c) - logit(labels_[i]));
      const double excess = std::log2(odds) - chunk_.thresholds(y, t);
      count.first += excess > 3e-4 ? weights_[i] : 0;
      count.second += excess > -3e-4 ? weights_[i] : 0;
    }
    return count;
  }

 private:
  StripShape shape_;
  std::vector<std::int32_t> labels_;
  std::vector<std::int32_t> weights_;
  std::vector<std::int32_t> sources_;
  Matrix<double> dots_;
  Matrix<double> text_dots_;
  kernels::FixedLogits fixed_;
  kernels::Chunk chunk_;
};

constexpr std::array<StripShape, 7> strip_shapes{{{2, 1, 1, 0},
                                                  {5, 0.1F, 0.5F, 0},
                                                  {5, 2, 2, 0.01F},
                                                  {3, 3, 0, 0.2F},
                                                  {3, 60, 100, 0},
                                                  {3, 1, 0.1F, 0, true},
                                                  {4, 1, 0.3F, 0.02F, false, true}}};

TEST(Strips, CountWhatEveryComparisonWould) {
  for (std::size_t k = 0; const StripShape& shape : strip_shapes) {
    SCOPED_TRACE(k++);
    MadeUpSweep sweep(shape);
    on_every_target([&] {
      const auto counts = sweep.counts();
      for (std::size_t y = 0; y < shape.classes; ++y) {
        for (std::size_t t = 0; t < MadeUpSweep::images; ++t) {
          const auto [least, most] = sweep.count_in_double(y, t);
          ASSERT_GE(counts(y, t), least);
          ASSERT_LE(counts(y, t), most);
        }
      }
    });
  }
}

TEST(Strips, SkipHopelessLabelsAndNoOthers) {
  int skipped = 0;
  for (std::size_t k = 0; const StripShape& shape : strip_shapes) {
    SCOPED_TRACE(k++);
    MadeUpSweep sweep(shape);
    on_every_target([&] {
      const auto whole = sweep.counts();
      for (const std::int32_t hopeless : {0, 30, 100, 400}) {
        const auto counts = sweep.counts(hopeless);
        for (std::size_t y = 0; y < shape.classes; ++y) {
          for (std::size_t t = 0; t < MadeUpSweep::images; ++t) {
            if (counts(y, t) == whole(y, t)) continue;
            ASSERT_LT(counts(y, t), whole(y, t));
            ASSERT_LE(whole(y, t), hopeless);
            ++skipped;
          }
        }
      }
    });
  }
  EXPECT_GT(skipped, 100);
}

}  // namespace
}  // namespace coverset::testing
