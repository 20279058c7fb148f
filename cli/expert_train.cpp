#include <fmt/format.h>

#include "console.h"
#include "coverset/error.h"
#include "expert_text.h"
#include "outputs.h"

namespace coverset::cli {

void run_expert_train(const Arguments& arguments, const Listener& listener) {
  ExpertOptions options = arguments.expert;
  options.seed = arguments.seed;
  const std::filesystem::path held_out = held_out_path(arguments);
  if (options.held_share == 0 && !held_out.empty())
    throw OptionError("--held-share is 0, so --held-out would have no rows. Leave one of them out");
  const auto watch = [&](const Epoch& epoch) {
    if (!arguments.quiet) report_progress(epoch_text(epoch, options.epochs));
  };
  const auto [trained, held] = workflow::train_expert(
      arguments.data_at(arguments.data), arguments.output.stem(), options, watch, listener);
  if (!held_out.empty()) write_features(held, held_out);
  trained.expert.save(arguments.output);
  if (arguments.quiet) return;
  fmt::print("{}", expert_text(trained.expert.summary));
  if (held_out.empty()) {
    fmt::print("The expert has seen all of these rows, so give fit other rows to calibrate on.\n");
  } else {
    fmt::print(
        "Wrote the {} rows that it has not seen to {}. Give that file to fit, to calibrate on.\n",
        trained.held_back.size(), held_out.string());
  }
  fmt::print(
      "Keep {} beside the expert, and do not share it. It tells fit which rows the expert has "
      "seen.\n",
      Expert::record_beside(arguments.output).string());
}

}  // namespace coverset::cli
