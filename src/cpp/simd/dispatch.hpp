// Which copy of the kernels runs.
#pragma once

#include <string_view>
#include <vector>

#include "simd/kernels.hpp"

namespace pm {

// Those this processor can run, the fastest last.
std::vector<const Kernels*> available_kernels();

const Kernels& kernels();

// False if the processor cannot run it. Not for use while a job runs.
bool select_kernels(std::string_view name);

template <class F>
const FloatKernels<F>& kernels_for(const Kernels& from = kernels()) {
  if constexpr (sizeof(F) == 4) {
    return from.f32;
  } else {
    return from.f64;
  }
}

}  // namespace pm
