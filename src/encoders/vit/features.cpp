#include "encoders/vit/features.h"

#include <algorithm>
#include <cmath>

#include "base/vectors.h"
#include "data/blocks.h"

namespace coverset::vit {

std::vector<std::size_t> inner_blocks(const Architecture& model, Layers layers) {
  if (layers == Layers::own) return {};
  const auto all = model.pooled_blocks();
  return {all.begin(), all.end() - (layers == Layers::pooled ? 0 : 1)};
}

std::size_t blocks_to_run(const Architecture& model, Layers layers) {
  return layers == Layers::early ? inner_blocks(model, layers).back() + 1 : model.blocks();
}

void Features::add_layer(MatrixView<float> pools) {
  const Matrix<float> unit = unit_rows<float>(pools);
  if (pools.rows == 1) {
    early.insert(early.end(), unit.flat().begin(), unit.flat().end());
  } else {
    pooled.resize(unit.flat().size());
    std::ranges::transform(pooled, unit.flat(), pooled.begin(), std::plus{});
  }
}

std::vector<float> Features::joined() const {
  std::vector<float> all;
  double parts = 0;
  const auto append = [&](const std::vector<float>& values, std::size_t rows) {
    if (values.empty()) return;
    const Matrix<float> unit = unit_rows<float>({values.data(), rows, values.size() / rows});
    all.insert(all.end(), unit.flat().begin(), unit.flat().end());
    parts += static_cast<double>(rows);
  };
  append(own, 1);
  append(early, 1);
  append(pooled, poolings);
  // After rounding to float, so that the own part is exactly the plain feature times one number.
  for (const auto share = static_cast<float>(std::sqrt(1 / parts)); float& value : all)
    value *= share;
  return all;
}

}  // namespace coverset::vit
