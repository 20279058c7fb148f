// What the whole command cannot show. `floor` prints the milliseconds that oneDNN's int8 products
// of a base model's 12 blocks take alone. `avx2 MODEL IMAGE...` prints those of an image with
// Highway held to AVX2; ONEDNN_MAX_CPU_ISA must hold oneDNN.
#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/stopwatch.h"
#include "coverset/images.h"
#include "encoders/vit/onednn.h"

namespace coverset {
namespace {

double floor_seconds() {
  constexpr std::size_t tokens = 196;
  constexpr std::size_t width = 768;
  struct Layer {
    std::shared_ptr<const vit::OnednnProduct> product;
    Matrix<std::uint8_t> weights;
    Matrix<std::uint8_t> scratch;
  };
  const Matrix<std::uint8_t> ones(4 * width, width, 1);
  std::vector<Layer> layers;
  for (int block = 0; block < 12; ++block) {
    for (const auto& [inputs, outputs] : {std::pair(1, 3), {1, 1}, {1, 4}, {4, 1}}) {
      const auto product =
          vit::plan_onednn_product({tokens, inputs * width, outputs * width}, true);
      layers.push_back({product, {1, product->packed_bytes()}, {1, product->scratch_bytes()}});
      product->pack(ones.data(), layers.back().weights.data());
    }
  }
  Matrix<std::int32_t> sums(tokens, 4 * width);
  double least = HUGE_VAL;
  for (int round = 0; round < 20; ++round) {
    const Stopwatch watch;
    for (auto& [product, weights, scratch] : layers)
      product->multiply(ones.data(), weights.data(), scratch.data(), sums.data());
    least = std::min(least, watch.seconds());
  }
  return least;
}

double seconds_under_avx2(const std::string& model, std::span<char* const> images) {
  hwy::DisableTargets(HWY_AVX2 - 1);  // Better targets have lower bits.
  const Encoder encoder(model);
  encoder.encode(images[0]);
  const Stopwatch watch;
  for (const char* const image : images) encoder.encode(image);
  return watch.seconds() / static_cast<double>(images.size());
}

}  // namespace
}  // namespace coverset

int main(int count, char** words) try {
  const std::span<char* const> arguments(words, count);
  const double seconds = count > 3
                             ? coverset::seconds_under_avx2(arguments[2], arguments.subspan(3))
                             : coverset::floor_seconds();
  fmt::print("{}\n", 1000 * seconds);
} catch (const std::exception& error) {
  static_cast<void>(std::fputs(error.what(), stderr));
  return 1;
}
