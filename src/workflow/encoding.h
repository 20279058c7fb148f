#pragma once

#include "workflow/reading.h"

// From a list of images to the encoder that they need.
namespace coverset::workflow {

/// The data's encoders, views and precision. What it leaves out is as needed, or the default.
Encoder open_encoder(const Data& data, const Needs& needs, const Listener& listener);

/// Also enters it in the list's schema, with the prototypes of any prompts.
Encoder prepare_encoder(const Data& data, ImageList& images, const Needs& needs,
                        const Listener& listener);

Prompts prompts_for(const Data& data, std::span<const std::string> classes,
                    const Listener& listener);

/// Throws InputError, before it encodes any, if some cannot be read.
std::unique_ptr<RowSource> encode_checked(ImageList images, Encoder encoder,
                                          const Listener& listener,
                                          std::vector<CopyPlan> copies = {});

}  // namespace coverset::workflow
