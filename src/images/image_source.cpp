#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <numeric>

#include "coverset/images.h"
#include "data/fail.h"
#include "images/picture.h"

namespace coverset {
namespace {

/// Runs `work` on each image in parallel, and gives for each the reason why it could not be read.
template <class Work>
std::vector<std::string> for_each_image(std::size_t count, const Tick& tick, const Work& work) {
  std::vector<std::string> problems(count);
  const auto one = [&](std::size_t i) {
    try {
      work(i);
    } catch (const InputError& error) {
      problems[i] = error.what();
    }
    if (tick) tick();
  };
  tbb::parallel_for(std::size_t{0}, count, one, tbb::simple_partitioner());
  return problems;
}

class ImageSource final : public RowSource {
 public:
  ImageSource(ImageList images, Encoder encoder, Tick tick, std::vector<CopyPlan> copies)
      : images_(std::move(images)),
        encoder_(std::move(encoder)),
        tick_(std::move(tick)),
        copies_(std::move(copies)) {
    images_.schema.width = encoder_.width();
    images_.schema.encoder = encoder_.identity();
  }

  const Schema& schema() const override { return images_.schema; }
  std::size_t size() const override { return images_.paths.size(); }

  Rows read(std::size_t count) override {
    std::vector<std::size_t> indices(std::min(count, size() - next_));
    std::iota(indices.begin(), indices.end(), next_);
    const auto paths = std::span(images_.paths).subspan(next_, indices.size());
    Rows rows = select(images_.rows, indices);
    rows.first = std::exchange(next_, next_ + indices.size());
    rows.values = Matrix<float>(indices.size(), encoder_.width());
    rows.problems = for_each_image(paths.size(), tick_, [&](std::size_t i) {
      std::ranges::copy(encoder_.encode(paths[i]), rows.values.row(i).begin());
    });
    return rows;
  }

  Augmented read_augmented() override {
    Augmented augmented{Matrix<float>(copies_.size(), encoder_.width())};
    const auto problems = for_each_image(copies_.size(), tick_, [&](std::size_t k) {
      const auto& [parent, alteration] = copies_[k];
      std::ranges::copy(encoder_.encode(images_.paths[parent], alteration),
                        augmented.values.row(k).begin());
    });
    for (std::size_t k = 0; const CopyPlan& copy : copies_) {
      if (!problems[k].empty())
        fail("{}: {}", locate(images_.schema, images_.rows, copy.parent), problems[k]);
      augmented.parents.push_back(images_.rows.id(copy.parent));
      ++k;
    }
    return augmented;
  }

 private:
  ImageList images_;
  Encoder encoder_;
  Tick tick_;
  std::vector<CopyPlan> copies_;
  std::size_t next_ = 0;
};

}  // namespace

void check_images(const ImageList& images, const Tick& tick) {
  const auto problems =
      for_each_image(images.paths.size(), tick, [&](std::size_t i) { decode(images.paths[i]); });
  std::string lines;
  std::size_t count = 0;
  for (std::size_t i = 0; i < problems.size(); ++i) {
    if (problems[i].empty()) continue;
    ++count;
    lines += fmt::format("\n  {}: {}", locate(images.schema, images.rows, i), problems[i]);
  }
  if (count > 0) fail("{} of {} images cannot be read:{}", count, problems.size(), lines);
}

std::unique_ptr<RowSource> encode_images(ImageList images, Encoder encoder, Tick tick,
                                         std::vector<CopyPlan> copies) {
  return std::make_unique<ImageSource>(std::move(images), std::move(encoder), std::move(tick),
                                       std::move(copies));
}

}  // namespace coverset
