#include "bindings.h"

// NOLINTNEXTLINE(performance-unnecessary-value-param, readability-identifier-naming)
NB_MODULE(_native, module) {
  using namespace coverset;
  using namespace coverset::python;
  module.attr("version") = COVERSET_VERSION;
  // The last that fits is used.
  const nb::exception<Error> failed(module, "Error", PyExc_RuntimeError);
  const nb::exception<InputError> input(module, "InputError", PyExc_ValueError);
  const nb::exception<OptionError> option(module, "OptionError", PyExc_ValueError);
  bind_options(module);
  bind_data(module);
  bind_predictor(module);
  bind_studies(module);
}
