// Compiled once per instruction set, with PM_TARGET naming it.
//
// Nothing here or in the headers below may call a function or template that other files also
// use: the linker keeps one copy of it, and older processors crash if that is the AVX2 one.
#include "simd/add.hpp"
#include "simd/argmax.hpp"
#include "simd/check.hpp"
#include "simd/compare.hpp"
#include "simd/exact_sums.hpp"
#include "simd/keys.hpp"
#include "simd/labels.hpp"
#include "simd/load.hpp"
#include "simd/losses.hpp"
#include "simd/rank.hpp"

#define PM_QUOTE(name) #name
#define PM_NAME(name) PM_QUOTE(name)

namespace pm::PM_TARGET {

template <class F>
constexpr FloatKernels<F> kFloatKernels = {
    convert<F>,        all_finite<F>,    all_in_unit_interval<F>,
    extremes<F>,       rank<F>,          count_above<F>,
    add_weights<F>,    bins<F>,          cell_keys<F>,
    pack<F>,           key_range<F>,     unpack<F>,
    argmax_of_rows<F>, raise_highest<F>, losses<F>,
    errors<F>,         copy_padded<F>,
};

const Kernels kKernels = {
    PM_NAME(PM_TARGET),
    labels,
    class_ids,
    match_ids,
    integers,
    mark_keys,
    look_up,
    unit_blocks,
    number,
    top_bits,
    sift,
    sum_values,
    count_positives,
    crowded,
    add_ones,
    count_ranks,
    match,
    least_magnitude,
    extract_digit,
    extract_by_group,
    multiply_exactly,
    add_precisions,
    kFloatKernels<float>,
    kFloatKernels<double>,
};

}  // namespace pm::PM_TARGET
