#include "images/dicom/entries.h"

extern "C" const coverset::DicomEntries coverset_dicom{};
