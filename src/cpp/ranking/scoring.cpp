#include "ranking/scoring.hpp"

#include <cmath>

#include "curves/sorting/radix_sort.hpp"
#include "ranking/best.hpp"
#include "simd/dispatch.hpp"

namespace pm {
namespace {

// One thread's room for ranking queries.
template <class F>
class alignas(128) QueryRanker {
 public:
  QueryRanker(const std::vector<Measure>& measures, Job& job)
      : depth_(depth_of(measures)), best_(depth_), job_(job) {
    for (const Measure& measure : measures)
      sorts_gains_ |= measure.kind == Measure::kNdcg || measure.kind == Measure::kIdealDcg;
  }

  // Takes a copy, which stays as it is even if the caller's arrays change.
  void load(const Queries& queries, FlatValues grades, FlatValues scores, size_t first,
            size_t end) {
    const size_t n = queries.offset(end) - queries.offset(first);
    convert(grades.dtype, queries.gather(grades, first, end, raw_), n, grades_);
    convert(scores.dtype, queries.gather(scores, first, end, raw_), n, scores_);
    all_finite_ = true;
    for (size_t at = 0; at < n; at += kBlock)
      all_finite_ &= kernels_for<F>().all_finite(&scores_[at], std::min(kBlock, n - at));
  }

  // Of `n` of the loaded rows. Null if one has a bad value.
  const RankedQuery* rank(size_t begin, size_t n) {
    const F* const scores = scores_.data() + begin;
    const double* const grades = grades_.data() + begin;
    if (!count_retrieved(scores, n) || !find_hits(grades, scores, n)) return nullptr;
    if (hits_.size() > kMostCounted && 0 < depth_ && depth_ < n / 8) keep_top_hits(scores, n);
    radix_sort(
        hits_.data(), hits_.size(), [](const Hit& hit) { return hit.key; }, spare_hits_, job_);
    join_ties();
    ranked_.ties.size() > kMostCounted ? rank_by_sorting(grades, scores, n)
                                       : rank_by_counting(scores, n);
    if (sorts_gains_)
      radix_sort(
          ranked_.gains.data(), ranked_.gains.size(),
          [](double gain) { return ~bit_cast<uint64_t>(gain); }, spare_gains_, job_);
    return &ranked_;
  }

 private:
  static constexpr size_t kMostCounted = 128 / sizeof(F);  // passes that take as long as a sort

  // A relevant item that was retrieved.
  struct Hit {
    Bits<F> key;  // ascends as the score falls
    double gain;
  };

  static Bits<F> key_of(F score) { return Bits<F>(~ordered(score)); }
  static F score_of(Bits<F> key) { return from_ordered<F>(Bits<F>(~key)); }

  static size_t depth_of(const std::vector<Measure>& measures) {
    size_t depth = 0;
    for (const Measure& measure : measures) depth = std::max(depth, measure.k);
    return depth;
  }

  template <class T>
  static void convert(DType dtype, const void* values, size_t n, Buffer<T>& out) {
    out.resize(n);
    for (size_t at = 0; at < n; at += kBlock)
      kernels_for<T>().convert(dtype, static_cast<const char*>(values) + at * item_size(dtype),
                               std::min(kBlock, n - at), true, &out[at]);
  }

  bool count_retrieved(const F* scores, size_t n) {
    ranked_.retrieved = n;
    if (all_finite_) return true;
    uint32_t valid = 0, retrieved = 0;
    for (size_t i = 0; i < n; ++i)
      valid += (scores[i] < kInfinity<F>), retrieved += (scores[i] > -kInfinity<F>);
    ranked_.retrieved = retrieved;
    return valid == n;
  }

  static bool is_relevant(double grade) { return bit_cast<uint64_t>(grade) << 1; }

  bool find_hits(const double* grades, const F* scores, size_t n) {
    places_.resize(n);
    uint32_t* const places = places_.data();
    size_t relevant = 0, found = 0;
    for (uint32_t i = 0; i < n; ++i) places[relevant] = i, relevant += is_relevant(grades[i]);
    ranked_.gains.resize(relevant), hits_.resize(relevant);
    bool valid = true;
    for (size_t i = 0; i < relevant; ++i) {
      const double gain = ranked_.gains[i] = grades[places[i]];
      valid &= gain > 0 && gain <= kMaxGrade;
      hits_[found] = {key_of(scores[places[i]]), gain};
      found += scores[places[i]] > -kInfinity<F>;
    }
    hits_.resize(found);
    return valid;
  }

  void keep_top_hits(const F* scores, size_t n) {
    best_.clear();
    best_.offer(scores, n, 0);
    const Bits<F> last = key_of(F(best_.worst()));
    size_t kept = 0;
    for (size_t i = 0; i < hits_.size(); ++i) {
      const Hit hit = hits_[kept] = hits_[i];
      kept += hit.key <= last;
    }
    hits_.resize(kept);
  }

  // Leaves in each tie's `above` the hits above it, which is also the place of its first.
  void join_ties() {
    ranked_.ties.resize(hits_.size());
    size_t count = 0;
    for (size_t begin = 0, end = 1; begin < hits_.size(); begin = end++) {
      while (end < hits_.size() && hits_[end].key == hits_[begin].key) ++end;
      if (end - begin > 2)  // so that the sum has the same bits for any order of the rows
        radix_sort(
            &hits_[begin], end - begin, [](const Hit& hit) { return bit_cast<uint64_t>(hit.gain); },
            spare_hits_, job_);
      double gain = 0;
      for (size_t i = begin; i < end; ++i) gain += hits_[i].gain;
      ranked_.ties[count++] = {begin, end - begin, end - begin, gain};
    }
    ranked_.ties.resize(count);
  }

  void rank_by_counting(const F* scores, size_t n) {
    for (size_t at = 0; at < ranked_.ties.size(); ++at) {
      Tie& tie = ranked_.ties[at];
      const F own = score_of(hits_[tie.above].key);
      Bits<F> above = 0, equal = 0;
      for (size_t i = 0; i < n; ++i) above += scores[i] > own, equal += scores[i] == own;
      tie.above = above, tie.size = equal;
      if (above + equal >= depth_) ranked_.ties.resize(at + 1);
    }
  }

  void rank_by_sorting(const double* grades, const F* scores, size_t n) {
    misses_.resize(n + 1);
    Bits<F>* const keys = misses_.data();
    size_t count = 0;
    for (size_t i = 0; i < n; ++i)
      keys[count] = key_of(scores[i]), count += !is_relevant(grades[i]);
    radix_sort(keys, count, [](Bits<F> key) { return key; }, spare_keys_, job_);
    keys[count] = ~Bits<F>{0};
    for (size_t at = 0, next = 0; at < ranked_.ties.size(); ++at) {
      Tie& tie = ranked_.ties[at];
      const Bits<F> own = hits_[tie.above].key;
      while (keys[next] < own) ++next;
      tie.above += next;
      for (; keys[next] == own; ++next) ++tie.size;
    }
  }

  size_t depth_;  // the lowest rank that any measure looks at
  bool sorts_gains_ = false, all_finite_ = true;
  Best best_;
  Job& job_;
  RankedQuery ranked_;
  Buffer<uint64_t> raw_;
  Buffer<double> grades_, spare_gains_;
  Buffer<F> scores_;
  Buffer<uint32_t> places_;
  Buffer<Hit> hits_, spare_hits_;
  Buffer<Bits<F>> misses_, spare_keys_;
};

template <class F>
bool score_as(const Queries& queries, FlatValues grades, FlatValues scores, const uint8_t* skipped,
              const std::vector<Measure>& measures, double* out, Job& job) {
  std::vector<QueryRanker<F>> rankers(Job::workers_for(4 * queries.rows()), {measures, job});
  std::atomic<bool> valid{true};
  queries.in_stretches(rankers.size(), job, [&](size_t first, size_t end, size_t worker) {
    if (!valid) return;
    QueryRanker<F>& ranker = rankers[worker];
    ranker.load(queries, grades, scores, first, end);
    for (size_t query = first; query < end; ++query) {
      const size_t begin = queries.offset(query), n = queries.offset(query + 1) - begin;
      const bool counts = !skipped || !skipped[query];
      const RankedQuery* ranked = counts ? ranker.rank(begin - queries.offset(first), n) : nullptr;
      if (counts && !ranked) return void(valid = false);
      for (size_t i = 0; i < measures.size(); ++i)
        out[i * queries.size() + query] = ranked ? value_of(measures[i], *ranked) : kNaN;
    }
  });
  return valid;
}

}  // namespace

bool score_queries(const Queries& queries, FlatValues grades, FlatValues scores,
                   const uint8_t* skipped, const std::vector<Measure>& measures, double* out,
                   Job& job) {
  const bool is_narrow = item_size(scores.dtype) < 4 || scores.dtype == DType::kF32;
  return (is_narrow ? score_as<float> : score_as<double>)(queries, grades, scores, skipped,
                                                          measures, out, job);
}

}  // namespace pm
