// One class's weight above any threshold, as a step function whose steps are bands.
//
// Adding two outlines adds their bands, and loses nothing. Thinning drops scores, and widens a band
// to cover the bands that it replaces. So the true weight always lies within, in whatever order the
// rows came. This is the quantile summary of Greenwald and Khanna, with weights.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "curves/state/cells.hpp"
#include "rows/batch.hpp"

namespace pm {

struct Band {
  double low, high;

  Band operator+(const Band& other) const { return {low + other.low, high + other.high}; }
};

struct Outline {
  std::vector<double> scores;  // ascending
  std::vector<Band> bands{
      {0, 0}};  // band i is for thresholds from scores[i - 1] to below scores[i]

  static Outline of(const Cells& cells, int label);
  // Throws std::invalid_argument unless it could have come from rows.
  void check() const;

  Outline operator+(const Outline& other) const;
  // Keeps at most `size` scores. Bands stay narrowest at both ends, and where the share of the
  // weight above is `focus`.
  void thin(size_t size, std::optional<double> focus);
};

using Outlines = std::array<Outline, 2>;  // negatives, positives
// For each class, the share of its weight above the threshold that matters most.
using Focus = std::array<std::optional<double>, 2>;

// Calls visit(band of a, band of b) for each range of thresholds in which neither changes, and
// cross(score) between two ranges.
template <class Visit, class Cross>
void overlay(const Outline& a, const Outline& b, Visit visit, Cross cross) {
  for (size_t i = 0, j = 0;;) {
    visit(a.bands[i], b.bands[j]);
    const double next_a = i < a.scores.size() ? a.scores[i] : kInfinity<double>,
                 next_b = j < b.scores.size() ? b.scores[j] : kInfinity<double>;
    const double next = std::min(next_a, next_b);
    if (next == kInfinity<double>) return;
    cross(next);
    i += next_a == next, j += next_b == next;
  }
}

// Of checked rows with scores from 0 to 1. Each class keeps at most about `size` scores, with bands
// like those of `Outline::thin`. Their widths are shares of these rows' weight, so they do not add
// up over many such outlines.
Outlines outlines_of(const Batch& rows, size_t size, const Focus& focus, Job& job);

}  // namespace pm
