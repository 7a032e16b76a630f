#include "curves/areas/areas.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "sums/sweep.hpp"

namespace pm {
namespace {

template <class Summed>
Area sum_steps(const double* tp, const double* fp, size_t points, const uint8_t* resolved,
               Job& job) {
  const size_t steps = points - 1;
  std::vector<Summed> pieces(sweep_tasks(steps), Summed({tp[0], fp[0]}));
  // A step without positives adds nothing to precision. The test pays only if most are such.
  const bool skips = std::is_same_v<Summed, PrecisionArea> && 16 * tp[0] < fp[0];
  job.parallel_ranges(steps, kSweepPiece, Job::workers_for(steps),
                      [&](size_t begin, size_t end, size_t) {
                        Summed area = pieces[begin / kSweepPiece];
                        for (size_t i = begin; i < end; ++i) {
                          if (skips && tp[i] == tp[i + 1]) continue;
                          const Point above{tp[i + 1], fp[i + 1]}, through{tp[i], fp[i]};
                          area.step(above, through);
                          if (resolved && !resolved[i]) area.unresolved(above, through);
                        }
                        pieces[begin / kSweepPiece] = area;
                      });
  for (size_t piece = 1; piece < pieces.size(); ++piece) pieces[0] += pieces[piece];
  return pieces[0].result();
}

// The ROC area and its bounds, if they are sums of whole numbers that a float64 holds. Those need
// no compensation, and may be added in any order.
std::optional<Area> roc_without_rounding(const double* tp, const double* fp, size_t points,
                                         const uint8_t* resolved, Job& job) {
  const double whole = 2 * tp[0] * fp[0];
  const auto fraction = [](double count) { return std::abs(count - (count + 0x1p52 - 0x1p52)); };
  if (!(whole > 0 && whole < 0x1p52) || fraction(tp[0]) + fraction(fp[0]) > 0) return {};
  struct Piece {
    double area, margin, fractions;
  };
  const size_t steps = points - 1;
  std::vector<Piece> pieces(sweep_tasks(steps));
  job.parallel_ranges(steps, kSweepPiece, Job::workers_for(steps),
                      [&](size_t begin, size_t end, size_t) {
                        Piece sum{};
                        for (size_t i = begin; i < end && sum.fractions == 0; ++i) {
                          const double width = fp[i] - fp[i + 1];
                          sum.area += width * (tp[i] + tp[i + 1]);
                          sum.fractions = fraction(tp[i + 1]) + fraction(fp[i + 1]);
                          if (resolved) sum.margin += width * (tp[i] - tp[i + 1]) * !resolved[i];
                        }
                        pieces[begin / kSweepPiece] = sum;
                      });
  Piece all{};
  for (const Piece& piece : pieces)
    all.area += piece.area, all.margin += piece.margin, all.fractions += piece.fractions;
  if (all.fractions > 0 || fp[steps] != 0) return {};
  return Area{all.area / whole, (all.area - all.margin) / whole, (all.area + all.margin) / whole};
}

template <class Summed>
AreaAndTotals sum_cells(const Cells& cells, Job& job) {
  const Sums& sums = cells.sums;
  std::vector<std::optional<Summed>> pieces(sweep_tasks(cells.size()));
  Point totals{};
  sweep(sums, 0, cells.size(), job,
        [&](size_t task, size_t begin, size_t end, auto cut, const auto& all) {
          Summed area({all.tp.rounded(), all.fp.rounded()});
          Point through{cut.tp.rounded(), cut.fp.rounded()};
          if (task == 0) totals = through;
          for (size_t i = begin; i < end; ++i) {
            cut.pass(sums[2 * i], sums.window().limbs);
            const Point above{cut.tp.rounded(), cut.fp.rounded()};
            area.step(above, through);
            if (!cells.resolved(i)) area.unresolved(above, through);
            through = above;
          }
          pieces[task] = area;
        });
  for (size_t task = 1; task < pieces.size(); ++task) *pieces[0] += *pieces[task];
  return {pieces[0]->result(), totals};
}

}  // namespace

double normalising_scale(double total) {
  return power_of_two(std::clamp(-(decompose(total).exponent + 52), -1000, 1000));
}

Area padded(Area area) {
  constexpr double kMargin = 1e-14;
  if (!(area.low < area.high)) return area;
  return {area.value, std::max(area.low - kMargin, 0.0), std::min(area.high + kMargin, 1.0)};
}

Area RocArea::result() const {
  const double whole = 2 * whole_.value(), area = twice_area_.value(),
               margin = twice_margin_.value();
  if (whole == 0) return {kNaN, kNaN, kNaN};
  return {area / whole, (area - margin) / whole, (area + margin) / whole};
}

// At best the positives come first, tied. At worst they come last, one sliver at a time; precision
// is then concave, so the trapezoid under it is a lower bound.
void PrecisionArea::unresolved(Point above, Point through) {
  const double width = (through.tp - above.tp) * tp_scale_,
               last = precision(through.tp, through.fp);
  below_ += width * (last - precision(above.tp, through.fp)) / 2;
  above_ += width * (precision(through.tp, above.fp) - last);
}

Area PrecisionArea::result() const {
  const double whole = whole_.value(), area = area_.value();
  if (whole == 0) return {kNaN, kNaN, kNaN};
  return {area / whole, (area - below_.value()) / whole, (area + above_.value()) / whole};
}

Area area_under(AreaKind kind, const double* tp, const double* fp, size_t points,
                const uint8_t* resolved, Job& job) {
  const bool roc = kind == AreaKind::kRoc;
  if (const auto area = roc ? roc_without_rounding(tp, fp, points, resolved, job) : std::nullopt)
    return *area;
  const Area area =
      (roc ? sum_steps<RocArea> : sum_steps<PrecisionArea>)(tp, fp, points, resolved, job);
  return padded(area);
}

AreaAndTotals area_of_cells(AreaKind kind, const Cells& cells, Job& job) {
  const auto [area, totals] =
      (kind == AreaKind::kRoc ? sum_cells<RocArea> : sum_cells<PrecisionArea>)(cells, job);
  const bool has_no_rounding =
      kind == AreaKind::kRoc && totals.tp * totals.fp < 0x1p51 &&
      (cells.unit_weights || cells.sums.used(0, cells.sums.size()).value_or(Window{}).low >= 0);
  return {has_no_rounding ? area : padded(area), totals};
}

}  // namespace pm
