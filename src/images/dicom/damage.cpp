#include "images/dicom/damage.h"

#include <dcmtk/oflog/appender.h>
#include <dcmtk/oflog/oflog.h>
#include <dcmtk/oflog/spi/logevent.h>

#include <string_view>
#include <utility>

namespace coverset {
namespace {

namespace logging = dcmtk::log4cplus;

thread_local bool damage_was_logged = false;

bool tells_of_damage(std::string_view message) {
  const auto has = [&](std::string_view words) {
    return message.find(words) != std::string_view::npos;
  };
  // Writers pad the end of a stream, but not the place before a restart marker.
  if (constexpr std::string_view spare = "extraneous bytes before marker 0x"; has(spare)) {
    const std::string_view marker = message.substr(message.find(spare) + spare.size());
    return marker >= "d0" && marker <= "d7";
  }
  return message.starts_with("Corrupt JPEG data") ||
         message.starts_with("Inconsistent progression") || has("has produced insufficient data");
}

class DamageListener final : public logging::Appender {
 public:
  DamageListener() = default;
  ~DamageListener() override { destructorImpl(); }
  DamageListener(const DamageListener&) = delete;
  DamageListener& operator=(const DamageListener&) = delete;

  void close() override {}

 private:
  void append(const logging::spi::InternalLoggingEvent& event) override {
    if (tells_of_damage(event.getMessage().c_str())) damage_was_logged = true;
  }
};

}  // namespace

void listen_for_damage() {
  logging::Logger root = logging::Logger::getRoot();
  root.removeAllAppenders();
  root.addAppender(logging::SharedAppenderPtr(new DamageListener));
  root.setLogLevel(logging::WARN_LOG_LEVEL);
}

bool heard_of_damage() { return std::exchange(damage_was_logged, false); }

}  // namespace coverset
