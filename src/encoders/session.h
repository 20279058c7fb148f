// What coverset asks of ONNX Runtime. Its functions are called through OnnxEntries.
#pragma once

#include <filesystem>
#include <memory>

#include "coverset/error.h"
#include "coverset/images.h"
#include "encoders/graph.h"

namespace coverset {

/// A smaller batch may fit.
struct OutOfMemory : Error {
  using Error::Error;
};

/// A model that is loaded for batches of one size. Safe among threads.
class Session {
 public:
  virtual ~Session() = default;
  virtual std::size_t batch() const = 0;
  /// A row for each picture of a whole batch.
  virtual Matrix<float> run(const void* pixels) const = 0;
};

std::unique_ptr<Session> open_graph(Graph graph, Device device);
/// An export, which takes floats. Its batch is 1 if it was exported for that alone.
std::unique_ptr<Session> open_onnx_file(const std::filesystem::path& file, Graph::Shape input,
                                        std::size_t width, Device device);

/// Throws Error unless this ONNX Runtime can use it.
void check_device(Device device);

}  // namespace coverset
