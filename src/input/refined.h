#pragma once

#include <algorithm>

#include "formats/file_kinds.h"
#include "input/refiner.h"
#include "input/take_in.h"

// The refiner's steps in turn, for each of the two kinds of rows.
namespace coverset {

/// Gives the intake its values, which are refined a batch at a time as they are read.
void refine_values(Intake& intake, Listing&& listing, Refiner&& refiner, Asked& asked,
                   const Needs& needs, const Oversight& oversight);

ImageList refined_files(Listing&& listing, Refiner& refiner, Asked& asked, const Needs& needs,
                        const Oversight& oversight);

inline bool lists_h5(const ImageList& files) { return std::ranges::any_of(files.paths, is_h5); }

inline void pass_on_warnings(Schema& schema, const Oversight& oversight) {
  if (!oversight.notice) return;
  for (std::string& text : std::exchange(schema.warnings, {}))
    oversight.notice({"input", Severity::warning, std::move(text)});
}

}  // namespace coverset
