#pragma once

#include <optional>

#include "commands.h"
#include "coverset/images.h"

// From the data and encoder arguments to rows.
namespace coverset::cli {

Stages progress_stages(const Arguments& arguments);

/// Prints the list's warnings, and gives it any --source. Throws if files are missing, unless
/// `lenient` and some are there.
void check_list(const Arguments& arguments, ImageList& images, bool lenient = false);

/// Finds patients, frames and tiles, by default with the tiling that was `fitted`.
void survey(const Arguments& arguments, ImageList& images,
            const std::optional<Tiling>& fitted = {});

/// Throws InputError for an id that is on several rows.
void check_ids(const Schema& schema, const Rows& rows);

/// Opens the encoder, and embeds any prompts into the list's schema, for its `classes`.
Encoder prepare_encoder(const Arguments& arguments, ImageList& images);

}  // namespace coverset::cli
