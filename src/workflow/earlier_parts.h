#pragma once

#include "coverset/split.h"

// What an earlier run of `split` left in the folder. `values` is null unless the input is stored
// values. Each gives rows of the new input.
namespace coverset::workflow {

/// The rows of the sample, if there is one and all of it is from this input.
std::vector<std::size_t> earlier_sample(const Split& split, const Dataset* values,
                                        const std::filesystem::path& folder);

/// The rows of a part's file, if there is one and writing them again would lose nothing. Throws
/// Error for a cell that was changed in only one of the two, unless that was `cannot tell`.
std::optional<std::vector<std::size_t>> earlier_part(const Split& split, const Dataset* values,
                                                     const std::filesystem::path& file);

}  // namespace coverset::workflow
