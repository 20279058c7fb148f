#pragma once

#include "workflow/encoding.h"

namespace coverset::workflow {

/// Each throws for what its job would refuse, before the slow step that follows it.
struct EarlyChecks {
  /// Before an encoder is opened. It returns the classes.
  std::function<std::vector<std::string>(const Schema&, const Rows&)> labels;
  /// Before values are read or images encoded. Only images' labels are known by then.
  std::function<void(const Schema&, std::size_t rows, const Rows& known)> shape;
};

/// The whole of the data as values, with the prototypes of its prompts. If `needs.per` is set,
/// those are bags, which `pooling` says how to make.
Dataset read_labelled(const Data& data, const Needs& needs, const EarlyChecks& checks,
                      const Listener& listener, const FitOptions& pooling = {});

/// The same for data that is open already.
Dataset read_labelled(Intake intake, const Data& data, const Needs& needs,
                      const EarlyChecks& checks, const Listener& listener,
                      const FitOptions& pooling);

/// Gives stored features the prototypes of the data's prompts for those classes.
void add_prompts(const Data& data, std::span<const std::string> classes, Schema& schema,
                 const Listener& listener);

/// What rows need in order to go with that data set or expert.
Needs needs_encoder(const std::string& origin, const std::optional<EncoderIdentity>& encoder);

}  // namespace coverset::workflow
