// Reading, caching and sharing a model. tests/export/test_native.py checks its features.
#include <gmock/gmock.h>
#include <hwy/targets.h>
#include <unistd.h>

#include <cmath>
#include <future>
#include <numeric>

#include "encoders/tiny_vit.h"
#include "encoders/vit/probes.h"
#include "encoders/vit/product.h"
#include "encoders/vit/transformer.h"

namespace coverset::vit {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

class VitModel : public testing::Test {
 protected:
  VitModel() { TinyVit().write(folder); }
  ~VitModel() override { fs::remove_all(root); }

  template <class Exception = InputError>
  void expect_refused(const std::string& message) {
    EXPECT_THAT([&] { read_model(folder); }, ThrowsMessage<Exception>(HasSubstr(message)));
  }

  template <class Exception = InputError>
  void expect_refused(const std::function<void(TinyVit&)>& alter, const std::string& message) {
    TinyVit model;
    alter(model);
    model.write(folder);
    expect_refused<Exception>(message);
  }

  std::vector<float> features(const Options& options, std::uint32_t picture = 100) {
    const Transformer model(folder, options);
    return model.features(probe_picture(picture, model.description().preprocessing.crop));
  }

  fs::path root = fs::temp_directory_path() / ("coverset-vit-" + std::to_string(::getpid()));
  fs::path folder = root / "model";
  fs::path weights = folder / "model.safetensors";
  fs::path cache = root / "cache";
};

TEST_F(VitModel, DamagedSafetensorsAreRefusedByFileAndTensor) {
  fs::resize_file(weights, fs::file_size(weights) - 1);
  expect_refused("model.safetensors: the tensor layernorm.weight runs past the end");
  for (const std::size_t size : {100, 7, 0}) {
    fs::resize_file(weights, size);
    expect_refused("model.safetensors: it is cut short");
  }
  const auto entry = [](const char* type, const Json& shape, int start, int end) {
    return Json{{"dtype", type}, {"shape", shape}, {"data_offsets", {start, end}}};
  };
  for (const auto& [header, message] : std::vector<std::pair<Json, std::string>>{
           {{{"a", entry("F32", {3}, 0, 8)}}, "a has a shape that does not fit"},
           {{{"a", entry("F32", {(1ULL << 62) + 2}, 0, 8)}}, "a has a shape that does not fit"},
           {{{"a", entry("F32", {-2}, 0, 8)}}, "a needs a type"},
           {{{"a", entry("F33", {2}, 0, 8)}}, "a has the unknown type"},
           {{{"a", entry("F32", {1}, 0, 4)}}, "belong to no tensor"},
           {{{"a", entry("F32", {2}, 0, 8)}, {"b", entry("F32", {1}, 4, 8)}}, "b does not start"},
           {Json::array({1}), "its JSON is damaged"}}) {
    write_file(weights, safetensors_of(header, std::string(8, 0)));
    expect_refused(message);
  }
}

TEST_F(VitModel, HalvesAreWidenedAndTheirInfinitiesRefused) {
  const auto values = [&](const char* type, const std::string& bytes) {
    const Json entry{{"dtype", type}, {"shape", {1}}, {"data_offsets", {0, 2}}};
    write_file(weights, safetensors_of({{"a", entry}}, bytes));
    return read_safetensors({weights}).at("a").values();
  };
  EXPECT_EQ(values("F16", "\x01\xC1")[0], -2.501953125F);
  EXPECT_EQ(values("BF16", "\x01\xC1")[0], -8.0625F);
  EXPECT_THROW(values("F16", {0, 0x7C}), InputError);
  EXPECT_THROW(values("BF16", "\x80\x7F"), InputError);
  EXPECT_THROW(values("I16", "ab"), NotNative);
}

TEST_F(VitModel, ShardsStayInTheirFolder) {
  const std::string hash = read_model(folder);
  fs::rename(weights, folder / "shard");
  expect_refused<NotNative>("no model.safetensors");
  const fs::path index = folder / "model.safetensors.index.json";
  write_file(index, R"({"weight_map": {"a": "shard", "b": "shard"}})");
  EXPECT_EQ(read_model(folder), hash);
  write_file(index, R"({"weight_map": {"a": "../model/shard"}})");
  expect_refused("the tensor a is not in a file of this folder");
  write_file(index, R"({"weight_map": {"a": "lost"}})");
  expect_refused("lost");
}

TEST_F(VitModel, WeightsMustFitTheConfiguration) {
  expect_refused([](auto& m) { m.arrays.erase("layernorm.bias"); },
                 "lacks the tensor layernorm.bias");
  expect_refused([](auto& m) { m.arrays["layernorm.bias"].values[3] = NAN; },
                 "model.safetensors: the tensor layernorm.bias has values that are not finite");
  expect_refused([](auto& m) { m.config["intermediate_size"] = 60'000; },
                 "intermediate.dense.weight has the shape [40, 24]");
}

TEST_F(VitModel, AnOptionIsImplementedOrRefusedOrDamaged) {
  for (const Json& option : {Json{{"hidden_act", "relu"}}, Json{{"use_rope", false}},
                             Json{{"num_channels", 1}}, Json{{"model_type", "swin"}},
                             Json{{"patch_size", {4, 2}}}, Json{{"use_swiglu_ffn", true}}}) {
    expect_refused<NotNative>([&](auto& m) { m.config.update(option); }, option.begin().key());
  }
  for (const Json& option : {Json{{"do_pad", true}}, Json{{"resample", 0}},
                             Json{{"do_resize", false}}, Json{{"image_processor_type", "Other"}}}) {
    expect_refused<NotNative>([&](auto& m) { m.processor.update(option); }, option.begin().key());
  }
  expect_refused<NotNative>([](auto& m) { m.processor["size"] = 32; }, "the model's size");
  for (const Json& option : {Json{{"hidden_size", "24"}}, Json{{"patch_size", 0}},
                             Json{{"layer_norm_eps", -1}}, Json{{"qkv_bias", 1}}}) {
    expect_refused([&](auto& m) { m.config.update(option); },
                   "config.json: " + option.begin().key() + " must be");
  }
  expect_refused([](auto& m) { m.config["num_attention_heads"] = 5; }, "cannot have 5 heads");
  write_file(folder / "config.json", std::string(100'000, '['));
  expect_refused("nested too deeply");
}

TEST_F(VitModel, InnerIsTheOwnFeatureAndThenTheEarlyOne) {
  std::vector<float> joined = features({});
  std::ranges::copy(features({.layers = Layers::early}), std::back_inserter(joined));
  for (float& value : joined) value *= std::sqrt(0.5F);
  EXPECT_EQ(features({.layers = Layers::inner}), joined);
  EXPECT_EQ(Transformer(folder, {.layers = Layers::inner}).description().width, joined.size());
}

TEST_F(VitModel, TheCacheIsUsedAndMendsItselfAndIsNeverStale) {
  const std::vector<float> expected = features({});
  EXPECT_EQ(features({.cache = cache}), expected);
  const fs::path file = fs::directory_iterator(cache)->path();
  const std::size_t size = fs::file_size(file);
  const auto long_ago = fs::last_write_time(file) - std::chrono::hours(1);
  fs::last_write_time(file, long_ago);
  EXPECT_EQ(features({.cache = cache}), expected);
  EXPECT_EQ(fs::last_write_time(file), long_ago);

  std::fstream(file, std::ios::in | std::ios::out) << "damage";
  EXPECT_EQ(features({.cache = cache}), expected);
  for (const std::size_t cut : {size / 2, std::size_t{0}}) {
    fs::resize_file(file, cut);
    EXPECT_EQ(features({.cache = cache}), expected);
    EXPECT_EQ(fs::file_size(file), size);
  }

  const auto written = fs::last_write_time(weights);
  TinyVit(1).write(folder);
  fs::last_write_time(weights, written);
  EXPECT_NE(features({.cache = cache}), expected);
  EXPECT_TRUE(Transformer(folder, {.cache = weights / "cache"}).description().cache_failure);
}

TEST_F(VitModel, FeaturesDoNotDependOnThreadsOrEarlierImages) {
  for (const Precision precision : {Precision::automatic, Precision::float32}) {
    const Transformer model(folder, {.precision = precision});
    const std::vector<float> expected = features({.precision = precision});
    const auto work = [&] {
      for (std::uint32_t i = 0; i < 30; ++i) {
        model.features(probe_picture(i, model.description().preprocessing.crop));
        EXPECT_EQ(model.features(probe_picture(100, model.description().preprocessing.crop)),
                  expected);
      }
    };
    auto other = std::async(std::launch::async, work);
    work();
    other.get();
  }
}

TEST_F(VitModel, EveryTargetWithFusedMultiplyAddGivesTheSameBits) {
  const std::vector<float> expected = features({.cache = cache});
  for (std::int64_t left = product_targets(); (left & HWY_AVX2) != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    EXPECT_EQ(features({.cache = cache}), expected) << hwy::TargetName(left & -left);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_F(VitModel, ASensitiveModelGetsMoreBits) {
  const std::size_t usual = Transformer(folder, {}).description().int8_layers;
  TinyVit sharp;
  for (auto& [name, array] : sharp.arrays) {
    if (!name.ends_with("query.weight") && !name.ends_with("value.weight")) continue;
    for (float& value : array.values) value *= 30;
  }
  sharp.write(folder);
  EXPECT_LT(Transformer(folder, {}).description().int8_layers, usual);
  double mean_cosine = 0;
  for (std::uint32_t picture = 100; picture < 108; ++picture) {
    const std::vector<float> exact = features({.precision = Precision::float32}, picture);
    const std::vector<float> quick = features({.cache = cache}, picture);
    mean_cosine += std::inner_product(exact.begin(), exact.end(), quick.begin(), 0.0) / 8;
  }
  EXPECT_GT(mean_cosine, 0.999);
}

}  // namespace
}  // namespace coverset::vit
