#pragma once

#include <functional>
#include <span>

#include "encoders/backbone.h"
#include "encoders/graph.h"

namespace coverset {

/// Loads a model onto a device. It may throw OutOfMemory.
using OpenEngine = std::function<Engine(Graph::Type numbers, std::size_t batch)>;

/// As many pictures of this size as keep a large GPU busy.
std::size_t batch_for(Size input);

/// The model on a device, in the first of the types that gives the features of `exact`, which is
/// float32 on the CPU. Throws Error if none does. Batches shrink whenever memory runs out, and a
/// picture that overflows on the device goes to `exact`.
Backbone on_checked_device(const Backbone& exact, const OpenEngine& open,
                           std::span<const Graph::Type> types, std::size_t batch);

}  // namespace coverset
