#include <fmt/format.h>

#include "commands.h"

namespace coverset::cli {

void run_embed(const Arguments& arguments, const Listener& listener) {
  const auto [rows, reused, width, copies] =
      workflow::embed_to(arguments.output, arguments.data_at(arguments.data),
                         {arguments.augment, arguments.seed}, listener);
  if (arguments.quiet) return;
  fmt::print("Wrote {} rows of {} features{} to {}\n", rows, width,
             arguments.augment > 0 ? fmt::format(", and {} augmented copies,", copies) : "",
             arguments.output.string());
  if (reused > 0)
    fmt::print("Encoded {}, and reused {} from an earlier run\n", rows + copies - reused, reused);
}

}  // namespace coverset::cli
