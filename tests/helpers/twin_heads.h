#pragma once

#include <Eigen/Core>

#include "coverset/options.h"

// Every solver but ridge, as docs/internals/methods.md defines it: in double, with plain weight
// vectors.
namespace coverset::testing {

Eigen::MatrixXd to_eigen(MatrixView<float> values);
Eigen::MatrixXd softmax_rows(const Eigen::MatrixXd& logits);

struct Labelled {
  Eigen::MatrixXd v;  ///< Unit rows.
  Eigen::MatrixXd one_hot;
  Eigen::MatrixXd text;
  double scale = 0;
  Eigen::Index counted = 0;  ///< The N in a lambda.
};

/// For the unit `rows`.
Eigen::MatrixXd head_logits(const Labelled& data, const FitOptions& options,
                            const Eigen::MatrixXd& rows);

double cross_entropy(const Eigen::MatrixXd& logits, const Eigen::MatrixXd& one_hot);
/// ZS-LP's loss or, if `anchored`, CLAP's.
double cosine_loss(const Labelled& data, const Eigen::MatrixXd& weights, bool anchored);

}  // namespace coverset::testing
