#pragma once

#include "coverset/report.h"
#include "report/run_counts.h"

// The parts of a report on `predict` or `evaluate`. `evaluation` is null if there were no labels.
namespace coverset::report {

struct Run {
  const Summary& summary;
  const ReportOptions& options;
  const RunCounts& counts;
  const Evaluation* evaluation;
  const std::optional<Shift>& shift;
};

/// Such as "12 images", in the unit that has an answer.
std::string rows_text(const Run& run);

/// One sheet for a clinician, in plain words and counts.
Markup clinic_page(const Run& run, const Evaluation& result);

// In place of the sections on labels, for findings.
std::pair<Verdict, std::string> findings_sentence(const Run& run);
Markup findings_facts(const Run& run);
Markup findings_section(const Run& run);

Markup coverage_section(const Run& run);
Markup sets_section(const Run& run);
Markup alpha_section(const Run& run);
Markup confidence_section(const Run& run);
Markup slides_section(const Run& run);
Markup images_section(const Run& run);
Markup similar_section(const Run& run);

}  // namespace coverset::report
