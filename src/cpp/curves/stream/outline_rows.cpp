// From rows to outlines, while sorting few of them.
//
// The rows are counted in fine bins. A bin that holds little enough of a class is a band as it is.
// Only the rows of the other bins, which are heavy, are gathered and sorted.

#include <cmath>

#include "curves/sorting/partition.hpp"
#include "curves/sorting/radix_sort.hpp"
#include "curves/stream/outline.hpp"

namespace pm {
namespace {

// The rows are read in this many parts on any threads, since sums of weights round.
constexpr size_t kParts = 2;
// How much wider a band of bins may be than one of sorted rows.
constexpr double kLeeway = 5;

// How wide a band may be: narrowest at both ends and around the focus.
struct Widths {
  double total, scale, exact_reach;
  std::optional<double> focus;

  // Anywhere between these two weights above.
  double within(double from, double to) const {
    double to_landmark = std::min(from, total - to);
    if (focus) {
      const double at = *focus * total;
      to_landmark = std::min(to_landmark, std::max(at - to, from - at) - exact_reach * total);
    }
    return to_landmark > 0 ? total * std::sqrt(to_landmark / total) * scale : 0;
  }
};

// Takes one class from its highest score down.
class Tracer {
 public:
  explicit Tracer(const Widths& widths) : widths_(widths) {}

  PM_INLINE void add_row(double score, double weight, bool is_last) {
    const double before = std::exchange(above_, above_ + weight);
    if (above_ > low_ + width_ || is_last) keep(score, before);
  }
  // upper_edge() is above this bin's scores, and not above any earlier one.
  template <class Edge>
  PM_INLINE void add_bin(double weight, Edge upper_edge) {
    if (above_ + weight > low_ + kLeeway * width_ && above_ > low_) keep(upper_edge(), above_);
    above_ += weight;
  }

  Outline finish() {
    std::reverse(made_.scores.begin(), made_.scores.end());
    std::reverse(made_.bands.begin(), made_.bands.end());
    return std::move(made_);
  }

 private:
  void keep(double score, double before) {
    if (made_.scores.empty() || made_.scores.back() != score) {
      made_.bands.back().high = before;
      made_.scores.push_back(score), made_.bands.emplace_back();
    }
    made_.bands.back() = {above_, above_};
    low_ = above_, width_ = widths_.within(above_, above_);
  }

  Widths widths_;
  Outline made_;
  double above_ = 0, low_ = 0, width_ = 0;  // the last two are of the latest band
};

template <class Item>
class Outliner {
 public:
  Outliner(const Batch& rows, size_t size, Job& job)
      : job_(job),
        reader_(rows, format_for<Item>(), job),
        workers_(Job::workers_for(reader_.rows())),
        size_(size),
        plan_(plan_bins<F>(
            reader_, [](const Block& block, size_t i) { return stretched(scores_of<F>(block)[i]); },
            bit_width(size), 4)),
        bins_(size_t{plan_.last} + 2),
        is_heavy_(2 * bins_) {}

  Outlines run(const Focus& focus) {
    job_.parallel(kParts, workers_, [&](size_t part, size_t) { count(part); });
    Widths widths[2];
    job_.parallel(2, workers_,
                  [&](size_t label, size_t) { widths[label] = mark_heavy(label, focus[label]); });
    job_.parallel(kParts, workers_, [&](size_t part, size_t) { gather(part); });
    Outlines made;
    job_.parallel(2, workers_,
                  [&](size_t label, size_t) { made[label] = trace(label, widths[label]); });
    return made;
  }

 private:
  using F = typename Item::Score;
  using Sum = std::conditional_t<Item::kWeighted, double, uint32_t>;

  // Calls use(block, places), where a place is label * bins + bin.
  template <class Use>
  void read(size_t part, Use use) const {
    const size_t rows = reader_.rows();
    reader_.read(rows * part / kParts, rows * (part + 1) / kParts, [&](const Block& block) {
      alignas(64) uint32_t places[kBlock];
      kernels_for<F>().bins(plan_, scores_of<F>(block), block.size, places);
      const uint8_t* const labels = block.labels;
      const auto bins = uint32_t(bins_);
      for (size_t i = 0, n = block.size; i < n; ++i) places[i] += bins & (0u - labels[i]);
      use(block, places);
    });
  }

  void count(size_t part) {
    Sum* const sums = (sums_[part] = Buffer<Sum>::zeros(2 * bins_)).data();
    read(part, [&](const Block& block, const uint32_t* places) {
      if constexpr (Item::kWeighted) {
        const F* const weights = static_cast<const F*>(block.weights);
        for (size_t i = 0; i < block.size; ++i) sums[places[i]] += weights[i];
      } else {
        kernels().add_ones(places, block.size, 0, sums, block.ahead);
      }
    });
  }

  // Also adds the parts' sums up, into the first.
  Widths mark_heavy(size_t label, std::optional<double> focus) {
    Sum* const sums = &sums_[0][label * bins_];
    for (size_t part = 1; part < kParts; ++part) {
      const Sum* const more = &sums_[part][label * bins_];
      for (size_t bin = 0; bin < bins_; ++bin) sums[bin] += more[bin];
    }
    constexpr size_t kRun = 32;  // bins that share a limit
    std::vector<double> above{0};
    for (size_t end = bins_; end; end -= std::min(end, kRun))
      above.push_back(above.back() +
                      std::accumulate(sums + end - std::min(end, kRun), sums + end, Sum{0}));
    const Widths widths{above.back(), 3 / double(size_),
                        double(size_) / 16 / double(reader_.rows()), focus};
    uint8_t* const is_heavy = &is_heavy_[label * bins_];
    for (size_t end = bins_, run = 0; end; end -= std::min(end, kRun), ++run) {
      const auto limit = Sum(kLeeway * widths.within(above[run], above[run + 1]));
      for (size_t bin = end - std::min(end, kRun); bin < end; ++bin)
        is_heavy[bin] = sums[bin] > limit;
    }
    return widths;
  }

  void gather(size_t part) {
    const uint8_t* const is_heavy = is_heavy_.data();
    read(part, [&](const Block& block, const uint32_t* places) {
      uint16_t rows[kBlock];
      size_t count = 0;
      for (size_t i = 0, n = block.size; i < n; ++i)
        rows[count] = uint16_t(i), count += is_heavy[places[i]];
      if (!count) return;
      const BlockItems<Item> items(block);
      for (const bool label : {false, true}) {
        Buffer<Item>& heavy = heavy_[part].by_label[label];
        Item* next = heavy.extend(count);
        for (size_t k = 0; k < count; ++k) next += (*next = items[rows[k]]).label() == label;
        heavy.resize(size_t(next - heavy.data()));
      }
    });
  }

  Outline trace(size_t label, const Widths& widths) {
    Buffer<Item>&items = heavy_[0].by_label[label], scratch;
    for (size_t part = 1; part < kParts; ++part) {
      const Buffer<Item> more = std::move(heavy_[part].by_label[label]);
      items.append(more.data(), more.size());
    }
    sort_by_score(items.data(), items.size(), scratch, job_);
    // Bin 0 is for negative scores, and bin 1 has no lower edge.
    const auto lower_edge = [&](size_t bin) {
      return bin > 1 ? least_stretched_to<F>(plan_.low + (Bits<F>(bin - 1) << plan_.shift)) : F(0);
    };
    const Sum* const sums = &sums_[0][label * bins_];
    const uint8_t* const is_heavy = &is_heavy_[label * bins_];
    Tracer tracer(widths);
    for (size_t bin = bins_, left = items.size(); left && bin--;) {
      if (!is_heavy[bin]) {
        tracer.add_bin(double(sums[bin]), [&] { return lower_edge(bin + 1); });
        continue;
      }
      for (const F edge = lower_edge(bin); left && items[left - 1].score(false) >= edge; --left)
        tracer.add_row(items[left - 1].score(false), items[left - 1].magnitude(), left == 1);
    }
    return tracer.finish();
  }

  struct alignas(128) Gathered {
    Buffer<Item> by_label[2];
  };

  Job& job_;
  const Reader reader_;
  const size_t workers_, size_;
  const BinPlan<F> plan_;
  const size_t bins_;
  Buffer<uint8_t> is_heavy_;
  Buffer<Sum> sums_[kParts];
  Gathered heavy_[kParts];
};

}  // namespace

Outlines outlines_of(const Batch& rows, size_t size, const Focus& focus, Job& job) {
  return with_item_type(
      rows, [&](auto item) { return Outliner<decltype(item)>(rows, size, job).run(focus); });
}

}  // namespace pm
