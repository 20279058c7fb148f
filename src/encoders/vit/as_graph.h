#pragma once

#include <span>

#include "encoders/graph.h"
#include "encoders/vit/features.h"
#include "encoders/vit/weights.h"

namespace coverset::vit {

/// The same network as a Pass runs, for a device. Its input is batch x height x width x 3.
Graph graph_of(const Config& config, Weights& weights, Layers layers, Graph::Type numbers,
               std::size_t batch);

/// From a row of that graph's output.
Features features_in(std::span<const float> row, const Architecture& model, Layers layers);

}  // namespace coverset::vit
