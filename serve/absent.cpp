#include "coverset/error.h"
#include "server.h"

namespace coverset::serve {

void serve(const ServerOptions&, const std::function<Deployment()>&, const Listener&,
           const std::function<void(const std::string&)>&) {
  throw Error(
      "this build of coverset has no server. Install the wheel or the conda package, or build it "
      "with cpp-httplib 0.43 or later");
}

}  // namespace coverset::serve
