#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "coverset/matrix.h"

namespace coverset {

/// An ONNX graph, from a batch of pictures in bytes to a row of floats for each.
struct Graph {
  /// ONNX's own numbers for them.
  enum class Type : std::int64_t { float32 = 1, uint8 = 2, int64 = 7, float16 = 10 };
  using Shape = std::vector<std::int64_t>;
  using Name = std::string;
  using Attributes = std::map<std::string, std::variant<std::int64_t, float, Shape>>;

  struct Constant {
    Name name;
    Type type;
    Shape shape;
    Matrix<std::byte> bytes;
  };

  struct Node {
    std::string operation;  ///< After any domain and a colon.
    std::vector<Name> inputs;
    std::vector<Name> outputs;
    Attributes attributes = {};
  };

  static constexpr int opset = 18;
  /// An export has the same two.
  static constexpr const char* input = "pixels";
  static constexpr const char* output = "features";

  Type numbers = Type::float32;
  Shape input_shape = {};
  std::size_t width = 0;
  std::string origin = {};  ///< For messages.
  std::vector<Constant> constants = {};
  std::vector<Node> nodes = {};

  /// These give the name of their result.
  Name apply(std::string operation, std::vector<Name> inputs, Attributes attributes = {});
  Name integers(const Shape& values);
  /// In `numbers`. Its rows, along the last axis, start `stride` apart in `values`.
  Name constant(const float* values, Shape shape, std::size_t stride);
  Name constant(std::span<const float> row);
};

template <class... Sides>
Graph::Shape shape_of(Sides... sides) {
  return {static_cast<std::int64_t>(sides)...};
}

}  // namespace coverset
