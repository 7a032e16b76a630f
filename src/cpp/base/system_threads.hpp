// What threads need that differs between operating systems.
#pragma once

#include <initializer_list>
#include <thread>

#include "base/portable.hpp"

#ifndef _WIN32
#include <pthread.h>
#include <signal.h>
#endif

namespace pm {

// Any of the three may be null. False where there is no fork.
inline bool around_fork([[maybe_unused]] void (*before)(), [[maybe_unused]] void (*in_parent)(),
                        [[maybe_unused]] void (*in_child)()) {
#ifdef _WIN32
  return false;
#else
  return pthread_atfork(before, in_parent, in_child) == 0;
#endif
}

// The main thread's stack is mapped as it is used, and where a memory limit forbids that, the
// process is killed in place of getting an error. So the kernel's share is mapped up front.
inline void reserve_stack() {
#ifdef __linux__
  constexpr size_t kBytes = size_t{1} << 19;
  const auto touch = []() PM_NOINLINE {
    [[maybe_unused]] volatile char unused[kBytes];
    unused[0] = 0;
  };
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes)) return;
  void* lowest = nullptr;
  size_t size = 0;
  const bool known = !pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  const size_t room =
      reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - reinterpret_cast<uintptr_t>(lowest);
  if (known && room > 2 * kBytes && room < size) touch();
#endif
}

// A thread started while one of these lives takes no signal that is meant for the host's threads.
class SignalsBlocked {
#ifndef _WIN32
 public:
  SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
#endif
};

// The cores that a thread may run on; at first, those of the thread that makes this.
class Cores {
#ifdef __linux__
 public:
  Cores() { sched_getaffinity(0, sizeof set_, &set_); }

  // These are the cores of `thread`, which is moved if `wanted` are others.
  void change_to(const Cores& wanted, std::thread& thread) {
    if (CPU_EQUAL(&set_, &wanted.set_)) return;
    set_ = wanted.set_;
    pthread_setaffinity_np(thread.native_handle(), sizeof set_, &set_);
  }

 private:
  cpu_set_t set_{};
#else
 public:
  void change_to(const Cores&, std::thread&) {}
#endif
};

}  // namespace pm
