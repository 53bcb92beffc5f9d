// What every call of the C interface does at the border: exceptions, pointers and sized structs.
#pragma once

#include <sincline/sincline.h>
#include <sincline/error.hpp>

#include <algorithm>
#include <cstring>
#include <string>

namespace sincline::detail::c_api {

/// A failure that has a code, but no exception of its own in the C++ interface.
class Refusal : public Error {
public:
    Refusal(sincline_status code, const std::string& message) : Error{message}, status{code} {}

    sincline_status status;
};

/// [control] Inside a handler: keeps the exception's message for this thread, and gives its code.
[[nodiscard]] sincline_status record_failure() noexcept;

/// [control] No [audio] call may use this: in a library loaded by dlopen(), a thread's first touch
/// of the message allocates.
template <class Call>
sincline_status guarded(Call call) noexcept {
    try {
        call();
        return SINCLINE_OK;
    } catch (...) {
        return record_failure();
    }
}

/// [control] Throws if `pointer` is null, unless it stands for an empty list.
void require_pointer(const void* pointer, const char* name, std::size_t count = 1);

template <class T>
T& required(T* pointer, const char* name) {
    if (pointer == nullptr) require_pointer(nullptr, name);
    return *pointer;
}

/// [control] Makes a handle around what `make` returns. The handle's own memory comes first, so
/// that nothing can fail once `make` has had its effect.
template <class Handle, class Make>
sincline_status create(Handle** handle, Make make) noexcept {
    return guarded([&] {
        required(handle, "the place for the new handle") = nullptr;
        // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): guarded() handles it.
        *handle = new Handle{make()};
    });
}

/// [control] Does nothing if `to` is null, and throws if `what` does not fit there.
void copy_out(const char* what, const void* from, std::size_t bytes, void* to,
              std::size_t capacity);

/// The upper bound catches a `size` that was never set, before it is used to read or write.
[[nodiscard]] constexpr bool is_struct_size(std::size_t size) noexcept {
    return size >= sizeof(std::size_t) && size <= 4096 && size % sizeof(std::int32_t) == 0;
}

/// [control] Throws unless the size can be a struct's, and all past the `known` bytes is zero.
void check_struct(const void* theirs, std::size_t size, std::size_t known, const char* name);

/// [control] A caller's struct in today's size. What an older caller lacks is zero: the default.
template <class Struct>
Struct read_struct(const Struct* theirs, const char* name) {
    Struct ours{};
    if (theirs == nullptr) return ours;
    std::size_t size = 0, known = sizeof ours;
    std::memcpy(&size, theirs, sizeof size);
    check_struct(theirs, size, known, name);
    std::memcpy(&ours, theirs, std::min(size, known));
    if constexpr (requires { ours.reserved; }) {
        if (ours.reserved != 0) throw ConfigError{std::string{name} + ".reserved must be 0"};
    }
    return ours;
}

/// [any] Fills as much as the caller has, with zero for what only a later release would know.
template <class Struct>
sincline_status write_struct(Struct ours, Struct* theirs) noexcept {
    if (theirs == nullptr) return SINCLINE_INVALID_ARGUMENT;
    std::memcpy(&ours.size, theirs, sizeof ours.size);
    if (!is_struct_size(ours.size)) return SINCLINE_INVALID_ARGUMENT;
    std::memset(theirs, 0, ours.size);
    std::memcpy(theirs, &ours, std::min(ours.size, sizeof ours));
    return SINCLINE_OK;
}

/// [control] The same, with a message.
template <class Struct>
void write_struct(const Struct& ours, Struct* theirs, const char* name) {
    if (write_struct(ours, theirs) == SINCLINE_OK) return;
    throw Refusal{SINCLINE_INVALID_ARGUMENT,
                  std::string{name} + " must point to a struct whose size is set to its sizeof"};
}

}  // namespace sincline::detail::c_api
