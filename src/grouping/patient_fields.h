#pragma once

#include <span>
#include <string>
#include <vector>

#include "coverset/dataset.h"
#include "grouping/name_fields.h"

namespace coverset {

struct PatientField {
  NameField part;
  std::size_t example = 0;  ///< A path that has it.
};

enum class Sought {
  any,
  named_so,     ///< A word such as "patient" stands before it.
  before_view,  ///< In ids that should each be a patient's, a view or a visit follows it.
};

/// The parts of the paths that repeat as a patient or slide would, and not as a counter, a class or
/// a site does. The likeliest comes first. `rows` has their labels and any sources.
std::vector<PatientField> patient_fields(std::span<const std::string_view> paths, const Rows& rows,
                                         Sought sought);

}  // namespace coverset
