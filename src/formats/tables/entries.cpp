#include "formats/tables/entries.h"

extern "C" const coverset::TableEntries coverset_tables{};
