#include "encoders/onnx/entries.h"

extern "C" const coverset::OnnxEntries coverset_onnx{};
