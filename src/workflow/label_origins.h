#pragma once

#include "coverset/workflow.h"
#include "formats/listing.h"

// What each job does about an audit with gaps, and about labels that follow decisions.
namespace coverset::workflow {

/// Throws InputError for an audit with gaps, and warns of labels that follow decisions.
void mind_label_origin(const LabelOrigin& found, const Listener& listener);

/// The same for a job that measures this predictor, whose promise may be for every image.
void mind_measured_labels(const LabelOrigin& found, const Summary& summary,
                          const Listener& listener);

/// The same for the inputs of a fit. The options and the listener must outlive it.
class FitOrigins {
 public:
  FitOrigins(const FitOptions& options, const Listener& listener)
      : options_(options), listener_(listener) {}

  /// Throws InputError for labels that must not calibrate.
  void add(const LabelOrigin& found, bool only_trains);
  /// Once every table has been read.
  void conclude(std::size_t support_inputs) const;

 private:
  const FitOptions& options_;
  const Listener& listener_;
  bool has_audit_ = false;
  bool has_results_ = false;
  std::string chosen_;
};

}  // namespace coverset::workflow
