#pragma once

#include <optional>
#include <string>

#include "coverset/dataset.h"

namespace coverset {

/// What `check_names_for_patients` would throw.
std::optional<std::string> describe_unnamed_patients(const Schema& schema, const Rows& rows);

/// Throws InputError, with the pattern that would take it, if a part of labelled rows' paths, ids
/// or PatientIDs repeats as a patient's would, and their groups do not follow it. Needs no values.
void check_names_for_patients(const Schema& schema, const Rows& rows);

}  // namespace coverset
