#pragma once

#include <span>
#include <string>
#include <vector>

#include "coverset/dataset.h"
#include "grouping/name_fields.h"

namespace coverset {

struct PatientField {
  NameField part;
  std::size_t count = 0;    ///< Of the groups that it gives.
  std::size_t example = 0;  ///< A path that has it.
};

/// Any part that repeats, or only one that a word such as "patient" stands before.
enum class Sought { any, named_so };

/// The parts of the paths that repeat as a patient or slide would, and not as a counter, a class or
/// a site does. The likeliest comes first. `rows` has their labels and any sources.
std::vector<PatientField> patient_fields(std::span<const std::string> paths, const Rows& rows,
                                         Sought sought);

}  // namespace coverset
