#include "engine/c_api/boundary.hpp"

#include <array>
#include <new>
#include <span>
#include <string_view>

#include "engine/c_api/convert.hpp"

namespace sincline::detail::c_api {
namespace {

// Not a string, so that reporting a lack of memory needs none, and no destructor outlives
// dlclose().
thread_local std::array<char, 1024> last_error{};

sincline_status keep(sincline_status status, std::string_view message) noexcept {
    last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
    return status;
}

}  // namespace

sincline_status record_failure() noexcept {
    try {
        throw;
    } catch (const Refusal& error) {
        return keep(error.status, error.what());
    } catch (const ConfigError& error) {
        return keep(SINCLINE_CONFIG_ERROR, error.what());
    } catch (const BackendError& error) {
        return keep(SINCLINE_BACKEND_ERROR, error.what());
    } catch (const FormatError& error) {
        return keep(SINCLINE_FORMAT_ERROR, error.what());
    } catch (const std::bad_alloc&) {
        return keep(SINCLINE_OUT_OF_MEMORY, sincline_describe(SINCLINE_OUT_OF_MEMORY));
    } catch (const std::exception& error) {
        return keep(SINCLINE_OTHER_ERROR, error.what());
    } catch (...) {
        return keep(SINCLINE_OTHER_ERROR, sincline_describe(SINCLINE_OTHER_ERROR));
    }
}

void require_pointer(const void* pointer, const char* name, std::size_t count) {
    if (pointer != nullptr || count == 0) return;
    throw Refusal{SINCLINE_INVALID_ARGUMENT, std::string{name} + " is NULL"};
}

void copy_out(const char* what, const void* from, std::size_t bytes, void* to,
              std::size_t capacity) {
    if (to == nullptr) return;
    if (capacity < bytes) {
        throw Refusal{SINCLINE_OUTPUT_TOO_SMALL, "capacity is " + std::to_string(capacity) +
                                                     " bytes, but " + what + " takes " +
                                                     std::to_string(bytes)};
    }
    std::memcpy(to, from, bytes);
}

void check_struct(const void* theirs, std::size_t size, std::size_t known, const char* name) {
    if (!is_struct_size(size)) {
        throw Refusal{SINCLINE_INVALID_ARGUMENT, std::string{name} + ".size is " +
                                                     std::to_string(size) +
                                                     ", but must be set to the struct's sizeof"};
    }
    const std::span bytes{static_cast<const unsigned char*>(theirs), size};
    const auto is_set = [](unsigned char byte) { return byte != 0; };
    if (size > known && std::ranges::any_of(bytes.subspan(known), is_set)) {
        throw ConfigError{std::string{name} + " has a setting that needs a later Sincline than " +
                          version()};
    }
}

}  // namespace sincline::detail::c_api

using namespace sincline;

const char* sincline_last_error() {
    return detail::c_api::last_error.data();
}

const char* sincline_describe(sincline_status status) {
    switch (status) {
        case SINCLINE_INVALID_ARGUMENT:
            return "a pointer is NULL, or a struct's size is not set";
        case SINCLINE_CONFIG_ERROR:
            return "a setting is out of range";
        case SINCLINE_BACKEND_ERROR:
            return "a back end is absent or has failed";
        case SINCLINE_FORMAT_ERROR:
            return "the stored data is damaged, or comes from a later release";
        case SINCLINE_OUT_OF_MEMORY:
            return "there is not enough memory";
        case SINCLINE_OTHER_ERROR:
            return "the system or the library failed";
        default:
            return describe(static_cast<Status>(status >= 0 && status < 256 ? status : 255));
    }
}

const char* sincline_version() {
    return version();
}

size_t sincline_sample_bytes(sincline_type type) {
    if (type == SINCLINE_TYPE_DEFAULT) return sizeof(float);
    const bool is_known = type >= SINCLINE_TYPE_FLOAT32 && type <= SINCLINE_TYPE_ALAW;
    return is_known ? sample_bytes(static_cast<SampleType>(type - 1)) : 0;
}
