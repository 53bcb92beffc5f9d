#include "engine/c_api/chain.hpp"

#include <map>

#include "engine/c_api/clips.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

static_assert(max_chain_steps == SINCLINE_MAX_CHAIN_STEPS);

namespace {

ChainFiles to_files(const sincline_chain_file* files, std::size_t count) {
    std::map<std::string, sincline_chain_file> named;
    const auto read = [](const sincline_chain_file* file) { return read_struct(file, "file"); };
    for (const sincline_chain_file& file : to_list(files, count, "file", read)) {
        require_pointer(file.name, "a file's name");
        if ((file.taps == nullptr) == (file.model == nullptr) ||
            !named.emplace(file.name, file).second)
            throw ConfigError{"give '" + std::string{file.name} + "' once, with taps or a model"};
    }
    const auto find = [named = std::move(named)](const std::string& name, bool model) {
        const auto found = named.find(name);
        if (found != named.end() && (found->second.model != nullptr) == model) return found->second;
        throw ConfigError{std::string{"the files have no "} + (model ? "model" : "taps") +
                          " named '" + name + "'"};
    };
    return {.taps =
                [find](const std::string& name) {
                    const sincline_chain_file file = find(name, false);
                    return fx::Taps{to_view(file.taps), file.rate};
                },
            .model = [find](const std::string& name) { return find(name, true).model->self; }};
}

template <class Write>
sincline_status write_text(const sincline_chain* chain, Write write, char* text,
                           std::size_t capacity, std::size_t* bytes) noexcept {
    return guarded([&] {
        required(bytes, "bytes") = 0;
        const std::string whole = (required(chain, "chain").self.*write)();
        *bytes = whole.size();
        copy_out("the text with its zero", whole.c_str(), whole.size() + 1, text, capacity);
    });
}

SpecClip to_spec_clip(const sincline_chain_job_clip* clip) {
    const sincline_chain_job_clip given = read_struct(clip, "clip");
    if (given.chain == nullptr) throw ConfigError{"it has no chain"};
    return {to_view(given.input), given.rate, given.chain->self, given.channels, given.tail != 0};
}

ChainJob to_job(const sincline_chain_job_clip* clips, std::size_t count) {
    return ChainJob{to_clips(clips, count, to_spec_clip)};
}

}  // namespace

sincline_status sincline_chain_create_from_words(const char* const* words, size_t count,
                                                 const sincline_chain_file* files,
                                                 size_t file_count, sincline_chain** chain) {
    return create(chain, [&] {
        require_pointer(static_cast<const void*>(words), "words", count);
        std::vector<std::string> given;
        for (const char* word : std::span{words, count})
            given.emplace_back(&required(word, "a word"));
        return ChainSpec::parse(given, to_files(files, file_count));
    });
}

sincline_status sincline_chain_create_from_text(const char* text, size_t bytes,
                                                const sincline_chain_file* files, size_t file_count,
                                                sincline_chain** chain) {
    return create(chain, [&] {
        require_pointer(text, "text", bytes);
        return ChainSpec::load({text, bytes}, to_files(files, file_count));
    });
}

sincline_status sincline_chain_create_series(sincline_chain* const* parts, size_t count,
                                             sincline_chain** chain) {
    return create(chain, [&] {
        require_pointer(static_cast<const void*>(parts), "parts", count);
        std::vector<fx::Step> steps;
        for (const sincline_chain* part : std::span{parts, count})
            std::ranges::copy(required(part, "a part").self.steps(), std::back_inserter(steps));
        return ChainSpec{std::move(steps)};
    });
}

sincline_status sincline_chain_create_parallel(sincline_chain* const* branches, size_t count,
                                               sincline_chain** chain) {
    return create(chain, [&] {
        require_pointer(static_cast<const void*>(branches), "branches", count);
        fx::Parallel step;
        for (const sincline_chain* branch : std::span{branches, count})
            step.branches.push_back(branch ? branch->self : ChainSpec{});
        return ChainSpec{{std::move(step)}};
    });
}

void sincline_chain_destroy(sincline_chain* chain) {
    delete chain;
}

sincline_status sincline_chain_save(const sincline_chain* chain, char* text, size_t capacity,
                                    size_t* bytes) {
    return write_text(chain, &ChainSpec::save, text, capacity, bytes);
}

sincline_status sincline_chain_describe(const sincline_chain* chain, char* text, size_t capacity,
                                        size_t* bytes) {
    return write_text(chain, &ChainSpec::describe, text, capacity, bytes);
}

sincline_status sincline_chain_build(const sincline_chain* chain, int64_t rate, int32_t channels,
                                     sincline_processor** processors, size_t capacity,
                                     sincline_built_chain* built) {
    return guarded([&] {
        require_pointer(static_cast<const void*>(processors), "processors", capacity);
        std::fill_n(processors, capacity, nullptr);
        write_struct(sincline_built_chain{}, built, "built");
        const BuiltChain made = required(chain, "chain").self.build(rate, channels);
        const std::size_t count = made.processors.size();
        if (capacity < count) {
            throw Refusal{SINCLINE_OUTPUT_TOO_SMALL, "capacity is " + std::to_string(capacity) +
                                                         ", but must be " + std::to_string(count)};
        }
        std::vector<std::unique_ptr<sincline_processor>> handles;
        handles.reserve(count);
        for (const Processor& processor : made.processors)
            handles.push_back(std::make_unique<sincline_processor>(sincline_processor{processor}));
        write_struct({0, count, made.out_rate, made.outputs, 0}, built, "built");
        for (auto& handle : handles) *processors++ = handle.release();
    });
}

sincline_status sincline_chain_job_run(const sincline_batch_chain* batch,
                                       const sincline_chain_job_clip* clips, size_t count,
                                       const sincline_batch_options* options,
                                       sincline_array** results) {
    return hand_over(results, count, [&] {
        return to_job(clips, count).run(required(batch, "batch").self, to_options(options));
    });
}

sincline_status sincline_chain_job_output_shape(const sincline_chain_job_clip* clip,
                                                sincline_chain_job_shape* shape) {
    return guarded([&] {
        const SpecShape found = to_job(clip, 1).shape(0);
        write_struct({0, found.rows, found.frames, found.rate, found.bands}, shape, "shape");
    });
}

sincline_status sincline_chain_job_output_bytes(const sincline_chain_job_clip* clips, size_t count,
                                                const sincline_batch_options* options,
                                                size_t* bytes) {
    return guarded(
        [&] { required(bytes, "bytes") = to_job(clips, count).output_bytes(to_options(options)); });
}
