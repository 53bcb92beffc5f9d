// What each system's sound devices and audio threads need.
#pragma once

#include <cstdint>

namespace sincline::host::os {

using ThreadId = std::uintptr_t;

/// [audio]
[[nodiscard]] ThreadId this_thread_id() noexcept;

/// Whether the thread has real-time priority now. One that had it already keeps its own.
bool ask_for_realtime(ThreadId thread) noexcept;

/// Before any call to PortAudio, on each thread that makes one.
void prepare_thread_for_sound() noexcept;

/// Whether a device can be had for us alone, past the system's mixer, as a mode of its own.
[[nodiscard]] bool has_exclusive_mode() noexcept;

/// For PortAudio's hostApiSpecificStreamInfo. In static storage, or null.
[[nodiscard]] void* stream_settings(bool is_exclusive) noexcept;

/// How many of a device's buffers may pass between two callbacks with no sound lost. Infinite where
/// PortAudio itself reports a loss.
[[nodiscard]] double longest_gap_buffers(bool is_exclusive) noexcept;

/// How to get PortAudio.
[[nodiscard]] const char* portaudio_advice() noexcept;

}  // namespace sincline::host::os
