#include "images/vips/entries.h"

#include "formats/scanned_area.h"

extern "C" const coverset::ScannedAreaEntries coverset_scanned_area{};
extern "C" const coverset::VipsEntries coverset_vips{};
