#pragma once

#include <span>

#include "coverset/prediction.h"
#include "studies/population.h"

namespace coverset {

/// Fills a run's figures from the test rows' predicted labels, leaving those of sets NaN.
void measure_accuracy(std::span<const std::int32_t> best, const TestPart& test, std::size_t classes,
                      Run& run, std::span<const std::int32_t> outcome_of = {});

void measure_sets(const Prediction& prediction, const TestPart& test, double alpha, Run& run);

/// Adds each test row's weight to its class's row of both matrices, which start empty.
void add_contents(const Prediction& prediction, const TestPart& test, double alpha,
                  SetContents& contents);

/// Turns those weights into shares.
void finish_contents(SetContents& contents);

}  // namespace coverset
