// Feeding and checking a device. The model here gives a picture's first pixel as its feature.
#include <gmock/gmock.h>
#include <oneapi/tbb/global_control.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <fstream>
#include <thread>

#include "base/pipeline.h"
#include "base/vectors.h"
#include "encoders/device.h"
#include "encoders/session.h"
#include "encoders/vit/probes.h"
#include "images/readers.h"

namespace coverset {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::array both_types{Graph::Type::float16, Graph::Type::float32};
constexpr std::size_t side = 4;

Engine first_pixels(std::size_t batch) {
  return {batch, [batch](std::span<const Picture> pictures, float* rows) {
            EXPECT_LE(pictures.size(), batch);
            for (const Picture& picture : pictures) {
              const std::vector<float> pixel(picture.pixels.begin(), picture.pixels.begin() + 3);
              rows = std::ranges::copy(unit_rows<float>({pixel.data(), 1, 3}).flat(), rows).out;
            }
          }};
}

Backbone backbone(Engine engine) {
  return {{.path = {},
           .identity = {.name = "first pixel", .locations = {"here"}},
           .widths = {3},
           .preprocessing = {.scaled = {side, side}, .crop = {side, side}}},
          std::move(engine)};
}

/// The engine, with a step after each batch.
Engine then(const Engine& engine, const std::function<void(std::span<float> rows)>& step) {
  return {engine.batch, [=](std::span<const Picture> pictures, float* rows) {
            engine.run(pictures, rows);
            step({rows, 3 * pictures.size()});
          }};
}

/// Every seventh is cut short, and the model gives the black one, the fifth, no direction.
ImageList images(std::size_t count) {
  ImageList list;
  for (std::size_t i = 0; i < count; ++i) {
    std::vector<std::byte> bytes(i % 7 == 3 ? 1 : 3 * side * side);
    for (std::size_t k = 0; k < bytes.size() && i != 4; ++k)
      bytes[k] = static_cast<std::byte>(1 + (i * (k % 3 + 1) + 5 * k) % 251);
    list.pixels.push_back({side, side, 3, 8, std::move(bytes)});
    list.rows.ids.push_back(std::to_string(i));
  }
  list.paths.resize(count);
  return list;
}

void expect_rows_of_single_images(const Backbone& model, std::size_t step, std::size_t views = 1) {
  constexpr std::size_t count = 300;
  const Rows expected =
      encode_images(images(count), Encoder({backbone(first_pixels(1))}, views))->read(count);
  std::atomic<std::size_t> ticks = 0;
  const auto source = encode_images(images(count), Encoder({model}, views), [&] { ++ticks; });
  for (std::size_t first = 0; first < count; first += step) {
    const Rows rows = source->read(step);
    ASSERT_EQ(rows.size(), std::min(step, count - first));
    for (std::size_t k = 0, i = first; k < rows.size(); ++k, ++i) {
      EXPECT_EQ(rows.ids[k], std::to_string(i));
      EXPECT_EQ(rows.readable(k), i % 7 != 3 && i != 4);
      EXPECT_EQ(rows.problems[k], expected.problems[i]);
      EXPECT_THAT(rows.values.row(k), testing::ElementsAreArray(expected.values.row(i)));
    }
  }
  EXPECT_EQ(source->read(step).size(), 0);
  EXPECT_EQ(ticks, count);
}

TEST(Batches, AnySizeGivesTheSameRowsAndABadImageSparesItsNeighbours) {
  for (const std::size_t batch : {1, 2, 7, 500}) {
    for (const std::size_t step : {1, 68, 1000}) {
      for (const std::size_t views : {1, 4})
        expect_rows_of_single_images(backbone(first_pixels(batch)), step, views);
    }
  }
}

TEST(Batches, AreFullThoughRowsAreReadOneByOne) {
  std::atomic<std::size_t> batches = 0;
  expect_rows_of_single_images(backbone(then(first_pixels(10), [&](auto) { ++batches; })), 1);
  EXPECT_EQ(batches, 30);
}

TEST(Batches, AReaderMayStopEarlyAndHearsOfAFailureAhead) {
  const Engine failing =
      then(first_pixels(2), [count = std::make_shared<std::atomic<int>>()](auto) {
        if (++*count > 32) throw Error("the device is gone");
      });
  encode_images(images(300), Encoder({backbone(first_pixels(2))}, 1))->read(1);
  const auto source = encode_images(images(300), Encoder({backbone(failing)}, 1));
  EXPECT_EQ(source->read(64).size(), 64);
  EXPECT_THAT([&] { source->read(1); }, ThrowsMessage<Error>("the device is gone"));
}

TEST(Batches, APipelineOnManyThreadsMayReadThem) {
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 6);
  const Engine slow = then(
      first_pixels(4), [](auto) { std::this_thread::sleep_for(std::chrono::microseconds(300)); });
  for (int round = 0; round < 5; ++round) {
    const auto source = encode_images(images(3000), Encoder({backbone(slow)}, 1));
    std::size_t read = 0;
    tbb::task_arena(6).execute([&] {
      run_in_order<Rows>(
          24,
          [&] {
            Rows rows = source->read(24);
            return rows.size() > 0 ? std::optional(std::move(rows)) : std::nullopt;
          },
          [](Rows&) { std::this_thread::sleep_for(std::chrono::microseconds(500)); },
          [&](const Rows& rows) { read += rows.size(); });
    });
    EXPECT_EQ(read, 3000);
  }
}

class BatchesOfFiles : public testing::Test {
 protected:
  BatchesOfFiles() { std::filesystem::create_directory(root); }
  ~BatchesOfFiles() override { std::filesystem::remove_all(root); }

  ImageList pictures(std::initializer_list<std::size_t> widths) const {
    ImageList list;
    for (const std::size_t width : widths) {
      const std::string& name = list.rows.ids.emplace_back(std::to_string(width) + ".jpg");
      std::ofstream(list.paths.emplace_back(root / name), std::ios::binary)
          << write_jpeg(vit::probe_picture(static_cast<std::uint32_t>(width), {width, 160}), 90);
    }
    return list;
  }

  /// Two models, whose batches differ unless both are 1.
  static Encoder encoder(std::size_t batch) {
    return {{backbone(first_pixels(batch)), backbone(first_pixels((batch + 1) / 2))}, 1};
  }

  std::filesystem::path root =
      std::filesystem::temp_directory_path() / ("coverset-batches-" + std::to_string(::getpid()));
};

TEST_F(BatchesOfFiles, TilesKeepTheirPlacesAcrossSlidesAndStretches) {
  ImageList slides = pictures({480, 32, 704});
  survey_images(
      slides,
      {.slides = Slides::always, .tiling = {.mpp = 1, .pixels = 32}, .slide_mpp = 1, .tissue = 0});
  const Rows expected = encode_images(slides, encoder(1))->read(1000);
  ASSERT_EQ(expected.size(), 75 + 5 + 110);
  const auto source = encode_images(slides, encoder(3));
  for (std::size_t i = 0; i < expected.size();) {
    const Rows rows = source->read(17);
    for (std::size_t k = 0; k < rows.size(); ++k, ++i) {
      EXPECT_EQ(rows.ids[k], expected.ids[i]);
      EXPECT_THAT(rows.values.row(k), testing::ElementsAreArray(expected.values.row(i)));
    }
  }
}

TEST_F(BatchesOfFiles, EmbedReusesRowsAndCopiesAmongNewOnes) {
  const ImageList all = pictures({100, 104, 108, 112, 116});
  const std::vector<CopyPlan> copies{{0, {.mirrored = true}}, {1, {.degrees = 20}}};
  embed_images(all, encoder(1), root / "alone.npz", copies);
  embed_images(pictures({100, 112}), encoder(3), root / "out.npz", {copies[0]});
  EXPECT_EQ(embed_images(all, encoder(3), root / "out.npz", copies).reused, 3);
  const Rows expected = read_dataset(root / "alone.npz", {}, Unlabelled::kept).rows;
  const Rows found = read_dataset(root / "out.npz", {}, Unlabelled::kept).rows;
  EXPECT_EQ(found.values, expected.values);
  EXPECT_EQ(found.augmented.values, expected.augmented.values);
  EXPECT_EQ(found.augmented.values.rows(), 2);
}

Backbone checked(const OpenEngine& open, std::size_t batch = 16) {
  return on_checked_device(backbone(first_pixels(1)), open, both_types, batch);
}

TEST(Device, AWrongRowAnywhereInABatchCallsForAWiderTypeOrStopsTheRun) {
  for (const float error : {0.1F, NAN}) {
    const auto wrong = [=](std::size_t batch) {
      return then(first_pixels(batch), [=](std::span<float> rows) { rows.back() += error; });
    };
    const Backbone wider = checked([&](Graph::Type numbers, std::size_t batch) {
      return numbers == Graph::Type::float16 ? wrong(batch) : first_pixels(batch);
    });
    EXPECT_EQ(wider.facts.identity.precision(), "float32");
    EXPECT_THAT(wider.facts.warnings, testing::ElementsAre(HasSubstr("runs in float32")));
    expect_rows_of_single_images(wider, 100);
    EXPECT_THAT([&] { checked([&](Graph::Type, std::size_t batch) { return wrong(batch); }); },
                ThrowsMessage<Error>(HasSubstr("cannot be trusted")));
  }
}

TEST(Device, AnImageThatOverflowsThereGoesToTheCpu) {
  bool is_checked = false;
  const Backbone model = checked([&](Graph::Type, std::size_t batch) {
    return then(first_pixels(batch), [&](std::span<float> rows) {
      if (is_checked) rows[1] = INFINITY;
    });
  });
  is_checked = true;
  EXPECT_EQ(model.facts.identity.precision(), "float16");
  expect_rows_of_single_images(model, 100);
}

TEST(Device, BatchesShrinkUntilTheyFit) {
  std::atomic<std::size_t> room = 9;
  const OpenEngine open = [&](Graph::Type, std::size_t batch) {
    if (batch > 4 * room) throw OutOfMemory("for the weights");
    return then(first_pixels(batch), [&room, batch](std::span<float> rows) {
      if (batch <= room) return;
      std::ranges::fill(rows, 1);
      throw OutOfMemory("for the batch");
    });
  };
  const Backbone model = checked(open, 128);
  EXPECT_EQ(model.engine.batch, 8);
  room = 2;
  expect_rows_of_single_images(model, 100);
  room = 0;
  const auto no_room = ThrowsMessage<Error>(HasSubstr("too little free memory"));
  EXPECT_THAT([&] { encode_images(images(20), Encoder({model}, 1))->read(20); }, no_room);
  EXPECT_THAT([&] { checked(open); }, no_room);
  room = 9;
  expect_rows_of_single_images(model, 100);
}

}  // namespace
}  // namespace coverset
