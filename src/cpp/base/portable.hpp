// What differs between compilers, processors and operating systems, but for threads and vectors.
//
// Functions are `static` because the per-target files include this header: a shared copy that was
// compiled for AVX2 could otherwise be linked into the portable path.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__x86_64__) || defined(_M_X64)
#define PM_X86
#include <xmmintrin.h>
#endif
#ifdef _MSC_VER
#include <intrin.h>
#endif
#ifdef __linux__
#include <sys/mman.h>
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "pymetrics needs a little-endian processor"
#endif

#ifdef _MSC_VER
#define PM_INLINE __forceinline
#define PM_NOINLINE __declspec(noinline)
#define PM_UNLIKELY(condition) (condition)
#else
#define PM_INLINE inline __attribute__((always_inline))
#define PM_NOINLINE __attribute__((noinline))
#define PM_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#endif

namespace pm {

using std::int16_t, std::int32_t, std::int64_t, std::int8_t, std::size_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

template <class To, class From>
static PM_INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// The bits needed to write `x`: 0 for 0.
static PM_INLINE int bit_width(uint64_t x) {
#ifdef _MSC_VER
  unsigned long top;
  return _BitScanReverse64(&top, x) ? int(top) + 1 : 0;
#else
  return x ? 64 - __builtin_clzll(x) : 0;
#endif
}

// The place of the lowest set bit, of which there must be one.
static PM_INLINE int lowest_bit(uint64_t x) {
#ifdef _MSC_VER
  unsigned long place;
  _BitScanForward64(&place, x);
  return int(place);
#else
  return __builtin_ctzll(x);
#endif
}

static PM_INLINE void prefetch(const void* address) {
#if defined(__GNUC__)
  __builtin_prefetch(address);
#elif defined(PM_X86)
  _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0);
#else
  (void)address;
#endif
}

// True if the processor and the system support AVX2, FMA and F16C.
static inline bool can_run_avx2() {
#if defined(PM_X86) && defined(_MSC_VER)
  int basic[4], extended[4];
  __cpuid(basic, 1);
  __cpuidex(extended, 7, 0);
  const int needed = 1 << 12 | 1 << 27 | 1 << 29;  // FMA, XGETBV, F16C
  return (basic[2] & needed) == needed && (extended[1] & 1 << 5) && (_xgetbv(0) & 6) == 6;
#elif defined(PM_X86)
  // A static initializer calls this, and Apple's linker may put it before the runtime's own.
  __builtin_cpu_init();
  unsigned eax = 1, ebx, ecx = 0, edx;
  __asm__("cpuid" : "+a"(eax), "=b"(ebx), "+c"(ecx), "=d"(edx));
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && (ecx & 1 << 29);
#else
  return false;
#endif
}

// VBMI2 is not used. It marks the processors that keep their clock speed with 512-bit vectors.
static inline bool can_run_avx512() {
#if defined(PM_X86) && defined(_MSC_VER)
  int extended[4];
  __cpuidex(extended, 7, 0);
  const unsigned needed =
      1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31;  // F, DQ, CD, BW, VL
  return can_run_avx2() && (unsigned(extended[1]) & needed) == needed && (extended[2] & 1 << 6) &&
         (_xgetbv(0) & 0xe0) == 0xe0;
#elif defined(PM_X86)
  return can_run_avx2() && __builtin_cpu_supports("avx512f") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi2");
#else
  return false;
#endif
}

// Resets rounding, traps and flush-to-zero to IEEE's defaults; returns what to restore.
static inline uint64_t reset_float_mode() {
#if defined(PM_X86)
  const unsigned before = _mm_getcsr(), sticky_flags = 0x3f, standard = 0x1f80;
  if ((before & ~sticky_flags) == standard) return 0;
  _mm_setcsr(standard);
  return uint64_t{1} << 32 | before;
#elif defined(__aarch64__) && defined(__GNUC__)
  uint64_t before;
  __asm__ volatile("mrs %0, fpcr" : "=r"(before));
  if (before) __asm__ volatile("msr fpcr, xzr" ::: "memory");
  return before;
#else
  return 0;
#endif
}

static inline void restore_float_mode(uint64_t before) {
  if (!before) return;
#if defined(PM_X86)
  _mm_setcsr(unsigned(before));
#elif defined(__aarch64__) && defined(__GNUC__)
  __asm__ volatile("msr fpcr, %0" ::"r"(before) : "memory");
#endif
}

// Gives back the memory of values that will not be read again, before their buffer is freed.
static inline void discard_pages([[maybe_unused]] void* data, [[maybe_unused]] size_t bytes) {
#ifdef __linux__
  constexpr size_t kLargestPage = size_t{1} << 16;
  const size_t lead = (0 - reinterpret_cast<uintptr_t>(data)) % kLargestPage;
  if (bytes >= lead + kLargestPage)
    madvise(static_cast<char*>(data) + lead, (bytes - lead) / kLargestPage * kLargestPage,
            MADV_DONTNEED);
#endif
}

// Faulting in small pages costs more than sorting what they hold.
static inline void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  // Whole pages from the first byte on: a mapping advised in part can no longer grow in place.
  const size_t lead = reinterpret_cast<uintptr_t>(data) % 4096;
  if (bytes >= size_t{4} << 20)
    madvise(static_cast<char*>(data) - lead, bytes + lead, MADV_HUGEPAGE);
#endif
}

}  // namespace pm
