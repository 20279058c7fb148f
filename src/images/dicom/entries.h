#pragma once

#include "base/parts.h"
#include "images/dicom/dicom.h"

namespace coverset {

struct DicomEntries {
  static constexpr Entrance entrance{parts::dicom, "coverset_dicom"};
  COVERSET_ENTRY(survey_dicom);
  COVERSET_ENTRY(decode_dicom);
  COVERSET_ENTRY(instance_of);
};

}  // namespace coverset
