#include "base/workers.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "base/job.hpp"
#include "base/system_threads.hpp"

namespace pm {

class Worker {
 public:
  Worker() : thread_([this] { serve(); }) {}
  ~Worker() {
    set(kDismissed);
    thread_.join();
  }

  void offer(const std::function<void(size_t)>& work, size_t number, const Cores& cores) {
    cores_.change_to(cores, thread_);
    work_ = &work, number_ = number;
    set(kOffered);
  }

  bool finish(std::chrono::milliseconds patience) {
    State offered = kOffered;
    state_.compare_exchange_strong(offered, kIdle);
    return wait(patience, [this] { return state_ == kIdle; });
  }

  Worker* next_idle = nullptr;

 private:
  enum State { kIdle, kOffered, kWorking, kDismissed };

  void set(State state) {
    const std::lock_guard lock(mutex_);
    state_ = state;
    changed_.notify_all();
  }

  // Waking takes about as long as counting a batch, so a thread stays up for the next one.
  template <class Ready>
  bool wait(std::chrono::milliseconds patience, Ready ready) {
    const auto bedtime = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
    while (!ready()) {
      if (std::chrono::steady_clock::now() > bedtime) {
        std::unique_lock lock(mutex_);
        return changed_.wait_for(lock, patience, ready);
      }
      std::this_thread::yield();
    }
    return true;
  }

  void serve() {
    const Job prepared;  // for its floating-point mode, and to be able to throw
    while (state_ != kDismissed) {
      wait(std::chrono::hours(24), [this] { return state_ != kIdle; });
      State offered = kOffered;
      if (!state_.compare_exchange_strong(offered, kWorking)) continue;
      (*work_)(number_);
      set(kIdle);
    }
  }

  std::atomic<State> state_{kIdle};
  const std::function<void(size_t)>* work_ = nullptr;
  size_t number_ = 0;
  Cores cores_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread thread_;  // last, as it uses the others
};

namespace {

// Neither is ever destroyed, since a daemon thread may count while the process ends.
std::mutex& idle_mutex = *new std::mutex;
Worker* first_idle = nullptr;

Worker* hire() {
  {
    const std::lock_guard lock(idle_mutex);
    if (first_idle) return std::exchange(first_idle, first_idle->next_idle);
  }
  [[maybe_unused]] const SignalsBlocked blocked{};
  return new Worker;
}

// A child would not have these threads, and Python warns of a fork while there are any.
void dismiss_idle_workers() {
  idle_mutex.lock();
  while (first_idle) delete std::exchange(first_idle, first_idle->next_idle);
}

void resume_hiring() { idle_mutex.unlock(); }

[[maybe_unused]] const bool registered =
    around_fork(dismiss_idle_workers, resume_hiring, resume_hiring);

}  // namespace

Crew::Crew(size_t size, const std::function<void(size_t)>& work) {
  const Cores cores{};
  try {
    workers_.reserve(size);
    while (workers_.size() < size) {
      workers_.push_back(hire());
      workers_.back()->offer(work, workers_.size(), cores);
    }
  } catch (const std::exception&) {
    // Those that were hired share the tasks.
  }
}

Crew::~Crew() {
  const std::lock_guard lock(idle_mutex);
  for (size_t k = workers_.size(); k--;)
    workers_[k]->next_idle = std::exchange(first_idle, workers_[k]);
}

bool Crew::finish(std::chrono::milliseconds patience) {
  for (Worker* worker : workers_) {
    if (!worker->finish(patience)) return false;
  }
  return true;
}

}  // namespace pm
