#pragma once

#include "report/run_sections.h"

// The clinician's page, in words: what was promised, and on whom it was measured.
namespace coverset::report {

/// A few names in a sentence, such as "a, b or c".
std::string in_words(std::span<const std::string> names, std::string_view conjunction);

Markup promise_in_plain_words(const Run& run);
Markup measurement_in_plain_words(const Run& run, const Evaluation& result);

}  // namespace coverset::report
