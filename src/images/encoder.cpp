#include <core/session/onnxruntime_cxx_api.h>

#include <array>
#include <cmath>

#include "coverset/images.h"
#include "data/fail.h"
#include "data/vectors.h"
#include "images/encoder_folder.h"

namespace coverset {
namespace {

/// Each image runs alone on the calling thread, and oneTBB runs several side by side. That
/// overlaps decoding with encoding, and a feature cannot depend on a batch.
Ort::Session open_session(const std::filesystem::path& model) {
  static const Ort::Env environment(ORT_LOGGING_LEVEL_FATAL, "coverset");
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  options.SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  try {
    return {environment, model.c_str(), options};
  } catch (const Ort::Exception& error) {
    fail("{}: ONNX Runtime cannot load it: {}", model.string(), error.what());
  }
}

}  // namespace

struct Encoder::Parts {
  explicit Parts(const std::string& name)
      : folder(open_encoder_folder(name)), session(open_session(folder.path / "model.onnx")) {}

  EncoderFolder folder;
  Ort::Session session;
};

Encoder::Encoder(const std::string& folder_or_hub_name)
    : parts_(std::make_shared<Parts>(folder_or_hub_name)) {}

const EncoderIdentity& Encoder::identity() const { return parts_->folder.identity; }

std::size_t Encoder::width() const { return parts_->folder.width; }

std::vector<float> Encoder::encode(const std::filesystem::path& image,
                                   const std::optional<Alteration>& alteration) const {
  return encode_picture(alteration ? altered(decode(image), *alteration) : decode(image));
}

std::vector<float> Encoder::encode_picture(const Picture& picture) const {
  const Preprocessing& preprocessing = parts_->folder.preprocessing;
  std::vector<float> pixels = preprocessing.apply(picture);
  std::vector<float> feature(width());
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
    parts_->session.Run(Ort::RunOptions(), &input_name, &input, 1, &output_name, &output, 1);
  } catch (const Ort::Exception& error) {
    fail<Error>("{}: the encoder failed: {}", parts_->folder.path.string(), error.what());
  }
  const double length = std::sqrt(squared_length(std::span(feature)));
  if (length == 0 || !std::isfinite(length)) fail("the encoder gives it zero or NaN features");
  for (float& value : feature) value = static_cast<float>(value / length);
  return feature;
}

void Encoder::add_prototypes(const Prompts& prompts, Schema& schema) const {
  const std::optional<double> scale = parts_->folder.logit_scale;
  if (!scale) {
    fail("{}: this encoder has no text tower, so it cannot embed prompts", identity().name);
  }
  schema.prototypes = embed_prompts(parts_->folder, prompts);
  schema.classes = prompts.classes;
  schema.logit_scale = *scale;
}

}  // namespace coverset
