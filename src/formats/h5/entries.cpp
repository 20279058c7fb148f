#include "formats/h5/entries.h"

extern "C" const coverset::H5Entries coverset_h5{};
