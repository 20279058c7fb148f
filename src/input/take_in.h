#pragma once

#include "coverset/notices.h"
#include "formats/listing.h"

namespace coverset {

/// What the workflow adds to reading. The lower level does without.
struct Oversight {
  /// Takes the warnings as they come, in place of the schema. With it, ids are checked too.
  std::function<void(const Notice&)> notice = {};
  /// Looks at image files before they get their labels and groups, and may leave some out.
  std::function<void(ImageList&)> survey = {};
};

struct Intake : Input {
  MatrixView<float> borrowed = {};  ///< If it is set, `values` gives its rows without their values.
};

/// The one way from a listing to rows. It applies the reading options and what is given, and throws
/// InputError for an option that it has no use for. `given` and what `needs` refers to must outlive
/// the result.
Intake take_in(Listing&& listing, Asked& asked, const Given& given, const Needs& needs,
               const Oversight& oversight = {});

/// An id on two rows is an error, but only a warning where labels play no part.
void mind_repeat(const std::optional<std::string>& repeat, const Needs& needs,
                 const std::function<void(const Notice&)>& notice);

}  // namespace coverset
