// An exported image tower, in ONNX Runtime.
#include <core/session/onnxruntime_cxx_api.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/fail.h"
#include "base/vectors.h"
#include "encoders/backbone.h"

namespace coverset {
namespace {

void use_cuda(const ModelFacts& folder, Ort::SessionOptions& options) {
  if (folder.is_int8_export) {
    fail("{}: an int8 encoder runs only on the CPU. Leave out ‹device=cuda›", folder.identity.name);
  }
  OrtCUDAProviderOptionsV2* created = nullptr;
  Ort::ThrowOnError(Ort::GetApi().CreateCUDAProviderOptions(&created));
  const std::unique_ptr<OrtCUDAProviderOptionsV2, void (*)(OrtCUDAProviderOptionsV2*)> cuda(
      created, Ort::GetApi().ReleaseCUDAProviderOptions);
  // TF32 keeps 10 bits, and a search by timing may pick another convolution in each run.
  constexpr std::array keys{"use_tf32", "cudnn_conv_algo_search"};
  constexpr std::array values{"0", "HEURISTIC"};
  Ort::ThrowOnError(
      Ort::GetApi().UpdateCUDAProviderOptions(cuda.get(), keys.data(), values.data(), keys.size()));
  options.AppendExecutionProvider_CUDA_V2(*cuda);
  options.AddConfigEntry("session.disable_cpu_ep_fallback", "1");
}

Ort::Session open_session(const ModelFacts& folder, Device device) {
  // Never freed: doing so at exit, after the CUDA provider has run, corrupts the heap.
  static const Ort::Env& environment = *new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "coverset");
  const std::filesystem::path model = folder.path / "model.onnx";
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  options.SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  try {
    if (device == Device::cuda) use_cuda(folder, options);
    return {environment, model.c_str(), options};
  } catch (const Ort::Exception& error) {
    fail(
        "{}: ONNX Runtime cannot load it{}: {}", model.string(),
        device == Device::cuda ? " on a GPU with CUDA. For the CPU, leave out ‹device›"_marked : "",
        error.what());
  }
}

class Exported final : public Backbone {
 public:
  Exported(ModelFacts own, Device device)
      : Backbone(std::move(own)), session_(open_session(facts, device)) {}
  std::vector<float> features(std::span<const float> planes) const override;

 private:
  mutable Ort::Session session_;
};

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

std::unique_ptr<Backbone> open_onnx(ModelFacts facts, Device device) {
  return std::make_unique<Exported>(std::move(facts), device);
}

std::vector<float> Exported::features(std::span<const float> planes) const {
  const Preprocessing& preprocessing = facts.preprocessing;
  std::vector<float> pixels(planes.begin(), planes.end());
  std::vector<float> feature(facts.width());
  const std::array<std::int64_t, 4> pixels_shape{
      1, 3, static_cast<std::int64_t>(preprocessing.crop.height),
      static_cast<std::int64_t>(preprocessing.crop.width)};
  const std::array<std::int64_t, 2> feature_shape{1, std::ssize(feature)};
  try {
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    const auto tensor = [&](std::vector<float>& values, const auto& shape) {
      return Ort::Value::CreateTensor(memory, values.data(), values.size(), shape.data(),
                                      shape.size());
    };
    const Ort::Value input = tensor(pixels, pixels_shape);
    Ort::Value output = tensor(feature, feature_shape);
    const char* const input_name = "pixels";
    const char* const output_name = "features";
    session_.Run(Ort::RunOptions(), &input_name, &input, 1, &output_name, &output, 1);
  } catch (const Ort::Exception& error) {
    fail<Error>("{}: the encoder failed: {}", facts.path.string(), error.what());
  }
  const double length = std::sqrt(squared_length(std::span(feature)));
  if (length == 0 || !std::isfinite(length)) fail("the encoder gives it zero or NaN features");
  for (float& value : feature) value = static_cast<float>(value / length);
  return feature;
}

}  // namespace coverset
