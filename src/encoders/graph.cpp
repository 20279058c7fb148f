#include "encoders/graph.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <Eigen/Core>
#include <algorithm>
#include <numeric>

namespace coverset {
namespace {

template <class Number>
Matrix<std::byte> rows_as(const float* values, const Graph::Shape& shape, std::size_t stride) {
  const auto width = static_cast<std::size_t>(shape.back());
  const auto rows = std::reduce(shape.begin(), shape.end() - 1, std::size_t{1}, std::multiplies{});
  auto bytes = Matrix<std::byte>::uninitialised(rows, width * sizeof(Number));
  tbb::parallel_for(std::size_t{0}, rows, [&](std::size_t r) {
    std::transform(values + r * stride, values + r * stride + width,
                   reinterpret_cast<Number*>(&bytes(r, 0)),
                   [](float value) { return Number{value}; });
  });
  return bytes;
}

Graph::Name keep(Graph& graph, Graph::Type type, Graph::Shape shape, Matrix<std::byte> bytes) {
  Graph::Name name = fmt::format("constant {}", graph.constants.size());
  graph.constants.push_back({name, type, std::move(shape), std::move(bytes)});
  return name;
}

}  // namespace

Graph::Name Graph::apply(std::string operation, std::vector<Name> inputs, Attributes attributes) {
  Name name = fmt::format("{} {}", operation, nodes.size());
  nodes.push_back({std::move(operation), std::move(inputs), {name}, std::move(attributes)});
  return name;
}

Graph::Name Graph::integers(const Shape& values) {
  Matrix<std::byte> bytes(values.size(), sizeof values[0]);
  std::ranges::copy(std::as_bytes(std::span(values)), bytes.data());
  return keep(*this, Type::int64, shape_of(values.size()), std::move(bytes));
}

Graph::Name Graph::constant(const float* values, Shape shape, std::size_t stride) {
  Matrix<std::byte> bytes = numbers == Type::float16 ? rows_as<Eigen::half>(values, shape, stride)
                                                     : rows_as<float>(values, shape, stride);
  return keep(*this, numbers, std::move(shape), std::move(bytes));
}

Graph::Name Graph::constant(std::span<const float> row) {
  return constant(row.data(), shape_of(row.size()), 0);
}

}  // namespace coverset
