#include <algorithm>

#include "base/fail.h"
#include "data/classes.h"
#include "workflow/encoding.h"
#include "workflow/listening.h"
#include "workflow/new_rows.h"

namespace coverset::workflow {
namespace {

Needs to_embed() { return {.labels = Needs::Labels::welcome, .images_only = true}; }

ImageList listed_images(const Data& data, const Listener& listener) {
  ImageList images = open_data(data, to_embed(), listener).images;
  if (data.is_piece) return images;
  if (const auto unlabelled = std::ranges::count(images.rows.labels, ""); unlabelled > 0) {
    tell(listener, "unlabelled",
         fmt::format("{}: {} images have no label, so fit and evaluate will leave them out",
                     images.schema.origin, unlabelled));
  } else {
    images.schema.classes = class_names(images.schema, images.rows);
  }
  return images;
}

struct Job {
  ImageList images;
  std::vector<CopyPlan> copies;
  Encoder encoder;
};

Job job_of(const Data& data, const EmbedOptions& options, const Listener& listener) {
  ImageList images = listed_images(data, listener);
  read_headers(data, images, to_embed(), listener);
  auto copies = options.augment > 0 ? plan_copies(images, options.augment, options.seed)
                                    : std::vector<CopyPlan>();
  Encoder encoder = prepare_encoder(data, images, to_embed(), listener);
  return {std::move(images), std::move(copies), std::move(encoder)};
}

}  // namespace

Dataset embed(const Data& images, const EmbedOptions& options, const Listener& listener) {
  auto [list, copies, encoder] = job_of(images, options, listener);
  return read_all(
      *encode_checked(std::move(list), std::move(encoder), listener, std::move(copies)));
}

Embedded embed_to(const std::filesystem::path& output, const Data& images,
                  const EmbedOptions& options, const Listener& listener) {
  if (output.extension() != ".npz")
    fail<OptionError>("the output is {}; its name must end in .npz", output.string());
  auto [list, copies, encoder] = job_of(images, options, listener);
  return embed_images(std::move(list), std::move(encoder), output, std::move(copies),
                      listener.stages);
}

std::vector<Data> divide(const Data& images, const Listener& listener) {
  return divide_data(images, {{.images = listed_images(images, listener)}}, to_embed(), listener);
}

}  // namespace coverset::workflow
