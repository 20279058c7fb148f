#pragma once

#include "coverset/workflow.h"
#include "input/take_in.h"

// The first step of every job: what a Data names, checked as far as that is cheap.
namespace coverset::workflow {

/// The data and the listener must outlive the result.
Intake open_data(const Data& data, Needs needs, const Listener& listener);

/// Throws InputError for an option that is only for images.
void refuse_image_options(const Data& data, const Schema& schema, bool shared = false);

/// Pooled rows, without those that have no label or, if the job needs that, not exactly one.
std::unique_ptr<RowSource> open_bags(Dataset bags, const Data& data, const Needs& needs,
                                     const Listener& listener);

/// Finds patients, frames and tiles, and checks the ids.
void read_headers(const Data& data, ImageList& images, const Needs& needs,
                  const Listener& listener);

/// The same with one row for each file, so that its tiles and its other frames stay with it.
void read_headers_by_file(Data data, ImageList& images, const Listener& listener);

/// The rows whose labels can be checked before they are pooled.
Rows labelled_rows(const ImageList& images, const Data& data, const Needs& needs);

}  // namespace coverset::workflow
