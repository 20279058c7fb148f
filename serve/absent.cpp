#include "coverset/error.h"
#include "server.h"

namespace coverset::serve {

namespace {

[[noreturn]] void refuse_to_serve() {
  throw Error(
      "this build of coverset has no server. Install the wheel or the conda package, or build it "
      "with cpp-httplib 0.43 or later");
}

}  // namespace

void serve(const ServerOptions&, const std::function<Deployment()>&, const Listener&,
           const std::function<void(const std::string&)>&) {
  refuse_to_serve();
}

void serve_labelling(const ServerOptions&, const Labelling&, const Listener&,
                     const std::function<void(const std::string&)>&) {
  refuse_to_serve();
}

}  // namespace coverset::serve
