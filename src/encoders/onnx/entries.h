#pragma once

#include "base/parts.h"
#include "encoders/backbone.h"

namespace coverset {

struct OnnxEntries {
  static constexpr Entrance entrance{parts::onnx, "coverset_onnx"};
  COVERSET_ENTRY(open_onnx);
  COVERSET_ENTRY(check_device);
};

}  // namespace coverset
