#include <sincline/custom.hpp>

#include "engine/c_api/convert.hpp"
#include "engine/core/checks.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

namespace {

/// The author's pointer, for as long as a function may be called with it.
struct User {
    explicit User(void* given) noexcept : pointer{given} {}
    ~User() {
        if (release != nullptr) release(pointer);
    }
    User(const User&) = delete;
    User& operator=(const User&) = delete;

    void* pointer;
    sincline_release_function release = nullptr;
};

std::span<const std::byte> to_bytes(const void* data, std::size_t bytes) {
    return {static_cast<const std::byte*>(data), data != nullptr ? bytes : 0};
}

std::vector<Parameter> to_parameters(const sincline_parameter* list, std::size_t count) {
    require_pointer(list, "parameters", count);
    detail::require_range("the number of parameters", static_cast<std::int64_t>(count), 0,
                          max_parameters);
    std::vector<Parameter> parameters(count);
    const auto* next = reinterpret_cast<const std::byte*>(list);
    for (Parameter& parameter : parameters) {
        const sincline_parameter given =
            read_struct(reinterpret_cast<const sincline_parameter*>(next), "a parameter");
        next += list->size;
        if (given.name != nullptr) parameter.name = given.name;
        parameter.initial = given.initial;
        if (given.least != 0 || given.most != 0) {
            parameter.least = given.least;
            parameter.most = given.most;
        }
        set_if_given_or_none(parameter.glide_seconds, given.glide_seconds);
    }
    return parameters;
}

}  // namespace

sincline_status sincline_processor_create_custom(const sincline_custom_spec* spec,
                                                 sincline_processor** processor) {
    return create(processor, [&] {
        const sincline_custom_spec given = read_struct(spec, "spec");
        require_pointer(given.constants, "constants", given.constant_bytes);
        CustomSpec wanted{.rate = given.rate,
                          .history_frames = given.history_frames,
                          .lookahead_frames = given.lookahead_frames,
                          .tail_frames = given.tail_frames,
                          .state_bytes = given.state_bytes,
                          .initial_state = to_bytes(given.initial_state, given.state_bytes),
                          .constants = to_bytes(given.constants, given.constant_bytes),
                          .parameters = to_parameters(given.parameters, given.parameter_count)};
        set_if_given(wanted.inputs, given.inputs);
        set_if_given(wanted.outputs, given.outputs);
        const auto user = std::make_shared<User>(given.user);
        if (given.cpu != nullptr) {
            wanted.cpu = [user, call = given.cpu](const CustomBlock& block) {
                call(&block, user->pointer);
            };
        }
        if (given.cuda != nullptr) {
            wanted.cuda = [user, call = given.cuda](const CustomBlock& block, StreamHandle stream) {
                return call(&block, stream, user->pointer);
            };
        }
        Processor made = Processor::custom(wanted);
        user->release = given.release;
        return made;
    });
}

int32_t sincline_processor_parameter_count(const sincline_processor* processor) {
    return processor ? static_cast<int32_t>(processor->self.parameters().size()) : 0;
}

sincline_status sincline_processor_get_parameter(const sincline_processor* processor, int32_t index,
                                                 sincline_parameter* parameter) {
    if (processor == nullptr) return SINCLINE_INVALID_ARGUMENT;
    if (index < 0 || index >= sincline_processor_parameter_count(processor))
        return SINCLINE_BAD_PARAMETER;
    const Parameter& ours = processor->self.parameters()[index];
    const double glide = ours.glide_seconds > 0 ? ours.glide_seconds : SINCLINE_NONE;
    return write_struct(
        sincline_parameter{0, ours.name.c_str(), glide, ours.initial, ours.least, ours.most, 0},
        parameter);
}
