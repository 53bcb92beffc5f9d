#include "engine/core/interrupt.hpp"

#include <cfenv>
#include <utility>

#include "engine/core/os/threads.hpp"

namespace sincline {
namespace {

/// Seldom enough that a costly question, such as one that needs Python's GIL, slows nothing.
constexpr std::chrono::milliseconds between_questions{100};

using detail::os::coarse_time;

}  // namespace

InterruptScope*& detail::interrupt_scope() noexcept {
    constinit thread_local InterruptScope* scope = nullptr;
    return scope;
}

bool detail::interrupted() noexcept {
    InterruptScope* scope = interrupt_scope();
    return scope != nullptr && scope->stopped();
}

InterruptScope::InterruptScope(std::function<bool()> should_stop) noexcept
    : should_stop_{std::move(should_stop)},
      outer_{std::exchange(detail::interrupt_scope(), this)},
      next_question_{coarse_time() + between_questions} {}

InterruptScope::~InterruptScope() {
    detail::interrupt_scope() = outer_;
}

bool InterruptScope::stopped() noexcept {
    if (stopped_ || !should_stop_ || !asks_here() || coarse_time() < next_question_) {
        return stopped_;
    }
    // The caller's code runs outside both this scope and our floating-point mode.
    InterruptScope* const current = std::exchange(detail::interrupt_scope(), nullptr);
    std::fenv_t ours;
    std::fegetenv(&ours);
    std::fesetenv(FE_DFL_ENV);
    stopped_ = should_stop_();
    std::fesetenv(&ours);
    detail::interrupt_scope() = current;
    next_question_ = coarse_time() + between_questions;
    return stopped_;
}

void check_interrupt() {
    if (detail::interrupted()) throw Interrupted{};
}

}  // namespace sincline
