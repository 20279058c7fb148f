// Experts come from other sites, so nothing about them is taken on trust.
#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/expert.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "data/own_features.h"
#include "data/provenance.h"
#include "solvers/experts/backprop.h"
#include "solvers/experts/checks.h"

namespace coverset {
namespace {

void check_one(const Expert& expert) {
  // Far above any trained weight, and small enough that two layers cannot overflow a float.
  constexpr float largest_weight = 1e15F;
  const ExpertSummary& summary = expert.summary;
  const std::size_t classes = summary.classes.size();
  const auto is_count = [](std::size_t count) { return count <= limits::rows; };
  bool sound = is_printable(summary.source) && summary.width > 0 &&
               summary.width <= limits::width && classes >= 2 && classes <= limits::classes &&
               summary.rows.size() == classes && summary.copies.size() == classes &&
               std::ranges::min(summary.rows) > 0 && std::ranges::all_of(summary.rows, is_count) &&
               std::ranges::all_of(summary.copies, is_count);
  const Network shape = sound ? empty_network(summary.width, classes) : Network{};
  for (const auto member : network_parts) {
    const Matrix<float>& part = expert.network.*member;
    const Matrix<float>& expected = shape.*member;
    sound = sound && part.rows() == expected.rows() && part.cols() == expected.cols() &&
            std::ranges::all_of(part.flat(),
                                [](float weight) { return std::abs(weight) < largest_weight; });
  }
  if (!sound)
    fail(
        "{}: this expert is damaged: its names, counts and weights do not agree. Get it again from "
        "the site that trained it",
        expert.origin);
  class_names({.origin = expert.origin, .classes = summary.classes}, {});
}

void check_features(const Expert& expert, const std::string& other, std::size_t width,
                    const std::optional<EncoderIdentity>& encoder) {
  const ExpertSummary& own = expert.summary;
  check_encoder(expert.origin, own.encoder, encoder, other);
  if (own.width != width) {
    fail("{} and {} are from different encoders: their features have widths {} and {}",
         expert.origin, other, own.width, width);
  }
}

void check_pair(const Expert& a, const Expert& b) {
  if (a.network == b.network)
    fail("{} and {} are the same expert; give it once", a.origin, b.origin);
  if (folded(a.summary.source) == folded(b.summary.source)) {
    fail("{} and {} are both experts of the source '{}'; give one for each source", a.origin,
         b.origin, a.summary.source);
  }
  check_features(a, b.origin, b.summary.width, b.summary.encoder);
}

}  // namespace

void check_experts(std::span<const Expert> experts, const Schema* support) {
  if (experts.empty() || experts.size() > limits::sources) {
    fail<OptionError>("there are {} experts; the limits are 1 and {}", experts.size(),
                      limits::sources);
  }
  for (const Expert& expert : experts) {
    check_one(expert);
    for (const Expert* earlier = experts.data(); earlier != &expert; ++earlier)
      check_pair(*earlier, expert);
    if (!support) continue;
    if (support->content != Content::features) {
      fail("{}: it holds {}, and experts need features", support->origin,
           name_of(support->content));
    }
    const Schema taken =
        is_own_width(*support, expert.summary.width) ? own_schema(*support) : *support;
    check_features(expert, taken.origin, taken.width, taken.encoder);
  }
}

}  // namespace coverset
