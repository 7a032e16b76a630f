// Threads that outlive a call. They sleep when idle, and none lives through a fork.
#pragma once

#include <chrono>
#include <functional>
#include <vector>

namespace pm {

class Worker;

// Workers that are offered one function each. A caller never waits for one to wake up: an offer
// that was not taken by the time the caller is done is withdrawn.
class Crew {
 public:
  // Offers work(1) to work(size), or fewer if the system has no more threads. It must not throw.
  Crew(size_t size, const std::function<void(size_t)>& work);
  Crew(const Crew&) = delete;
  // Call `finish` until it is true first.
  ~Crew();

  // Withdraws the open offers, and waits about this long for the others. True once all are done.
  bool finish(std::chrono::milliseconds patience);

 private:
  std::vector<Worker*> workers_;
};

}  // namespace pm
