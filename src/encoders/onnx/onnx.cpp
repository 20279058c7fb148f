#include <core/session/onnxruntime_cxx_api.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/fail.h"
#include "base/overloaded.h"
#include "encoders/session.h"

namespace coverset {
namespace {

constexpr const char* microsoft = "com.microsoft";
/// The exporter's name for the first axis.
constexpr const char* batch_axis = "batch";

const Ort::Env& environment() {
  // Never freed: doing so at exit, after the CUDA provider has run, corrupts the heap.
  static const Ort::Env& only = *new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "coverset");
  return only;
}

/// ONNX Runtime has no code for a lack of memory, so it is told by its, CUDA's, cuBLAS's and
/// cuDNN's words.
void throw_if_out_of_memory(std::string_view cause) {
  for (const char* sign : {"Failed to allocate", "out of memory", "allocation failed",
                           "ALLOC_FAILED", "ALLOCATION_FAILED"}) {
    if (cause.find(sign) != cause.npos) throw OutOfMemory(std::string(cause));
  }
}

Ort::SessionOptions options_for(Device device) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  if (device == Device::cpu) return options;
  Ort::CUDAProviderOptions cuda;
  // TF32 keeps 10 bits, and a search by timing may pick another convolution in each run. Unless
  // it is strict, a norm adds up its squares in float16.
  cuda.Update({{"use_tf32", "0"},
               {"cudnn_conv_algo_search", "HEURISTIC"},
               {"enable_skip_layer_norm_strict_mode", "1"}});
  options.AppendExecutionProvider_CUDA_V2(*cuda);
  options.AddConfigEntry("session.disable_cpu_ep_fallback", "1");
  return options;
}

ONNXTensorElementDataType type_of(Graph::Type type) {
  return static_cast<ONNXTensorElementDataType>(type);
}

/// It borrows the data.
Ort::Value tensor_over(const void* data, Graph::Type type, const Graph::Shape& shape) {
  const std::size_t size = type == Graph::Type::uint8     ? 1
                           : type == Graph::Type::float16 ? 2
                           : type == Graph::Type::float32 ? 4
                                                          : 8;
  return Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault),
                                  const_cast<void*>(data),
                                  std::reduce(shape.begin(), shape.end(), size, std::multiplies{}),
                                  shape.data(), shape.size(), type_of(type));
}

void add_constant(const Graph::Constant& constant, Ort::Graph& graph) {
  constexpr std::size_t least_borrowed_bytes = 128;  // ONNX Runtime's rule.
  const auto& [name, type, shape, bytes] = constant;
  const bool is_borrowed = bytes.flat().size() >= least_borrowed_bytes;
  Ort::Value value = is_borrowed
                         ? tensor_over(bytes.data(), type, shape)
                         : Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(),
                                                    shape.data(), shape.size(), type_of(type));
  if (!is_borrowed) std::ranges::copy(bytes.flat(), value.GetTensorMutableData<std::byte>());
  graph.AddInitializer(name, value, is_borrowed);
}

void add_node(const Graph::Node& node, Ort::Graph& graph) {
  std::vector<Ort::OpAttr> attributes;
  for (const auto& entry : node.attributes) {
    const auto add = [&](const void* data, std::size_t count, OrtOpAttrType type) {
      attributes.emplace_back(entry.first.c_str(), data, static_cast<int>(count), type);
    };
    std::visit(
        Overloaded{[&](std::int64_t one) { add(&one, 1, ORT_OP_ATTR_INT); },
                   [&](float one) { add(&one, 1, ORT_OP_ATTR_FLOAT); },
                   [&](const Graph::Shape& all) { add(all.data(), all.size(), ORT_OP_ATTR_INTS); }},
        entry.second);
  }
  const std::size_t colon = node.operation.find(':');
  Ort::Node made(node.operation.substr(colon + 1),
                 colon == std::string::npos ? "" : node.operation.substr(0, colon), node.outputs[0],
                 node.inputs, node.outputs, attributes);
  graph.AddNode(made);
}

std::vector<Ort::ValueInfo> only_value(const char* name, Graph::Type type,
                                       const Graph::Shape& shape) {
  const Ort::TensorTypeAndShapeInfo tensor(type_of(type), shape);
  std::vector<Ort::ValueInfo> values;
  values.emplace_back(name, Ort::TypeInfo::CreateTensorInfo(tensor.GetConst()).GetConst());
  return values;
}

Ort::Session session_of(const Graph& plan, Device device) {
  Ort::Graph graph;
  auto inputs = only_value(Graph::input, Graph::Type::uint8, plan.input_shape);
  auto outputs =
      only_value(Graph::output, Graph::Type::float32, shape_of(plan.input_shape[0], plan.width));
  graph.SetInputs(inputs);
  graph.SetOutputs(outputs);
  for (const Graph::Constant& constant : plan.constants) add_constant(constant, graph);
  for (const Graph::Node& node : plan.nodes) add_node(node, graph);
  Ort::Model model({{"", Graph::opset}, {microsoft, 1}});
  model.AddGraph(graph);
  Ort::SessionOptions options = options_for(device);
  // It is fused already, and so every provider runs the same operations.
  options.SetGraphOptimizationLevel(ORT_DISABLE_ALL);
  return {environment(), model, options};
}

class Loaded final : public Session {
 public:
  /// Of the graph, it needs the shapes, and any constants that the session borrows.
  Loaded(Graph graph, Graph::Type pixels, Ort::Session session)
      : graph_(std::move(graph)), pixels_(pixels), session_(std::move(session)) {}

  std::size_t batch() const override { return static_cast<std::size_t>(graph_.input_shape[0]); }

  Matrix<float> run(const void* pixels) const override try {
    auto rows = Matrix<float>::uninitialised(batch(), graph_.width);
    const Ort::Value input = tensor_over(pixels, pixels_, graph_.input_shape);
    Ort::Value output =
        tensor_over(rows.data(), Graph::Type::float32, shape_of(batch(), graph_.width));
    session_.Run(Ort::RunOptions(), &Graph::input, &input, 1, &Graph::output, &output, 1);
    return rows;
  } catch (const Ort::Exception& error) {
    throw_if_out_of_memory(error.what());
    fail<Error>("{}: the encoder failed: {}", graph_.origin, error.what());
  }

 private:
  Graph graph_;
  Graph::Type pixels_;
  mutable Ort::Session session_;
};

std::string on(Device device) {
  return device == Device::cuda ? " on a GPU with CUDA. For the CPU, leave out ‹device›"_marked
                                : "";
}

}  // namespace

void check_device(Device device) {
  if (device == Device::cpu ||
      std::ranges::count(Ort::GetAvailableProviders(), "CUDAExecutionProvider") > 0) {
    return;
  }
  fail<Error>(
      "‹device=cuda› needs an NVIDIA GPU and an ONNX Runtime with its CUDA provider, and this one "
      "has none. Build coverset with `make cuda`, or leave out ‹device›");
}

std::unique_ptr<Session> open_graph(Graph graph, Device device) try {
  environment();
  Ort::Session session = session_of(graph, device);
  return std::make_unique<Loaded>(std::move(graph), Graph::Type::uint8, std::move(session));
} catch (const Ort::Exception& error) {
  throw_if_out_of_memory(error.what());
  fail<Error>("ONNX Runtime cannot run the encoder{}: {}", on(device), error.what());
}

std::unique_ptr<Session> open_onnx_file(const std::filesystem::path& file, Graph::Shape input,
                                        std::size_t width, Device device) try {
  const Ort::Env& shared = environment();
  Ort::SessionOptions options = options_for(device);
  options.SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  // With every size known, no arithmetic on shapes is left for the CPU.
  options.AddFreeDimensionOverrideByName(batch_axis, input[0]);
  Ort::Session session(shared, file.c_str(), options);
  const Graph::Shape stated = session.GetInputTypeInfo(0).GetTensorTypeAndShapeInfo().GetShape();
  if (stated.empty() || stated[0] != input[0]) input[0] = 1;
  return std::make_unique<Loaded>(
      Graph{.input_shape = std::move(input), .width = width, .origin = file.parent_path()},
      Graph::Type::float32, std::move(session));
} catch (const Ort::Exception& error) {
  throw_if_out_of_memory(error.what());
  fail("{}: ONNX Runtime cannot load it{}: {}", file.string(), on(device), error.what());
}

}  // namespace coverset
