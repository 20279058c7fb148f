#include "coverset/images.h"

#include "absent/absent.h"
#include "images/headers.h"
#include "images/survey.h"
#include "images/thumbnail.h"

// NOLINTBEGIN(performance-unnecessary-value-param): the real ones keep these.
namespace coverset {
namespace {

[[noreturn]] void refuse() { lacks("images or prompts", "the image libraries"); }

}  // namespace

Encoder::Encoder(const std::string&, const EncoderOptions&) { refuse(); }
Encoder::Encoder(std::span<const std::string>, const EncoderOptions&) { refuse(); }
const EncoderIdentity& Encoder::identity() const { refuse(); }
std::vector<std::string> Encoder::warnings() const { refuse(); }
void find_helpers_in(const std::filesystem::path&) {}
std::size_t Encoder::width() const { refuse(); }
std::vector<std::size_t> Encoder::blocks() const { refuse(); }
std::vector<float> Encoder::encode(const std::filesystem::path&,
                                   const std::optional<Alteration>&) const {
  refuse();
}
void Encoder::add_prototypes(const Prompts&, Schema&) const { refuse(); }

void skip_non_images(ImageList&, const ReadOptions&, const Tick&) { refuse(); }
void survey_images(ImageList&, const ImageOptions&, const Tick&) { refuse(); }
void fill_surveys(ImageList&, const Tick&) { refuse(); }
bool holds_slides(const ImageList&, Slides) { refuse(); }
void refuse_mixed_bags(const ImageList&, Per) { refuse(); }
std::size_t count_rows(const ImageList&) { refuse(); }
std::vector<CopyPlan> plan_copies(const ImageList&, std::size_t, std::uint64_t) { refuse(); }
void check_images(ImageList&, const Tick&) { refuse(); }
std::string jpeg_of(const ImageList&, std::size_t, const JpegSize&) { refuse(); }
std::unique_ptr<RowSource> encode_images(ImageList, Encoder, Tick, std::vector<CopyPlan>) {
  refuse();
}
Embedded embed_images(ImageList, Encoder, const std::filesystem::path&, std::vector<CopyPlan>,
                      const Stages&) {
  refuse();
}

}  // namespace coverset
// NOLINTEND(performance-unnecessary-value-param)
