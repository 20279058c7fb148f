#pragma once

// DCMTK paints what a JPEG or RLE stream lacks, and tells only its log.
namespace coverset {

/// Takes over the log. Nothing in it is printed or kept, since it can quote a patient's tags.
void listen_for_damage();

/// Whether DCMTK has told of damaged pixels on this thread since the last call.
bool heard_of_damage();

}  // namespace coverset
