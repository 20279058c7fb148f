#include "absent/absent.h"
#include "encoders/session.h"

// NOLINTBEGIN(performance-unnecessary-value-param): the real ones keep these.
namespace coverset {

void check_device(Device device) {
  if (device != Device::cpu) lacks("images on a GPU", "ONNX Runtime");
}

void check_exports_run() { lacks("images through an exported encoder", "ONNX Runtime"); }

std::unique_ptr<Session> open_graph(Graph, Device) { lacks("images on a GPU", "ONNX Runtime"); }

std::unique_ptr<Session> open_onnx_file(const std::filesystem::path&, Graph::Shape, std::size_t,
                                        Device) {
  check_exports_run();
  return nullptr;
}

}  // namespace coverset
// NOLINTEND(performance-unnecessary-value-param)
