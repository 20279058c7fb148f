// A product with a bias takes a device two passes, so each bias is left to the fused operation that
// comes next. A row of the output is the model's own feature, and then each inner layer's pools.
#include "encoders/vit/as_graph.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "encoders/vit/patch_pools.h"

namespace coverset::vit {
namespace {

using Name = Graph::Name;

class GraphBuilder {
 public:
  GraphBuilder(const Config& config, Weights& weights, Graph::Type numbers, std::size_t batch)
      : model_(config.architecture),
        pixels_(config.preprocessing),
        batch_(batch),
        width_(model_.width),
        stride_(padded(width_)),
        dense_(model_.layers().size()),
        constants_(weights.constants()),
        graph_{numbers, shape_of(batch, model_.input.height, model_.input.width, 3)},
        ones_(graph_.constant(std::vector<float>(width_, 1))),
        zeros_(graph_.constant(std::vector<float>(width_))) {
    tbb::parallel_for(std::size_t{0}, dense_.size(),
                      [&](std::size_t i) { dense_[i] = weights.layer(i); });
  }

  Graph build(Layers layers) && {
    embed();
    std::vector<Name> parts;
    const std::vector<std::size_t> inner = inner_blocks(model_, layers);
    for (std::size_t block = 0; block < blocks_to_run(model_, layers); ++block) {
      block == model_.depth ? attend_from_probe() : attend(block);
      run_mlp(block);
      for (auto left = std::ranges::count(inner, block); left > 0; --left)
        parts.push_back(flat(layers == Layers::pooled ? pools() : patch_mean(inner_tokens())));
    }
    if (layers != Layers::early) parts.insert(parts.begin(), flat(own_feature()));
    cast(graph_.apply("Concat", parts, {{"axis", 1}}), Graph::Type::float32);
    graph_.nodes.back().outputs = {Graph::output};
    graph_.width = (layers == Layers::early ? 0 : model_.own_width()) +
                   inner.size() * (layers == Layers::pooled ? poolings : 1) * width_;
    return std::move(graph_);
  }

 private:
  Name fused(const char* operation, std::vector<Name> inputs, Graph::Attributes attributes = {}) {
    return graph_.apply(std::string("com.microsoft:") + operation, std::move(inputs),
                        std::move(attributes));
  }
  Name cast(const Name& x, Graph::Type to) {
    return graph_.apply("Cast", {x}, {{"to", static_cast<std::int64_t>(to)}});
  }
  Name reshape(const Name& x, const Graph::Shape& shape) {
    return graph_.apply("Reshape", {x, graph_.integers(shape)});
  }
  Name flat(const Name& x) { return reshape(x, shape_of(batch_, -1)); }
  Name slice(const Name& x, const Graph::Shape& starts, const Graph::Shape& ends) {
    return graph_.apply("Slice", {x, graph_.integers(starts), graph_.integers(ends)});
  }
  Name first_token(const Name& x) { return slice(x, {0, 0}, shape_of(batch_, 1)); }
  Name add(const Name& a, const Name& b) { return graph_.apply("Add", {a, b}); }
  Name multiply(const Name& a, const Name& b) { return graph_.apply("Mul", {a, b}); }

  const Dense& layer(std::size_t block, Role role) const {
    return dense_[layer_index(block, role)];
  }
  /// By so many of the layer's outputs, from `first` on, and without their biases.
  Name product(const Name& x, const Dense& by, std::size_t outputs, std::size_t inputs,
               std::size_t first = 0) {
    const Name weights =
        graph_.constant(by.row(first).data(), shape_of(outputs, inputs), by.shape.inputs);
    return fused("FusedMatMul", {x, weights}, {{"transB", 1}});
  }
  Name biases(const Dense& of, std::size_t outputs, std::size_t first = 0) {
    return graph_.constant(std::span(of.biases).subspan(first, outputs));
  }
  const float* constant(std::size_t row) const { return constants_.at<float>() + row * stride_; }

  Name standardise(const Name& x, float epsilon) {
    return graph_.apply("LayerNormalization", {x, ones_, zeros_}, {{"epsilon", epsilon}});
  }
  /// With the gains and biases that start at that row of the constants.
  Name finish_norm(const Name& standardised, std::size_t row) {
    return add(multiply(standardised, graph_.constant({constant(row), width_})),
               graph_.constant({constant(row + 1), width_}));
  }
  void set_stream(const Name& tokens) {
    stream_ = tokens;
    standardised_ = standardise(tokens, model_.epsilon);
  }
  void add_to_stream(const Name& branch, const Name& bias) {
    standardised_ = fused("SkipLayerNormalization", {branch, stream_, ones_, zeros_, bias},
                          {{"epsilon", model_.epsilon}});
    stream_ = standardised_ + " sum";
    graph_.nodes.back().outputs = {standardised_, "", "", stream_};
  }

  /// Each is a row of its pixels, with their channels together.
  Name patches() {
    const std::size_t side = model_.patch;
    const auto [columns, rows] = model_.grid();
    Name x = cast(Graph::input, graph_.numbers);
    if (columns * side < model_.input.width || rows * side < model_.input.height)
      x = slice(x, {0, 0, 0}, shape_of(batch_, rows * side, columns * side));
    x = reshape(x, shape_of(batch_ * rows, side, columns, 3 * side));
    x = graph_.apply("Transpose", {x}, {{"perm", Graph::Shape{0, 2, 1, 3}}});
    return reshape(x, shape_of(batch_, model_.patches(), -1));
  }

  void embed() {
    const std::size_t area = model_.patch * model_.patch;
    const Dense& planar = dense_[0];
    Dense interleaved = planar;
    // Folded into the weights, these would take them below float16's normal numbers.
    std::vector<float> centres(3 * area);
    std::vector<float> gains(3 * area);
    for (std::size_t k = 0; k < 3 * area; ++k) {
      centres[k] = static_cast<float>(-pixels_.mean[k % 3] / pixels_.rescale);
      gains[k] = static_cast<float>(pixels_.rescale / pixels_.deviation[k % 3]);
      for (std::size_t output = 0; output < width_; ++output)
        interleaved.row(output)[k] = planar.row(output)[k % 3 * area + k / 3];
    }
    Name x = multiply(add(patches(), graph_.constant(centres)), graph_.constant(gains));
    x = product(x, interleaved, width_, 3 * area);
    if (model_.first_patch() > 0)
      x = graph_.apply("Pad", {x, graph_.integers(shape_of(0, model_.first_patch(), 0, 0, 0, 0))});
    std::vector<float> starts(constant(0), constant(model_.tokens()));
    for (std::size_t k = model_.first_patch() * stride_; k < starts.size(); ++k)
      starts[k] += planar.biases[k % stride_];
    set_stream(add(x, graph_.constant(starts.data(), shape_of(model_.tokens(), width_), stride_)));
    if (model_.norms_embeddings) set_stream(finish_norm(standardised_, model_.tokens()));
  }

  /// Attention's weights add up to 1, so the values' biases pass through it unchanged.
  Name biases_after_attention(const Dense& out, std::span<const float> of_values) {
    std::vector<float> sums(width_);
    for (std::size_t k = 0; k < width_; ++k) sums[k] = out.output_for(k, of_values.first(width_));
    return graph_.constant(sums);
  }

  void attend(std::size_t block) {
    const Dense& qkv = layer(block, Role::qkv);
    const Dense& out = layer(block, Role::attention_out);
    // The keys' biases add the same to each of a query's scores, which changes nothing.
    const Name keys = product(standardised_, qkv, width_, width_, stride_);
    const Name values = product(standardised_, qkv, width_, width_, 2 * stride_);
    if (out.shape.rows < model_.tokens()) {
      stream_ = first_token(stream_);
      standardised_ = first_token(standardised_);
    }
    const Name queries = add(product(standardised_, qkv, width_, width_), biases(qkv, width_));
    const Name attended = fused("MultiHeadAttention", {queries, keys, values},
                                {{"num_heads", static_cast<std::int64_t>(model_.heads)}});
    add_to_stream(product(attended, out, width_, width_),
                  biases_after_attention(out, std::span(qkv.biases).subspan(2 * stride_)));
  }

  /// For each picture, a sum of its rows by each row of the weights.
  Name weighted_sums(const Matrix<float>& weights, const Name& rows) {
    std::vector<float> all;
    for (std::size_t i = 0; i < batch_; ++i)
      all.insert(all.end(), weights.flat().begin(), weights.flat().end());
    const Graph::Shape shape = shape_of(batch_, weights.rows(), weights.cols());
    return graph_.apply("MatMul", {graph_.constant(all.data(), shape, weights.cols()), rows});
  }

  void attend_from_probe() {
    const std::size_t heads = model_.heads;
    const Dense& values = dense_.back();
    const Dense& out = layer(model_.depth, Role::attention_out);
    Name x = product(standardised_, layer(model_.depth, Role::qkv), heads, width_);
    x = graph_.apply("Softmax",
                     {graph_.apply("Transpose", {x}, {{"perm", Graph::Shape{0, 2, 1}}})});
    x = product(graph_.apply("MatMul", {x, standardised_}), values, width_, width_);
    Matrix<float> own_channels(heads, width_);
    for (std::size_t k = 0; k < width_; ++k) own_channels(k / (width_ / heads), k) = 1;
    x = multiply(x, graph_.constant(own_channels.data(), shape_of(heads, width_), width_));
    x = product(weighted_sums(Matrix<float>(1, heads, 1), x), out, width_, width_);
    set_stream(add(x, biases_after_attention(out, values.biases)));
  }

  Name activate(const Name& x, const Name& bias) {
    switch (model_.activation) {
      case Activation::gelu:
        return fused("BiasGelu", {x, bias});
      case Activation::tanh_gelu:
        return fused("FastGelu", {x, bias});
      case Activation::quick_gelu:
        return fused("QuickGelu", {add(x, bias)}, {{"alpha", 1.702F}});
      case Activation::silu:
        break;
    }
    return fused("QuickGelu", {add(x, bias)}, {{"alpha", 1.0F}});
  }

  void run_mlp(std::size_t block) {
    const std::size_t hidden = model_.hidden;
    const Dense& in = layer(block, Role::mlp_in);
    const Dense& out = layer(block, Role::mlp_out);
    Name x = product(standardised_, in, hidden, width_);
    x = activate(x, biases(in, hidden));
    if (model_.gated) {
      const Name gates = product(standardised_, in, hidden, width_, padded(hidden));
      x = multiply(x, add(gates, biases(in, hidden, padded(hidden))));
    }
    add_to_stream(product(x, out, width_, hidden), biases(out, width_));
  }

  /// So many of the means that PatchPools takes, of which the first is the plain one.
  Name patch_means(const Name& tokens, std::size_t kinds) {
    Matrix<float> weights(kinds, model_.tokens());
    for (std::size_t t = model_.first_patch(); const PatchWeights& own : patch_weights(model_)) {
      for (std::size_t kind = 0; kind < kinds; ++kind) weights(kind, t) = own[kind];
      ++t;
    }
    return weighted_sums(weights, tokens);
  }
  Name patch_mean(const Name& tokens) { return patch_means(tokens, 1); }
  Name inner_tokens() { return standardise(stream_, inner_epsilon); }

  Name pools() {
    const Name tokens = inner_tokens();
    const Name means = patch_means(tokens, poolings - 1);
    const Name mean = first_token(means);
    const Name gaps = graph_.apply("Sub", {tokens, mean});
    const Name deviation = graph_.apply("Sqrt", {patch_mean(multiply(gaps, gaps))});
    return graph_.apply("Concat",
                        {mean, deviation, slice(means, {0, 1}, shape_of(batch_, poolings - 1))},
                        {{"axis", 1}});
  }

  Name pooled_tokens() {
    const auto norm = [&](const Name& x) { return finish_norm(x, model_.tokens() + 2); };
    switch (model_.pooling) {
      case Pooling::class_token:
        return norm(first_token(standardised_));
      case Pooling::class_and_patch_mean:
        return norm(graph_.apply("Concat", {first_token(standardised_), patch_mean(standardised_)},
                                 {{"axis", 1}}));
      case Pooling::patch_mean:
        return norm(patch_mean(standardised_));
      case Pooling::mean_then_norm:
        return norm(standardise(patch_mean(stream_), model_.epsilon));
      case Pooling::attention:
        break;
    }
    return stream_;
  }

  Name own_feature() {
    if (model_.projection == 0) return pooled_tokens();
    return product(pooled_tokens(), dense_.back(), model_.projection, width_);
  }

  const Architecture& model_;
  const Preprocessing& pixels_;
  std::size_t batch_;
  std::size_t width_;
  std::size_t stride_;
  std::vector<Dense> dense_;
  Bytes constants_;
  Graph graph_;
  Name ones_;
  Name zeros_;
  Name stream_;
  Name standardised_;  ///< The stream's tokens, each after a norm with no weights.
};

}  // namespace

Graph graph_of(const Config& config, Weights& weights, Layers layers, Graph::Type numbers,
               std::size_t batch) {
  return GraphBuilder(config, weights, numbers, batch).build(layers);
}

Features features_in(std::span<const float> row, const Architecture& model, Layers layers) {
  Features features;
  const std::size_t own = layers == Layers::early ? 0 : model.own_width();
  features.own.assign(row.begin(), row.begin() + static_cast<std::ptrdiff_t>(own));
  const std::size_t pools = layers == Layers::pooled ? poolings : 1;
  for (std::size_t first = own; first < row.size(); first += pools * model.width)
    features.add_layer({&row[first], pools, model.width});
  return features;
}

}  // namespace coverset::vit
