#pragma once

#include <fmt/format.h>

#include "coverset/notices.h"
#include "coverset/summary.h"

namespace coverset {

inline std::string share_text(double share) { return fmt::format("{:.6g}%", 100 * share); }

inline std::string coverage_text(double alpha) { return share_text(1 - alpha); }

inline constexpr std::string_view one_look_note =
    " Fix the number beforehand, and fit once: each further try spends some of the confidence.";

/// The calibration rows of one class, source or both, which a guarantee treats apart.
struct CalibrationGroup {
  std::size_t of_class;     ///< 0 unless the guarantee is by class.
  std::string_view source;  ///< Empty unless it is by source.
  std::size_t ranked;
};
std::vector<CalibrationGroup> calibration_groups(const Summary& summary);

/// The class's name, or that of all that are calibrated as one with it.
std::string ranked_name(const Summary& summary, std::size_t c);

/// The classes of an outcome.
std::vector<std::string> classes_of(const Summary& summary, std::int32_t outcome);

/// Whether `other` is the harmless outcome, and only its rare classes keep it in every set.
bool is_blocked_by_other(const Summary& summary);

/// The confidence that every calibration group keeps to its miss rate at once.
double joint_confidence(const Summary& summary, const Alpha& alpha);

/// The outcome that needs no specialist, if the predictor says which that is.
std::optional<std::int32_t> cleared_outcome(const Summary& summary);

/// How many more patients to label, for so many more to calibrate.
std::size_t patients_to_label(double calibrating, const Summary& summary);

inline bool uses_groups(const Summary& summary) {
  return summary.groups_given && !summary.options.ignore_groups;
}

/// Whether some of the support set's groups train the solver and do not calibrate.
inline bool is_halved(const Summary& summary) {
  return summary.options.procedure == Procedure::split && summary.stored_rows > 0 &&
         summary.ranked_rows + summary.spare_rows < summary.rows;
}

inline bool groups_repeat(const Summary& summary) { return summary.groups < summary.rows; }

}  // namespace coverset
