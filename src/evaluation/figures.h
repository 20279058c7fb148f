#pragma once

#include "evaluation/cases.h"
#include "evaluation/prevalence.h"

namespace coverset {

/// All but the areas under the ROC curve.
Figures figures_of(const Sample& sample, const Summary& summary, const SetRule& rule,
                   const ClassMix& mix);

Coverage overall_coverage(const Sample& sample);

/// If `as_ranked`, classes that are calibrated as one count under the first of them.
std::vector<Coverage> coverage_by_class(const Sample& sample, const Summary& summary,
                                        bool as_ranked);

/// For classes. `by_class` is the sample's coverage.
DecisionFigures decision_figures(const Sample& sample, const Summary& summary,
                                 std::span<const Coverage> by_class, const ClassMix& mix);

}  // namespace coverset
