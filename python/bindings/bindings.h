#pragma once

#include <fmt/ranges.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <optional>

#include "coverset/coverset.h"

namespace coverset::python {

namespace nb = nanobind;
using Texts = std::vector<std::string>;

void bind_options(nb::module_& module);
void bind_data(nb::module_& module);
void bind_predictor(nb::module_& module);
void bind_studies(nb::module_& module);

template <class Enum>
Enum value_named(const std::string& name, const char* field) {
  if (const auto found = from_name<Enum>(name)) return *found;
  throw OptionError(fmt::format("{} is {:?}; it must be one of {}", field, name,
                                fmt::join(names_of<Enum>, ", ")));
}

using Values = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

inline MatrixView<float> view_of(const Values& values) {
  return {values.data(), values.shape(0), values.shape(1)};
}

/// For a property of the matrix's owner, which the array then keeps alive.
template <class T>
nb::ndarray<nb::numpy, T> array_of(Matrix<T>& matrix) {
  return {matrix.data(), {matrix.rows(), matrix.cols()}};
}
template <class T>
nb::ndarray<nb::numpy, T> array_of(std::vector<T>& values) {
  return {values.data(), {values.size()}};
}

/// Runs `work` without the GIL, on at most that many threads unless it is 0. Ctrl-C stops it.
template <class Work>
auto released(std::size_t threads, const Work& work) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds interval(50);
  auto next = Clock::now() + interval;
  const auto check = [&] {
    if (Clock::now() < next) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    next = Clock::now() + interval;
  };
  std::unique_ptr<decltype(work())> result;  // It may have no default.
  const nb::gil_scoped_release no_gil;
  run_supervised(threads, check, [&] { result = std::make_unique<decltype(work())>(work()); });
  auto value = std::move(*result);
  return value;
}

}  // namespace coverset::python
