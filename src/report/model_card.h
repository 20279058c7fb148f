#pragma once

#include "coverset/report.h"
#include "report/markup.h"

namespace coverset::report {

/// The promise, and what belongs beside it.
Markup promise_paragraphs(const Summary& summary, const Alpha& alpha);

/// Such as "120 images of 80 patients".
std::string people(std::size_t rows, std::size_t groups, bool known, const Summary& summary);

/// The card's sections after its summary. `evaluation` is null if there are no results.
Markup card_sections(const Summary& summary, const ReportOptions& options,
                     const Evaluation* evaluation);

/// The tables of its section on performance.
Markup evidence_tables(const Summary& summary, const Evaluation& result);

}  // namespace coverset::report
