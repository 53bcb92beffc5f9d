// Marks the audio thread's calls for the real-time sanitizer.
#pragma once

#ifdef __linux__
// What clang puts around a [[clang::nonblocking]] function. Called by hand, they let the sanitizer
// watch any compiler's code. They are null unless its runtime is linked.
extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
[[gnu::weak]] void __rtsan_realtime_enter();
[[gnu::weak]] void __rtsan_realtime_exit();
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
}
#endif

namespace sincline::test {

struct RealtimeScope {
#ifdef __linux__
    RealtimeScope() {
        if (__rtsan_realtime_enter) __rtsan_realtime_enter();
    }
    ~RealtimeScope() {
        if (__rtsan_realtime_exit) __rtsan_realtime_exit();
    }
#endif
};

/// Under the real-time sanitizer, an allocation, lock or blocking call in `call` ends the test.
template <class Call>
auto on_audio_thread(Call call) {
    [[maybe_unused]] const RealtimeScope scope;
    return call();
}

}  // namespace sincline::test
