#include "outputs.h"

#include <set>

#include "coverset/error.h"

namespace coverset::cli {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> inputs_of(const Arguments& arguments) {
  std::vector inputs{arguments.data,
                     arguments.predictor,
                     arguments.reading.prompts,
                     arguments.reading.read.labels,
                     arguments.audit,
                     arguments.from};
  for (const auto* const more : {&arguments.inputs, &arguments.train_only, &arguments.explain,
                                 &arguments.tests, &arguments.experts})
    inputs.insert(inputs.end(), more->begin(), more->end());
  return inputs;
}

std::vector<std::pair<fs::path, Output>> outputs_of(Command command, const Arguments& arguments) {
  // These two add to what is there.
  if (command == run_split || command == run_audit) return {};
  if (command == run_expert_train) {
    return {{arguments.output, Output::expert},
            {Expert::record_beside(arguments.output), Output::record},
            {held_out_path(arguments), Output::features}};
  }
  const Output kind = command == run_fit       ? Output::predictor
                      : command == run_embed   ? Output::features
                      : command == run_compare ? Output::runs
                                               : Output::results;
  return {{arguments.output, kind},
          {arguments.report, Output::report},
          {arguments.suspects, Output::suspects}};
}

}  // namespace

fs::path held_out_path(const Arguments& arguments) {
  if (!arguments.held_out.empty() || arguments.expert.held_share == 0) return arguments.held_out;
  return fs::path(arguments.output).replace_extension(".held-out.npz");
}

void check_outputs(Command command, const Arguments& arguments) {
  for (const auto& [path, ending] :
       {std::pair(arguments.report, ".html"), std::pair(arguments.suspects, ".csv"),
        std::pair(arguments.held_out, ".npz")}) {
    if (!path.empty() && path.extension() != ending)
      throw OptionError(path.string() + ": its name must end in " + ending);
  }
  std::set<fs::path> seen;
  if (!arguments.deploy.log.empty()) seen.insert(weakly_canonical(absolute(arguments.deploy.log)));
  for (const auto& [output, kind] : outputs_of(command, arguments)) {
    if (output.empty()) continue;
    if (!seen.insert(weakly_canonical(absolute(output))).second)
      throw OptionError(output.string() + ": two outputs name the same file");
    for (const fs::path& input : inputs_of(arguments)) {
      if (std::error_code missing; fs::equivalent(output, input, missing))
        throw OptionError(output.string() + " is an input, and the output would replace it");
    }
    check_output(output, kind);
  }
}

}  // namespace coverset::cli
