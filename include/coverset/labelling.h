#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "coverset/workflow.h"

namespace coverset {

struct LabelOptions {
  std::vector<std::string> classes = {};  ///< Beside those that the table has already.
  Alpha alpha = {};                       ///< Decides how many patients a class needs.
};

/// A table of images whose labels are being filled in. Each change is saved at once, and other
/// programs may edit the file meanwhile. It is safe among threads.
class Labelling {
 public:
  struct Case {
    std::string id;
    std::string label;
  };
  struct Class {
    std::string name;
    std::size_t images = 0;
    std::size_t patients = 0;
    std::size_t needed = 0;  ///< The patients that its miss rate needs.
  };
  struct Progress {
    std::vector<Class> classes;
    std::size_t cannot_tell = 0;
    std::size_t left = 0;
  };

  struct Saving {
    bool is_saved;
    std::string label;  ///< That the case has now.
  };

  /// The input is the path of a CSV table in which each row names one image.
  explicit Labelling(const Data& table, const LabelOptions& options = {},
                     const Listener& listener = {});

  // These three first take in what others have changed. A label of its own that an older copy of
  // the table has blanked, or made `cannot tell` again, is put back.
  std::vector<Case> cases() const;
  Progress progress() const;
  /// It changes nothing unless the case still has the label `seen`. An empty label takes one away.
  Saving set(std::size_t row, const std::string& seen, const std::string& label) const;

  /// A JPEG of the image as an encoder is given it. Empty if there is none that can be read.
  std::string picture(std::size_t row) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace coverset
