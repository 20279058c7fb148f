#pragma once

#include <cstddef>

#include "coverset/images.h"

namespace coverset {

/// Whether `survey_images` would tile them. Throws InputError for a mixture.
bool holds_slides(const ImageList& images, Slides choice);

/// What the images' features must record: the list's rules if it has any DICOM or 16-bit image,
/// and otherwise 0, since such features go with those of any rules.
std::size_t pixel_rules_used(const ImageList& images);

/// Throws InputError if two surveyed files with different PatientIDs would get one answer.
void refuse_mixed_bags(const ImageList& images, Per per);

/// One for each image, or for each tile of slides.
std::size_t count_rows(const ImageList& images);

}  // namespace coverset
