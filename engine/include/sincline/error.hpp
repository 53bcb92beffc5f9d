// How trouble is reported: set-up throws, and the audio path returns a status.
//
// Every call in Sincline's headers carries a tag that says who may make it:
//   [control]  may allocate, block and throw.
//   [audio]    takes bounded time: no allocation, lock, logging or driver call. One caller at a
//              time for each object, though not always the same thread.
//   [any]      is safe from any thread, at any time.
//
// Whatever lies in `sincline::detail` is internal and may change in any release.
#pragma once

#include <cstdint>
#include <stdexcept>

namespace sincline {

/// The base of everything that Sincline throws, apart from std::bad_alloc.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A setting is out of range. The message names it and what is allowed.
class ConfigError : public Error {
public:
    using Error::Error;
};

/// A back end is absent or has failed. The message says why.
class BackendError : public Error {
public:
    using Error::Error;
};

/// Stored data, such as a snapshot, is damaged, or comes from a later release.
class FormatError : public Error {
public:
    using Error::Error;
};

/// The outcome of an [audio] call. With anything but `ok` or `lost`, the call changed nothing.
enum class Status : std::uint8_t {
    ok,
    wrong_channels,    ///< A view's channel count is not the stream's.
    invalid_view,      ///< A view has frames but no memory, or a negative size.
    output_too_small,  ///< The output cannot hold what this input gives.
    flushed,           ///< Input came after flush(); call reset() first.
    out_of_range,      ///< A stream position is negative or past 2^52.
    bad_ratio,        ///< A ratio is outside the declared range, or a ramp's length is not allowed.
    input_too_small,  ///< The input is less than this output needs.
    /// The call did all its work, but faded over output that the worker had not returned in time.
    /// The stream goes on. Only an engine or bridge with Guarantee::fade gives it.
    lost,
    bad_parameter,     ///< There is no such parameter, or its value or glide is out of range.
    too_many_changes,  ///< max_waiting_changes are waiting for their frames already.
};

/// [any] A sentence for people, in static storage.
[[nodiscard]] const char* describe(Status status) noexcept;

}  // namespace sincline
