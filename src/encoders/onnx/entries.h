#pragma once

#include "base/parts.h"
#include "encoders/session.h"

namespace coverset {

struct OnnxEntries {
  static constexpr Entrance entrance{parts::onnx, "coverset_onnx"};
  COVERSET_ENTRY(open_graph);
  COVERSET_ENTRY(open_onnx_file);
  COVERSET_ENTRY(check_device);
};

}  // namespace coverset
