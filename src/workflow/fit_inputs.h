#pragma once

#include "workflow/labelled.h"

namespace coverset::workflow {

struct FitRows {
  Dataset support;
  std::optional<Dataset> train_only = {};
  std::vector<InputAccount> accounts = {};
};

/// Throws InputError if the labels are findings.
void check_takes_prompts(const Schema& schema, const Rows& rows);

/// The whole of each input, as values of one encoder. `checks` are for a lone input. Those of
/// several are checked together, also before any image is encoded.
FitRows read_inputs(const FitInputs& inputs, const Needs& needs, const EarlyChecks& checks,
                    const FitOptions& options, const Listener& listener);

}  // namespace coverset::workflow
