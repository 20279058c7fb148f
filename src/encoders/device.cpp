#include "encoders/device.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <semaphore>
#include <shared_mutex>

#include "base/fail.h"
#include "base/vectors.h"
#include "data/blocks.h"
#include "encoders/session.h"
#include "encoders/vit/probes.h"

namespace coverset {
namespace {

/// In 1 - cosine, for each block of each probe. Any real image must stay within 0.001, and the
/// worst of those errs several times as much as a probe.
constexpr double most_probe_gap = 2e-4;
constexpr std::uint32_t device_probes = 4;

/// An engine that is opened again, for half the batch, whenever memory runs out.
class Shrinking {
 public:
  Shrinking(std::function<Engine(std::size_t)> open, std::size_t batch) : open_(std::move(open)) {
    try {
      engine_ = open_(batch);
    } catch (const OutOfMemory& error) {
      shrink(batch, error);
    }
  }

  std::size_t batch() {
    const std::shared_lock lock(mutex_);
    return engine_.batch;
  }

  void run(std::span<const Picture> pictures, float* rows, std::size_t width) {
    // Or a thread that waits for its tasks might take up a batch that needs its lock or turn.
    using tbb::this_task_arena::isolate;
    while (!pictures.empty()) {
      std::shared_lock running(mutex_);
      const std::size_t batch = engine_.batch;
      const std::size_t count = std::min(batch, pictures.size());
      try {
        turns_.acquire();
        const std::unique_ptr<Turns, void (*)(Turns*)> turn(&turns_,
                                                            [](Turns* own) { own->release(); });
        isolate([&] { engine_.run(pictures.first(count), rows); });
        pictures = pictures.subspan(count);
        rows += count * width;
      } catch (const OutOfMemory& error) {
        running.unlock();
        const std::scoped_lock alone(mutex_);
        if (engine_.batch == batch) isolate([&] { shrink(batch, error); });
      }
    }
  }

 private:
  using Turns = std::counting_semaphore<>;

  void shrink(std::size_t batch, const OutOfMemory& error) {
    if (batch == 1) {
      fail<Error>(
          "the GPU has too little free memory for even one image. Stop other programs that use "
          "it, or leave out ‹device› ({})",
          error.what());
    }
    // Its memory goes first. Should no other fit, the next run tries again.
    engine_.run = [error](std::span<const Picture>, float*) { throw OutOfMemory(error); };
    try {
      engine_ = open_(batch / 2);
    } catch (const OutOfMemory& again) {
      shrink(batch / 2, again);
    }
  }

  std::function<Engine(std::size_t)> open_;
  Engine engine_;
  std::shared_mutex mutex_;
  /// One batch is copied in and one out, while a third is computed. More would only take memory.
  Turns turns_{3};
};

struct Probes {
  std::vector<Picture> pictures;
  Matrix<float> features;
};

Probes probes_for(const Backbone& exact) {
  std::vector<Picture> pictures(device_probes);
  tbb::parallel_for(0U, device_probes, [&](std::uint32_t i) {
    pictures[i] = vit::probe_picture(i, exact.facts.preprocessing.crop);
  });
  Matrix<float> features = exact.features(pictures);
  return {std::move(pictures), std::move(features)};
}

/// Over every place in a batch. It is infinite after an overflow.
double largest_gap(Shrinking& engine, const Probes& probes, const ModelFacts& facts) {
  std::vector<Picture> pictures;
  for (std::size_t i = 0; i < std::max<std::size_t>(engine.batch(), device_probes); ++i)
    pictures.push_back(probes.pictures[i % device_probes]);
  Matrix<float> found(pictures.size(), facts.width());
  engine.run(pictures, found.data(), found.cols());
  double largest = 0;
  for (std::size_t i = 0; i < found.rows(); ++i) {
    for (std::size_t first = 0; const std::size_t width : blocks_of(facts.widths)) {
      const double gap = cosine_gap(found.row(i).subspan(first, width),
                                    probes.features.row(i % device_probes).subspan(first, width));
      largest = std::isnan(gap) ? HUGE_VAL : std::max(largest, gap);
      first += width;
    }
  }
  return largest;
}

Engine with_rescue(std::shared_ptr<Shrinking> device, const Backbone& exact) {
  const std::size_t batch = device->batch();
  return {batch, [device = std::move(device), exact](auto pictures, float* rows) {
            const std::size_t width = exact.facts.width();
            device->run(pictures, rows, width);
            for (std::size_t i = 0; i < pictures.size(); ++i, rows += width) {
              if (!all_finite({rows, width})) exact.engine.run(pictures.subspan(i, 1), rows);
            }
          }};
}

}  // namespace

std::size_t batch_for(Size input) {
  constexpr std::size_t most = 128;
  return std::clamp<std::size_t>(most * 224 * 224 / (input.width * input.height), 1, most);
}

Backbone on_checked_device(const Backbone& exact, const OpenEngine& open,
                           std::span<const Graph::Type> types, std::size_t batch) {
  ModelFacts facts = exact.facts;
  Probes probes;
  double gap = 0;
  for (const Graph::Type numbers : types) {
    std::shared_ptr<Shrinking> device;
    tbb::parallel_invoke(
        [&] {
          if (probes.pictures.empty()) probes = probes_for(exact);
        },
        [&] { device = std::make_shared<Shrinking>(std::bind_front(open, numbers), batch); });
    gap = largest_gap(*device, probes, facts);
    if (gap <= most_probe_gap) {
      facts.identity.float16 = numbers == Graph::Type::float16;
      return {std::move(facts), with_rescue(std::move(device), exact)};
    }
    facts.warnings.push_back(fmt::format(
        "{}: in float16 on this GPU it {}, so it runs in float32, which is slower",
        facts.identity.name, std::isinf(gap) ? "overflows" : "strays from the CPU's features"));
  }
  fail<Error>(
      "{}: even in float32, this GPU's features of the built-in pictures {}, so they cannot be "
      "trusted. Check the driver and CUDA's libraries, or leave out ‹device›",
      facts.identity.name,
      std::isinf(gap) ? "are not finite"
                      : fmt::format("have a cosine of only {:.4f} to the CPU's", 1 - gap));
}

}  // namespace coverset
