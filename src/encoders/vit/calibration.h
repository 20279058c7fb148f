#pragma once

#include "encoders/preprocessing.h"
#include "encoders/vit/network.h"
#include "encoders/vit/weights.h"

namespace coverset::vit {

Network in_floats(const Architecture& model, Weights& weights, Numbers numbers);

/// The quickest network found whose features stay close to `exact`'s on the probe pictures. Layers
/// are centred, and then go to int16, by their measured error over their cost, until they do. If
/// even that is not enough, it is `exact` itself. With `in_blocks`, the features are the pooled
/// ones.
Network in_integers(const Network& exact, Weights& weights, const Preprocessing& preprocessing,
                    bool in_blocks);

}  // namespace coverset::vit
