#pragma once

#include <vector>

#include "coverset/images.h"

// The one look at each file's header, and what its readers share.
namespace coverset {

/// The list's own, if it has them. Unreadable files are reported when they are decoded.
std::vector<Survey> surveys_of(const ImageList& images, const Tick& tick = {});
void fill_surveys(ImageList& images, const Tick& tick = {});

/// A manifest's groups stand, unless they are narrow. Its empty cells, and a folder's images, get
/// the patient in their survey.
void take_patients(ImageList& images);

}  // namespace coverset
