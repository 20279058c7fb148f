// The graph that a GPU runs, here on ONNX Runtime's CPU provider.
#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>

#include "base/vectors.h"
#include "encoders/device.h"
#include "encoders/onnx/entries.h"
#include "encoders/tiny_vit.h"
#include "encoders/vit/probes.h"
#include "encoders/vit/transformer.h"

namespace coverset::vit {
namespace {

namespace fs = std::filesystem;

class VitGraph : public testing::Test {
 protected:
  ~VitGraph() override { fs::remove_all(root); }

  /// A layout's own files, with random weights.
  fs::path write_layout(const fs::path& file) const {
    const Json record = Json::parse(std::ifstream(file));
    fs::path folder = root / file.stem();
    fs::create_directories(folder);
    for (const auto& [name, content] : record["files"].items())
      write_file(folder / name, content.dump());
    TinyVit model;
    model.arrays.clear();
    std::mt19937 random(1);
    for (const auto& [name, sides] : record["shapes"].items()) {
      const Shape shape = sides;
      std::vector<float> values(
          std::reduce(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{}));
      const bool is_gain = name.ends_with("weight") || name.ends_with("gamma");
      auto draw = shape.size() > 1
                      ? std::normal_distribution(0.0F, std::sqrt(static_cast<float>(shape[0]) /
                                                                 static_cast<float>(values.size())))
                      : std::normal_distribution(is_gain ? 1.0F : 0.0F, 0.1F);
      for (float& value : values) value = draw(random);
      model.arrays[name] = {shape, std::move(values)};
    }
    model.write_weights(folder);
    return folder;
  }

  static Backbone backbone(const Transformer& model, Engine engine) {
    const Description& about = model.description();
    return {{.path = {},
             .identity = about.identity,
             .widths = {about.width},
             .preprocessing = about.preprocessing},
            std::move(engine)};
  }

  static std::vector<Picture> pictures(const Transformer& model, std::uint32_t count) {
    std::vector<Picture> all;
    all.reserve(count);
    for (std::uint32_t i = 0; i < count; ++i)
      all.push_back(probe_picture(16 + i, model.description().preprocessing.crop));
    return all;
  }

  static Matrix<float> in_graph(const Transformer& model, std::size_t batch,
                                std::span<const Picture> some) {
    return backbone(model, model.on_device(Device::cpu, Graph::Type::float32, batch))
        .features(some);
  }

  fs::path root = fs::temp_directory_path() / ("coverset-graph-" + std::to_string(::getpid()));
};

auto are_near(const Matrix<float>& expected) {
  return testing::Pointwise(testing::FloatNear(1e-6F),
                            std::vector(expected.flat().begin(), expected.flat().end()));
}

TEST_F(VitGraph, EveryLayoutGivesTheNativeFeatures) {
  std::size_t layouts = 0;
  for (const auto& file : fs::directory_iterator(COVERSET_SOURCE_DIR "/tests/fixtures/layouts")) {
    const fs::path folder = write_layout(file);
    ++layouts;
    for (const Layers layers : {Layers::own, Layers::early, Layers::inner, Layers::pooled}) {
      const Transformer model(folder, {.precision = Precision::float32, .layers = layers});
      const std::vector<Picture> some = pictures(model, 3);
      EXPECT_THAT(in_graph(model, 2, some).flat(),
                  are_near(backbone(model, model.on_cpu()).features(some)))
          << folder << ' ' << static_cast<int>(layers);
    }
  }
  EXPECT_GT(layouts, 10);
}

TEST_F(VitGraph, PixelsPastTheLastWholePatchAreLeftOut) {
  TinyVit odd;
  odd.config["image_size"] = odd.processor["size"] = 19;
  odd.write(root);
  const Transformer model(root, {.precision = Precision::float32});
  const std::vector<Picture> some = pictures(model, 2);
  EXPECT_THAT(in_graph(model, 2, some).flat(),
              are_near(backbone(model, model.on_cpu()).features(some)));
}

TEST_F(VitGraph, BatchesOfAnySizeGiveTheSameRowsInOrder) {
  TinyVit().write(root);
  const Transformer model(root, {.precision = Precision::float32, .layers = Layers::pooled});
  const std::vector<Picture> some = pictures(model, 11);
  const Matrix<float> alone = in_graph(model, 1, some);
  for (const std::size_t batch : {2, 5, 11, 64}) {
    const Matrix<float> found = in_graph(model, batch, some);
    EXPECT_THAT(found.flat(), are_near(alone)) << batch;
    EXPECT_THAT(in_graph(model, batch, std::span(some).last(1)).flat(),
                testing::ElementsAreArray(found.row(10)));
  }
}

TEST_F(VitGraph, AFailedAllocationIsToldFromOtherFailures) {
  const auto run = [](std::int64_t rows, std::int64_t place) {
    Graph graph{.input_shape = {1, 1}, .width = 1, .origin = "wide"};
    const Graph::Name pixel = graph.apply("Cast", {Graph::input}, {{"to", 1}});
    const Graph::Name tall = graph.apply("Expand", {pixel, graph.integers({rows, 1})});
    graph.apply("Gather", {tall, graph.integers({place})});
    graph.nodes.back().outputs = {Graph::output};
    const std::uint8_t byte = 7;
    return load<OnnxEntries>().open_graph(std::move(graph), Device::cpu)->run(&byte)(0, 0);
  };
  EXPECT_EQ(run(2, 1), 7);
  EXPECT_THROW(run(1LL << 50, 1), OutOfMemory);
  EXPECT_THAT([&] { run(2, 5); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("wide: the encoder failed")));
}

TEST_F(VitGraph, AModelThatOverflowsFloat16RunsInFloat32) {
  constexpr std::array types{Graph::Type::float16, Graph::Type::float32};
  for (const bool overflows : {false, true}) {
    TinyVit files;
    if (overflows) files.arrays["encoder.layer.0.output.dense.bias"].values[0] = 1e5F;
    files.write(root);
    const Transformer model(root, {.precision = Precision::float32});
    const Backbone exact = backbone(model, model.on_cpu());
    const Backbone device = on_checked_device(
        exact, std::bind_front(&Transformer::on_device, model, Device::cpu), types, 4);
    EXPECT_EQ(device.facts.identity.precision(), overflows ? "float32" : "float16");
    EXPECT_EQ(device.facts.warnings.size(), overflows ? 1 : 0);
    const std::vector<Picture> some = pictures(model, 1);
    EXPECT_LT(cosine_gap(device.features(some).flat(), exact.features(some).flat()), 1e-4);
  }
}

}  // namespace
}  // namespace coverset::vit
