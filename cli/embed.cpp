#include <fmt/format.h>

#include <algorithm>

#include "console.h"
#include "coverset/error.h"
#include "input.h"

namespace coverset::cli {

ExitStatus run_embed(const Arguments& arguments) {
  if (arguments.output.extension() != ".npz") {
    throw OptionError("the output is " + arguments.output.string() + "; its name must end in .npz");
  }
  ImageList images = list_images(arguments.data, arguments.read);
  check_list(arguments, images);
  const auto unlabelled = std::ranges::count(images.rows.labels, "");
  if (unlabelled > 0) {
    warn(fmt::format("{}: {} images have no label, so fit and evaluate will refuse these features",
                     images.schema.origin, unlabelled));
  } else {
    images.schema.classes = class_names(images.schema, images.rows);
  }
  survey(arguments, images);
  check_ids(images.schema, images.rows);
  const auto copies = arguments.augment > 0 ? plan_copies(images, arguments.augment, arguments.seed)
                                            : std::vector<CopyPlan>();
  Encoder encoder = prepare_encoder(arguments, images);
  const std::size_t width = encoder.width();
  const auto [rows, reused] = embed_images(std::move(images), std::move(encoder), arguments.output,
                                           copies, progress_stages(arguments));
  if (!arguments.quiet) {
    fmt::print("Wrote {} rows of {} features{} to {}\n", rows, width,
               arguments.augment > 0 ? fmt::format(", and {} altered copies,", copies.size()) : "",
               arguments.output.string());
    if (reused > 0)
      fmt::print("Encoded {}, and reused {} from an earlier run\n", rows + copies.size() - reused,
                 reused);
  }
  return done;
}

}  // namespace coverset::cli
